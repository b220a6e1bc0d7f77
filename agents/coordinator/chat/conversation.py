"""The conversation with the owner and the deputies, in plain text."""

from datetime import datetime

from sutler.agents.coordinator.chat import parsing, targeting, wording
from sutler.agents.coordinator.chat.targeting import Unclear
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.questions import Questions
from sutler.agents.coordinator.records import Question, label_of
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.files.spelling import tidy
from sutler.agents.runtime.chat.contacts import Contacts, Utterance
from sutler.agents.runtime.chat.wording import UNREADABLE, moment, short_name
from sutler.agents.runtime.chat.words import is_nod, is_thanks, is_unreadable
from sutler.agents.runtime.context import Context
from sutler.protocols.consult import Declined

QUESTIONS_LISTED = 10


class Chat:
    def __init__(
        self,
        context: Context,
        model: OwnerModel,
        sampling: Sampling,
        contacts: Contacts,
        questions: Questions,
    ) -> None:
        self._context = context
        self._model = model
        self._sampling = sampling
        self._contacts = contacts
        self._questions = questions

    def hear(self, message: Utterance) -> str:
        """Reply to a message, and return the topic of the question that it was for, if any."""
        topic, text = "", tidy(message.said.text)
        if self._needs_no_reply(message, text):
            return ""
        try:
            reply = self._command(message, text)
            if not reply:
                label, text = self._target(message, text)
                topic = found.topic if (found := self._questions.find(label)) else ""
                reply = self._answer(self._open(label, message), message, text)
        except Unclear as unclear:
            self._contacts.say_sparingly(message.sender, str(unclear))
            return topic
        self._contacts.say(message.sender, reply)
        return topic

    def _needs_no_reply(self, message: Utterance, text: str) -> bool:
        """Whether it is thanks, or else a reaction or an "ok" that can't be for a question."""
        only_nods = is_nod(text) and not self._questions.held_by(message.person)
        return is_thanks(text) or (not message.topic and (message.said.reaction or only_nods))

    def _command(self, message: Utterance, text: str) -> str | None:
        """The reply to anything that is no answer to a question."""
        person, config = message.person, self._model.config
        if is_unreadable(text):
            raise Unclear(UNREADABLE)
        if len(text) > parsing.MAX_LENGTH:
            raise Unclear(f"That is too long for me. {wording.HELP}")
        if not text or targeting.is_option(
            text, self._questions.held_by(person), self._context.coalition.words
        ):
            return None
        if parsing.keyword(text) == "help":
            return wording.HELP
        if parsing.keyword(text) == "status":
            return self._status(person, in_full=True)
        try:
            absence = parsing.absence(text)
        except ValueError as error:
            raise Unclear(error) from None
        if absence is not None:
            return self._away(person, absence)
        cost = parsing.busyness(text)
        if cost is None:
            return None
        if person != config.owner:
            return "I keep track only of how busy the owner is. To be left out for a while, say: away 2h."
        self._questions.state.reported = (self._context.clock(), cost)
        self._questions.save_state()
        self._sampling.observe("interruption-cost", cost)
        return f"Noted: interrupting you now costs about {cost:g}."

    def _away(self, person: str, seconds: float) -> str:
        now = self._context.clock()
        self._questions.set_away(person, now + seconds)
        if not seconds:
            return "Welcome back."
        until = moment(now + seconds, now, self._context.coalition.zone)
        others = self._questions.present()
        rest = f"Questions go to {short_name(others[0])}" if others else "Approvals still go to the owner"
        return f"You are away until {until}, or until you say: back. {rest}."

    def _target(self, message: Utterance, text: str) -> tuple[int, str]:
        held, words = self._questions.held_by(message.person), self._context.coalition.words
        original = self._questions.about(message.topic)
        if label_of(message.topic) and not original:
            raise Unclear(f"That was an earlier question, which has closed. {self._status(message.person)}")
        if message.said.corrects and original and original.answered_by == message.person:
            return original.label, text  # an edit can't move an answer that was taken
        labels, rest = targeting.named(message, text, held, words)
        if len(labels) == 1:
            return labels.pop(), rest
        if not held:
            raise Unclear(f"No question is open. {wording.HELP}")
        implied = targeting.implied(message, self._context.clock(), self._questions, self._contacts)
        if labels or not implied:
            raise Unclear(
                f"Which question is that for? Put its number first, as in: #{held[0].label} … "
                + self._status(message.person)
            )
        return implied.label, text

    def _open(self, label: int, message: Utterance) -> Question:
        question, status = self._questions.find(label), self._status(message.person)
        if not question or message.person not in question.holders:
            raise Unclear(f"#{label} is not open. {status}")
        if question.label in self._questions.open:
            return question
        stands = (
            f": the answer was {wording.answer(question.answer)}, and it stands" if question.answer else ""
        )
        raise Unclear(f"#{label} is not open{stands}. {status}")

    def _answer(self, question: Question, message: Utterance, text: str) -> str:
        consult, label = question.consult, question.label
        person, words = message.person, self._context.coalition.words
        is_option = parsing.option(text, consult, words)
        if not text or (message.said.reaction and not is_option):
            raise Unclear(f"#{label} is still open. {self._questions.wording(question)}")
        if message.said.written is not None:
            question.watched = None  # the time that it took was the network's
        keyword = None if is_option else parsing.keyword(text)
        if keyword == "later":
            self._questions.snooze(question, person)
            return f"I'll ask #{label} again later. You can answer it at any time until then."
        if keyword == "unknown":
            asked = set(question.holders)
            if consult.required and (other := self._questions.hand_on(question, person)):
                return f"#{label}: I'll {'leave it to' if other in asked else 'ask'} {short_name(other)}."
            self._questions.answer(question, person, Declined("unknown"))
            return f"#{label}: I'll say that you don't know."
        if keyword:
            return self._questions.wording(question)
        today = datetime.fromtimestamp(self._context.clock(), self._context.coalition.zone).date()
        try:
            answer = parsing.answer(text, consult, words, today)
        except ValueError as error:
            raise Unclear(
                f"I didn't follow that for #{label}: {error} (or say: later, don't know, help)"
            ) from None
        self._questions.answer(question, person, answer)
        return f"#{label}: {wording.answer(answer)}. Thank you."

    def _status(self, person: str, in_full: bool = False) -> str:
        held = self._questions.held_by(person)
        listed = "\n".join(
            self._questions.wording(each) if in_full or person not in each.reached else wording.reminder(each)
            for each in held[:QUESTIONS_LISTED]
        )
        return f"{len(held)} open: {listed}" if held else "No question is open."
