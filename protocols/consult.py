"""`sutler.consult/1`: a member has its coordinator put a question to a person."""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta

from sutler.protocols.moves import Count, Move, Text
from sutler.protocols.table import NEW, Protocol
from sutler.protocols.tasks import Amount, Name

MAX_OPTIONS = 1000
MAX_DEADLINE = 7 * 24 * 3600


class Consult(Move, frozen=True):
    """A question whose answer is worth `value`, within `deadline` seconds of first receipt.

    The answer is one of `options`. With none listed it is any text, or a date or a number if `kind` says so.
    A yes may be for part of `quantity`. An answer is still of use for `late` seconds after the deadline.
    A consult that `follows` an earlier dialogue asks nothing new: it waits for that one's late answer, or
    with `outcome` its `text` says what came of the answer.
    """

    performative = "query-ref"
    text: Text
    options: Annotated[list[Name], Meta(max_length=MAX_OPTIONS)]
    value: Amount
    deadline: Annotated[float, Meta(gt=0, le=MAX_DEADLINE)]
    required: bool = False
    kind: Literal["choice", "date", "number"] = "choice"
    quantity: Count = 0
    late: Annotated[float, Meta(ge=0, le=MAX_DEADLINE)] = 0
    follows: Text = ""
    outcome: bool = False


class Reply(Move, frozen=True, omit_defaults=True):
    """The person's answer. A yes with a `quantity` is for only so many, and a no may have a `reason`."""

    performative = "inform"
    answer: Name
    quantity: Count = 0
    reason: Text = ""


class Declined(Move, frozen=True):
    """There will be no answer."""

    performative = "refuse"
    cause: Literal["not-worth-it", "unknown", "deadline"]


class ConsultState(StrEnum):
    ENDED = "ended"


CONSULT = Protocol(
    "sutler.consult/1",
    transitions={NEW: {Consult: {Reply: ConsultState.ENDED, Declined: ConsultState.ENDED}}},
    slow=frozenset({Consult}),
)
