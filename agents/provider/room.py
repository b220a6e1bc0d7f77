"""Makes room for a request that presses for it, by asking holders to move or to give way.

A holder is asked for one waiting task at a time. One that can't move isn't asked again for a while, or
until it says that it might. One that won't give way isn't asked again for the same priority. So the asks are
bounded by the bookings, however many tasks wait.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.prospects import Prospect, Prospects
from sutler.agents.provider.queue import WaitingQueue
from sutler.agents.provider.records import Booking, RequestRecord, RoomAsk
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.context import Context
from sutler.protocols.booking import STEPS, Room, Step

MAX_OFFERS = 200
"""How many of the tasks that wait are offered room when a holder can move after all."""


class RoomMaker:
    def __init__(
        self, context: Context, allocator: Allocator, queue: WaitingQueue, notifier: SeekerNotifier
    ) -> None:
        self._context, self._allocator, self._notifier = context, allocator, notifier
        self._stock, self._queue = allocator.stock, queue
        self.prospects = Prospects(context, allocator, notifier)
        notifier.room_for, queue.on_rules_edited = self.offer, self._rules_edited
        self._awaited: dict[str, set[int]] = {}
        """By waiting task, the bookings whose holders have yet to answer it, or another task."""
        self.on_answered: Callable[[str], None] = lambda waiter: None
        """Called when a waiting task has had all of its answers."""

    def offer(self, waiter: str) -> Room | None:
        """The steps that might help a task in the queue."""
        entry = self._queue.entries.get(waiter)
        if not entry or entry.offered >= entry.request.quantity:
            return None
        request = entry.request
        if not self._allocator.still_valid(request):
            return None

        def units(step: Step, askable: bool = True) -> int:
            found = self.prospects.find(waiter, request, step, askable)
            return (
                found.units
                if found and not self._queue.futile(request, request.resource, found.sought)
                else 0
            )

        room = Room(request.ticket, list(filter(units, STEPS)), units("give-way", askable=False))
        return room if room.steps or room.could_give_way else None

    def offer_soon(self, waiters: Iterable[str], most: int | None = None) -> None:
        for waiter in islice(filter(self.offer, waiters), most):
            entry = self._queue.entries[waiter]
            self._notifier.post(entry.seeker, f"room {entry.request.ticket}")

    def ask(self, waiter: str, request: RequestRecord, step: Step, prospect: Prospect) -> None:
        """A holder that is busy with another ask is waited for, if there is no other."""
        now = self._context.clock()
        asks = [each for each in prospect.asks if not each[0].ask] or prospect.asks[:1]
        self._awaited[waiter] = {booking.number for booking, _ in asks}
        for booking, units in asks:
            if not booking.ask:
                self._set_ask(
                    booking, RoomAsk(booking.revision + 1, step, units, request.priority, waiter, now)
                )

    def answered(self, booking: Booking, freed: int) -> None:
        assert booking.ask
        if freed < booking.ask.quantity and booking.ask.step == "move":
            booking.stuck = self._context.clock()
        elif freed < booking.ask.quantity:
            booking.declined = booking.ask.priority
        self._close(booking)

    def unstick(self, booking: Booking) -> None:
        booking.stuck = booking.declined = None
        self._stock.save_booking(booking)
        self._offer_anew(booking)

    def _offer_anew(self, booking: Booking) -> None:
        resource = folded(booking.resource)
        self._context.after(0, (self, "anew", resource), partial(self._offer_to_first, resource))

    def asked_for(self, waiter: str) -> int:
        asks = (self._stock.bookings[number].ask for number in self._awaited.get(waiter, ()))
        return sum(ask.quantity for ask in asks if ask and ask.waiter == waiter)

    def withdraw(self, waiter: str) -> None:
        """The task waits no more, so no one should be troubled for it."""
        for number in self._awaited.pop(waiter, ()):
            booking = self._stock.bookings[number]
            if booking.ask and booking.ask.waiter == waiter:
                self._close(booking)

    def _offer_to_first(self, resource: str) -> None:
        self.offer_soon(self._queue.waiting_for(resource), MAX_OFFERS)

    def _rules_edited(self, at_start: bool) -> None:
        """A waiting task may now be permitted, and so may a holder elsewhere that had nowhere to go."""
        self.offer_soon(self._queue.entries)
        if not at_start:
            self._notifier.reopen_to_all()

    def _close(self, booking: Booking) -> None:
        if self.prospects.overdue(booking):
            self._offer_anew(booking)
        self._set_ask(booking, None)
        for waiter, numbers in list(self._awaited.items()):
            numbers.discard(booking.number)
            if not numbers:
                del self._awaited[waiter]
                self._context.after(0, (self, waiter), partial(self.on_answered, waiter))

    def _set_ask(self, booking: Booking, ask: RoomAsk | None) -> None:
        booking.ask, booking.revision = ask, booking.revision + 1
        self._stock.save_booking(booking)
        self._stock.on_changed(booking)
