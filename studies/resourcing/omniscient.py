"""A seeker that knows every policy and availability. Regret is measured from its utility.

It asks the providers' own policies what each choice would bring, and picks the highest expected utility,
counting on substitutes and slips. It pays no heed to messages, since utility doesn't charge for them.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from random import Random

from sutler.agents.provider.policy import Verdict
from sutler.agents.seeker.strategies.sequence import Prospect, best_sequence
from sutler.agents.seeker.strategy import Choice, Encounter, Need, Option, Setting, Strategy
from sutler.protocols.tasks import Facts
from sutler.studies.resourcing.worlds import SEEKER, Era, World


class Omniscient(Strategy):
    def __init__(self, setting: Setting, rng: Random, world: World, era: Era) -> None:
        super().__init__(setting, rng)
        self.world, self.era = world, era
        names = tuple(setting.attributes)
        self._subsets = [told for size in range(len(names) + 1) for told in combinations(names, size)]

    def choose(self, need: Need) -> Choice:
        options = tuple(self._best(need, provider)[0] for provider in need.providers)
        _, first = best_sequence(self._prospects(options), need.attempts)
        return Choice(None if first is None else options[first], options)

    def _prospects(self, options: Collection[Option]) -> list[Prospect]:
        return [Prospect(option.utility, option.chance, index) for index, option in enumerate(options)]

    def _best(self, need: Need, provider: str) -> tuple[Option, bool]:
        return max(self._plans(need, provider), key=lambda plan: plan[0].utility)

    def _plans(self, need: Need, provider: str) -> Iterator[tuple[Option, bool]]:
        """Each set of facts that could be volunteered, and whether to answer the questions that follow."""
        costs, available = (
            self.setting.costs[provider],
            self.world.stock[provider][need.resource].availability,
        )
        for told in self._subsets:
            facts = {name: need.facts[name] for name in told}
            cost = sum(costs[name] for name in told)
            if_absent = (1 - available) * self._salvage(need, provider, facts)
            if self._verdict(provider, need.resource, facts).question:
                yield Option(provider, told, 0.0, cost, need.benefit * if_absent - cost), False
            while question := self._verdict(provider, need.resource, facts).question:
                facts[question] = need.facts[question]
                cost += available * costs[question]
            chance = available * self._permits(provider, need.resource, facts)
            gain = chance + (available - chance) * self._salvage(need, provider, facts) + if_absent
            yield Option(provider, told, chance, cost, need.benefit * gain - cost), True

    def _salvage(self, need: Need, provider: str, facts: Facts) -> float:
        """The share of the benefit that a refusal's alternative is expected to bring."""
        stock, others = self.world.stock[provider], len(self.setting.resources) - 1
        return sum(
            share * stock[other].availability * self._permits(provider, other, facts) / others
            for other, share in self.setting.substitutes[need.resource].items()
        )

    def _permits(self, provider: str, resource: str, facts: Facts) -> float:
        effect, slips = self._verdict(provider, resource, facts).effect, self.era.policies[provider].slips
        return 0.0 if effect is None else 1 - slips if effect == "permit" else slips

    def _verdict(self, provider: str, resource: str, facts: Facts) -> Verdict:
        return self.era.policies[provider].intend(SEEKER, resource, 1, facts)

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        return float(self._best(need, provider)[1])

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        others = [self._best(need, other)[0] for other in need.providers if other != provider]
        fallback, _ = best_sequence(self._prospects(others), need.attempts - 1)
        return need.benefit * self.setting.substitutes[need.resource][substitute] >= fallback

    def ask_why(self, provider: str) -> bool:
        return False

    def learn(self, encounter: Encounter) -> None:
        """There is nothing that it doesn't know."""
