"""Makes room for a request that presses for it, by asking holders to move or to give way.

A holder is asked for one waiting task at a time. One that can't move isn't asked again for a while, or
until it says that it might. One that won't give way isn't asked again for the same priority. So the asks are
bounded by the bookings, however many tasks wait.

A request may be short of stock, which any holder can free, or of room under its organisation's cap, which
only that organisation's holders can.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import NamedTuple

from sutler.agents.provider.allocation import Allocator, Assessment
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import Booking, RequestRecord, RoomAsk
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.context import Context
from sutler.protocols.booking import STEPS, Room, Step
from sutler.protocols.tasks import URGENCY

STUCK_SECONDS = 600.0
MAX_OFFERS = 200
"""How many of the tasks that wait are offered room when a holder can move after all."""


class Prospect(NamedTuple):
    """What one step could bring a request."""

    sought: Assessment
    """What policy would allow, if the holders made room."""
    holders: list[Booking]
    under_cap: int
    """The units that the request's own organisation must free."""
    units: int
    """The most that the holders could bring it."""


class RoomMaker:
    def __init__(
        self, context: Context, allocator: Allocator, queue: WaitingQueue, notifier: SeekerNotifier
    ) -> None:
        self._context, self._allocator, self._notifier = context, allocator, notifier
        self._stock, self._queue = allocator.stock, queue
        notifier.room_for, queue.on_unbarred = self.offer, self.offer_soon
        self._awaited: dict[str, set[int]] = {}
        """By waiting task, the bookings whose holders have yet to answer it, or another task."""
        self.on_answered: Callable[[str], None] = lambda waiter: None
        """Called when a waiting task has had all of its answers."""

    def offer(self, waiter: str) -> Room | None:
        """The steps that might help a task in the queue."""
        entry = self._queue.entries.get(waiter)
        if (
            not entry
            or entry.offered >= entry.request.quantity
            or not self._allocator.still_valid(entry.request)
        ):
            return None

        def units(step: Step, declined: bool = False) -> int:
            found = self.prospect(waiter, entry.request, step, declined)
            helps = found.units > 0 and not self._queue.futile(
                entry.request, entry.request.resource, found.sought
            )
            return found.units if helps else 0

        room = Room(entry.request.ticket, list(filter(units, STEPS)), units("give-way", declined=True))
        return room if room.steps or room.could_give_way else None

    def offer_soon(self, waiter: str) -> None:
        if self.offer(waiter):
            entry = self._queue.entries[waiter]
            self._notifier.post(entry.seeker, f"room {entry.request.ticket}")

    def prospect(self, waiter: str, request: RequestRecord, step: Step, declined: bool = False) -> Prospect:
        """Of the holders that may be asked; or with `declined`, of those that can't be or have said no."""
        allocator = self._allocator
        sought = capped = allocator.assess_if_all_free(request)
        has_caps = capped.units < request.quantity and allocator.config.policy.quantity_steps
        if not (capped.units or has_caps):
            return Prospect(sought, [], 0, 0)
        holders = [
            booking
            for booking in self._stock.loose_bookings(request.resource)
            if (step == "move" or URGENCY[booking.priority] > URGENCY[request.priority])
            and booking.state == "granted"
            and not booking.firm
            and booking.ticket
            and self._askable(booking, request, step) != declined
            and task_key(booking.seeker, booking.ticket) != waiter
        ]
        if has_caps and (own := _of_organisation(holders, request)):
            with ExitStack() as aside:
                for booking in own:
                    aside.enter_context(self._stock.setting_aside(booking))
                sought = max(capped, allocator.assess_if_all_free(request), key=lambda found: found.units)
        if sought.slots[0]:
            holders = [each for each in holders if not each.slot or set(sought.slots) & set(each.slots)]
        free = min(capped.units, allocator.available(request, request.resource, sought.slots))
        units = min(sought.units - free, sum(booking.loose for booking in holders))
        return Prospect(sought, holders, sought.units - capped.units, units)

    def ask(self, waiter: str, request: RequestRecord, step: Step, prospect: Prospect) -> None:
        """The least urgent and then the newest go first. One that is busy with another ask is waited for."""
        holders = sorted(
            prospect.holders, key=lambda each: (bool(each.ask), -URGENCY[each.priority], -each.number)
        )
        awaited = self._awaited[waiter] = set()
        for these, units in (
            (_of_organisation(holders, request), prospect.under_cap),
            (holders, prospect.units - prospect.under_cap),
        ):
            for booking in these:
                if units > 0 and booking.number not in awaited and not (booking.ask and awaited):
                    awaited.add(booking.number)
                    if not booking.ask:
                        quantity = min(units, booking.loose)
                        self._set_ask(
                            booking, RoomAsk(booking.revision + 1, step, quantity, request.priority, waiter)
                        )
                    units -= booking.loose

    def answered(self, booking: Booking, freed: int) -> None:
        assert booking.ask
        if freed < booking.ask.quantity and booking.ask.step == "move":
            booking.stuck = self._context.clock()
        elif freed < booking.ask.quantity:
            booking.declined = booking.ask.priority
        self._close(booking)

    def unstick(self, booking: Booking) -> None:
        booking.stuck = None
        self._stock.save_booking(booking)
        resource = folded(booking.resource)
        self._context.after(0, (self, "unstuck", resource), partial(self._offer_to_first, resource))

    def withdraw(self, waiter: str) -> None:
        """The task waits no more, so no one should be troubled for it."""
        for number in self._awaited.pop(waiter, ()):
            booking = self._stock.bookings[number]
            if booking.ask and booking.ask.waiter == waiter:
                self._close(booking)

    def _offer_to_first(self, resource: str) -> None:
        waiting = (
            (URGENCY[entry.request.priority], entry.since, waiter)
            for waiter, entry in self._queue.entries.items()
            if folded(entry.request.resource) == resource
        )
        offered = (waiter for *_, waiter in sorted(waiting) if self.offer(waiter))
        for waiter in islice(offered, MAX_OFFERS):
            self.offer_soon(waiter)

    def _askable(self, booking: Booking, request: RequestRecord, step: Step) -> bool:
        if step == "move":
            willing = booking.stuck is None or abs(self._context.clock() - booking.stuck) > STUCK_SECONDS
        else:
            willing = booking.declined is None or URGENCY[request.priority] < URGENCY[booking.declined]
        return willing and self._notifier.expected(booking.seeker)

    def _close(self, booking: Booking) -> None:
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


def _of_organisation(holders: Sequence[Booking], request: RequestRecord) -> list[Booking]:
    return [booking for booking in holders if folded(booking.organisation) == folded(request.organisation)]
