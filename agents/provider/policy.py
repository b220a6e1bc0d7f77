"""A provider's policy. Forbid beats ask, ask beats permit, and with no matching rule the answer is no.

On partial facts the policy decides only when every completion of them agrees, so an unknown fact can never
skip a forbid. Otherwise it names the first attribute that can still change the decision.

Whether an attribute can change it is as hard as satisfiability, so the search has a budget. Once that is
spent, any attribute that a living rule mentions is taken to matter. This may ask a question too many, but
never decides on less. The budget counts steps and not seconds, so that every run gives the same verdict.
One request may need a verdict for each day of a loan and each smaller share: a `Decision` bounds their sum.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import compress
from operator import and_, or_

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.rules import Axis, Effect, Rule, scales
from sutler.protocols.tasks import Facts

Axes = tuple[Axis, ...]

MAX_STEPS = 100_000
"""For one decision. A step is an operation on a set of up to RULES_PER_STEP rules."""
RULES_PER_STEP = 1000
MAX_VERDICTS = 20_000
"""For one decision on up to RULES_PER_STEP rules, and fewer in proportion on more."""
MAX_CHECK_STEPS = 50 * MAX_STEPS
"""For finding all the dead rules of a policy."""


class Verdict(Struct, frozen=True):
    """Either an effect, or the attribute to ask for."""

    effect: Effect | None
    question: str | None = None
    rules: tuple[Rule, ...] = ()
    """The rules with that effect that apply whatever the unknown facts are."""
    steps: int = 0
    """What its search took."""

    @property
    def reason(self) -> str | None:
        return next((rule.reason for rule in self.rules if rule.reason), None)


class _Search:
    """What one search may still spend, and the pairs of rule sets that it has found to decide alike."""

    def __init__(self, weight: int, budget: int) -> None:
        self.spent = 0
        self.alike: set[tuple[int, int, Axes]] = set()
        self._weight, self._budget = weight, budget

    def affords(self, operations: int) -> bool:
        self.spent = min(self.spent + operations * self._weight, self._budget)
        return self.spent < self._budget


class Policy:
    """A study may override `judge` and `alternatives`."""

    def __init__(
        self, coalition: Coalition, rules: Sequence[Rule], alternatives: Mapping[str, Sequence[str]]
    ) -> None:
        self.rules = tuple(rules)
        self.offers = alternatives
        self._axes = tuple(Axis(name, scale, rules) for name, scale in scales(coalition).items())
        self._organisation, self._resource, self._quantity, *self._attributes = self._axes
        self.quantity_steps = tuple(map(int, self._quantity.steps))
        """The ascending totals whose verdict may differ from that on one unit less."""
        self._having = {
            effect: sum(1 << index for index, rule in enumerate(rules) if rule.effect == effect)
            for effect in ("forbid", "ask", "permit")
        }
        self.weight = 1 + len(rules) // RULES_PER_STEP
        """The steps that one operation on a set of its rules counts as."""
        self._cached_verdict = lru_cache(maxsize=10_000 // self.weight)(self._verdict)

    def judge(self, organisation: str, resource: str, quantity: int, facts: Facts) -> Verdict:
        """`quantity` is what the organisation would then have in all. The facts must be admissible."""
        return self._cached_verdict(*self._narrow(organisation, resource, quantity, facts), MAX_STEPS)

    def judge_without_search(self, organisation: str, resource: str, quantity: int, facts: Facts) -> Verdict:
        """Asks about any attribute that a living rule mentions."""
        return self._cached_verdict(*self._narrow(organisation, resource, quantity, facts), 0)

    def alternatives(self, resource: str) -> Sequence[str]:
        """What to try offering instead, first fit first."""
        return self.offers.get(resource, ())

    def open_questions(self, organisation: str, resource: str, quantity: int, facts: Facts) -> list[str]:
        """Every attribute that can still change the decision."""
        alive, unknown = self._narrow(organisation, resource, quantity, facts)
        return list(self._relevant(alive, unknown, _Search(self.weight, MAX_STEPS)))

    def candidates(self, organisation: str, resource: str, quantity: int, facts: Facts) -> tuple[Rule, ...]:
        """The rules that the known facts don't exclude."""
        return self._members(self._narrow(organisation, resource, quantity, facts)[0])

    def dead_rules(self) -> Iterator[tuple[int, str]]:
        """The index of each rule that can never decide anything, and why."""
        forbids, asks = self._having["forbid"], self._having["ask"]
        stronger = {"forbid": 0, "ask": forbids, "permit": forbids | asks}
        possible = reduce(and_, (reduce(or_, axis.cases) for axis in self._axes))
        spent = 0
        for index, rule in enumerate(self.rules):
            bit, rivals = 1 << index, stronger[rule.effect]
            if not possible & bit:
                yield index, "no request meets its conditions"
            elif rivals and spent < MAX_CHECK_STEPS:
                search = _Search(self.weight, MAX_STEPS)
                if not self._differ(rivals | bit, rivals, self._axes, search):
                    yield index, "stronger rules overrule it wherever it matches"
                spent += search.spent

    def _narrow(self, organisation: str, resource: str, quantity: int, facts: Facts) -> tuple[int, Axes]:
        """The rules that the known facts leave alive, and the axes that are still unknown."""
        alive = self._organisation.met_by(organisation) & self._resource.met_by(resource)
        alive &= self._quantity.met_by(quantity)
        unknown = []
        for axis in self._attributes:
            if axis.name in facts:
                alive &= axis.met_by(facts[axis.name])
            else:
                unknown.append(axis)
        return alive, tuple(unknown)

    def _verdict(self, alive: int, unknown: Axes, budget: int) -> Verdict:
        search = _Search(self.weight, budget)
        if question := next(self._relevant(alive, unknown, search), None):
            return Verdict(None, question, steps=search.spent)
        completion = alive  # every completion agrees, so any one of them tells the effect
        for axis in unknown:
            completion &= axis.cases[0]
        _, effect = self._reduce(completion, ())
        assert effect is not None
        rules = self._members(_certain(alive, unknown) & self._having[effect])
        return Verdict(effect, rules=rules, steps=search.spent)

    def _relevant(self, alive: int, unknown: Axes, search: _Search) -> Iterator[str]:
        alive, effect = self._reduce(alive, unknown)
        unknown = () if effect else tuple(axis for axis in unknown if axis.mentioned & alive)
        return (axis.name for axis in unknown if self._matters(axis, alive, unknown, search))

    def _matters(self, axis: Axis, alive: int, unknown: Axes, search: _Search) -> bool:
        if not search.affords(len(unknown) + len(axis.cases)):
            return True
        others = tuple(other for other in unknown if other is not axis)
        first, *rest = dict.fromkeys(alive & case for case in axis.cases)
        return any(self._differ(first, case, others, search) for case in rest)

    def _differ(self, left: int, right: int, unknown: Axes, search: _Search) -> bool:
        """Whether some completion may give two sets of living rules different effects. False is a proof."""
        if not search.affords(len(unknown) + 1):
            return True
        (left, left_effect), (right, right_effect) = self._reduce(left, unknown), self._reduce(right, unknown)
        if left_effect and right_effect:
            return left_effect != right_effect
        if left == right or (left, right, unknown) in search.alike:
            return False
        # Branch first on an attribute of a rule that only one side has, since only such rules can differ.
        axis = next(
            axis for rules in (left ^ right, left | right) for axis in unknown if axis.mentioned & rules
        )
        if not search.affords(len(axis.cases)):
            return True
        others = tuple(other for other in unknown if other is not axis)
        for pair in dict.fromkeys((left & case, right & case) for case in axis.cases):
            if self._differ(*pair, others, search):
                return True
        search.alike.add((left, right, unknown))
        return False

    def _reduce(self, alive: int, unknown: Axes) -> tuple[int, Effect | None]:
        """Drop the rules that can no longer matter, and give the effect if it is plain already."""
        forbids, asks, permits = self._having.values()
        certain = _certain(alive, unknown)
        if certain & forbids or not alive & ~forbids:
            return 0, "forbid"
        if certain & asks:
            alive &= forbids | _lowest(certain & asks)
            return alive, None if alive & forbids else "ask"
        if certain & permits:
            alive &= forbids | asks | _lowest(certain & permits)
            return alive, None if alive & ~permits else "permit"
        return alive, None

    def _members(self, rules: int) -> tuple[Rule, ...]:
        return tuple(compress(self.rules, map("1".__eq__, reversed(f"{rules:b}"))))


class Decision:
    """Gives all the verdicts that one request needs, on one budget."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._steps = self._verdicts = 0

    def judge(self, organisation: str, resource: str, quantity: int, facts: Facts) -> Verdict:
        judge = self._policy.judge if self._steps < MAX_STEPS else self._policy.judge_without_search
        verdict = judge(organisation, resource, quantity, facts)
        self._steps += verdict.steps
        self._verdicts += 1
        return verdict

    @property
    def exhausted(self) -> bool:
        """Whether to try no further quantity."""
        return self._verdicts * self._policy.weight > MAX_VERDICTS


def _certain(alive: int, unknown: Axes) -> int:
    """The living rules that say nothing about what is unknown."""
    for axis in unknown:
        alive &= ~axis.mentioned
    return alive


def _lowest(bits: int) -> int:
    return bits & -bits
