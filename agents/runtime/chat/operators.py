"""Lets the people in a member's `operators` give it commands from a phone.

A question is answered at once. A change is repeated back, and made only after a yes:

    need 200 blankets   →
                        ←   Ask for 200 blankets, routine priority? Reply yes or no.
    yes                 →
                        ←   Done: …

A person has one proposal at a time, so a yes can't land on another. `Contacts` drops a message that is
delivered twice. One that is typed twice has a new id, so an order that anyone gave recently needs the word
`again` in place of a yes. The proposal, the change and the memory of it are all one transaction.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

from msgspec import Struct

from sutler.agents.files.spelling import fold, tidy
from sutler.agents.files.text import printable
from sutler.agents.runtime.chat import wording
from sutler.agents.runtime.chat.contacts import Contacts, Utterance
from sutler.agents.runtime.chat.orders import Order
from sutler.agents.runtime.chat.words import is_nod, is_thanks, is_unreadable, yes_or_no
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Schema
from sutler.protocols.errors import BadInput

MAX_LENGTH = 500
PROPOSAL_LIFETIME = 3600.0
REPEAT_WINDOW = 12 * 3600.0
"""For so many seconds, the same order needs `again`."""
DONE_KEPT = 200
_COMMAND = re.compile(r"(?:(?:please|pls|we|i),? )*(.+?)[:,]?(?: (.*))?", re.IGNORECASE)


class Proposal(Struct):
    order: Order
    topic: str
    sent: float
    doubt: bool = False
    """Whether a bare yes may be meant for something that the person has said since."""


class DoneOrder(Struct, frozen=True):
    topic: str
    summary: str
    person: str
    time: float


PROPOSALS = Schema("proposals", Proposal)
"""By person."""
DONE_ORDERS = Schema("done_orders", list[DoneOrder])


class OperatorChat(ABC):
    """A role subclasses this for its own commands."""

    help: ClassVar[str]

    def __init__(self, context: Context) -> None:
        self.context = context
        self.contacts = Contacts(context)
        self.contacts.on_message = self._hear
        self._table, self._history = context.journal.table(PROPOSALS), context.journal.table(DONE_ORDERS)
        self._proposals, self._done = self._table.live(), self._history.get("") or []

    @abstractmethod
    def read(self, person: str, verb: str, words: Sequence[str]) -> Order | str | None:
        """An order, the answer to a question, or None for an unknown verb.

        Raises `ValueError` or `BadInput` with what to tell the person.
        """

    @abstractmethod
    def carry_out(self, person: str, order: Order) -> str:
        """The result is how things then stand. Raises `BadInput` before any change."""

    def restated(self, order: Order) -> Order:
        """The order with the remark that it would get now, if it must be confirmed anew when that changes."""
        return order

    def admit(self, operators: Collection[str]) -> None:
        self.contacts.admit(operators)
        for person in self._proposals.keys() - operators:
            self._close(person)

    def _hear(self, message: Utterance) -> str:
        """The result is the topic of the proposal that the message made or answered, if any."""
        said, text = message.said, tidy(message.said.text)
        proposal = self._proposals.get(message.person)
        if proposal and self.context.clock() > proposal.sent + PROPOSAL_LIFETIME:
            self._close(message.person)
            proposal = None
        answer = self._read_answer(text)
        done = next((each for each in self._done if each.topic == message.topic), None)
        if said.reaction and not (answer and proposal and proposal.topic == message.topic):
            return ""
        if done and (said.corrects or answer):
            self._reply(message, f"That was done already, and stands: {done.summary}.")
            return done.topic
        if said.corrects and proposal and proposal.topic == message.topic and not answer:
            self._close(message.person)  # what it said before must not be confirmed
            if not text:
                self._reply(message, "Nothing was changed.")
        if answer:
            return self._answer(message, proposal, answer)
        return self._command(message, text) if text and not is_thanks(text) else ""

    def _read_answer(self, text: str) -> str | None:
        """A no may go on to say why, since it changes nothing."""
        words, opening = self.context.coalition.words, text.partition(",")[0]
        if fold(text).strip(".!") == "again":
            return "again"
        return yes_or_no(text, words) or ("no" if yes_or_no(opening, words) == "no" else None)

    def _command(self, message: Utterance, text: str) -> str:
        if is_unreadable(text):
            return self._not_understood(message, wording.UNREADABLE)
        if len(text) > MAX_LENGTH:
            return self._not_understood(message, f"That is too long for me. {self.help}")
        parts = _COMMAND.fullmatch(text.rstrip(" .!?"))
        verb, words = (parts[1], (parts[2] or "").split()) if parts else ("help", [])
        try:
            found = self.help if fold(verb) == "help" else self.read(message.person, fold(verb), words)
        except (ValueError, BadInput) as error:
            return self._not_understood(message, f"I can't do that: {printable(str(error))}")
        if found is None:
            return self._not_understood(message, f"I didn't follow that. {self.help}")
        if isinstance(found, Order):
            return self._propose(message.person, found)
        self._reply(message, found)
        return ""

    def _not_understood(self, message: Utterance, text: str) -> str:
        """It may have been a condition or a correction, so a bare yes no longer confirms what came before."""
        if proposal := self._proposals.get(message.person):
            proposal.doubt = True
            self._table.put(message.person, proposal, live=True)
        self.contacts.say_sparingly(message.sender, text)
        return ""

    def _propose(self, person: str, order: Order, preface: str = "") -> str:
        before, now = self._proposals.get(person), self.context.clock()
        topic = self.context.new_id()
        if before and before.order.summary == order.summary:
            topic = before.topic
        elif before:
            preface = f"Not done: {before.order.summary}. Instead:\n"
        self._close(person)
        proposal = self._proposals[person] = Proposal(order, topic, now)
        self._table.put(person, proposal, live=True)
        if done := self._done_lately(order):
            who = "You" if done.person == person else wording.short_name(done.person)
            when = wording.moment(done.time, now, self.context.coalition.zone)
            text = (
                f"{who} did this already, at {when}: {order.summary}. {order.remark}"
                "To do it a second time, reply: again."
            )
        else:
            text = f"{order.summary[0].upper()}{order.summary[1:]}? {order.remark}Reply yes or no."
        self.contacts.deliver(person, preface + text, topic, now + PROPOSAL_LIFETIME, replying=True)
        return topic

    def _answer(self, message: Utterance, proposal: Proposal | None, answer: str) -> str:
        person = message.person
        if not proposal:
            if not is_nod(message.said.text):  # "ok" may just acknowledge our news
                self.contacts.say_sparingly(
                    message.sender, "Nothing is waiting for an answer, so nothing was changed."
                )
            return ""
        order = proposal.order
        if answer == "no" and message.topic in (None, "", proposal.topic):
            self._close(person)
            self._reply(message, f"Not done: {order.summary}.")
            return proposal.topic
        if not self._meant_for(message, proposal):
            return self._propose(person, order, "To be sure: ")
        if (restated := self.restated(order)) != order:
            return self._propose(person, restated, "Things have changed since I asked. ")
        if answer != "again" and self._done_lately(order):
            return self._propose(person, order)
        self._close(person)
        try:
            text = f"Done. {self.carry_out(person, order)}"
        except BadInput as error:
            text = f"Not done: {printable(str(error))}"
        else:
            self.context.log.info("for %s: %s", person, order.summary)
            done = DoneOrder(proposal.topic, order.summary, person, self.context.clock())
            self._done = [done, *self._done[: DONE_KEPT - 1]]
            self._history.put("", self._done)
        self.contacts.deliver(person, text, replying=True)
        return proposal.topic

    def _meant_for(self, message: Utterance, proposal: Proposal) -> bool:
        said = message.said
        if message.topic == proposal.topic:
            return True
        if said.quote and message.topic is None:
            return fold(f"{proposal.order.summary}?") in fold(said.quote.replace(">", " "))
        doubts = (
            message.topic is not None,
            proposal.doubt,
            said.written is not None and said.written < int(proposal.sent),  # a stamp may have whole seconds
            is_nod(said.text) and self.contacts.last_topic(message.person) != proposal.topic,
        )
        return not any(doubts)

    def _done_lately(self, order: Order) -> DoneOrder | None:
        since = self.context.clock() - REPEAT_WINDOW
        return next(
            (done for done in self._done if done.summary == order.summary and done.time > since), None
        )

    def _close(self, person: str) -> None:
        if proposal := self._proposals.pop(person, None):
            self._table.delete(person)
            self.contacts.withdraw(person, proposal.topic)

    def _reply(self, message: Utterance, text: str) -> None:
        self.contacts.say(message.sender, text)
