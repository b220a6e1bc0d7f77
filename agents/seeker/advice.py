"""Advice before asking (Emele et al., section VI): what was learned, applied to a plan. It sends nothing."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.closures import Closures, read_closures, without_lifted_refusals
from sutler.agents.seeker.config import SeekerConfig, build
from sutler.agents.seeker.learner import RECALLED
from sutler.agents.seeker.lessons import peers_of, stored_lessons, teach
from sutler.agents.seeker.queries import latest_encounters
from sutler.agents.seeker.revisions import Change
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
    closed: bool = False
    """Whether it has said that it has nothing for us, and not yet that it has again. The chance is then 0."""


class Advice(Struct, frozen=True):
    task: str
    leads: tuple[Lead, ...]
    """The likeliest first. Each row is weighed as if it were the only one."""


class DryRun(Struct, frozen=True):
    """What a request would change, and advice for each of its rows."""

    changes: list[Change]
    advice: list[Advice]


class Experience(NamedTuple):
    """A seeker's own dialogues, and lessons by peer. Both are oldest first."""

    encounters: Sequence[Encounter]
    lessons: Mapping[str, list[Lesson]]
    closures: Closures = {}


def read_experience(journal: Journal) -> Experience:
    return Experience(
        latest_encounters(journal, RECALLED)[::-1], stored_lessons(journal), read_closures(journal)
    )


def advise(
    coalition: Coalition, seeker: str, config: SeekerConfig, experience: Experience, tasks: Iterable[Task]
) -> list[Advice]:
    """From a strategy of its own, so that a running seeker's later choices stay as they would have been."""
    setting, heard = config.setting, list[Lesson]()
    strategy = build(config.strategy, setting, Random(coalition.seed))
    strategy.recall(without_lifted_refusals(experience.encounters, experience.closures))
    for peer in filter(experience.lessons.__contains__, peers_of(coalition, seeker, config)):
        teach(strategy, coalition, seeker, peer, experience.lessons[peer])
        heard += experience.lessons[peer]
    dialogues = Counter((encounter.provider, encounter.resource) for encounter in experience.encounters)
    asked = {
        (seen.provider, seen.resource, name)
        for seen in (*(encounter.lesson() for encounter in experience.encounters), *heard)
        for name in seen.questions
    }

    def lead(task: Task, option: Option) -> Lead:
        provider = option.provider
        tellable = [name for name, cost in setting.costs[provider].items() if cost < math.inf]
        told = tuple(name for name in option.volunteer if name in tellable and name in task.facts)
        may_ask = tuple(
            name for name in tellable if name not in told and (provider, task.resource, name) in asked
        )
        closure = experience.closures.get((provider, task.resource))
        closed = closure is not None and not closure.reopened
        chance = 0.0 if closed else option.chance
        return Lead(provider, chance, told, may_ask, option.cost, dialogues[provider, task.resource], closed)

    def leads(task: Task) -> tuple[Lead, ...]:
        providers = tuple(
            name for name in setting.providers if coalition.members[name].carries(task.resource)
        )
        if not providers:
            return ()
        attempts = min(config.attempts or len(providers), len(providers))
        choice = strategy.choose(
            Need(task.resource, task.quantity, task.benefit, task.facts, providers, attempts)
        )
        weighed = [lead(task, option) for option in choice.options or filter(None, [choice.pick])]
        return tuple(sorted(weighed, key=lambda lead: -lead.chance)[:PROVIDERS_NAMED])

    advice, known = [], dict[object, tuple[Lead, ...]]()
    for task in tasks:
        alike = task.resource, task.quantity, task.benefit, *task.facts.items()
        if alike not in known:
            known[alike] = leads(task)
        advice.append(Advice(task.id, known[alike]))
    return advice
