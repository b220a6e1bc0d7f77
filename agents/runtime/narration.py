"""Moves in plain words, for people who read a dialogue."""

from collections.abc import Iterator
from typing import Any

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.protocols.moves import Ack, Move, Release, name_of
from sutler.protocols.resourcing import (
    Accept,
    Alternative,
    Answer,
    Explain,
    Grant,
    Question,
    Refuse,
    Reject,
    Request,
    Why,
    Withhold,
)
from sutler.protocols.tasks import Facts, Value

_FIXED: dict[type[Move], str] = {
    Accept: "I accept.",
    Reject: "No, thank you.",
    Refuse: "No, I can't provide that.",
    Why: "Why?",
    Release: "I release this.",
}
_CAUSES = {
    "policy": "Our policy doesn't allow it.",
    "unavailable": "We have no more available.",
    "unanswered": "The person who must approve it didn't answer.",
    "none": "I'd rather not say.",
}


def spell(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def spell_facts(facts: Facts) -> str:
    return ", ".join(f"{name}: {spell(value)}" for name, value in facts.items())


def say(move: Move) -> str:
    match move:
        case Request(resource, quantity, facts):
            return f"Can I have {quantity} {resource}?" + (f" ({spell_facts(facts)})" if facts else "")
        case Question(attribute):
            return f"What is the {attribute}?"
        case Answer(attribute, value):
            return f"The {attribute} is {spell(value)}."
        case Withhold(attribute):
            return f"I can't tell you the {attribute}."
        case Grant(resource, quantity):
            return f"Yes, {quantity} {resource} reserved for you."
        case Alternative(resource, quantity):
            return f"I can offer {quantity} {resource} instead."
        case Explain(cause, reason):
            return f"{_CAUSES[cause]} {reason or ''}".strip()
    return _FIXED.get(type(move), name_of(type(move)))


def narrate(dialogue: Dialogue[Any]) -> Iterator[tuple[bool, str]]:
    """For each move but `ack`: whether the opener made it, and its words. They may hold a peer's text."""
    for turn in dialogue.turns:
        yield True, say(turn.move)
        if turn.reply is not None and type(turn.reply) is not Ack:
            yield False, say(turn.reply)
