"""Makes room for a request that presses for it, by asking holders to move or to give way.

A holder is asked for one waiting task at a time. One that can't move isn't asked again for a while, or
until it says that it might. One that won't give way isn't asked again for the same priority. So the asks are
bounded by the bookings, however many tasks wait.

A request may be short of stock, which any holder can free, or of room under its organisation's cap, which
only that organisation's holders can.
"""

from collections.abc import Callable, Iterable, Sequence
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
from sutler.protocols.tasks import MAX_QUANTITY, URGENCY, Priority

ROOM_SECONDS = 3.0
"""How long a request waits for holders. Units that they free later go to the queue."""
STUCK_SECONDS = 600.0
MAX_OFFERS = 200
"""How many of the tasks that wait are offered room when a holder can move after all."""


class Prospect(NamedTuple):
    """What one step could bring a request."""

    sought: Assessment
    """What policy would allow, if the holders made room."""
    asks: list[tuple[Booking, int]]
    """Whom to ask, and for how many units."""

    @property
    def units(self) -> int:
        return sum(units for _, units in self.asks)


class RoomMaker:
    def __init__(
        self, context: Context, allocator: Allocator, queue: WaitingQueue, notifier: SeekerNotifier
    ) -> None:
        self._context, self._allocator, self._notifier = context, allocator, notifier
        self._stock, self._queue = allocator.stock, queue
        notifier.room_for, queue.on_rules_edited = self.offer, self._rules_edited
        self._awaited: dict[str, set[int]] = {}
        """By waiting task, the bookings whose holders have yet to answer it, or another task."""
        self._known: dict[tuple[str, Step, Priority, bool], list[Booking]] | None = None
        """The holders that were found for earlier tasks, while `offers` runs."""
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

    def offers(self, waiters: Iterable[str], most: int | None = None) -> list[tuple[str, Room]]:
        self._known = {}
        found = list(islice(((waiter, room) for waiter in waiters if (room := self.offer(waiter))), most))
        self._known = None
        return found

    def offer_soon(self, waiters: Iterable[str], most: int | None = None) -> None:
        for waiter, room in self.offers(waiters, most):
            self._notifier.post(self._queue.entries[waiter].seeker, f"room {room.ticket}")

    def prospect(self, waiter: str, request: RequestRecord, step: Step, declined: bool = False) -> Prospect:
        """Of the holders that may be asked; or with `declined`, of those that can't be or have said no."""
        allocator = self._allocator
        sought = capped = allocator.assess_if_all_free(request)
        has_caps = capped.units < request.quantity and allocator.config.policy.quantity_steps
        if not (capped.units or has_caps):
            return Prospect(sought, [])
        holders = self._holders(request, step, declined)

        def enough(
            units: int, slots: Sequence[str | None], own: bool, but: Sequence[Booking] = ()
        ) -> list[Booking]:
            found: list[Booking] = []
            for each in holders:
                if units <= 0:
                    break
                if (
                    (not own or folded(each.organisation) == folded(request.organisation))
                    and (not (slots[0] and each.slot) or not set(slots).isdisjoint(each.slots))
                    and task_key(each.seeker, each.ticket) != waiter
                    and each not in but
                ):
                    found.append(each)
                    units -= each.loose
            return found

        own = []
        if has_caps and holders:
            with ExitStack() as aside:
                lent = bool(holders[0].slot)  # then we don't yet know which of them are in the way
                for booking in enough(MAX_QUANTITY if lent else request.quantity, [None], own=True):
                    aside.enter_context(self._stock.setting_aside(booking))
                sought = max(capped, allocator.assess_if_all_free(request), key=lambda found: found.units)
            own = enough(sought.units - capped.units, sought.slots, own=True)
        units = sought.units - min(capped.units, allocator.available(request, request.resource, sought.slots))
        asks = []
        for booking in own + enough(
            units - sum(each.loose for each in own), sought.slots, own=False, but=own
        ):
            asks.append((booking, min(units, booking.loose)))
            units -= booking.loose
        return Prospect(sought, asks)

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
        waiting = (
            (URGENCY[entry.request.priority], entry.since, waiter)
            for waiter, entry in self._queue.entries.items()
            if folded(entry.request.resource) == resource
        )
        self.offer_soon((waiter for *_, waiter in sorted(waiting)), MAX_OFFERS)

    def _rules_edited(self, at_start: bool) -> None:
        """A waiting task may now be permitted, and so may a holder elsewhere that had nowhere to go."""
        self.offer_soon(self._queue.entries)
        if not at_start:
            self._notifier.reopen_to_all()

    def _holders(self, request: RequestRecord, step: Step, declined: bool) -> list[Booking]:
        """Those that aren't busy come first, and then the least urgent and the newest."""
        known, key = (
            {} if self._known is None else self._known,
            (request.resource, step, request.priority, declined),
        )
        if key not in known:
            found = (
                booking
                for booking in self._stock.loose_bookings(request.resource)
                if (step == "move" or URGENCY[booking.priority] > URGENCY[request.priority])
                and booking.state == "granted"
                and not booking.firm
                and booking.ticket
                and self._askable(booking, request, step) != declined
            )
            known[key] = sorted(
                found, key=lambda each: (bool(each.ask), -URGENCY[each.priority], -each.number)
            )
        return known[key]

    def _askable(self, booking: Booking, request: RequestRecord, step: Step) -> bool:
        if step == "move":
            willing = booking.stuck is None or abs(self._context.clock() - booking.stuck) > STUCK_SECONDS
        else:
            willing = booking.declined is None or URGENCY[request.priority] < URGENCY[booking.declined]
        return willing and not self._overdue(booking) and self._notifier.expected(booking.seeker)

    def _overdue(self, booking: Booking) -> bool:
        """Its holder is slow to answer an ask, probably because a person must. No one else waits for it."""
        return booking.ask is not None and abs(self._context.clock() - booking.ask.since) >= ROOM_SECONDS

    def _close(self, booking: Booking) -> None:
        if self._overdue(booking):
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
