"""Takes back into a provider's books what a seeker's entry shows that they have lost."""

from contextlib import suppress
from datetime import date

from sutler.agents.files.plans import is_loan_span
from sutler.agents.files.text import quoted
from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.records import LEDGER, Booking, RequestRecord, StockLevel
from sutler.agents.provider.responder import RequestDialogue, RequestResponder
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.delivery.dialogue import Dialogue, Turn
from sutler.agents.runtime.recovery import Recovery
from sutler.protocols.booking import Entry
from sutler.protocols.resourcing import RESOURCING, Grant, Request, ResourcingState

MAX_SKIP = 1_000_000
"""A booking keeps its number, unless that is taken or this far beyond our last."""
_DECIDED = (ResourcingState.GRANTED, ResourcingState.RELEASED)


class Restorer:
    def __init__(self, recovery: Recovery, allocator: Allocator, requests: RequestResponder) -> None:
        self._recovery, self._context = recovery, recovery.context
        self._allocator, self._stock, self._requests = allocator, allocator.stock, requests

    def restore(self, seeker: str, entry: Entry) -> Booking | None:
        """The booking that the entry's dialogue made."""
        key = f"{seeker} {entry.dialogue}"
        asked = self._requests.find(key)
        if asked and asked.note.booking and asked.state in _DECIDED:
            booking = self._stock.bookings[asked.note.booking]
            if booking.request == key and self._is_behind(booking, entry):
                self._catch_up(booking, entry)
            return booking
        if entry.resource not in self._context.coalition.resources:
            unknown = f"{quoted(entry.resource)}, which is none of the coalition's resources"
            self._recovery.note(f"{self._recovery.name(seeker)} holds {entry.quantity} {unknown}")
            return None
        released = bool(asked and asked.state == ResourcingState.RELEASED)
        if asked and asked.due is not None:
            self._requests.close(asked)
        booking = self._book(self._transcribe(seeker, entry), entry, asked)
        self._catch_up(booking, entry)
        request = self._requests.table[key].note
        verdict = self._allocator.config.policy.judge(
            booking.organisation, booking.resource, booking.quantity or 1, request.facts
        )
        if released:
            self._stock.release(booking, tell=True)
        elif booking.loose and verdict.effect not in ("permit", "ask"):  # a claim is no way round the policy
            self._recovery.note(f"booking {booking.number} was cancelled, since the policy doesn't permit it")
            self._stock.lower(booking, booking.loose, "cancel")
        return booking

    def _is_behind(self, booking: Booking, entry: Entry) -> bool:
        """An old journal may have revised it too, so the figures also count, unless we have undone one."""
        if entry.revision > booking.revision:
            return True
        if not (
            entry.handed_over > booking.issued or entry.returned > booking.returned or entry.cut > booking.cut
        ):
            return False
        undone = "WHERE json_extract(body, '$.booking') = ? AND json_extract(body, '$.reverses') LIMIT 1"
        return not any(self._context.journal.records(LEDGER, undone, booking.number))

    def _transcribe(self, seeker: str, entry: Entry) -> RequestDialogue:
        """A dialogue to stand for the one that was lost."""
        coalition, quantity = self._context.coalition, max(entry.quantity, 1)
        facts = {
            name: value
            for name, value in entry.facts.items()
            if name in coalition.attributes and coalition.attributes[name].admits(value)
        }
        organisation = coalition.members[coalition.by_address[seeker]].organisation
        record = RequestRecord(
            organisation, entry.resource, quantity, facts, until=entry.until, ticket=entry.ticket or ""
        )
        request = Request(entry.resource, quantity, facts, until=entry.until, ticket=entry.ticket)
        turns = [Turn(0, request, Grant(entry.resource, quantity, entry.until, "full"))]
        return Dialogue(
            RESOURCING.name,
            seeker,
            entry.dialogue,
            self._context.clock(),
            record,
            turns,
            ResourcingState.GRANTED,
        )

    def _book(self, dialogue: RequestDialogue, entry: Entry, asked: RequestDialogue | None) -> Booking:
        stock, record, key = self._stock, dialogue.note, self._requests.key(dialogue)
        level = stock.levels.setdefault(folded(entry.resource), StockLevel(0))
        slot = folded(str(record.facts.get(level.per or "", "")))
        until = _last_day(slot, entry.until)
        booking = stock.bookings.get(asked.note.booking if asked and asked.note.booking else entry.booking)
        if booking and _is_same(booking, dialogue.peer, entry):
            with stock.changing(booking):
                booking.request, booking.state, booking.slot, booking.until = key, "granted", slot, until
        else:
            usable = (
                not stock.bookings.get(entry.booking) and 0 < entry.booking < stock.last_booking + MAX_SKIP
            )
            booking = Booking(
                entry.booking if usable else stock.last_booking + 1,
                key,
                dialogue.peer,
                record.organisation,
                dialogue.opened,
                "granted",
                entry.resource,
                entry.quantity,
                slot,
                until,
                ticket=record.ticket,
            )
            stock.reserve(booking)
        record.booking = booking.number
        self._requests.save(dialogue)
        return booking

    def _catch_up(self, booking: Booking, entry: Entry) -> None:
        """Unless they are undone, hand-overs, returns and cuts only grow, so the greater figure stands."""
        stock, level = self._stock, self._stock.levels[folded(booking.resource)]
        issued = max(0, min(entry.handed_over, entry.quantity) - booking.issued)
        returned = max(0, min(entry.returned, booking.issued + issued) - booking.returned)
        undone = entry.handed_over < booking.issued or entry.returned < booking.returned
        self._recovery.doubt(booking.seeker, recount=entry.cut > booking.cut)
        if level.on_hand is not None and not booking.slot and (gone := issued - returned):
            if self._recovery.recounted(booking.seeker, booking.resource):
                stock.balance(booking, gone)
            elif (missing := gone - level.on_hand) > 0:  # so a delivery was forgotten too
                level.on_hand = gone
                stock.record("add", booking.resource, missing)
                self._recovery.doubt(booking.seeker, recount=True)
            level.on_hand -= gone
        with stock.changing(booking):
            booking.issued, booking.returned = booking.issued + issued, booking.returned + returned
            kept = entry.quantity - max(0, booking.cut - entry.cut) if booking.state == "granted" else 0
            booking.quantity = max(kept, booking.issued, booking.received)
            booking.cut, booking.revision = max(booking.cut, entry.cut), max(booking.revision, entry.revision)
        if issued:
            stock.record("issue", booking.resource, issued, booking.number)
        if returned:
            stock.record("return", booking.resource, returned, booking.number)
        formerly = f" (formerly {entry.booking})" if entry.booking not in (0, booking.number) else ""
        whose = f"{self._recovery.name(booking.seeker)}'s records"
        figures = f"{booking.quantity} {booking.resource}, {booking.issued} handed over"
        if undone:
            self._recovery.note(
                f"booking {booking.number} has {figures}, but {whose} have only {entry.handed_over} handed "
                f"over and {entry.returned} returned. If they are right, `undo` the entry in our ledger"
            )
        else:
            self._recovery.note(f"booking {booking.number}{formerly} was restored from {whose}: {figures}")


def _is_same(booking: Booking, seeker: str, entry: Entry) -> bool:
    """Whether the entry is of this booking, as it was offered or before it was decided again."""
    if booking.seeker != seeker or folded(booking.resource) != folded(entry.resource):
        return False
    return booking.request == f"{seeker} {entry.dialogue}" or bool(
        entry.replaces and booking.ticket == entry.ticket
    )


def _last_day(slot: str, until: date | None) -> date | None:
    """`until`, if it makes a span that a loan could have."""
    with suppress(ValueError):
        if until and is_loan_span(date.fromisoformat(slot), until):
            return until
    return None
