"""The coordinator's side of `sutler.consult/1`: whether to ask the owner, and when."""

import math
from functools import partial

from sutler.agents.coordinator.chat import parsing
from sutler.agents.coordinator.interruption import loss
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.records import CHAT_STATE, CONSULTATIONS, ChatState, Consultation
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import WAIT, Responder
from sutler.protocols.consult import Consult, Declined
from sutler.protocols.moves import Ack, Move
from sutler.protocols.sharing import Series

SENSING_SHARE = 0.5
"""The part of a deadline that may go on waiting for a cheap moment. The rest is the owner's, to answer in."""
REPORT_LIFETIME = 1800.0
"""For how many seconds an owner's word on how busy they are stands in for a sensor."""

ConsultDialogue = Dialogue[Consultation]


def consult_of(question: ConsultDialogue) -> Consult:
    move = question.turns[0].move
    assert isinstance(move, Consult)
    return move


class ConsultResponder(Responder[Consultation]):
    def __init__(self, context: Context, model: OwnerModel, sampling: Sampling) -> None:
        super().__init__(context, CONSULTATIONS, Consultation)
        self._model = model
        self._sampling = sampling
        self._chat_states = context.journal.table(CHAT_STATE)
        self.chat_state = self._chat_states.get("") or ChatState()
        sampling.listeners.append(self._observed)
        for question in self._undecided():
            self._await_moment(question, consult_of(question))

    def asked(self) -> dict[int, ConsultDialogue]:
        """The questions that are with the owner, by label."""
        return {question.note.label: question for question in self.open.values() if question.note.label}

    def tell(self, text: str) -> None:
        if owner := self._model.config.owner:
            self.context.outbox.append((owner, text))

    def wording(self, question: ConsultDialogue) -> str:
        asker = self.context.coalition.by_address.get(question.peer, question.peer)
        consult = consult_of(question)
        left = max(0.0, question.opened + consult.deadline - self.context.clock())
        return parsing.question(question.note.label, asker, consult, left)

    def save_chat_state(self) -> None:
        self._chat_states.put("", self.chat_state)

    def respond(self, dialogue: ConsultDialogue, move: Move) -> Move:
        assert isinstance(move, Consult)
        note, config = dialogue.note, self._model.config
        if not config.owner:
            note.decision, note.why = "declined", "this coordinator has no owner"
            return Declined("unknown")
        probability = self._model.probability()
        note.probability = 1.0 if probability is None else probability
        if _gain(note, move) <= 0:
            note.decision, note.why = "declined", "the answer is worth nothing"
            return Declined("not-worth-it")
        if "interruption-cost" in config.sensors and not self._worth_sensing(dialogue, move, readings_now=1):
            return Declined("not-worth-it")
        note.why = "waiting for a cheap moment"
        self._await_moment(dialogue, move)
        return WAIT

    def lapse_seconds(self, dialogue: ConsultDialogue) -> float:
        return consult_of(dialogue).deadline

    def lapsed(self, dialogue: ConsultDialogue) -> Move:
        self._withdraw(dialogue, "has run out of time")
        return Declined("deadline")

    def released(self, dialogue: ConsultDialogue) -> Ack:
        if dialogue.waiting:
            self._withdraw(dialogue, "is no longer needed")
        return Ack()

    def _withdraw(self, question: ConsultDialogue, why: str) -> None:
        if question.note.label:
            self.tell(f"#{question.note.label} {why}.")
            self.chat_state.withdrawn = self.context.clock()
            self.save_chat_state()
        else:
            question.note.decision, question.note.why = "declined", f"the question {why}"

    def _undecided(self) -> list[ConsultDialogue]:
        return [question for question in self.open.values() if question.note.decision == "waiting"]

    def _await_moment(self, question: ConsultDialogue, consult: Consult) -> None:
        last_moment = question.opened + SENSING_SHARE * consult.deadline
        self.context.timers.set(
            (self, self.key(question), "ask"), last_moment, partial(self._decide_blind, question)
        )
        self._sampling.read_soon("interruption-cost")

    def _observed(self, series: Series, reading: float | None) -> None:
        for question in self._undecided() if series == "interruption-cost" else ():
            if reading is None:
                self._decide_blind(question)
            else:
                self._weigh(question, reading)

    def _weigh(self, question: ConsultDialogue, reading: float) -> None:
        """The deadline rule: interrupt if this moment costs no more than waiting is expected to."""
        note, consult = question.note, consult_of(question)
        note.readings += 1
        threshold = self._loss(question, consult, readings_now=0)
        if reading <= threshold:
            rival = "there is no time to wait" if threshold == math.inf else f"anything else, {threshold:.1f}"
            self._ask(question, reading, f"interrupting now costs {reading:.1f}, and {rival}")
        elif self._worth_sensing(question, consult, readings_now=0):
            note.why = f"waiting for a cheaper moment than {reading:.1f}: at most {threshold:.1f}"
            self.save(question)
        else:
            note.cost, note.why = reading, "no cheap enough moment came before the deadline"
            self.conclude(question, Declined("not-worth-it"))

    def _worth_sensing(self, question: ConsultDialogue, consult: Consult, readings_now: int) -> bool:
        """Whether P·V − C > 0, where C counts the readings that finding a cheap moment will take."""
        cost, note = self._model.estimate("interruption-cost"), question.note
        if not cost.known:
            return True
        note.cost = cost.reservation_value(self._model.config.sensing_cost)
        if self._loss(question, consult, readings_now) < _gain(note, consult):
            return True
        note.decision, note.why = (
            "declined",
            "the answer is worth less than the expected cost of asking in time",
        )
        return False

    def _loss(self, question: ConsultDialogue, consult: Consult, readings_now: int) -> float:
        config = self._model.config
        time_left = question.opened + SENSING_SHARE * consult.deadline - self.context.clock()
        readings = readings_now + max(0, int(time_left / config.interval)) * (
            "interruption-cost" in config.sensors
        )
        cost = self._model.estimate("interruption-cost")
        return loss(cost, config.sensing_cost, _gain(question.note, consult), readings)

    def _decide_blind(self, question: ConsultDialogue) -> None:
        """With no reading to go by, take the owner's latest word, or else the expected cost."""
        if question.note.decision != "waiting":
            return
        reported, estimate = self.chat_state.reported, self._model.estimate("interruption-cost")
        if reported and self.context.clock() - reported[0] < REPORT_LIFETIME:
            cost: float | None = reported[1]
        else:
            cost = estimate.mean() if estimate.known else None
        note, consult = question.note, consult_of(question)
        if consult.required:
            self._ask(question, cost, "the answer is required, and no cheaper moment can be found")
        elif _gain(note, consult) > (cost or 0):
            self._ask(question, cost, "the answer is worth more than an interruption is known to cost")
        else:
            note.cost, note.decision, note.why = (
                cost,
                "declined",
                "the answer is worth less than an interruption",
            )
            self.conclude(question, Declined("not-worth-it"))

    def _ask(self, question: ConsultDialogue, cost: float | None, why: str) -> None:
        note = question.note
        self.chat_state.labels += 1
        note.decision, note.cost, note.why = "asked", cost, why
        note.label, note.asked = self.chat_state.labels, self.context.clock()
        self.save(question)
        self.save_chat_state()
        self.tell(self.wording(question))


def _gain(note: Consultation, consult: Consult) -> float:
    """What not asking forgoes."""
    return math.inf if consult.required else note.probability * consult.value
