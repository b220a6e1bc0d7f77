"""The seeker's side of `sutler.resourcing/1`: one attempt at one task with one provider."""

import math
from typing import Protocol

import msgspec

from sutler.agents.files.text import quoted
from sutler.agents.runtime.consulting import IN_TIME, ConsultOpener
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.seeker import transcript
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.records import ATTEMPTS, Attempt, AttemptSummary, Holding, TaskRecord
from sutler.agents.seeker.strategy import Need, Option
from sutler.protocols.codec import Message
from sutler.protocols.consult import MAX_OPTIONS, Consult, Declined, Reply
from sutler.protocols.moves import MAX_TEXT, Ack, Move
from sutler.protocols.resourcing import (
    Accept,
    Alternative,
    Answer,
    Grant,
    Question,
    Reject,
    Request,
    ResourcingState,
    Why,
    Withhold,
)
from sutler.protocols.tasks import MAX_QUANTITY

_DECLINED = {
    "not-worth-it": "not worth interrupting the owner",
    "unknown": "the owner doesn't know",
    "deadline": "the owner did not answer in time",
}


class AttemptListener(Protocol):
    """What the negotiator tells the scheduler."""

    pending: dict[str, TaskRecord]

    def save(self, record: TaskRecord) -> None: ...
    def ended(self, record: TaskRecord, summary: AttemptSummary, holding: Holding | None) -> None: ...
    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        """For a person, or with None for a provider that has gone quiet."""

    def heard(self, provider: str) -> None: ...
    def returned(self, task: str, dialogue: str, kept: Holding | None) -> None: ...


class Negotiator(Opener[Attempt]):
    def __init__(self, context: Context, config: SeekerConfig, listener: AttemptListener) -> None:
        super().__init__(context, ATTEMPTS)
        self.config = config
        self.learner = Learner(context, config)
        self.consulter = ConsultOpener(context, self._owner_answered)
        self._listener = listener

    def attempt(self, record: TaskRecord, need: Need, options: tuple[Option, ...]) -> str:
        """Send the request to the first of the options. The result is the dialogue's id."""
        pick = options[0]
        costs = self.config.setting.costs[pick.provider]
        facts = {
            name: need.facts[name]
            for name in pick.volunteer
            if name in need.facts and costs.get(name, math.inf) < math.inf
        }
        attempt = Attempt(record.task.id, pick.provider, need, options, {name: costs[name] for name in facts})
        request = Request(need.resource, need.quantity, facts)
        return self.begin(self.context.coalition.address(pick.provider), request, attempt).id

    def give_up(self, id: str, why: str) -> None:
        """Stop an attempt that is in flight."""
        dialogue = self.open[id]
        if dialogue.note.consult:
            self.consulter.release(dialogue.note.consult)
        self.release(id)
        self._report(dialogue, why)

    def receive(self, sender: str, peer: str, message: Message) -> None:
        self._listener.heard(self.context.coalition.by_address[peer])
        super().receive(sender, peer, message)

    def fault(self, dialogue: Dialogue[Attempt], reply: Move) -> str | None:
        need = dialogue.note.need
        match reply:
            case Grant(resource, quantity) if (resource, quantity) != (need.resource, need.quantity):
                return "granted something other than was asked for"
            case Alternative(_, quantity) if quantity > need.quantity:
                return "offered more than was asked for"
            case Question(attribute) if attribute in dialogue.note.revealed:
                return f"asked for {attribute}, which it had been told"
        return None

    def replied(self, dialogue: Dialogue[Attempt], reply: Move) -> None:
        attempt = dialogue.note
        if dialogue.state == ResourcingState.RELEASED:
            kept = reply.kept if isinstance(reply, Ack) else 0
            self._listener.returned(
                attempt.task, dialogue.id, self._holding(dialogue, kept) if kept else None
            )
        elif isinstance(reply, Question):
            self._consider(dialogue, reply.attribute)
        elif isinstance(reply, Alternative):
            self.say(dialogue, Accept() if self._wanted(attempt, reply) else Reject())
        elif dialogue.state == ResourcingState.REFUSED and self.learner.strategy.ask_why(attempt.provider):
            self.say(dialogue, Why())
        else:
            self._conclude(dialogue)

    def delayed(self, dialogue: Dialogue[Attempt], promised: bool) -> None:
        if promised and not dialogue.note.waited:
            dialogue.note.waited = True
            self.save(dialogue)
        self._listener.stalled(
            dialogue.note, f"an approval at {dialogue.note.provider}" if promised else None
        )

    def abandoned(self, dialogue: Dialogue[Attempt], fault: str | None) -> None:
        self._report(dialogue, fault[:300] if fault else "no reply", silent=fault is None)

    def _consider(self, dialogue: Dialogue[Attempt], attribute: str) -> None:
        """Answer a question, withhold, or have the owner asked."""
        attempt, setting = dialogue.note, self.config.setting
        record, need = self._listener.pending[attempt.task], attempt.need
        cost = setting.costs[attempt.provider].get(attribute, math.inf)
        if cost == math.inf:
            self._withhold(dialogue, attribute, "which we never tell it")
            return
        worth = 1.0
        if setting.abstain or attribute not in need.facts:
            worth = self.learner.strategy.worth(need, attempt.provider, attempt.revealed.keys(), attribute)
        if setting.abstain and worth <= 0:
            self._withhold(dialogue, attribute, "which was not worth revealing")
        elif attribute in need.facts:
            attempt.revealed[attribute] = cost
            self.say(dialogue, Answer(attribute, need.facts[attribute]))
        elif self.config.coordinator and attribute not in record.consulted and not record.rehearsal:
            record.consulted.append(attribute)
            self._listener.save(record)
            consult = self._question_for_owner(record, attempt.provider, attribute, max(float(worth), 0.0))
            attempt.consult = self.consulter.ask(self.config.coordinator, consult, about=dialogue.id)
            self._listener.stalled(attempt, f"our owner to give the {attribute}")
        else:
            self._withhold(dialogue, attribute, "which the plan leaves blank")

    def _withhold(self, dialogue: Dialogue[Attempt], attribute: str, why: str) -> None:
        name = attribute if attribute in self.context.coalition.attributes else quoted(attribute)
        dialogue.note.remark = f"asked for {name}, {why}"
        self.say(dialogue, Withhold(attribute))

    def _question_for_owner(self, record: TaskRecord, provider: str, name: str, worth: float) -> Consult:
        coalition, task = self.context.coalition, record.task
        attribute = coalition.attributes[name]
        text = (
            f"What is the {name} for task {task.id} ({task.quantity} {task.resource})? "
            f"The plan leaves it blank, and {provider} won't decide without it."
        )
        options = list(attribute.values) if len(attribute.values) <= MAX_OPTIONS else []
        return Consult(
            text[:MAX_TEXT], options, worth, IN_TIME * coalition.timeouts.question, kind=attribute.kind
        )

    def _owner_answered(self, id: str, answer: Reply | Declined) -> None:
        dialogue = self.open[id]
        attempt, question = dialogue.note, dialogue.turns[-1].reply
        assert isinstance(question, Question)
        attempt.consult, name = "", question.attribute
        if isinstance(answer, Declined):
            self._withhold(dialogue, name, f"which the plan leaves blank ({_DECLINED[answer.cause]})")
            return
        try:
            value = self.context.coalition.attributes[name].read(answer.answer)
        except (KeyError, ValueError):
            self._withhold(dialogue, name, "to which the owner gave no valid answer")
            return
        record = self._listener.pending[attempt.task]
        record.supplied[name] = value
        self._listener.save(record)
        attempt.need = msgspec.structs.replace(attempt.need, facts={**attempt.need.facts, name: value})
        self._consider(dialogue, name)

    def _wanted(self, attempt: Attempt, offer: Alternative) -> bool:
        need = attempt.need
        if offer.resource == need.resource:
            return True
        listed = offer.resource in self.config.setting.substitutes.get(need.resource, {})
        return listed and self.learner.strategy.accept(need, attempt.provider, offer.resource, offer.quantity)

    def _conclude(self, dialogue: Dialogue[Attempt]) -> None:
        attempt = dialogue.note
        if not self._listener.pending[attempt.task].rehearsal:
            self.learner.learn(dialogue.id, transcript.evidence(dialogue))
        holding = self._holding(dialogue) if dialogue.state == ResourcingState.GRANTED else None
        self._report(dialogue, transcript.shortcoming(dialogue), holding)

    def _holding(self, dialogue: Dialogue[Attempt], most: int = MAX_QUANTITY) -> Holding:
        attempt, (resource, quantity) = dialogue.note, transcript.given(dialogue)
        shares = self.config.setting.substitutes.get(attempt.need.resource, {})
        worth = 1.0 if resource == attempt.need.resource else shares.get(resource, 0.0)
        return Holding(dialogue.id, attempt.provider, resource, min(quantity, most), worth)

    def _report(
        self, dialogue: Dialogue[Attempt], why: str, holding: Holding | None = None, silent: bool = False
    ) -> None:
        attempt = dialogue.note
        cost = sum(attempt.revealed.values())
        summary = AttemptSummary(
            attempt.provider, dialogue.id, transcript.messages(dialogue), cost, why, silent
        )
        self._listener.ended(self._listener.pending[attempt.task], summary, holding)
