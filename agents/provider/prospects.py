"""What a request would gain if holders made room, and which of them to ask. It changes nothing.

A request may be short of stock, which any holder can free, or of room under its organisation's cap, which
only that organisation's holders can.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from sutler.agents.provider.allocation import Allocator, Assessment
from sutler.agents.provider.holders import Holders, Standing
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.queue import task_key
from sutler.agents.provider.records import Booking, RequestRecord
from sutler.agents.runtime.context import Context
from sutler.protocols.booking import Step
from sutler.protocols.tasks import MAX_QUANTITY

ROOM_SECONDS = 3.0
"""How long a request waits for holders. Units that they free later go to the queue."""

Candidates = Callable[[str], Iterator[Booking]]
"""Gives one organisation's bookings, or with "" everyone's, in the order in which to ask."""


class Prospect(NamedTuple):
    """What one step could bring a request."""

    sought: Assessment
    """What policy would allow, if the holders made room."""
    asks: list[tuple[Booking, int]]
    """Whom to ask, and for how many units."""

    @property
    def units(self) -> int:
        return sum(units for _, units in self.asks)


class Prospects:
    def __init__(
        self, context: Context, allocator: Allocator, notifier: SeekerNotifier, holders: Holders
    ) -> None:
        self._clock, self._allocator, self._notifier = context.clock, allocator, notifier
        self._holders = holders

    def find(self, waiter: str, request: RequestRecord, step: Step, askable: bool = True) -> Prospect | None:
        """From the holders that may be asked; or else from those that have said no, or say nothing."""
        candidates = partial(self._candidates, waiter, request, step, askable)
        if not next(candidates(""), None):
            return None
        allowed = self._allocator.assess_if_all_free(request)
        sought, own = self._lift_cap(request, allowed, candidates)
        free = self._allocator.available(request, request.resource, sought.slots)
        units = sought.units - min(allowed.units, free)
        others = (each for each in candidates("") if each not in own)
        asks = []
        for booking in own + _enough(others, units - sum(each.loose for each in own), sought.slots):
            asks.append((booking, min(units, booking.loose)))
            units -= booking.loose
        return Prospect(sought, asks) if asks else None

    def overdue(self, booking: Booking) -> bool:
        """Its holder is slow to answer an ask, probably because a person must. No one else waits for it."""
        return booking.ask is not None and abs(self._clock() - booking.ask.since) >= ROOM_SECONDS

    def _lift_cap(
        self, request: RequestRecord, allowed: Assessment, candidates: Candidates
    ) -> tuple[Assessment, list[Booking]]:
        """What policy would allow if the organisation's other tasks made room, and which of them must."""
        allocator, organisation = self._allocator, request.organisation
        may_be_capped = allowed.units < request.quantity and allocator.config.policy.quantity_steps
        if not may_be_capped or not (first := next(candidates(organisation), None)):
            return allowed, []
        units = MAX_QUANTITY if first.slot else request.quantity  # we don't yet know which loans overlap
        with ExitStack() as aside:
            for booking in _enough(candidates(organisation), units, [None]):
                aside.enter_context(allocator.stock.setting_aside(booking))
            sought = max(allowed, allocator.assess_if_all_free(request), key=lambda found: found.units)
        return sought, _enough(candidates(organisation), sought.units - allowed.units, sought.slots)

    def _candidates(
        self, waiter: str, request: RequestRecord, step: Step, askable: bool, organisation: str
    ) -> Iterator[Booking]:
        standings: tuple[Standing, ...] = ("ready", "asked")
        if not askable:  # one that is ready counts only while its seeker is silent
            standings = ("declined", *standings) if self._notifier.overdue else ("declined", "asked")
        for standing in standings:
            for each in self._holders.in_line(
                request.resource, step, request.priority, standing, organisation
            ):
                may_ask = (
                    standing != "declined" and not self.overdue(each) and self._notifier.expected(each.seeker)
                )
                if may_ask == askable and task_key(each.seeker, each.ticket) != waiter:
                    yield each


def _enough(candidates: Iterable[Booking], units: int, slots: Sequence[str | None]) -> list[Booking]:
    """The first of those that are in the way, until they hold so many units."""
    found: list[Booking] = []
    for each in candidates if units > 0 else ():
        if not (slots[0] and each.slot) or not set(slots).isdisjoint(each.slots):
            found.append(each)
            if (units := units - each.loose) <= 0:
                break
    return found
