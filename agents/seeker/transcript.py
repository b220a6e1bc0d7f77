"""Reads a seeker's finished dialogue twice: as evidence for its strategy, and as an outcome for its task."""

from typing import Literal

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.seeker.records import Attempt
from sutler.agents.seeker.strategy import Encounter
from sutler.protocols.moves import Ack, Release
from sutler.protocols.resourcing import Alternative, Explain, Grant, Question, Refuse, Request
from sutler.protocols.tasks import Facts

_CAUSES = {
    "policy": "refused by policy",
    "unavailable": "none available",
    "unanswered": "its owner did not answer",
    "none": "refused without saying why",
}


def messages(dialogue: Dialogue[Attempt]) -> int:
    """As the paper counts them: every utterance, but no ack, wait, release or repeat."""
    turns = [turn for turn in dialogue.turns if type(turn.move) is not Release]
    return len(turns) + sum(turn.reply is not None and type(turn.reply) is not Ack for turn in turns)


def request_of(dialogue: Dialogue[Attempt]) -> Request:
    request = dialogue.turns[0].move
    assert isinstance(request, Request)
    return request


def purpose(request: Request) -> str:
    """What sets it apart from a plain request, in words that follow "asked"."""
    if request.press:
        return "if others can be moved" if request.press == "move" else "if others will give way"
    return "again, as the task changed" if request.replaces else "to make room" if request.moving else ""


def decision(dialogue: Dialogue[Attempt]) -> Grant | Alternative | Refuse | None:
    replies = (turn.reply for turn in dialogue.turns)
    return next((reply for reply in replies if isinstance(reply, Grant | Alternative | Refuse)), None)


def shows_full_level(dialogue: Dialogue[Attempt]) -> bool:
    return getattr(dialogue.turns[0].reply, "level", None) == "full"


def told(dialogue: Dialogue[Attempt]) -> Facts:
    """The facts that the provider was given, which are all that its decision rests on."""
    facts = dialogue.note.need.facts
    return {name: facts[name] for name in dialogue.note.revealed if name in facts}


def evidence(dialogue: Dialogue[Attempt]) -> Encounter:
    attempt, request = dialogue.note, request_of(dialogue)
    questions = []
    ending: Literal["grant", "alternative", "refuse", "withheld"] = "withheld"
    offered = offered_quantity = cause = None
    for turn in dialogue.turns:
        match turn.reply:
            case Question(attribute):
                questions.append(attribute)
            case Grant():
                ending = "grant"
            case Alternative(resource, quantity):
                ending, offered, offered_quantity = "alternative", resource, quantity
            case Refuse() if offered is None:
                ending = "refuse"
            case Explain():
                cause = turn.reply.cause
    # A person was asked and no cause was given, so this may have nothing to do with policy.
    asked_a_person = attempt.waited and not request.press
    if asked_a_person and cause in (None, "none") and ending != "grant" and offered != request.resource:
        cause = "unanswered"
    return Encounter(
        provider=attempt.provider,
        resource=request.resource,
        quantity=request.quantity,
        facts=attempt.need.facts,
        volunteered=tuple(request.facts),
        questions=tuple(questions),
        ending=ending,
        offered=offered,
        cause=cause,
        offered_quantity=offered_quantity,
    )


def shortcoming(dialogue: Dialogue[Attempt]) -> str:
    """In a few words, why the dialogue didn't bring all that was asked for."""
    words = dialogue.note.remark
    for turn in dialogue.turns:
        match turn.reply:
            case Alternative(resource, quantity):
                same = resource == dialogue.note.need.resource
                words = f"gave only {quantity}" if same else f"offered {quantity} {resource} instead"
            case Refuse():
                words = f"{words}, but the offer lapsed" if words else "refused"
            case Explain(cause, reason):
                told = _CAUSES[cause] + (f" ({reason[:200]})" if reason else "")
                words = told if words == "refused" else f"{told}, {words}"
    return words
