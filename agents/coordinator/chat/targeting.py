"""Which question a message is for. It counts for one only if it can't have been meant for another."""

from sutler.agents.coalition.words import Words
from sutler.agents.coordinator.chat import parsing
from sutler.agents.coordinator.questions import Questions
from sutler.agents.coordinator.records import Question, label_of
from sutler.agents.runtime.chat.contacts import Contacts, Utterance
from sutler.agents.runtime.chat.words import is_nod, yes_or_no

CROSSING_TIME = 15.0
"""Seconds in which an answer may still be on its way to a question that has just closed."""
PING_TIME = 2.0
"""Seconds for which the reply to a ping, which follows the question, may lag behind an answer."""
REPEAT_TIME = 300.0
"""Seconds in which someone may give an answer again, not having seen that it was taken."""
RECENT_LABELS = 10
"""So many numbers before an open question's may still be in a person's mind."""


class Unclear(Exception):
    """The text changes nothing, and this is what to say about it."""


def is_option(text: str, held: list[Question], words: Words) -> bool:
    """Whether the whole text is an option of one of the questions, and so no command or label."""
    return any(parsing.option(text, question.consult, words) for question in held)


def named(message: Utterance, text: str, held: list[Question], words: Words) -> tuple[set[int], str]:
    """The labels that a message names or points at, and its text without them. Two are a conflict."""
    said = message.said
    label = label_of(message.topic)
    pointed = {label} if label else parsing.quoted_labels(said.quote)
    if is_option(text, held, words):
        return pointed, text
    for numbered in parsing.split_label(text):
        if numbered.trailing and parsing.split_reason(numbered.rest, words):
            continue  # as in "no, give them to #2"
        if numbered.marked:  # an edit may put a wrong number right, and a number picks from a quoted list
            overrides = (said.corrects and said.points_at is None) or numbered.label in pointed
            return {numbered.label} | (set() if overrides else pointed), numbered.rest
        if not pointed and _can_only_be_label(numbered, held, words):
            return {numbered.label}, numbered.rest
    return pointed, text


def _can_only_be_label(numbered: parsing.NumberedAnswer, held: list[Question], words: Words) -> bool:
    """Whether a number without its # is a question's, and can't be part of the answer."""
    number, rest = numbered.label, numbered.rest
    divisible = [question.label for question in held if question.consult.quantity]
    if numbered.trailing and divisible and yes_or_no(rest, words) == "yes":
        if number and any(0 <= question.label - number < RECENT_LABELS for question in held):
            raise Unclear(
                f"Is {number} a question or a quantity? Say: #{number} yes, or: #{divisible[0]} yes {number}"
            )
        return False
    consult = next((question.consult for question in held if question.label == number), None)
    if not consult:
        return False
    fits = parsing.option(rest, consult, words) if numbered.trailing else consult.options
    return bool(fits or parsing.keyword(rest))


def implied(message: Utterance, now: float, questions: Questions, contacts: Contacts) -> Question | None:
    """The question that a message which names none must be meant for."""
    person, said = message.person, message.said
    question = questions.open.get(questions.state.alone.get(person, 0))
    if not question or person not in question.holders or message.topic is not None or said.quote:
        return None
    sent, proof = question.holders[person], contacts.proof(person)
    proof_is_due = proof == "receipt" or (proof == "ping" and now - sent > PING_TIME)
    nod_may_acknowledge = (
        question.overdue
        or contacts.last_topic(person) != question.topic
        or questions.state.last_outcomes.get(person, 0) > sent - CROSSING_TIME
    )
    doubts = (
        questions.state.withdrawn > min(sent, now - CROSSING_TIME),
        said.written is not None and said.written < int(sent),  # a stamp may have whole seconds
        person not in question.reached and (proof_is_due or person in questions.state.missed),
        is_nod(said.text) and nod_may_acknowledge,
        _may_be_repeat(person, question, now, questions),
    )
    return None if any(doubts) else question


def _may_be_repeat(person: str, question: Question, now: float, questions: Questions) -> bool:
    """Whether they have just answered a question that takes like answers, and may not have read this one."""
    label, answered = questions.state.last_answers.get(person, (0, 0.0))
    earlier = questions.find(label)
    if not earlier or answered < question.holders[person] - REPEAT_TIME:
        return False
    options, earlier_options = set(question.consult.options), set(earlier.consult.options)
    if options and earlier_options and options.isdisjoint(earlier_options):
        return False
    return person not in question.reached or now - question.reached_at < CROSSING_TIME
