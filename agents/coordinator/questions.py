"""The questions that are with people: who holds each, when it passes to a deputy, and how it ends."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from sutler.agents.coordinator.chat import wording
from sutler.agents.coordinator.learning import Learning
from sutler.agents.coordinator.records import CHAT_STATE, QUESTIONS, ChatState, Question, label_of
from sutler.agents.files.text import printable
from sutler.agents.runtime.chat.contacts import Contacts
from sutler.agents.runtime.chat.wording import short_name
from sutler.agents.runtime.context import Context
from sutler.protocols.consult import Declined, Reply

LONGEST_SNOOZE = 300.0


class Questions:
    def __init__(self, context: Context, contacts: Contacts, learning: Learning) -> None:
        self._context = context
        self._contacts = contacts
        self._learning = learning
        self._table, self._states = context.journal.table(QUESTIONS), context.journal.table(CHAT_STATE)
        self._people: Sequence[str] = ()
        self.state = self._states.get("") or ChatState()
        self.open = {question.label: question for question in self._table.live().values()}
        """By label, those that can still be answered."""
        self.on_answer: Callable[[Question, Reply | Declined], None] = lambda question, answer: None

    def apply_config(self, people: Sequence[str]) -> None:
        self._people = people
        for question in self.open.values():
            kept = {person: sent for person, sent in question.holders.items() if person in people}
            if not kept or kept != question.holders:
                question.holders = kept
                self.pass_on(question)
            self.save(question)

    def skip_labels(self, age: float) -> None:
        """At a restart, leave out the numbers that may have been used, should the journal be an old copy.

        Only the clock is sure to have moved on, so numbers resume from 20·√age. That keeps them short, and
        allows for a question every 15 s in a journal that is half a day old, or every 2 minutes at a month.
        """
        self.state.labels = max(self.state.labels, int(20 * math.sqrt(max(age, 0))))

    def new_label(self) -> int:
        self.state.labels += 1
        self.save_state()
        return self.state.labels

    def find(self, label: int) -> Question | None:
        return self.open.get(label) or self._table.get(label)

    def about(self, topic: str | None) -> Question | None:
        question = self.find(label_of(topic) or 0)
        return question if question and question.topic == topic else None

    def held_by(self, person: str) -> list[Question]:
        return [question for question in self.open.values() if person in question.holders]

    def present(self) -> list[str]:
        """The people who haven't said that they are away."""
        return [person for person in self._people if self.state.away.get(person, 0) <= self._context.clock()]

    def add(self, question: Question) -> None:
        self.open[question.label] = question
        self.pass_on(question)

    def pass_on(self, question: Question) -> str | None:
        """Put it to the next person, if there is one. They and those after them share the time left."""
        waiting = [person for person in self.present() if person not in question.holders]
        if not waiting and not question.holders:
            waiting = list(self._people[:1])
        now = self._context.clock()
        more = len(waiting) > 1 and not question.overdue
        question.pass_at = now + (question.due - now) / len(waiting) if more else None
        if waiting:
            self._put(question, waiting[0])
        self.save(question)
        return waiting[0] if waiting else None

    def hand_on(self, question: Question, person: str) -> str | None:
        """The person can't decide. The result is who is asked next, or else who was asked and still may."""
        self._learning.responded(question)
        self._contacts.withdraw(person, question.topic)
        question.unsure.add(person)
        question.reminders.pop(person, None)
        others = (holder for holder in question.holders if holder not in question.unsure)
        return self.pass_on(question) or next(others, None)

    def set_away(self, person: str, until: float) -> None:
        self.state.away[person] = until
        self.save_state()
        present = self.present()
        for question in self.open.values():
            if not any(holder in present for holder in question.holders):
                question.watched = None
                self.pass_on(question)

    def snooze(self, question: Question, person: str) -> None:
        left = question.due - self._context.clock()
        pause = LONGEST_SNOOZE if question.overdue else min(LONGEST_SNOOZE, left / 2)
        self._contacts.withdraw(person, question.topic)
        question.reminders[person] = self._context.clock() + pause
        self.save(question)

    def arrived(self, question: Question, person: str) -> None:
        if person not in question.reached:
            question.reached.add(person)
            question.reached_at = self._context.clock()
        self._learning.arrived(question, person)
        self.save(question)

    def answer(self, question: Question, person: str, answer: Reply | Declined) -> None:
        self._learning.responded(question)
        self._learning.answered(question, person, knew=isinstance(answer, Reply))
        question.answer, question.answered_by = answer, person
        self.state.missed.discard(person)
        self.state.last_answers[person] = question.label, self._context.clock()
        self._close(question, f"was answered by {short_name(person)}: {wording.answer(answer)}")
        self.on_answer(question, answer)

    def lapse(self, question: Question) -> None:
        self._learning.responded(question)
        if not question.consult.late:
            self._close(question, "has run out of time")
            return
        question.overdue, question.pass_at = True, None
        for person in question.holders:
            self._put(question, person)
        self.save(question)

    def withdraw(self, question: Question) -> None:
        if question.label in self.open:
            self._close(question, "is no longer needed")
        elif isinstance(question.answer, Reply) and not question.reported:
            self.report(question, "It is no longer needed.")

    def report(self, question: Question, outcome: str) -> None:
        """Tell whoever answered what came of it."""
        if question.answered_by in self._people:
            self._contacts.deliver(question.answered_by, f"#{question.label}: {printable(outcome)}")
            self.state.last_outcomes[question.answered_by] = self._context.clock()
            self.save_state()
        question.reported = True
        self.save(question)

    def wording(self, question: Question) -> str:
        return wording.question(question, self._context.clock(), self._context.coalition.zone)

    def save(self, question: Question) -> None:
        is_open, timers, key = question.label in self.open, self._context.timers, (self, question.label)
        self._table.put(question.label, question, live=is_open)
        if is_open and question.overdue:
            timers.set(key, _end(question), partial(self._close, question, "has run out of time"))
        elif is_open and question.pass_at:
            timers.set(key, question.pass_at, partial(self._on_silence, question))
        else:
            timers.cancel(key)
        for person, time in question.reminders.items() if is_open else ():
            timers.set((*key, person), time, partial(self._remind, question, person))

    def save_state(self) -> None:
        self._states.put("", self.state)

    def _put(self, question: Question, person: str) -> None:
        question.holders.setdefault(person, self._context.clock())
        self.state.alone[person] = question.label if len(self.held_by(person)) == 1 else 0
        self.save_state()
        self._contacts.deliver(person, self.wording(question), question.topic, until=_end(question))

    def _on_silence(self, question: Question) -> None:
        self.pass_on(question)

    def _remind(self, question: Question, person: str) -> None:
        if question.reminders.pop(person, None) and question.label in self.open:
            if person in question.holders:
                self._put(question, person)
            self.save(question)

    def _close(self, question: Question, why: str) -> None:
        del self.open[question.label]
        self.save(question)
        for person in question.holders:
            self._contacts.withdraw(person, question.topic)
            if person != question.answered_by:
                self._contacts.say(person, f"#{question.label} {why}.")
                self.state.missed.add(person)
                self.state.withdrawn = self._context.clock()
        self.save_state()


def _end(question: Question) -> float:
    return question.due + question.consult.late
