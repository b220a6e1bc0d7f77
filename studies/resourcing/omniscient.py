"""A seeker that knows every policy and availability. Regret is measured from its utility.

It asks the providers' own policies what each choice would bring, and picks the highest expected utility,
counting on substitutes and slips. It pays no heed to messages, since utility doesn't charge for them.
With one attempt it is optimal. With more, it fixes the order of the providers by their grants alone.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

from sutler.agents.provider.policy import Verdict
from sutler.agents.seeker.strategy import Choice, Encounter, Need, Option, Setting, Strategy
from sutler.protocols.tasks import Facts
from sutler.studies.resourcing.worlds import SEEKER, SUBSTITUTE_SHARE, Era, World


class Plan(NamedTuple):
    provider: str
    volunteer: tuple[str, ...]
    answers: bool
    """Whether questions are answered."""
    chance: float
    substitute: float
    """The chance that the substitute is offered."""
    cost: float

    def value(self, benefit: float, fallback: float) -> float:
        """The expected utility, if failure leaves attempts that are worth `fallback`."""
        gain = self.chance * (benefit - fallback) + self.substitute * max(
            SUBSTITUTE_SHARE * benefit - fallback, 0
        )
        return fallback + gain - self.cost


class Omniscient(Strategy):
    """Works on one task at a time."""

    def __init__(self, setting: Setting, rng: Random, world: World, era: Era) -> None:
        super().__init__(setting, rng)
        self.world, self.era = world, era
        names = tuple(setting.attributes)
        self._subsets = [told for size in range(len(names) + 1) for told in combinations(names, size)]
        self._answers, self._fallback = False, 0.0

    def choose(self, need: Need) -> Choice:
        def precedence(plans: Sequence[Plan]) -> float:
            return max((need.benefit - plan.cost / plan.chance for plan in plans if plan.chance), default=0)

        # For each number of attempts: the best value, the plan to start with, and the value of the rest.
        best: list[tuple[float, Plan | None, float]] = [(0.0, None, 0.0)] * (need.attempts + 1)
        for plans in sorted((list(self._plans(need, name)) for name in need.providers), key=precedence):
            for allowed in range(need.attempts, 0, -1):
                fallback = best[allowed - 1][0]
                for plan in plans:
                    if (value := plan.value(need.benefit, fallback)) > best[allowed][0]:
                        best[allowed] = value, plan, fallback
        value, first, self._fallback = best[-1]
        if first is None:
            return Choice(None)
        self._answers = first.answers
        return Choice(Option(first.provider, first.volunteer, first.chance, first.cost, value))

    def _plans(self, need: Need, provider: str) -> Iterator[Plan]:
        costs = self.setting.costs[provider]
        available = self.world.stock[provider][need.resource].availability
        for told in self._subsets:
            facts = {name: need.facts[name] for name in told}
            cost = sum(costs[name] for name in told)
            if_absent = (1 - available) * self._offers(need, provider, facts)
            if self._verdict(provider, need.resource, facts).question:
                yield Plan(provider, told, False, 0.0, if_absent, cost)
            while question := self._verdict(provider, need.resource, facts).question:
                facts[question] = need.facts[question]
                cost += available * costs[question]
            chance = available * self._permits(provider, need.resource, facts)
            if_refused = (available - chance) * self._offers(need, provider, facts)
            yield Plan(provider, told, True, chance, if_absent + if_refused, cost)

    def _offers(self, need: Need, provider: str, facts: Facts) -> float:
        """The chance that a refusal comes with the substitute."""
        (substitute,) = self.setting.substitutes[need.resource]
        available = self.world.stock[provider][substitute].availability
        return available * self._permits(provider, substitute, facts) / (len(self.setting.resources) - 1)

    def _permits(self, provider: str, resource: str, facts: Facts) -> float:
        effect, slips = self._verdict(provider, resource, facts).effect, self.era.policies[provider].slips
        return 0.0 if effect is None else 1 - slips if effect == "permit" else slips

    def _verdict(self, provider: str, resource: str, facts: Facts) -> Verdict:
        return self.era.policies[provider].intend(SEEKER, resource, 1, facts)

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        return float(self._answers)

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        return SUBSTITUTE_SHARE * need.benefit >= self._fallback

    def ask_why(self, provider: str) -> bool:
        return False

    def learn(self, encounter: Encounter) -> None:
        """There is nothing that it doesn't know."""
