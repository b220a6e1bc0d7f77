"""The coordinator's side of `sutler.consult/1`: whether to ask the owner, and when."""

import math
from functools import partial

from sutler.agents.coordinator.interruption import loss
from sutler.agents.coordinator.learning import Learning
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.questions import Questions
from sutler.agents.coordinator.records import CONSULTATIONS, Consultation, Question
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.runtime.consulting import LATE_PAUSE
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import WAIT, Responder
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.moves import Ack, Move
from sutler.protocols.sharing import Series

SENSING_SHARE = 0.5
"""The part of a deadline that may go on waiting for a cheap moment. The rest is the owner's, to answer in."""
REPORT_LIFETIME = 1800.0
"""For how many seconds an owner's word on how busy they are stands in for a sensor."""
FIRST_LATE_REPEAT = 3.0
"""Seconds before a late answer is sent again. Each further pause is twice as long."""

ConsultDialogue = Dialogue[Consultation]


def consult_of(question: ConsultDialogue) -> Consult:
    move = question.turns[0].move
    assert isinstance(move, Consult)
    return move


class ConsultResponder(Responder[Consultation]):
    def __init__(
        self,
        context: Context,
        model: OwnerModel,
        sampling: Sampling,
        questions: Questions,
        learning: Learning,
    ) -> None:
        super().__init__(context, CONSULTATIONS, Consultation)
        self._model = model
        self._sampling = sampling
        self._questions = questions
        self._learning = learning
        sampling.listeners.append(self._observed)
        questions.on_answer = self._answered
        for dialogue in self._undecided():
            self._await_moment(dialogue, consult_of(dialogue))
        for label, dialogue in self.asked().items():
            if not questions.find(label):  # asked under journal format 1
                questions.add(self._question(dialogue))
        for label in questions.state.unconfirmed:
            self._repeat_late_answer(label, FIRST_LATE_REPEAT)

    def asked(self) -> dict[int, ConsultDialogue]:
        """The questions that are with people, by label."""
        return {question.note.label: question for question in self.open.values() if question.note.label}

    def arrived(self, person: str, topic: str) -> None:
        question = self._questions.about(topic)
        if not question or question.label not in self._questions.open:
            return
        self._questions.arrived(question, person)
        if (dialogue := self.open.get(question.dialogue)) and not dialogue.note.arrived:
            dialogue.note.arrived = self.context.clock()
            self.save(dialogue)

    def reconsider(self) -> None:
        """Someone's presence has changed."""
        if "interruption-cost" not in self._model.config.sensors:
            self._observed("interruption-cost", None)

    def respond(self, dialogue: ConsultDialogue, move: Move) -> Move:
        assert isinstance(move, Consult)
        if move.follows:
            return self._follow_up(dialogue, move)
        note, config = dialogue.note, self._model.config
        if not config.owner:
            note.decision, note.why = "declined", "this coordinator has no owner"
            return Declined("unknown")
        probability = self._model.probability()
        note.probability = 1.0 if probability is None else probability
        if _gain(note, move) <= 0:
            note.decision, note.why = "declined", "the answer is worth nothing"
            return Declined("not-worth-it")
        if not move.required and not self._questions.present():
            note.decision, note.why = "declined", "everyone who could answer is away"
            return Declined("not-worth-it")
        sensing = "interruption-cost" in config.sensors and not self._with_deputies()
        if sensing and not self._worth_sensing(dialogue, move, readings_now=1):
            return Declined("not-worth-it")
        note.why = "waiting for a cheap moment"
        self._await_moment(dialogue, move)
        return WAIT

    def lapse_seconds(self, dialogue: ConsultDialogue) -> float:
        return consult_of(dialogue).deadline

    def lapsed(self, dialogue: ConsultDialogue) -> Move:
        if not dialogue.note.label:
            dialogue.note.decision, dialogue.note.why = "declined", "the question has run out of time"
        elif not consult_of(dialogue).follows and (question := self._questions.find(dialogue.note.label)):
            self._questions.lapse(question)
        return Declined("deadline")

    def released(self, dialogue: ConsultDialogue) -> Ack:
        if question := self._questions.find(dialogue.note.label):
            self._questions.withdraw(question)
        elif dialogue.waiting:
            dialogue.note.decision, dialogue.note.why = "declined", "the question is no longer needed"
        return Ack()

    def _follow_up(self, dialogue: ConsultDialogue, consult: Consult) -> Move:
        """Pass on the outcome of an earlier question, or wait for its late answer."""
        first, note = self.find(f"{dialogue.peer} {consult.follows}"), dialogue.note
        question = self._questions.find(first.note.label) if first else None
        if not question:
            note.decision, note.why = "declined", "it follows a question that no one was asked"
            return Declined("unknown")
        if consult.outcome:
            note.decision, note.why = "declined", f"no question, but what came of #{question.label}"
            self._questions.report(question, consult.text)
            return Declined("not-worth-it")
        note.decision, note.why = "asked", f"a late answer to #{question.label} still counts"
        if not question.overdue or question.dialogue in self.open:
            return Declined("unknown")
        note.label, question.dialogue = question.label, self.key(dialogue)
        self._questions.save(question)
        return question.answer or (WAIT if question.label in self._questions.open else Declined("deadline"))

    def _answered(self, question: Question, answer: Reply | Declined) -> None:
        """With no dialogue open, the answer is late, and waits in the question for the asker."""
        if dialogue := self.open.get(question.dialogue):
            dialogue.note.arrived = dialogue.note.arrived or self.context.clock()
            self.conclude(dialogue, answer)
            if question.overdue and isinstance(answer, Reply):
                self._questions.state.unconfirmed.add(question.label)
                self._questions.save_state()
                self._repeat_late_answer(question.label, FIRST_LATE_REPEAT)

    def _repeat_late_answer(self, label: int, pause: float) -> None:
        """Its asker seldom repeats itself, so we do, until it tells the outcome or is due to ask again."""

        def repeat() -> None:
            question = self._questions.find(label)
            dialogue = self.find(question.dialogue) if question and not question.reported else None
            if dialogue and (answer := dialogue.turns[0].reply) and pause < LATE_PAUSE:
                self._send(dialogue.peer, dialogue.id, 0, answer)
                self._repeat_late_answer(label, 2 * pause)
            else:
                self._questions.state.unconfirmed.discard(label)
                self._questions.save_state()

        self.context.after(pause, (self, "late", label), repeat)

    def _with_deputies(self) -> bool:
        """Whether the owner is away, so that what interrupting them costs is beside the point."""
        return self._model.config.owner not in self._questions.present()

    def _undecided(self) -> list[ConsultDialogue]:
        return [question for question in self.open.values() if question.note.decision == "waiting"]

    def _await_moment(self, question: ConsultDialogue, consult: Consult) -> None:
        last_moment = question.opened + SENSING_SHARE * consult.deadline
        self.context.timers.set(
            (self, self.key(question), "ask"),
            last_moment,
            partial(self._decide_blind, question, last_moment=True),
        )
        self._sampling.read_soon("interruption-cost")

    def _observed(self, series: Series, reading: float | None) -> None:
        for question in self._undecided() if series == "interruption-cost" else ():
            if reading is None or self._with_deputies():
                self._decide_blind(question)
            else:
                self._weigh(question, reading)

    def _weigh(self, question: ConsultDialogue, reading: float) -> None:
        """The deadline rule: interrupt if this moment costs no more than waiting is expected to."""
        note, consult = question.note, consult_of(question)
        note.readings += 1
        threshold = self._loss(question, consult, readings_now=0)
        if reading <= threshold:
            rival = (
                "there is no time to wait"
                if threshold == math.inf
                else f"not doing so would cost {threshold:.1f}"
            )
            self._ask(question, reading, f"interrupting now costs {reading:.1f}, and {rival}")
        elif self._worth_sensing(question, consult, readings_now=0):
            note.why = f"waiting for a cheaper moment than {reading:.1f}: at most {threshold:.1f}"
            self.save(question)
        else:
            note.cost, note.why = (
                reading,
                "asking now, or waiting for a cheaper moment, costs more than it gains",
            )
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

    def _decide_blind(self, question: ConsultDialogue, last_moment: bool = False) -> None:
        """With no reading to go by, take the owner's latest word, their presence, or the expected cost."""
        if question.note.decision != "waiting":
            return
        reported, estimate = self._questions.state.reported, self._model.estimate("interruption-cost")
        cost = cheapest = estimate.mean() if estimate.known else None
        if reported and self.context.clock() - reported[0] < REPORT_LIFETIME:
            cost = cheapest = reported[1]
        elif shown := self._learning.costs():
            cost, cheapest = shown
        note, consult = question.note, consult_of(question)
        if self._with_deputies():
            self._ask(question, None, "the owner is away")
        elif consult.required:
            self._ask(question, cost, "the answer is required, and no cheaper moment can be found")
        elif _gain(note, consult) > (cost or 0):
            self._ask(question, cost, "the answer is worth more than an interruption is known to cost")
        elif _gain(note, consult) > (cheapest or 0) and not last_moment:
            note.cost, note.why = cost, "waiting for the owner's presence to show a cheaper moment"
            self.save(question)
        else:
            note.cost, note.decision = cost, "declined"
            note.why = "the answer is worth less than an interruption"
            self.conclude(question, Declined("not-worth-it"))

    def _ask(self, dialogue: ConsultDialogue, cost: float | None, why: str) -> None:
        note = dialogue.note
        note.decision, note.cost, note.why = "asked", cost, why
        note.label, note.asked = self._questions.new_label(), self.context.clock()
        self.save(dialogue)
        self._questions.add(self._question(dialogue))

    def _question(self, dialogue: ConsultDialogue) -> Question:
        asker, consult = (
            self.context.coalition.by_address.get(dialogue.peer, dialogue.peer),
            consult_of(dialogue),
        )
        return Question(
            dialogue.note.label, self.key(dialogue), asker, consult, dialogue.opened + consult.deadline
        )


def _gain(note: Consultation, consult: Consult) -> float:
    """What not asking forgoes."""
    return math.inf if consult.required else note.probability * consult.value
