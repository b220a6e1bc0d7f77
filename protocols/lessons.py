"""`sutler.lessons/1`: seekers pass on what their own dialogues showed. Nothing is acknowledged."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sutler.protocols.moves import Count, Move
from sutler.protocols.resourcing import Cause
from sutler.protocols.table import Protocol
from sutler.protocols.tasks import Facts, Name, Quantity

MAX_LESSONS = 25
MAX_QUESTIONS = 100


class Lesson(Struct, frozen=True, omit_defaults=True):
    """What a provider was told in one dialogue, and what it said. Facts not asked for were volunteered."""

    provider: Name
    resource: Name
    quantity: Quantity
    ending: Literal["grant", "alternative", "refuse", "withheld"]
    facts: Facts = {}
    questions: Annotated[tuple[Name, ...], Meta(max_length=MAX_QUESTIONS)] = ()
    offered: Name | None = None
    offered_quantity: Quantity | None = None
    cause: Cause | None = None


class AskLessons(Move, frozen=True):
    """Asks for the lessons of a peer's dialogues after its first `start`."""

    performative = "request"
    start: Count


class Lessons(Move, frozen=True):
    """From the sender's dialogues after `start` and up to `end`, less those that it keeps to itself.

    It offers those after `first` and up to `latest`. `epoch` changes when it starts counting afresh.
    """

    performative = "inform"
    epoch: float
    first: Count
    start: Count
    end: Count
    latest: Count
    lessons: Annotated[list[Lesson], Meta(max_length=MAX_LESSONS)]


LESSONS = Protocol("sutler.lessons/1", notices=(AskLessons, Lessons))
