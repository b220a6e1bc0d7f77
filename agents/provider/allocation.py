"""What a request could be given now: availability first, then policy. It changes nothing."""

from collections.abc import Sequence
from datetime import date
from itertools import chain
from typing import Literal

from msgspec import Struct

from sutler.agents.files.plans import is_loan_span
from sutler.agents.provider.claims import Claims, tier
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.policy import Decision, Verdict
from sutler.agents.provider.records import Claim, RequestRecord, span
from sutler.agents.provider.shares import Shares
from sutler.agents.provider.stock import Stock, folded
from sutler.agents.runtime.context import Context
from sutler.protocols.tasks import MAX_QUANTITY, Priority

_NO_SPAN = Verdict("forbid")


class Assessment(Struct, frozen=True, gc=False):
    outcome: Literal["unavailable", "forbid", "question", "ask", "permit"]
    units: int = 0
    """The most that could be given, if the questions and the owner allow."""
    slots: Sequence[str | None] = ("",)
    """None stands for a slot that is not yet known."""
    verdict: Verdict = _NO_SPAN
    question: str = ""

    def claim(self, request: RequestRecord, resource: str, queued: bool) -> Claim:
        slots, priority = tuple(slot or "" for slot in self.slots), request.moving or request.priority
        return Claim(resource, slots, self.units, tier(priority, queued), request.organisation)


_UNAVAILABLE = Assessment("unavailable")
CAP_IS_CLAIMED = Assessment("unavailable")
"""There are units, but all that its organisation may have of them is claimed."""


class Allocator:
    def __init__(self, context: Context, config: ProviderConfig, stock: Stock) -> None:
        self._context = context
        self.config = config
        self.stock = stock
        self.claims = Claims()
        self.suspended = False
        """Whether nothing may be promised, since the journal is known to be behind."""
        self.offers_shares = True
        """The study turns this off, to measure what it gains."""

    def assess(self, request: RequestRecord, resource: str, extra: int = 0) -> Assessment:
        """For its own resource, or a substitute. `extra` units are supposed to be free as well.

        The request's own claim must have been lifted.
        """
        if request.replaces:
            booking = self.stock.bookings[request.replaces]
            if folded(booking.resource) == folded(resource) and booking.state == "granted":
                with self.stock.setting_aside(booking):
                    found = self._assess(request, resource, extra)
                return _UNAVAILABLE if 0 < found.units < booking.reserved - booking.loose else found
        return self._assess(request, resource, extra)

    def assess_if_all_free(self, request: RequestRecord) -> Assessment:
        """What policy would allow, beside the claims of the same organisation."""
        return self.assess(request, request.resource, extra=MAX_QUANTITY)

    def available(
        self, request: RequestRecord, resource: str, slots: Sequence[str | None], extra: int = 0
    ) -> int:
        least = 0 if self.suspended else request.quantity
        for slot in slots:
            free = self.stock.free(resource, slot) + extra
            if self.claims.by_task:
                free -= self.claims.ahead_of(request.moving or request.priority, resource, slot)
            least = min(least, free)
        return max(least, 0)

    def still_valid(self, request: RequestRecord) -> bool:
        """Whether the coalition, which may have been edited, still has all that the request names."""
        coalition = self._context.coalition
        attributes = coalition.attributes
        return (
            request.resource in coalition.resources
            and request.organisation in coalition.organisations
            and all(
                attributes[name].admits(value) for name, value in request.facts.items() if name in attributes
            )
        )

    def closed(self, organisation: str, resource: str, claimed_too: bool = False) -> bool:
        """Whether the organisation would get nothing for any request, whatever its facts.

        Units that are claimed are about to go, so they count only with `claimed_too`.
        """
        resources = resource, *self.config.policy.offers.get(resource, ())
        return not any(
            self.could_give(organisation, each, None if claimed_too else "low") for each in resources
        )

    def could_give(self, organisation: str, resource: str, priority: Priority | None) -> bool:
        """Whether some facts could get the organisation any. With no priority, claims are disregarded."""
        claimed = self.claims.ahead_of(priority, resource, None) if priority else 0
        if (free := self.stock.free(resource, None) - claimed) <= 0:
            return False
        taken = self.stock.taken(organisation, resource, None)
        if priority and claimed:
            taken += self.claims.ahead_of(priority, resource, None, organisation)
        policy = self.config.policy
        decision = Decision(policy)
        totals = taken + 1, *(step for step in policy.quantity_steps if taken < step <= taken + free)
        verdicts = (decision.judge(organisation, resource, total, {}) for total in totals)
        return any(verdict.effect != "forbid" or decision.exhausted for verdict in verdicts)

    def _assess(self, request: RequestRecord, resource: str, extra: int) -> Assessment:
        level = self.stock.level(resource)
        if not level or not level.offered:
            return _UNAVAILABLE
        slots = self._slots(request, level.per) if level.per else ("",)
        if not slots:
            return Assessment("forbid")
        units = self.available(request, resource, slots, extra)
        if not units:
            return _UNAVAILABLE
        shares = Shares(self.config.policy, self.stock, request, resource, slots)
        found = self._permitted(shares, units)
        if self.claims.by_task and self.config.policy.quantity_steps and found.units and not request.replaces:
            units = self._unclaimed_under_cap(shares, found.units)
            if units < found.units:
                found = self._permitted(shares, units) if units else CAP_IS_CLAIMED
                return found if found.units else CAP_IS_CLAIMED
        return found

    def _permitted(self, shares: Shares, units: int) -> Assessment:
        """What is judged is what would be given, so a short offer is no way round a rule on quantity."""
        request, resource, slots = shares.request, shares.resource, shares.slots
        first = verdict = shares.judge(units)
        if _barred(request, resource, verdict, units):
            for units in shares.below(units) if self.offers_shares else ():  # noqa: B020
                verdict = shares.judge(units)
                if not _barred(request, resource, verdict, units):
                    break
            else:
                return Assessment("forbid", 0, slots, first)
        unshown = [name for rule in verdict.rules for name in rule.show if name not in request.facts]
        if verdict.question or slots[0] is None or unshown:
            wanted = (verdict.question, shares.per if slots[0] is None else None, *unshown)
            question = next(name for name in self._context.coalition.attributes if name in wanted)
            return Assessment("question", units, slots, verdict, question)
        return Assessment("ask" if verdict.effect == "ask" else "permit", units, slots, verdict)

    def _unclaimed_under_cap(self, shares: Shares, units: int) -> int:
        """How many of the units would be permitted once the organisation's claims had been booked."""
        request = shares.request
        priority, organisation = request.moving or request.priority, request.organisation
        claimed = max(
            self.claims.ahead_of(priority, shares.resource, slot, organisation) for slot in shares.slots
        )
        if not claimed:
            return units
        totals = chain([claimed + units], shares.below(claimed + units))
        permitted = (total for total in totals if total > claimed and shares.judge(total).effect != "forbid")
        return next(permitted, claimed) - claimed

    def _slots(self, request: RequestRecord, per: str) -> Sequence[str | None]:
        """Empty if the resource can't be lent over the span that is asked for."""
        if request.until and self._context.coalition.attributes[per].kind != "date":
            return ()
        if per not in request.facts:
            return (None,)
        first = folded(str(request.facts[per]))
        if request.until and not is_loan_span(date.fromisoformat(first), request.until):
            return ()
        return span(first, request.until)


def _barred(request: RequestRecord, resource: str, verdict: Verdict, units: int) -> bool:
    if verdict.effect != "ask":
        return verdict.effect == "forbid"
    return bool(request.moving) or (
        request.denied and (units > request.allowed or resource != request.resource)
    )
