"""What a provider does with a seeker's news: places in the queue, and changes to bookings."""

from msgspec.structs import replace

from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import QueueEntry, RequestRecord
from sutler.agents.provider.recovery import ProviderRecovery
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.provider.room import RoomMaker
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.notices import TALLY, NoticeResponder
from sutler.protocols.booking import MAX_PLACES, Amend, Amended, Amendment, Place
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import Move
from sutler.protocols.tasks import URGENCY


class AmendmentResponder(NoticeResponder):
    def __init__(
        self,
        context: Context,
        allocator: Allocator,
        queue: WaitingQueue,
        room: RoomMaker,
        notifier: SeekerNotifier,
        requests: RequestResponder,
    ) -> None:
        super().__init__(context)
        self._allocator, self._stock = allocator, allocator.stock
        self._queue, self._room, self._notifier, self._requests = queue, room, notifier, requests
        self.recovery = ProviderRecovery(context, allocator, queue, notifier, requests)

    def respond(self, dialogue: Dialogue[None], move: Move) -> Move:
        if not isinstance(move, Amend):
            raise NotUnderstandable("only a provider sends update")
        seeker = dialogue.peer
        if move.tally is not None:
            self._notifier.withdraw(seeker, TALLY)
        self._notifier.heard(seeker)
        agreed = move.tally is not None and self.recovery.agrees(seeker, move.tally)
        self.recovery.take_entries(seeker, move)
        self._queue.absent.discard(seeker)
        raised = [place for place in move.places if self._place(seeker, place)]
        for amendment in move.bookings:
            self._amend(seeker, amendment)
        for place in move.places:
            self._queue.discount(task_key(seeker, place.ticket), place.above)
        self.recovery.take_steps(seeker, move, agreed)
        everything = bool(move.compare) or not (move.places or move.bookings)
        if everything:
            self._queue.remind(seeker)
        self._queue.serve()
        room = [offer for place in raised if (offer := self._room.offer(task_key(seeker, place.ticket)))]
        return self._notifier.compose([*self._notifier.take(seeker, everything), *room], Amended)

    def _place(self, seeker: str, place: Place) -> bool:
        """The result is whether to offer room: the task is new here, wants more or has a new priority."""
        key, coalition = task_key(seeker, place.ticket), self.context.coalition
        before = self._queue.entries.get(key)
        if not place.quantity:
            self._queue.leave(key)
            self._room.withdraw(key)
            return False
        if not before and self._queue.counts[seeker] >= MAX_PLACES:
            return False
        asked = self._requests.find(f"{seeker} {place.request}") if place.request else None
        known = asked.note if asked and asked.note.resource == place.resource else RequestRecord()
        request = replace(
            known,
            organisation=coalition.members[coalition.by_address[seeker]].organisation,
            resource=place.resource,
            quantity=place.quantity,
            priority=place.priority,
            ticket=place.ticket,
            moving=None,
            press=None,
            claim=None,
        )
        self._queue.join(key, QueueEntry(seeker, place.since, {}, request, self.context.clock()))
        reranked = before is not None and place.priority != before.request.priority
        if key not in self._queue.asking:
            self._room.trim(key, 0 if reranked else place.quantity)
        return not before or reranked or place.quantity > before.request.quantity

    def _amend(self, seeker: str, amendment: Amendment) -> None:
        key = f"{seeker} {amendment.dialogue}"
        asked = self._requests.find(key)
        booking = self._stock.bookings[asked.note.booking] if asked and asked.note.booking else None
        if not booking or booking.state == "offered":
            self.recovery.unheard_of(seeker)
            return
        self._notifier.tell_booking(booking)
        if booking.request != key:  # it has been decided again since
            return
        before = booking.received, booking.priority, booking.firm
        yielding = booking.firm > amendment.firm or URGENCY[amendment.priority] > URGENCY[booking.priority]
        if (received := min(amendment.received, booking.quantity)) != booking.received:
            self._stock.record("receive", booking.resource, received - booking.received, booking.number)
        booking.received, booking.priority = received, amendment.priority
        freed = 0 if amendment.keep is None else max(0, min(booking.quantity - amendment.keep, booking.loose))
        if freed:
            self._stock.lower(booking, freed, amendment.cause)
        if amendment.firm != booking.firm:
            self._stock.record(
                "firm", booking.resource, booking.loose * (1 if amendment.firm else -1), booking.number
            )
        booking.firm = amendment.firm
        if amendment.keep is not None or before != (booking.received, booking.priority, booking.firm):
            booking.revision += 1
            self._stock.save_booking(booking)
        if booking.ask and amendment.answered == booking.ask.serial:
            self._room.answered(booking, freed)
        elif yielding or (not amendment.answered and (booking.stuck is not None or booking.declined)):
            self._room.unstick(booking)
        if received < before[0]:  # a recount may have spared them only because they had arrived
            self._stock.cut_excess(booking.resource)
