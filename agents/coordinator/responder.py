"""The coordinator's side of `sutler.consult/1`: whether to ask the owner, and when."""

import math
from functools import partial

from sutler.agents.coordinator.interruption import loss
from sutler.agents.coordinator.learning import Learning
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.questions import Questions
from sutler.agents.coordinator.records import CONSULTATIONS, Consultation, Question
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.runtime.consulting import LATE_PAUSE, consult_of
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
ALL_AWAY = "everyone who could answer is away"
NOT_WORTH_IT = Declined("not-worth-it")

ConsultDialogue = Dialogue[Consultation]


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
        return {dialogue.note.label: dialogue for dialogue in self.open.values() if dialogue.note.label}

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
            return _decline(note, "this coordinator has no owner", Declined("unknown"))
        probability = self._model.probability()
        note.probability = 1.0 if probability is None else probability
        if _gain(note, move) <= 0:
            return _decline(note, "the answer is worth nothing")
        if self._no_one_to_ask(move):
            return _decline(note, ALL_AWAY)
        sensing = "interruption-cost" in config.sensors and not self._owner_is_away()
        if sensing and not self._worth_sensing(dialogue, move, readings_now=1):
            return _decline(note, "the answer is worth less than the expected cost of asking in time")
        note.why = "waiting for a cheap moment"
        self._await_moment(dialogue, move)
        return WAIT

    def lapse_seconds(self, dialogue: ConsultDialogue) -> float:
        return consult_of(dialogue).deadline

    def lapsed(self, dialogue: ConsultDialogue) -> Move:
        if not dialogue.note.label:
            _decline(dialogue.note, "the question has run out of time")
        elif not consult_of(dialogue).follows and (question := self._questions.find(dialogue.note.label)):
            self._questions.lapse(question)
        return Declined("deadline")

    def released(self, dialogue: ConsultDialogue) -> Ack:
        if question := self._questions.find(dialogue.note.label):
            self._questions.withdraw(question)
        elif dialogue.waiting:
            _decline(dialogue.note, "the question is no longer needed")
        return Ack()

    def _follow_up(self, dialogue: ConsultDialogue, consult: Consult) -> Move:
        """Pass on the outcome of an earlier question, or wait for its late answer."""
        first, note = self.find(f"{dialogue.peer} {consult.follows}"), dialogue.note
        question = self._questions.find(first.note.label) if first else None
        if not question:
            return _decline(note, "it follows a question that no one was asked", Declined("unknown"))
        if consult.outcome:
            self._questions.report(question, consult.text)
            return _decline(note, f"no question, but what came of #{question.label}")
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

    def _owner_is_away(self) -> bool:
        """If so, what interrupting them costs is beside the point."""
        return self._model.config.owner not in self._questions.present()

    def _no_one_to_ask(self, consult: Consult) -> bool:
        """A required question goes to the owner even while they are away."""
        return not consult.required and not self._questions.present()

    def _undecided(self) -> list[ConsultDialogue]:
        return [dialogue for dialogue in self.open.values() if dialogue.note.decision == "waiting"]

    def _await_moment(self, dialogue: ConsultDialogue, consult: Consult) -> None:
        decide = partial(self._decide_blind, dialogue, last_moment=True)
        self.context.timers.set((self, self.key(dialogue), "ask"), _last_moment(dialogue, consult), decide)
        self._sampling.read_soon("interruption-cost")

    def _observed(self, series: Series, reading: float | None) -> None:
        for dialogue in self._undecided() if series == "interruption-cost" else ():
            if reading is None or self._owner_is_away():
                self._decide_blind(dialogue)
            else:
                self._weigh(dialogue, reading)

    def _weigh(self, dialogue: ConsultDialogue, reading: float) -> None:
        """The deadline rule: interrupt if this moment costs no more than waiting is expected to."""
        note, consult = dialogue.note, consult_of(dialogue)
        note.readings += 1
        threshold = self._loss(dialogue, consult, readings_now=0)
        if threshold == math.inf:
            self._ask(
                dialogue, reading, f"interrupting now costs {reading:.1f}, and there is no time to wait"
            )
        elif reading <= threshold:
            why = f"interrupting now costs {reading:.1f}, and not doing so would cost {threshold:.1f}"
            self._ask(dialogue, reading, why)
        elif self._worth_sensing(dialogue, consult, readings_now=0):
            note.why = f"waiting for a cheaper moment than {reading:.1f}: at most {threshold:.1f}"
            self.save(dialogue)
        else:
            note.cost, why = reading, "asking now, or waiting for a cheaper moment, costs more than it gains"
            self.conclude(dialogue, _decline(note, why))

    def _worth_sensing(self, dialogue: ConsultDialogue, consult: Consult, readings_now: int) -> bool:
        """Whether P·V − C > 0, where C counts the readings that finding a cheap moment will take."""
        cost = self._model.estimate("interruption-cost")
        if not cost.known:
            return True
        dialogue.note.cost = cost.reservation_value(self._model.config.sensing_cost)
        return self._loss(dialogue, consult, readings_now) < _gain(dialogue.note, consult)

    def _loss(self, dialogue: ConsultDialogue, consult: Consult, readings_now: int) -> float:
        config, readings = self._model.config, readings_now
        if "interruption-cost" in config.sensors:
            readings += max(
                0, int((_last_moment(dialogue, consult) - self.context.clock()) / config.interval)
            )
        cost = self._model.estimate("interruption-cost")
        return loss(cost, config.sensing_cost, _gain(dialogue.note, consult), readings)

    def _decide_blind(self, dialogue: ConsultDialogue, last_moment: bool = False) -> None:
        """Decide with no reading to go by."""
        note, consult = dialogue.note, consult_of(dialogue)
        if note.decision != "waiting":
            return
        cost, cheapest = self._costs_unsensed()
        if self._no_one_to_ask(consult):
            self.conclude(dialogue, _decline(note, ALL_AWAY))
        elif self._owner_is_away():
            self._ask(dialogue, None, "the owner is away")
        elif consult.required:
            self._ask(dialogue, cost, "the answer is required, and no cheaper moment can be found")
        elif _gain(note, consult) > (cost or 0):
            self._ask(dialogue, cost, "the answer is worth more than an interruption is known to cost")
        elif _gain(note, consult) > (cheapest or 0) and not last_moment:
            note.cost, note.why = cost, "waiting for the owner's presence to show a cheaper moment"
            self.save(dialogue)
        else:
            note.cost = cost
            self.conclude(dialogue, _decline(note, "the answer is worth less than an interruption"))

    def _costs_unsensed(self) -> tuple[float, float] | tuple[None, None]:
        """The cost now and at best: by the owner's latest word, or their presence, or else on average."""
        reported, estimate = self._questions.state.reported, self._model.estimate("interruption-cost")
        if reported and self.context.clock() - reported[0] < REPORT_LIFETIME:
            return reported[1], reported[1]
        if shown := self._learning.costs():
            return shown
        return (estimate.mean(), estimate.mean()) if estimate.known else (None, None)

    def _ask(self, dialogue: ConsultDialogue, cost: float | None, why: str) -> None:
        note = dialogue.note
        note.decision, note.cost, note.why = "asked", cost, why
        note.label, note.asked = self._questions.new_label(), self.context.clock()
        self.save(dialogue)
        self._questions.add(self._question(dialogue))

    def _question(self, dialogue: ConsultDialogue) -> Question:
        asker = self.context.coalition.by_address.get(dialogue.peer, dialogue.peer)
        consult = consult_of(dialogue)
        due = dialogue.opened + consult.deadline
        return Question(dialogue.note.label, self.key(dialogue), asker, consult, due)


def _decline(note: Consultation, why: str, reply: Declined = NOT_WORTH_IT) -> Declined:
    note.decision, note.why = "declined", why
    return reply


def _last_moment(dialogue: ConsultDialogue, consult: Consult) -> float:
    return dialogue.opened + SENSING_SHARE * consult.deadline


def _gain(note: Consultation, consult: Consult) -> float:
    """What not asking forgoes."""
    return math.inf if consult.required else note.probability * consult.value
