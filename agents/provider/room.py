"""Makes room for a request that presses for it, by asking holders to move or to give way.

A holder is asked for one waiting task at a time. One that can't move isn't asked again for a while, and one
that won't give way isn't asked again for the same priority. So the asks are bounded by the bookings, however
many tasks wait.
"""

from collections.abc import Sequence

from sutler.agents.provider.queue import task_key
from sutler.agents.provider.records import Booking, RequestRecord, RoomAsk
from sutler.agents.provider.stock import Stock
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.notices import Notifier
from sutler.protocols.booking import Step
from sutler.protocols.tasks import URGENCY

STUCK_SECONDS = 600.0


class RoomMaker:
    def __init__(self, context: Context, stock: Stock, notifier: Notifier) -> None:
        self._clock, self._stock, self._notifier = context.clock, stock, notifier
        self._asked: dict[str, set[int]] = {}
        """By waiting task, the bookings whose holders have yet to answer."""

    def holders(
        self, waiter: str, request: RequestRecord, step: Step, slots: Sequence[str | None]
    ) -> list[Booking]:
        """The bookings that could make room by this step, least urgent and then newest first."""
        found = [
            booking
            for booking in self._stock.loose_bookings(request.resource)
            if booking.state == "granted"
            and not booking.firm
            and booking.ticket
            and task_key(booking.seeker, booking.ticket) != waiter
            and (slots[0] in (None, "") or not booking.slot or not set(slots).isdisjoint(booking.slots))
            and (
                self._askable(booking, request, step)
                if step == "move"
                else URGENCY[booking.priority] > URGENCY[request.priority]
            )
        ]
        return sorted(found, key=lambda booking: (-URGENCY[booking.priority], -booking.number))

    def ask(
        self, waiter: str, request: RequestRecord, step: Step, holders: Sequence[Booking], units: int
    ) -> bool:
        """Ask holders for so many units in all. The result is whether anyone was asked."""
        asked = False
        for booking in holders:
            if units > 0 and self._askable(booking, request, step):
                booking.revision += 1
                booking.ask = RoomAsk(
                    booking.revision, step, min(units, booking.loose), request.priority, waiter
                )
                units, asked = units - booking.ask.quantity, True
                self._asked.setdefault(waiter, set()).add(booking.number)
                self._tell(booking)
        return asked

    def outstanding(self, waiter: str) -> bool:
        return waiter in self._asked

    def answered(self, booking: Booking, freed: int) -> None:
        assert booking.ask
        if freed < booking.ask.quantity and booking.ask.step == "move":
            booking.stuck = self._clock()
        elif freed < booking.ask.quantity:
            booking.declined = booking.ask.priority
        self._close(booking)

    def withdraw(self, waiter: str) -> None:
        """The task waits no more, so no one should be troubled for it."""
        for number in self._asked.pop(waiter, ()):
            self._close(self._stock.bookings[number])

    def _askable(self, booking: Booking, request: RequestRecord, step: Step) -> bool:
        if booking.ask or not self._notifier.expected(booking.seeker):
            return False
        if step == "move":
            return booking.stuck is None or abs(self._clock() - booking.stuck) > STUCK_SECONDS
        return booking.declined is None or URGENCY[request.priority] < URGENCY[booking.declined]

    def _close(self, booking: Booking) -> None:
        if booking.ask and (numbers := self._asked.get(booking.ask.waiter)):
            numbers.discard(booking.number)
            if not numbers:
                del self._asked[booking.ask.waiter]
        booking.ask, booking.revision = None, booking.revision + 1
        self._tell(booking)

    def _tell(self, booking: Booking) -> None:
        self._stock.save_booking(booking)
        self._stock.on_changed(booking)
