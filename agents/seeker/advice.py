"""Advice before asking (Emele et al., section VI): what was learned, applied to a plan. It sends nothing."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.seeker.config import SeekerConfig, build
from sutler.agents.seeker.lessons import teach
from sutler.agents.seeker.strategy import Encounter, Need, Option
from sutler.protocols.lessons import Lesson
from sutler.protocols.tasks import Task

PROVIDERS_NAMED = 3


class Lead(Struct, frozen=True):
    """A provider that is worth asking for a task."""

    provider: str
    chance: float
    volunteer: tuple[str, ...]
    may_ask: tuple[str, ...]
    """The other facts that it has asked for before, and could be told."""
    cost: float
    """The expected cost of disclosure."""
    dialogues: int
    """Our own, with this provider about the resource. With none, the chance is a guess or from peers."""


class Advice(Struct, frozen=True):
    task: str
    leads: tuple[Lead, ...]
    """The likeliest first. Each row is weighed as if it were the only one."""


def advise(
    coalition: Coalition,
    seeker: str,
    config: SeekerConfig,
    encounters: Sequence[Encounter],
    lessons: Mapping[str, list[Lesson]],
    tasks: Iterable[Task],
) -> list[Advice]:
    """`encounters` are the journal's latest, and `lessons` are by peer. Both are oldest first."""
    setting = config.setting
    strategy = build(config.strategy, setting, Random(coalition.seed))
    strategy.recall(encounters)
    for peer in filter(lessons.__contains__, coalition.named("seeker")):
        teach(strategy, coalition, seeker, peer, lessons[peer])
    asks = {provider: strategy.beliefs(provider).asks for provider in setting.providers}
    dialogues = Counter((encounter.provider, encounter.resource) for encounter in encounters)

    def lead(task: Task, option: Option) -> Lead:
        provider = option.provider
        tellable = [name for name, cost in setting.costs[provider].items() if cost < math.inf]
        told = tuple(name for name in option.volunteer if name in tellable and name in task.facts)
        asked = asks[provider].get(task.resource, ())
        may_ask = tuple(name for name in asked if name in tellable and name not in told)
        return Lead(provider, option.chance, told, may_ask, option.cost, dialogues[provider, task.resource])

    def leads(task: Task) -> tuple[Lead, ...]:
        providers = tuple(
            name
            for name in setting.providers
            if (offers := coalition.members[name].offers) is None or task.resource in offers
        )
        if not providers:
            return ()
        attempts = min(config.attempts or len(providers), len(providers))
        choice = strategy.choose(
            Need(task.resource, task.quantity, task.benefit, task.facts, providers, attempts)
        )
        options = sorted(choice.options or filter(None, [choice.pick]), key=lambda option: -option.chance)
        return tuple(lead(task, option) for option in options[:PROVIDERS_NAMED])

    return [Advice(task.id, leads(task)) for task in tasks]
