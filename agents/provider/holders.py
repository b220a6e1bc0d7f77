"""A provider's bookings that might make room, in the order in which their holders are asked.

Each stands in a few sorted *lines*, so that the first few can be found however many there are. A holder that
couldn't move is *stuck*, and stands in no line for moving until it says that it might, or some time has
passed. One that wouldn't give way has *declined*, for that priority and any lower one.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from sutler.agents.provider.records import Booking
from sutler.agents.provider.stock import Stock, folded
from sutler.agents.runtime.context import Context
from sutler.protocols.booking import Step
from sutler.protocols.tasks import URGENCY, Priority

STUCK_SECONDS = 600.0
"""A holder stays stuck for between this and twice as long, since the lines are drawn up again so often."""

Standing = Literal["ready", "asked", "declined"]
_LineKey = tuple[str | None, Standing, str]
"""The priority to give way to, or None for moving; the standing; and one organisation, or "" for all."""
_Rank = tuple[int, int]
"""The greatest is asked first: the least urgent, and then the newest."""


class _Listing(NamedTuple):
    booking: Booking
    rank: _Rank
    lines: list[_LineKey]


class _Lines:
    """Those of one resource."""

    def __init__(self, drawn_up: float) -> None:
        self.drawn_up = drawn_up
        self.ranks: dict[_LineKey, list[_Rank]] = defaultdict(list)
        self.listings: dict[int, _Listing] = {}

    def put(self, booking: Booking, now: float) -> None:
        if old := self.listings.pop(booking.number, None):
            for key in old.lines:
                del self.ranks[key][bisect_left(self.ranks[key], old.rank)]
        if booking.loose > 0 and booking.state == "granted" and not booking.firm and booking.ticket:
            new = _Listing(booking, (URGENCY[booking.priority], booking.number), _lines_of(booking, now))
            self.listings[booking.number] = new
            for key in new.lines:
                insort(self.ranks[key], new.rank)


class Holders:
    def __init__(self, context: Context, stock: Stock, on_changed: Callable[[], None]) -> None:
        """`on_changed` is called when a booking that stands in some line is saved."""
        self._clock, self._stock, self._on_changed = context.clock, stock, on_changed
        self._lines: dict[str, _Lines] = {}
        """By resource, once it has run short."""
        stock.on_loose_saved = self._saved

    def in_line(
        self, resource: str, step: Step, priority: Priority, standing: Standing, organisation: str = ""
    ) -> Iterator[Booking]:
        """Those that the step could concern, for a request of this priority."""
        lines, now = self._lines.get(folded(resource)), self._clock()
        if not lines or abs(now - lines.drawn_up) > STUCK_SECONDS:
            lines = self._lines[folded(resource)] = _Lines(now)
            for booking in self._stock.loose_bookings(resource):
                lines.put(booking, now)
        ranks = lines.ranks[None if step == "move" else priority, standing, folded(organisation)]
        return (lines.listings[number].booking for _, number in reversed(ranks))

    def _saved(self, booking: Booking) -> None:
        if lines := self._lines.get(folded(booking.resource)):
            if booking.number in lines.listings:
                self._on_changed()
            lines.put(booking, self._clock())


def _lines_of(booking: Booking, now: float) -> list[_LineKey]:
    willing: Standing = "asked" if booking.ask else "ready"
    standings: dict[str | None, Standing] = {
        priority: "declined" if booking.declined and rank >= URGENCY[booking.declined] else willing
        for priority, rank in URGENCY.items()
        if rank < URGENCY[booking.priority]
    }
    if booking.stuck is None or abs(now - booking.stuck) > STUCK_SECONDS:
        standings[None] = willing
    return [(*each, whose) for each in standings.items() for whose in ("", folded(booking.organisation))]
