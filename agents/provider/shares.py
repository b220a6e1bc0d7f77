"""What a policy says to each quantity that one request might be given."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from sutler.agents.provider.policy import Decision, Policy, Verdict
from sutler.agents.provider.records import RequestRecord
from sutler.agents.provider.stock import Stock

_STRENGTH = {None: 2, "ask": 1, "permit": 0}


class Shares:
    """All of its verdicts draw on one budget."""

    def __init__(
        self, policy: Policy, stock: Stock, request: RequestRecord, resource: str, slots: Sequence[str | None]
    ) -> None:
        self._steps, self._decision, self._stock = policy.quantity_steps, Decision(policy), stock
        self.request, self.resource, self.slots = request, resource, slots

    def judge(self, units: int) -> Verdict:
        """Every day of a span must be permitted, so the strictest day's verdict holds."""
        organisation, facts, verdicts = self.request.organisation, self.request.facts, []
        for slot in self.slots:
            if len(self.slots) > 1 and slot:
                facts = {**facts, self.per: slot}
            total = units + self._stock.taken(organisation, self.resource, slot)
            verdict = self._decision.judge(organisation, self.resource, total, facts)
            if verdict.effect == "forbid" or len(self.slots) == 1:
                return verdict
            verdicts.append(verdict)
        return max(verdicts, key=lambda verdict: _STRENGTH[verdict.effect])

    @property
    def per(self) -> str:
        """The attribute by which the resource is lent, if it is."""
        level = self._stock.level(self.resource)
        return (level and level.per) or ""

    def below(self, units: int) -> Iterator[int]:
        """The quantities just below each step of a rule on quantity, and an approved part, largest first."""
        takens = {self._stock.taken(self.request.organisation, self.resource, slot) for slot in self.slots}
        shares = {self.request.allowed, *(step - 1 - taken for step in self._steps for taken in takens)}
        ordered = sorted((share for share in shares if 0 < share < units), reverse=True)
        return takewhile(lambda _: not self._decision.exhausted, ordered)
