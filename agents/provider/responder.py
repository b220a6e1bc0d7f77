"""The provider's side of `sutler.resourcing/1`: availability first, then policy, then an alternative."""

from sutler.agents.files.text import quoted
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.policy import Verdict
from sutler.agents.provider.records import REQUESTS, Booking, RequestRecord
from sutler.agents.provider.stock import Stock
from sutler.agents.runtime.consulting import IN_TIME, ConsultOpener
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import WAIT, Responder
from sutler.agents.runtime.narration import spell_facts
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import MAX_TEXT, Ack, Move
from sutler.protocols.resourcing import (
    Accept,
    Alternative,
    Answer,
    Cause,
    Explain,
    Grant,
    Question,
    Refuse,
    Reject,
    Request,
    ResourcingState,
    Why,
    Withhold,
)
from sutler.protocols.tasks import Facts


class RequestResponder(Responder[RequestRecord]):
    def __init__(self, context: Context, config: ProviderConfig) -> None:
        super().__init__(context, REQUESTS, RequestRecord)
        self.config = config
        self.stock = Stock(context)
        self.consulter = ConsultOpener(context, self._owner_answered)
        self._random = context.random("availability")

    def respond(self, dialogue: Dialogue[RequestRecord], move: Move) -> Move:
        record = dialogue.note
        match move:
            case Request():
                return self._request(dialogue, move)
            case Answer() | Withhold() if dialogue.turns[-1].reply != Question(move.attribute):
                raise NotUnderstandable(f"the question was not about {quoted(move.attribute)}")
            case Answer():
                record.facts.update(self._admit({move.attribute: move.value}))
                return self._reconsider(dialogue)
            case Accept() if dialogue.state == ResourcingState.OFFER_LAPSED:
                return Refuse()
            case Accept():
                booking = self.stock.bookings[record.booking]
                booking.state = "granted"
                self.stock.bookings.put(booking.number, booking)
            case Reject():
                self._give_back(record)
            case Why():
                return Explain(record.cause, record.reason) if self.config.explain else Explain("none")
        return Ack()

    def lapse_seconds(self, dialogue: Dialogue[RequestRecord]) -> float:
        timeouts = self.context.coalition.timeouts
        if dialogue.waiting:
            return timeouts.wait
        return timeouts.offer if dialogue.state == ResourcingState.OFFERED else timeouts.question

    def lapsed(self, dialogue: Dialogue[RequestRecord]) -> Move | None:
        self.released(dialogue)
        return self._turn_down(dialogue, "unanswered") if dialogue.waiting else None

    def released(self, dialogue: Dialogue[RequestRecord]) -> Ack:
        record = dialogue.note
        if record.consult:
            self.consulter.release(record.consult)
            record.consult = ""
        return Ack(kept=self._give_back(record))

    def _request(self, dialogue: Dialogue[RequestRecord], request: Request) -> Move:
        coalition = self.context.coalition
        if request.resource not in coalition.resources:
            raise NotUnderstandable(f"{quoted(request.resource)} is not one of the coalition's resources")
        organisation = coalition.members[coalition.by_address[dialogue.peer]].organisation
        facts = self._admit(request.facts)
        dialogue.note = RequestRecord(
            organisation, request.resource, request.quantity, facts, self._usable(request.resource)
        )
        return self._decide(dialogue)

    def _admit(self, facts: Facts) -> Facts:
        """A value that no rule could name must not slip past a forbid. Unknown attributes are ignored."""
        attributes = self.context.coalition.attributes
        known = {name: value for name, value in facts.items() if name in attributes}
        for name, value in known.items():
            if not attributes[name].admits(value):
                raise NotUnderstandable(f"{quoted(str(value))} is not a value of {name}")
        return known

    def _reconsider(self, dialogue: Dialogue[RequestRecord]) -> Move:
        """Decide again after a pause, in which the coalition may have been edited."""
        return self._decide(dialogue) if self._still_valid(dialogue.note) else Refuse()

    def _still_valid(self, record: RequestRecord) -> bool:
        coalition = self.context.coalition
        try:
            self._admit(record.facts)
        except NotUnderstandable:
            return False
        return record.resource in coalition.resources and record.organisation in coalition.organisations

    def _decide(self, dialogue: Dialogue[RequestRecord]) -> Move:
        record = dialogue.note
        resource = record.resource
        slot = self.stock.slot(resource, record.facts)
        units = min(record.quantity, self.stock.free(resource, slot)) if record.usable else 0
        if not units:
            return self._turn_down(dialogue, "unavailable")
        # What is judged is what would be given, so a short offer is no way round a rule on quantity.
        verdict = self._judge(record, resource, slot, units)
        if verdict.effect == "forbid":
            return self._turn_down(dialogue, "policy", verdict.reason)
        if slot is None or verdict.question:
            wanted = (verdict.question, self.stock.per(resource) if slot is None else None)
            return Question(next(name for name in self.context.coalition.attributes if name in wanted))
        if verdict.effect == "ask" and not record.approved:
            return self._ask_owner(dialogue, verdict)
        self._book(dialogue, resource, units, slot)
        if units == record.quantity:
            return Grant(resource, units)
        record.cause = "unavailable"
        return Alternative(resource, units)

    def _turn_down(self, dialogue: Dialogue[RequestRecord], cause: Cause, reason: str | None = None) -> Move:
        """Offer the first alternative that the known facts already permit, or else refuse."""
        record = dialogue.note
        record.cause, record.reason = cause, reason
        for resource in self.config.policy.alternatives(record.resource) if self._still_valid(record) else ():
            slot = self.stock.slot(resource, record.facts)
            units = min(record.quantity, self.stock.free(resource, slot))
            if slot is None or not units or resource == record.resource:
                continue
            if self._judge(record, resource, slot, units).effect == "permit" and self._usable(resource):
                self._book(dialogue, resource, units, slot)
                return Alternative(resource, units)
        return Refuse()

    def _judge(self, record: RequestRecord, resource: str, slot: str | None, units: int) -> Verdict:
        total = units + self.stock.taken(record.organisation, resource, slot)
        return self.config.policy.judge(record.organisation, resource, total, record.facts)

    def _usable(self, resource: str) -> bool:
        supply = self.config.stock.get(resource)
        return not supply or supply.availability == 1 or self._random.random() < supply.availability

    def _book(self, dialogue: Dialogue[RequestRecord], resource: str, units: int, slot: str) -> None:
        record = dialogue.note
        record.booking = self.stock.last_booking + 1
        whole = resource == record.resource and units == record.quantity
        self.stock.reserve(
            Booking(
                record.booking,
                self.key(dialogue),
                dialogue.peer,
                record.organisation,
                dialogue.opened,
                "granted" if whole else "offered",
                resource,
                units,
                slot,
            )
        )

    def _give_back(self, record: RequestRecord) -> int:
        """Free the request's booking, and return how many units were handed over and so stay out."""
        if not record.booking:
            return 0
        booking = self.stock.bookings[record.booking]
        self.stock.give_back(booking)
        return booking.issued

    def _ask_owner(self, dialogue: Dialogue[RequestRecord], verdict: Verdict) -> Move:
        record, coalition = dialogue.note, self.context.coalition
        assert self.config.coordinator, "the file is refused if a rule asks and no one can be asked"
        facts = spell_facts(record.facts)
        text = (
            f"{coalition.by_address.get(dialogue.peer, dialogue.peer)} ({record.organisation}) asks for "
            f"{record.quantity} {record.resource}{f' ({facts})' if facts else ''}. "
            f"{verdict.reason or 'Our policy leaves this to you.'} Do you approve?"
        )
        value = max((rule.value for rule in verdict.rules), default=100.0)
        consult = Consult(
            text[:MAX_TEXT], ["yes", "no"], value, IN_TIME * coalition.timeouts.wait, required=True
        )
        record.consult = self.consulter.ask(self.config.coordinator, consult, about=self.key(dialogue))
        return WAIT

    def _owner_answered(self, key: str, answer: Reply | Declined) -> None:
        dialogue = self.open[key]
        record = dialogue.note
        record.consult, record.approved = "", answer == Reply("yes")
        if record.approved:
            reply = self._reconsider(dialogue)
        else:
            reply = self._turn_down(dialogue, "policy" if isinstance(answer, Reply) else "unanswered")
        self.conclude(dialogue, reply)
