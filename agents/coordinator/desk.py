"""The coordinator's side of `sutler.consult/1`: whether to ask the owner, and when."""

import math
from functools import partial

from sutler.agents.common.context import Context
from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.delivery.responder import WAIT, Responder
from sutler.agents.coordinator import words
from sutler.agents.coordinator.interruption import loss
from sutler.agents.coordinator.knowledge import Knowledge
from sutler.agents.coordinator.records import CONSULTATIONS, LINE, Consultation, Line
from sutler.agents.coordinator.senses import Senses
from sutler.protocols.consult import CONSULT, Consult, Declined
from sutler.protocols.moves import Ack, Move
from sutler.protocols.sharing import Series

SENSING_SHARE = 0.5
"""The part of a deadline that may go on waiting for a cheap moment. The rest is the owner's, to answer in."""
REPORT_LIFETIME = 1800.0
"""For how many seconds an owner's word on how busy they are stands in for a sensor."""

Question = Dialogue[Consultation]


def consult_of(question: Question) -> Consult:
    move = question.turns[0].move
    assert isinstance(move, Consult)
    return move


class Desk(Responder[Consultation]):
    def __init__(self, context: Context, knowledge: Knowledge, senses: Senses) -> None:
        super().__init__(context, CONSULT, CONSULTATIONS, Consultation)
        self._knowledge = knowledge
        self._senses = senses
        self._lines = context.journal.table(LINE)
        self.line = self._lines.get("") or Line()
        senses.listeners.append(self._observed)
        for question in self._undecided():
            self._await_moment(question, consult_of(question))

    def asked(self) -> dict[int, Question]:
        """The questions that are with the owner, by label."""
        return {question.note.label: question for question in self.open.values() if question.note.label}

    def tell(self, text: str) -> None:
        if owner := self._knowledge.file.owner:
            self.context.outbox.append((owner, text))

    def wording(self, question: Question) -> str:
        asker = self.context.coalition.by_address.get(question.peer, question.peer)
        consult = consult_of(question)
        left = max(0.0, question.opened + consult.deadline - self.context.clock())
        return words.question(question.note.label, asker, consult, left)

    def save_line(self) -> None:
        self._lines.put("", self.line)

    def respond(self, dialogue: Question, move: Move) -> Move:
        assert isinstance(move, Consult)
        note, file = dialogue.note, self._knowledge.file
        if not file.owner:
            note.decision, note.why = "declined", "this coordinator has no owner"
            return Declined("unknown")
        probability = self._knowledge.probability()
        note.probability = 1.0 if probability is None else probability
        if _gain(note, move) <= 0:
            note.decision, note.why = "declined", "the answer is worth nothing"
            return Declined("not-worth-it")
        if "interruption-cost" in file.sensors and not self._worth_sensing(dialogue, move, readings_now=1):
            return Declined("not-worth-it")
        note.why = "waiting for a cheap moment"
        self._await_moment(dialogue, move)
        return WAIT

    def patience(self, dialogue: Question) -> float:
        return consult_of(dialogue).deadline

    def lapsed(self, dialogue: Question) -> Move:
        self._withdraw(dialogue, "has run out of time")
        return Declined("deadline")

    def released(self, dialogue: Question) -> Ack:
        if dialogue.waiting:
            self._withdraw(dialogue, "is no longer needed")
        return Ack()

    def _withdraw(self, question: Question, why: str) -> None:
        if question.note.label:
            self.tell(f"#{question.note.label} {why}.")
            self.line.withdrawn = self.context.clock()
            self.save_line()
        else:
            question.note.decision, question.note.why = "declined", f"the question {why}"

    def _undecided(self) -> list[Question]:
        return [question for question in self.open.values() if question.note.decision == "waiting"]

    def _await_moment(self, question: Question, consult: Consult) -> None:
        last_moment = question.opened + SENSING_SHARE * consult.deadline
        self.context.timers.set(
            (self, self.key(question), "ask"), last_moment, partial(self._decide_blind, question)
        )
        self._senses.read_soon("interruption-cost")

    def _observed(self, series: Series, reading: float | None) -> None:
        for question in self._undecided() if series == "interruption-cost" else ():
            if reading is None:
                self._decide_blind(question)
            else:
                self._weigh(question, reading)

    def _weigh(self, question: Question, reading: float) -> None:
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

    def _worth_sensing(self, question: Question, consult: Consult, readings_now: int) -> bool:
        """Whether P·V − C > 0, where C counts the readings that finding a cheap moment will take."""
        cost, note = self._knowledge.estimate("interruption-cost"), question.note
        if not cost.known:
            return True
        note.cost = cost.reservation_value(self._knowledge.file.sensing_cost)
        if self._loss(question, consult, readings_now) < _gain(note, consult):
            return True
        note.decision, note.why = (
            "declined",
            "the answer is worth less than the expected cost of asking in time",
        )
        return False

    def _loss(self, question: Question, consult: Consult, readings_now: int) -> float:
        file = self._knowledge.file
        time_left = question.opened + SENSING_SHARE * consult.deadline - self.context.clock()
        readings = readings_now + max(0, int(time_left / file.interval)) * (
            "interruption-cost" in file.sensors
        )
        cost = self._knowledge.estimate("interruption-cost")
        return loss(cost, file.sensing_cost, _gain(question.note, consult), readings)

    def _decide_blind(self, question: Question) -> None:
        """With no reading to go by, take the owner's latest word, or else the expected cost."""
        if question.note.decision != "waiting":
            return
        reported, estimate = self.line.reported, self._knowledge.estimate("interruption-cost")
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

    def _ask(self, question: Question, cost: float | None, why: str) -> None:
        note = question.note
        self.line.labels += 1
        note.decision, note.cost, note.why = "asked", cost, why
        note.label, note.asked = self.line.labels, self.context.clock()
        self.save(question)
        self.save_line()
        self.tell(self.wording(question))


def _gain(note: Consultation, consult: Consult) -> float:
    """What not asking forgoes."""
    return math.inf if consult.required else note.probability * consult.value
