"""The provider's side of `sutler.resourcing/1`: availability first, then policy, then an alternative."""

from sutler.agents.common.consulting import IN_TIME, Consulter
from sutler.agents.common.context import Context
from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.delivery.responder import WAIT, Responder
from sutler.agents.common.narration import spell_facts
from sutler.agents.common.text import quoted
from sutler.agents.provider.file import ProviderFile
from sutler.agents.provider.policy import Verdict
from sutler.agents.provider.records import PETITIONS, Booking, Petition
from sutler.agents.provider.stock import Stock
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import MAX_TEXT, Ack, Move
from sutler.protocols.resourcing import (
    RESOURCING,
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
    Why,
    Withhold,
)
from sutler.protocols.table import State
from sutler.protocols.tasks import Facts


class Counter(Responder[Petition]):
    def __init__(self, context: Context, file: ProviderFile) -> None:
        super().__init__(context, RESOURCING, PETITIONS, Petition)
        self.file = file
        self.stock = Stock(context)
        self.consulter = Consulter(context, self._owner_answered)
        self._random = context.random("availability")

    def respond(self, dialogue: Dialogue[Petition], move: Move) -> Move:
        petition = dialogue.note
        match move:
            case Request():
                return self._request(dialogue, move)
            case Answer() | Withhold() if dialogue.turns[-1].reply != Question(move.attribute):
                raise NotUnderstandable(f"the question was not about {quoted(move.attribute)}")
            case Answer():
                petition.facts.update(self._admit({move.attribute: move.value}))
                return self._reconsider(dialogue)
            case Accept() if dialogue.state is State.OFFER_LAPSED:
                return Refuse()
            case Reject():
                self._give_back(petition)
            case Why():
                return Explain(petition.cause, petition.reason) if self.file.explain else Explain("none")
        return Ack()

    def patience(self, dialogue: Dialogue[Petition]) -> float:
        timeouts = self.context.coalition.timeouts
        if dialogue.waiting:
            return timeouts.wait
        return timeouts.offer if dialogue.state is State.OFFERED else timeouts.question

    def lapsed(self, dialogue: Dialogue[Petition]) -> Move | None:
        self.released(dialogue)
        return self._turn_down(dialogue.note, "unanswered") if dialogue.waiting else None

    def released(self, dialogue: Dialogue[Petition]) -> Ack:
        petition = dialogue.note
        if petition.consult:
            self.consulter.release(petition.consult)
            petition.consult = ""
        self._give_back(petition)
        return Ack(kept=petition.booking.issued if petition.booking else 0)

    def _request(self, dialogue: Dialogue[Petition], request: Request) -> Move:
        coalition = self.context.coalition
        if request.resource not in coalition.resources:
            raise NotUnderstandable(f"{quoted(request.resource)} is not one of the coalition's resources")
        organisation = coalition.members[coalition.by_address[dialogue.peer]].organisation
        facts = self._admit(request.facts)
        dialogue.note = Petition(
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

    def _reconsider(self, dialogue: Dialogue[Petition]) -> Move:
        """Decide again after a pause, in which the coalition may have been edited."""
        return self._decide(dialogue) if self._still_valid(dialogue.note) else Refuse()

    def _still_valid(self, petition: Petition) -> bool:
        coalition = self.context.coalition
        try:
            self._admit(petition.facts)
        except NotUnderstandable:
            return False
        return petition.resource in coalition.resources and petition.organisation in coalition.organisations

    def _decide(self, dialogue: Dialogue[Petition]) -> Move:
        petition = dialogue.note
        resource = petition.resource
        slot = self.stock.slot(resource, petition.facts)
        units = min(petition.quantity, self.stock.free(resource, slot)) if petition.usable else 0
        if not units:
            return self._turn_down(petition, "unavailable")
        # What is judged is what would be given, so a short offer is no way round a rule on quantity.
        verdict = self._judge(petition, resource, slot, units)
        if verdict.effect == "forbid":
            return self._turn_down(petition, "policy", verdict.reason)
        if slot is None or verdict.question:
            wanted = (verdict.question, self.stock.per(resource) if slot is None else None)
            return Question(next(name for name in self.context.coalition.attributes if name in wanted))
        if verdict.effect == "ask" and not petition.approved:
            return self._ask_owner(dialogue, verdict)
        self._book(petition, Booking(resource, units, slot))
        if units == petition.quantity:
            return Grant(resource, units)
        petition.cause = "unavailable"
        return Alternative(resource, units)

    def _turn_down(self, petition: Petition, cause: Cause, reason: str | None = None) -> Move:
        """Offer the first alternative that the known facts already permit, or else refuse."""
        petition.cause, petition.reason = cause, reason
        for resource in (
            self.file.policy.alternatives(petition.resource) if self._still_valid(petition) else ()
        ):
            slot = self.stock.slot(resource, petition.facts)
            units = min(petition.quantity, self.stock.free(resource, slot))
            if slot is None or not units or resource == petition.resource:
                continue
            if self._judge(petition, resource, slot, units).effect == "permit" and self._usable(resource):
                self._book(petition, Booking(resource, units, slot))
                return Alternative(resource, units)
        return Refuse()

    def _judge(self, petition: Petition, resource: str, slot: str | None, units: int) -> Verdict:
        total = units + self.stock.taken(petition.organisation, resource, slot)
        return self.file.policy.judge(petition.organisation, resource, total, petition.facts)

    def _usable(self, resource: str) -> bool:
        supply = self.file.stock.get(resource)
        return not supply or supply.availability == 1 or self._random.random() < supply.availability

    def _book(self, petition: Petition, booking: Booking) -> None:
        petition.booking = booking
        self.stock.reserve(petition.organisation, booking)

    def _give_back(self, petition: Petition) -> None:
        if petition.booking:
            petition.booking = self.stock.give_back(petition.organisation, petition.booking)

    def _ask_owner(self, dialogue: Dialogue[Petition], verdict: Verdict) -> Move:
        petition, coalition = dialogue.note, self.context.coalition
        assert self.file.coordinator, "the file is refused if a rule asks and no one can be asked"
        facts = spell_facts(petition.facts)
        text = (
            f"{coalition.by_address.get(dialogue.peer, dialogue.peer)} ({petition.organisation}) asks for "
            f"{petition.quantity} {petition.resource}{f' ({facts})' if facts else ''}. "
            f"{verdict.reason or 'Our policy leaves this to you.'} Do you approve?"
        )
        value = max((rule.value for rule in verdict.rules), default=100.0)
        consult = Consult(
            text[:MAX_TEXT], ["yes", "no"], value, IN_TIME * coalition.timeouts.wait, required=True
        )
        petition.consult = self.consulter.ask(self.file.coordinator, consult, about=self.key(dialogue))
        return WAIT

    def _owner_answered(self, key: str, answer: Reply | Declined) -> None:
        dialogue = self.open[key]
        petition = dialogue.note
        petition.consult, petition.approved = "", answer == Reply("yes")
        if petition.approved:
            reply = self._reconsider(dialogue)
        else:
            reply = self._turn_down(petition, "policy" if isinstance(answer, Reply) else "unanswered")
        self.conclude(dialogue, reply)
