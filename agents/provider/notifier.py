"""What a provider tells seekers over `sutler.booking/1`."""

from collections.abc import Callable, Iterable, Sequence

from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import TOLD_CLOSED, Booking, QueueEntry
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.notices import CompareStep, Notifier
from sutler.protocols.booking import Ask, Entry, Invitation, Room, Statement, Update
from sutler.protocols.moves import Move


class SeekerNotifier(Notifier):
    """A subject is "booking NUMBER", "invitation TICKET", "room TICKET" or "reopened RESOURCE"."""

    def __init__(self, context: Context, allocator: Allocator, queue: WaitingQueue) -> None:
        super().__init__(context)
        self._allocator, self._queue = allocator, queue
        self._closed_table = context.journal.table(TOLD_CLOSED)
        self._told_closed = self._closed_table.live()
        self.room_for: Callable[[str], Room | None] = lambda task: None
        allocator.stock.on_changed = self.tell_booking
        queue.on_invited, queue.on_served = self._invite, self._reopen
        queue.is_overdue = lambda seeker: not self.expected(seeker)

    def tell_booking(self, booking: Booking) -> None:
        self.post(booking.seeker, f"booking {booking.number}")

    def note_closed(self, resource: str, seeker: str) -> None:
        told = self._told_closed.setdefault(resource, [])
        if seeker not in told:
            told.append(seeker)
            self._closed_table.put(resource, told, live=True)

    def reopen_to_all(self) -> None:
        coalition = self.context.coalition
        for seeker in coalition.named("seeker"):
            member = coalition.members[seeker]
            for resource in coalition.resources if self.is_full(member.jid) else ():
                if not self._allocator.closed(member.organisation, resource):
                    self.post(member.jid, f"reopened {resource}")

    def describe(self, peer: str, subject: str) -> Sequence[object]:
        match subject.partition(" "):
            case "booking", _, number:
                return [_statement(self._allocator.stock.bookings[int(number)])]
            case "room", _, ticket:
                return list(filter(None, [self.room_for(task_key(peer, ticket))]))
            case "invitation", _, ticket:
                entry = self._queue.entries.get(task_key(peer, ticket))
                return [Invitation(ticket, entry.offered)] if entry and entry.invited else []
        return [subject.partition(" ")[2]]

    def compose(self, records: Sequence[object], move: type[Update] = Update) -> Move:
        return move(
            [record for record in records if isinstance(record, Statement)],
            [record for record in records if isinstance(record, Invitation)],
            [record for record in records if isinstance(record, Room)],
            [record for record in records if isinstance(record, str)],
            [record for record in records if isinstance(record, Entry)],
            [record.name for record in records if isinstance(record, CompareStep)],
        )

    def answered(self, peer: str, subjects: Iterable[str], reply: Move | None) -> None:
        if reply:
            self._queue.absent.discard(peer)

    def _invite(self, entry: QueueEntry) -> None:
        self.post(entry.seeker, f"invitation {entry.request.ticket}")

    def _reopen(self, served: str) -> None:
        """Tell seekers that they may ask again, for the resource or for one that it can stand in for."""
        coalition, offers = self.context.coalition, self._allocator.config.policy.offers
        for resource, told in self._told_closed.items():
            if served != resource and served not in offers.get(resource, ()):
                continue
            for seeker in list(told):
                member = coalition.members.get(coalition.by_address.get(seeker, ""))
                if not member or not self._allocator.closed(member.organisation, resource):
                    told.remove(seeker)
                    self._closed_table.put(resource, told, live=True)
                    self.post(seeker, f"reopened {resource}")


def _statement(booking: Booking) -> Statement:
    ask = booking.ask
    return Statement(
        dialogue=booking.dialogue,
        booking=booking.number,
        revision=booking.revision,
        quantity=booking.quantity,
        handed_over=booking.issued,
        returned=booking.returned,
        cut=booking.cut,
        lent=bool(booking.slot),
        ask=Ask(ask.serial, ask.step, ask.quantity, ask.priority) if ask else None,
    )
