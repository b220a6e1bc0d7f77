"""Makes room for a request that presses for it, by asking holders to move or to give way.

A holder is asked for one waiting task at a time. One that can't move isn't asked again for a while, or
until it says that it might. One that won't give way isn't asked again for the same priority. So the asks are
bounded by the bookings, however many tasks wait.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from msgspec.structs import replace

from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.holders import Holders
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.prospects import Prospect, Prospects
from sutler.agents.provider.queue import WaitingQueue
from sutler.agents.provider.records import BOOKINGS, Booking, RequestRecord, RoomAsk
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.context import Context
from sutler.protocols.booking import STEPS, Room, Step

MAX_OFFERS = 200
"""How many of the tasks that wait are offered room when a holder can move after all."""
HINT_PAUSE = 1.0
"""Seconds until what could give way is worked out again: this, and as much again for each hundred tasks."""


class RoomMaker:
    def __init__(
        self, context: Context, allocator: Allocator, queue: WaitingQueue, notifier: SeekerNotifier
    ) -> None:
        self._context, self._allocator, self._notifier = context, allocator, notifier
        self._stock, self._queue = allocator.stock, queue
        self.prospects = Prospects(
            context, allocator, notifier, Holders(context, self._stock, self._rehint_soon)
        )
        notifier.room_for, queue.on_rules_edited = self.offer, self._rules_edited
        self._awaited: dict[str, set[int]] = {}
        """By waiting task, the bookings whose holders have yet to answer it, or another task."""
        self._asked: dict[str, set[int]] = {}
        """By waiting task, the bookings that have an ask on its behalf."""
        for booking in context.journal.records(BOOKINGS, """WHERE instr(body, '"ask":{')"""):
            if booking.ask:
                self._asked.setdefault(booking.ask.waiter, set()).add(booking.number)
        self.hints = {
            key: entry.request.could_give_way
            for key, entry in queue.entries.items()
            if entry.request.could_give_way
        }
        """By waiting task, how many units it was last told could give way."""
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
            if not found or self._queue.futile(request, request.resource, found.sought):
                return 0
            return found.units

        room = Room(request.ticket, list(filter(units, STEPS)), units("give-way", askable=False))
        if room.could_give_way or waiter in self.hints:
            self.hints[waiter] = room.could_give_way
        return room if room.steps or waiter in self.hints else None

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

    def trim(self, waiter: str, needed: int) -> None:
        """No one is troubled for more than the task still needs. An ask that shrinks keeps its serial."""
        for number in sorted(self._asked.get(waiter, ())):
            booking = self._stock.bookings[number]
            assert booking.ask
            if not (units := min(needed, booking.ask.quantity)):
                self._close(booking)
            elif units < booking.ask.quantity:
                self._set_ask(booking, replace(booking.ask, quantity=units))
            needed -= units

    def withdraw(self, waiter: str) -> None:
        self._awaited.pop(waiter, None)
        self.hints.pop(waiter, None)
        self.trim(waiter, 0)

    def _rehint_soon(self) -> None:
        if self.hints and (self, "hints") not in self._context.timers:
            self._context.after(HINT_PAUSE * (1 + len(self.hints) / 100), (self, "hints"), self._rehint)

    def _rehint(self) -> None:
        """Units that could have given way may since have been made firm, handed over or given back."""
        told = {
            waiter: units for waiter, units in self.hints.items() if units and waiter in self._queue.entries
        }
        self.hints = dict(told)
        self.offer_soon(
            waiter for waiter in told if self.offer(waiter) and self.hints[waiter] != told[waiter]
        )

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
        if ask:
            self._asked.setdefault(ask.waiter, set()).add(booking.number)
        elif booking.ask:
            self._asked[booking.ask.waiter].remove(booking.number)
            if not self._asked[booking.ask.waiter]:
                del self._asked[booking.ask.waiter]
        booking.ask, booking.revision = ask, booking.revision + 1
        self._stock.save_booking(booking)
        self._stock.on_changed(booking)
