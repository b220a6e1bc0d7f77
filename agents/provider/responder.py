"""The provider's side of `sutler.resourcing/1`: what to reply, and what that books."""

from functools import partial

from msgspec.structs import replace

from sutler.agents.files.text import quoted
from sutler.agents.provider.allocation import Allocator, Assessment
from sutler.agents.provider.approval import Approvals, task_of
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.prospects import ROOM_SECONDS
from sutler.agents.provider.queue import WaitingQueue
from sutler.agents.provider.records import REQUESTS, Booking, RequestRecord
from sutler.agents.provider.room import RoomMaker
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import WAIT, Responder
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import Ack, Move
from sutler.protocols.resourcing import (
    Accept,
    Alternative,
    Answer,
    Cause,
    Explain,
    Grant,
    Level,
    Question,
    Refuse,
    Reject,
    Request,
    ResourcingState,
    Why,
    Withhold,
)
from sutler.protocols.tasks import Facts

SUSPENDED = "Nothing is promised until our records have been checked."

RequestDialogue = Dialogue[RequestRecord]


class RequestResponder(Responder[RequestRecord]):
    def __init__(
        self,
        context: Context,
        allocator: Allocator,
        queue: WaitingQueue,
        room: RoomMaker,
        notifier: SeekerNotifier,
    ) -> None:
        super().__init__(context, REQUESTS, RequestRecord)
        self.stock, self._allocator, self._claims = allocator.stock, allocator, allocator.claims
        self._queue, self._room, self._notifier = queue, room, notifier
        self._approvals = Approvals(context, allocator, queue, self._owner_answered)
        self._approvals.open, self.consulter = self.open, self._approvals.consulter
        room.on_answered = self._room_answered
        self._random = context.random("availability")
        self._making_room: dict[str, RequestDialogue] = {}
        """By task."""
        for dialogue in self.open.values():
            if dialogue.state != ResourcingState.OFFERED:
                self._queue.asking.add(task_of(dialogue))
                self._claims.put(task_of(dialogue), dialogue.note.claim)
            if dialogue.waiting and not dialogue.note.consult:
                self._wait_for_room(dialogue)

    def respond(self, dialogue: RequestDialogue, move: Move) -> Move:
        record, asked = dialogue.note, dialogue.turns[-1].reply if dialogue.turns else None
        match move:
            case Request():
                return self._request(dialogue, move)
            case Answer() | Withhold() if (
                not isinstance(asked, Question) or asked.attribute != move.attribute
            ):
                raise NotUnderstandable(f"the question was not about {quoted(move.attribute)}")
            case Answer():
                record.facts.update(self._admit({move.attribute: move.value}))
                return self._reconsider(dialogue)
            case Withhold():
                record.withheld = move.attribute
                self._end(dialogue)
            case Accept():
                return self._accept(dialogue)
            case Reject():
                record.rejected = True
                self._give_back(dialogue)
                self._end(dialogue)
            case Why():
                return (
                    Explain(record.cause, record.reason)
                    if self._allocator.config.explain
                    else Explain("none")
                )
        return Ack()

    def as_stored(self, move: Move) -> Move:
        if type(move) is Request and not move.facts.keys() <= self.context.coalition.attributes.keys():
            return replace(move, facts=self._admit(move.facts))
        return move

    def lapse_seconds(self, dialogue: RequestDialogue) -> float:
        timeouts = self.context.coalition.timeouts
        if dialogue.waiting:
            return timeouts.wait
        return timeouts.offer if dialogue.state == ResourcingState.OFFERED else timeouts.question

    def lapsed(self, dialogue: RequestDialogue) -> Move | None:
        if not dialogue.waiting:
            self.released(dialogue)
            return None
        if not (dialogue.note.approved or dialogue.note.denied):
            self._approvals.time_out(dialogue)
        self._stop_waiting(dialogue)
        dialogue.note.press = None
        return self._reconsider(dialogue)

    def save(self, dialogue: RequestDialogue) -> None:
        super().save(dialogue)
        if dialogue.due is None:
            self._approvals.closed(dialogue)

    def released(self, dialogue: RequestDialogue) -> Ack:
        self._stop_waiting(dialogue)
        kept = self._give_back(dialogue)
        if dialogue.due is not None:
            # The seeker has gone quiet or given up, so it is for the seeker to join the queue again.
            task, entry = task_of(dialogue), self._queue.entries.get(task_of(dialogue))
            self._queue.leave(task)
            self._end(dialogue)
            if entry and entry.stated > dialogue.opened:  # as it has done already
                self._queue.join(task, replace(entry, invited=0, claim=None))
        return Ack(kept=kept)

    def _room_answered(self, task: str) -> None:
        """Decide again. If the request could not wait so long, the task may press again."""
        if dialogue := self._making_room.get(task):
            self._stop_waiting(dialogue)
            self._resume(dialogue, self._reconsider(dialogue))
        else:
            self._room.offer_soon([task])

    def _request(self, dialogue: RequestDialogue, request: Request) -> Move:
        coalition = self.context.coalition
        if request.resource not in coalition.resources:
            raise NotUnderstandable(f"{quoted(request.resource)} is not one of the coalition's resources")
        organisation = coalition.members[coalition.by_address[dialogue.peer]].organisation
        facts, resource = self._admit(request.facts), request.resource
        record = dialogue.note = RequestRecord(
            organisation,
            resource,
            request.quantity,
            facts,
            self._usable(resource),
            request.priority or "routine",
            request.until,
        )
        self._notifier.learn_level(dialogue.peer, request.ticket is not None)
        if request.ticket:
            record.ticket, record.press, record.moving = request.ticket, request.press, request.moving
            if request.press and (entry := self._queue.entries.get(task_of(dialogue))):
                record.rejected = entry.request.rejected  # a press brings no new offer to turn down
            if request.replaces and (earlier := self.find(f"{dialogue.peer} {request.replaces}")):
                record.replaces = earlier.note.booking
        return self._decide(dialogue)

    def _admit(self, facts: Facts) -> Facts:
        """A value that no rule could name must not slip past a forbid. Unknown attributes are ignored."""
        attributes = self.context.coalition.attributes
        known = {}
        for name, value in facts.items():
            if attribute := attributes.get(name):
                if not attribute.admits(value):
                    raise NotUnderstandable(f"{quoted(str(value))} is not a value of {name}")
                known[name] = value
        return known

    def _reconsider(self, dialogue: RequestDialogue) -> Move:
        """Decide again after a pause, in which the coalition may have been edited."""
        if self._allocator.still_valid(dialogue.note):
            return self._decide(dialogue)
        self._end(dialogue)
        return Refuse(_level(dialogue.note))

    def _decide(self, dialogue: RequestDialogue) -> Move:
        record = dialogue.note
        self._queue.serve()
        self._approvals.recall(dialogue)
        if self._claims.by_task:
            self._queue.drop_claim(task_of(dialogue))
        if not record.usable:
            level = self.stock.level(record.resource)
            record.paused = level.arrivals if level else 0
            return self._turn_down(dialogue, "unavailable")
        found = self._allocator.assess(record, record.resource)
        if record.press and found.units < record.quantity and (reply := self._press(dialogue, found)):
            return reply
        if found.outcome == "unavailable":
            return self._turn_down(dialogue, "unavailable", SUSPENDED if self._allocator.suspended else None)
        if found.outcome == "forbid" and record.denied and found.verdict.effect == "ask":
            return self._turn_down(dialogue, record.cause, record.reason)
        if found.outcome == "forbid":
            return self._turn_down(dialogue, "policy", found.verdict.reason)
        if found.outcome != "permit" and (reply := self._enquire(dialogue, found, found)):
            return reply
        if found.units < record.quantity and (not record.denied or found.units < record.allowed):
            short = self._allocator.available(record, record.resource, found.slots) <= found.units
            record.cause = "unavailable" if short else "policy"
        return self._book(dialogue, record.resource, found)

    def _enquire(self, dialogue: RequestDialogue, sought: Assessment, present: Assessment) -> Move | None:
        """Ask the seeker or the owner what must be known first, if anything, and hold the place meanwhile."""
        record = dialogue.note
        if sought.outcome == "question":
            self._hold_place(dialogue, present)
            return Question(sought.question, _level(record))
        if sought.outcome == "ask" and (attribute := self._approvals.unconfirmed_fact(dialogue)):
            self._hold_place(dialogue, present)
            return Question(attribute, _level(record))
        if sought.outcome == "ask" and not self._approvals.allows(dialogue, sought):
            self._approvals.ask(dialogue, sought)
            self._hold_place(dialogue, present)
            return WAIT
        return None

    def _press(self, dialogue: RequestDialogue, present: Assessment) -> Move | None:
        """Ask holders to make room, if the request would be permitted more than is free."""
        record = dialogue.note
        assert record.press
        task = task_of(dialogue)
        prospect = self._room.prospects.find(task, record, record.press)
        if not prospect:
            if record.press == "give-way":
                unwilling = self._room.prospects.find(task, record, "give-way", askable=False)
                record.could_give_way = unwilling.units if unwilling else 0
            return None
        if reply := self._enquire(dialogue, prospect.sought, present):
            return reply
        record.could_give_way = prospect.units if record.press == "give-way" else 0
        self._room.ask(task, record, record.press, prospect)
        self._hold_place(dialogue, present)
        self._wait_for_room(dialogue)
        return WAIT

    def _hold_place(self, dialogue: RequestDialogue, found: Assessment) -> None:
        record, task = dialogue.note, task_of(dialogue)
        queued = task in self._queue.entries
        self._queue.asking.add(task)
        record.claim = None
        if found.units and not record.replaces and (queued or found.slots[0] is not None):
            record.claim = found.claim(record, record.resource, queued)
            self._claims.put(task, record.claim)

    def _turn_down(self, dialogue: RequestDialogue, cause: Cause, reason: str | None = None) -> Move:
        """Offer the first alternative that the known facts already permit, or else refuse."""
        record = dialogue.note
        record.cause, record.reason = cause, reason
        alternatives = self._allocator.config.policy.alternatives(record.resource)
        pressed = record.press or (dialogue.turns and getattr(dialogue.turns[0].move, "press", None))
        for resource in alternatives if not record.moving and not pressed else ():
            if resource != record.resource:
                found = self._allocator.assess(record, resource)
                if found.outcome == "permit" and self._usable(resource):
                    return self._book(dialogue, resource, found)
        self._end(dialogue)
        return Refuse(_level(record), self._closed(dialogue), record.could_give_way)

    def _book(self, dialogue: RequestDialogue, resource: str, found: Assessment) -> Move:
        record, units, slot = dialogue.note, found.units, found.slots[0] or ""
        whole = resource == record.resource and units == record.quantity
        earlier = self.stock.bookings[record.replaces] if record.replaces else None
        if earlier and earlier.state == "granted" and folded(earlier.resource) == folded(resource):
            self._revise(dialogue, earlier, units, slot)
        else:
            record.booking = self.stock.last_booking + 1
            self.stock.reserve(
                Booking(
                    record.booking,
                    self.key(dialogue),
                    dialogue.peer,
                    record.organisation,
                    self.context.clock(),
                    "granted" if whole else "offered",
                    resource,
                    units,
                    slot,
                    record.until if slot else None,
                    record.priority,
                    record.ticket,
                )
            )
        self._end(dialogue, units)
        number = record.booking if record.ticket else None
        lent = bool(slot and record.ticket)
        if whole:
            return Grant(resource, units, record.until, _level(record), number, lent)
        closed = resource == record.resource and self._closed(dialogue)  # a substitute may be turned down
        return Alternative(
            resource, units, record.until, _level(record), number, closed, record.could_give_way, lent
        )

    def _revise(self, dialogue: RequestDialogue, booking: Booking, units: int, slot: str) -> None:
        """A booking that is decided again keeps its number, and whatever has left the depot."""
        record, change = dialogue.note, units - booking.reserved
        record.booking = booking.number
        with self.stock.changing(booking):
            booking.quantity += change
            booking.request = self.key(dialogue)
            booking.priority, booking.ticket = record.priority, record.ticket
            if booking.slot and slot:
                booking.slot, booking.until = slot, record.until
        self.stock.record("revise", booking.resource, change, booking.number)

    def _accept(self, dialogue: RequestDialogue) -> Move:
        booking = (
            self.stock.bookings[dialogue.note.booking] if dialogue.state == ResourcingState.OFFERED else None
        )
        if not booking or booking.state == "released":  # it lapsed, or a recount took it
            return Refuse(_level(dialogue.note))
        booking.state = "granted"
        self.stock.save_booking(booking)
        return Ack()

    def _give_back(self, dialogue: RequestDialogue) -> int:
        """The result is how many units can't come back."""
        record = dialogue.note
        booking = self.stock.bookings[record.booking] if record.booking else None
        if not booking or booking.request != self.key(dialogue):
            return 0
        self.stock.release(booking, tell=bool(record.replaces))
        if booking.ask:
            self._room.answered(booking, booking.ask.quantity)
        return booking.quantity

    def _end(self, dialogue: RequestDialogue, booked: int = 0) -> None:
        """The request is decided, so it holds no place any more."""
        self._approvals.spend(dialogue, booked)
        if self._queue.asking or self._queue.entries:
            task, dialogue.note.claim = task_of(dialogue), None
            self._queue.asking.discard(task)
            self._queue.drop_claim(task)
            self._queue.asked(task, dialogue.note, booked)
        if dialogue.note.could_give_way and booked < dialogue.note.quantity:
            self._room.hints[task_of(dialogue)] = dialogue.note.could_give_way

    def _closed(self, dialogue: RequestDialogue) -> bool:
        record = dialogue.note
        if not record.ticket or not self._allocator.closed(
            record.organisation, record.resource, claimed_too=True
        ):
            return False
        self._notifier.note_closed(record.resource, dialogue.peer)
        return True

    def _usable(self, resource: str) -> bool:
        supply = self._allocator.config.stock.get(resource)
        return not supply or supply.availability == 1 or self._random.random() < supply.availability

    def _wait_for_room(self, dialogue: RequestDialogue) -> None:
        self._making_room[task_of(dialogue)] = dialogue
        self.context.after(
            ROOM_SECONDS, (self, "room", self.key(dialogue)), partial(self._give_up_room, dialogue)
        )

    def _give_up_room(self, dialogue: RequestDialogue) -> None:
        self._stop_waiting(dialogue)
        dialogue.note.press = None
        self._resume(dialogue, self._reconsider(dialogue))

    def _stop_waiting(self, dialogue: RequestDialogue) -> None:
        record = dialogue.note
        if record.consult:
            self.consulter.release(record.consult)
            record.consult = ""
        if self._making_room.get(task_of(dialogue)) is dialogue:
            del self._making_room[task_of(dialogue)]
        self.context.timers.cancel((self, "room", self.key(dialogue)))

    def _owner_answered(self, dialogue: RequestDialogue) -> None:
        self._resume(dialogue, self._reconsider(dialogue))

    def _resume(self, dialogue: RequestDialogue, reply: Move) -> None:
        if reply is WAIT:
            self.save(dialogue)
        else:
            self.conclude(dialogue, reply)


def _level(record: RequestRecord) -> Level:
    return "full" if record.ticket else None
