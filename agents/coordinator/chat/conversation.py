"""The conversation with the owner, in plain text."""

from collections import deque
from functools import partial

from sutler.agents.coordinator.chat import parsing
from sutler.agents.coordinator.responder import ConsultDialogue, ConsultResponder, consult_of
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.files.spelling import tidy
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import ENCRYPTED
from sutler.protocols.consult import Declined, Reply

LONGEST_SNOOZE = 300.0
CROSSING_TIME = 15.0
"""Seconds in which an answer may still be on its way to a question that has just closed."""
UNSEEN_TIME = 30.0
"""A question that was sent this soon before the link was found dead may never have arrived."""
QUESTIONS_LISTED = 10
PUZZLED_PER_MINUTE = 30
"""Two automatic responders must not keep each other talking."""


class Unclear(Exception):
    """The text changes nothing, and this is what to say about it."""


class Chat:
    def __init__(self, context: Context, responder: ConsultResponder, sampling: Sampling) -> None:
        self._context = context
        self._responder = responder
        self._sampling = sampling
        self.offline_since = 0.0
        self._puzzled: deque[float] = deque(maxlen=PUZZLED_PER_MINUTE)

    def connected(self) -> None:
        self.repeat(since=self.offline_since - UNSEEN_TIME)

    def repeat(self, since: float = 0.0) -> None:
        for question in self._responder.asked().values():
            if (question.note.asked or 0) >= since:
                self._remind(question)

    def receive(self, sender: str, peer: str, body: str) -> None:
        if not self._context.within_rate(peer):
            return
        try:
            reply = self._reply(body)
        except Unclear as unclear:
            now = self._context.clock()
            if len(self._puzzled) == PUZZLED_PER_MINUTE and now - self._puzzled[0] < 60:
                return
            self._puzzled.append(now)
            reply = str(unclear)
        self._context.outbox.append((sender, reply))

    def _reply(self, body: str) -> str:
        if body == ENCRYPTED or body.startswith(("?OTR", "-----BEGIN PGP")):
            raise Unclear(parsing.UNREADABLE)
        if len(body) > parsing.MAX_LENGTH:
            raise Unclear(f"That is too long for me. {parsing.HELP}")
        text, asked = tidy(body), self._responder.asked()
        is_option = any(parsing.option(text, consult_of(question)) for question in asked.values())
        if not is_option and (reply := self._aside(text)):
            return reply
        for labelled in () if is_option else parsing.split_label(text):
            question = asked.get(labelled.label)
            # Without its #, a number counts as a label only where it can't be part of the answer.
            if question and (
                labelled.marked or consult_of(question).options or parsing.keyword(labelled.rest)
            ):
                return self._answer(question, labelled.rest)
            if labelled.marked:
                raise Unclear(f"#{labelled.label} is not open. {self._status()}")
        return self._answer(self._only(asked), text)

    def _aside(self, text: str) -> str | None:
        """The reply to anything that is no answer to a question."""
        if parsing.keyword(text) == "help":
            return parsing.HELP
        if parsing.keyword(text) == "status":
            return self._status()
        cost = parsing.busyness(text)
        if cost is None:
            return None
        self._responder.chat_state.reported = (self._context.clock(), cost)
        self._responder.save_chat_state()
        self._sampling.observe("interruption-cost", cost)
        return f"Noted: interrupting you now costs about {cost:g}."

    def _only(self, asked: dict[int, ConsultDialogue]) -> ConsultDialogue:
        """The question that an answer without a number must be meant for."""
        if not asked:
            raise Unclear(f"No question is open. {parsing.HELP}")
        label, question = next(iter(asked.items()))
        doubt = min(question.note.asked or 0, self._context.clock() - CROSSING_TIME)
        if len(asked) > 1 or self._responder.chat_state.withdrawn > doubt:
            raise Unclear(
                f"Which question is that for? Put its number first, as in: #{label} … {self._status()}"
            )
        return question

    def _answer(self, question: ConsultDialogue, text: str) -> str:
        consult, label = consult_of(question), question.note.label
        keyword = None if parsing.option(text, consult) else parsing.keyword(text)
        if keyword == "later":
            pause = min(LONGEST_SNOOZE, ((question.due or 0) - self._context.clock()) / 2)
            self._context.after(pause, (self, label), partial(self._remind, question))
            return f"I'll ask #{label} again later. You can answer it at any time until then."
        if keyword == "unknown":
            self._responder.conclude(question, Declined("unknown"))
            return f"#{label}: I'll say that you don't know."
        if keyword:
            return self._responder.wording(question)
        try:
            answer = parsing.answer(text, consult)
        except ValueError as error:
            raise Unclear(
                f"I didn't follow that for #{label}: {error} (or say: later, don't know, help)"
            ) from None
        self._responder.conclude(question, Reply(answer))
        return f"#{label}: {answer}. Thank you."

    def _remind(self, question: ConsultDialogue) -> None:
        if question.due is not None:
            self._responder.tell(self._responder.wording(question))

    def _status(self) -> str:
        asked = list(self._responder.asked().values())
        listed = " ".join(self._responder.wording(question) for question in asked[:QUESTIONS_LISTED])
        return f"{len(asked)} open: {listed}" if asked else "No question is open."
