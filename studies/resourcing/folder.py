"""A researcher's own world: the seekers, plans and providers in a coalition's folder.

A seed shuffles the rows of all the plans together. They go one at a time, each to its own seeker, with the
strategy on trial in every seeker. Coordinators take no part, so whatever needs a person comes to nothing.
"""

import dataclasses
import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from random import Random

from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.launcher.check import Files, load_configs
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.seeker.lessons import PUSH_PAUSE
from sutler.agents.seeker.strategy import Choice, Encounter, Need, Option, Setting, Strategy
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.errors import BadInput
from sutler.studies.resourcing.trial import OMNISCIENT, Run, Timed, Trial, measure, seeker_config


def load_folder(folder: Path) -> tuple[Coalition, Files]:
    coalition = load_coalition(folder)
    files = load_configs(coalition, [*coalition.named("seeker"), *coalition.named("provider")], plans=True)
    if not any(files.plans.values()):
        raise BadInput(f'{folder} has no tasks to study: give a seeker\'s file a plan = "FILE"')
    return coalition, files


def run_folder(trial: Trial) -> Run:
    coalition, files = load_folder(Path(trial.world))
    limits = replace(coalition.limits, rate=1e9)
    coalition = dataclasses.replace(coalition, seed=trial.seed, limits=limits)
    providers = {name: files.members[name] for name in coalition.named("provider")}
    seekers = {}
    for name in files.plans:
        own = files.members[name]
        seekers[name] = replace(seeker_config(trial, own.setting), share_with=own.share_with)
    network = InMemoryNetwork(coalition, {**seekers, **providers}, now=0.0)
    timers = []
    for name, config in seekers.items():
        learner = network.seeker(name).negotiator.learner
        if trial.strategy == OMNISCIENT:
            organisation = coalition.members[name].organisation
            learner.strategy = PolicyReader(config.setting, Random(0), organisation, providers)
        learner.strategy = timed = Timed(learner.strategy)
        timers.append(timed)
    rows = [(name, task) for name, plan in files.plans.items() for task in plan.tasks]
    Random(f"rows/{trial.seed}").shuffle(rows)
    rows = rows[: trial.tasks]
    for name, task in rows:
        network.resource(name, [replace(task, deadline=None, together=None)])
        network.run(seconds=PUSH_PAUSE)  # its lessons reach its peers before the next task
    order = [(name, task.id) for name, task in rows]
    return measure(trial, network, sum(timed.seconds for timed in timers), order)


class PolicyReader(Strategy):
    """Knows every policy and opening stock, and asks where the expected utility is highest.

    It finds out that a shelf or a quota is used up only by asking, and doesn't plan for later tasks or for
    substitutes. So it is a yardstick and no bound: regret beside it can be negative.
    """

    def __init__(
        self, setting: Setting, rng: Random, organisation: str, providers: Mapping[str, ProviderConfig]
    ) -> None:
        super().__init__(setting, rng)
        self._organisation, self._providers = organisation, providers
        self._used_up: set[tuple[str, str]] = set()

    def choose(self, need: Need) -> Choice:
        options = [option for option in self._options(need) if option.utility > 0]
        return Choice(max(options, key=lambda option: option.utility, default=None))

    def _options(self, need: Need) -> Iterator[Option]:
        for provider in need.providers:
            config, costs = self._providers[provider], self.setting.costs[provider]
            supply = config.stock.get(need.resource)
            if not supply or supply.count == 0 or (provider, need.resource) in self._used_up:
                continue
            told = {name: value for name, value in need.facts.items() if name == supply.per}
            while (verdict := config.policy.judge(self._organisation, need.resource, 1, told)).question:
                if verdict.question not in need.facts:
                    break
                told[verdict.question] = need.facts[verdict.question]
            cost = sum(costs[name] for name in told)
            if verdict.effect == "permit" and cost < math.inf:
                share = min((supply.count or need.quantity) / need.quantity, 1)
                utility = supply.availability * share * need.benefit - cost
                yield Option(provider, tuple(told), supply.availability, cost, utility)

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        return 1.0

    def ask_why(self, provider: str) -> bool:
        return False

    def learn(self, encounter: Encounter) -> None:
        supply = self._providers[encounter.provider].stock[encounter.resource]
        refused = encounter.ending == "refuse" and not encounter.questions
        if refused and not supply.per and supply.availability == 1:
            self._used_up.add((encounter.provider, encounter.resource))
