"""`sutler.resourcing/1`: a seeker asks a provider for a resource (Emele et al., Fig. 1)."""

from enum import StrEnum
from typing import Literal

from sutler.protocols import table
from sutler.protocols.moves import Ack, Move, Text
from sutler.protocols.table import Protocol, Replies
from sutler.protocols.tasks import Facts, Name, Quantity, Value

Cause = Literal["policy", "unavailable", "unanswered", "none"]


class Request(Move, frozen=True):
    """Asks for a resource, volunteering any facts."""

    performative = "request"
    resource: Name
    quantity: Quantity
    facts: Facts = {}


class Question(Move, frozen=True):
    """Asks for a fact that can still change the decision."""

    performative = "query-ref"
    attribute: Name


class Answer(Move, frozen=True):
    """Gives the fact that was asked for."""

    performative = "inform"
    attribute: Name
    value: Value


class Withhold(Move, frozen=True):
    """Declines to give the fact that was asked for, which ends the dialogue."""

    performative = "refuse"
    attribute: Name


class Grant(Move, frozen=True):
    """Reserves all that was asked for."""

    performative = "agree"
    resource: Name
    quantity: Quantity


class Alternative(Move, frozen=True):
    """Offers another resource, or fewer units, and holds them until answered or lapsed."""

    performative = "propose"
    resource: Name
    quantity: Quantity


class Accept(Move, frozen=True):
    """Takes the alternative."""

    performative = "accept-proposal"


class Reject(Move, frozen=True):
    """Turns the alternative down."""

    performative = "reject-proposal"


class Refuse(Move, frozen=True):
    """Gives nothing."""

    performative = "refuse"


class Why(Move, frozen=True):
    """Asks why the request wasn't granted."""

    performative = "query-ref"


class Explain(Move, frozen=True, omit_defaults=True):
    """Gives the cause, or "none" to keep it private."""

    performative = "inform"
    cause: Cause
    reason: Text | None = None


class ResourcingState(StrEnum):
    NEW = table.NEW
    QUESTIONED = "questioned"
    OFFERED = "offered"
    OFFER_LAPSED = "offer-lapsed"
    GRANTED = "granted"
    REFUSED = "refused"
    ENDED = "ended"
    RELEASED = table.RELEASED


_DECISIONS: Replies = {
    Question: ResourcingState.QUESTIONED,
    Grant: ResourcingState.GRANTED,
    Alternative: ResourcingState.OFFERED,
    Refuse: ResourcingState.REFUSED,
}

RESOURCING = Protocol(
    "sutler.resourcing/1",
    transitions={
        ResourcingState.NEW: {Request: _DECISIONS},
        ResourcingState.QUESTIONED: {Answer: _DECISIONS, Withhold: {Ack: ResourcingState.ENDED}},
        ResourcingState.OFFERED: {
            Accept: {Ack: ResourcingState.GRANTED, Refuse: ResourcingState.REFUSED},
            Reject: {Ack: ResourcingState.REFUSED},
        },
        ResourcingState.OFFER_LAPSED: {
            Accept: {Refuse: ResourcingState.REFUSED},
            Reject: {Ack: ResourcingState.REFUSED},
        },
        ResourcingState.REFUSED: {Why: {Explain: ResourcingState.ENDED}},
    },
    lapses={
        ResourcingState.QUESTIONED: ResourcingState.ENDED,
        ResourcingState.OFFERED: ResourcingState.OFFER_LAPSED,
    },
    slow=frozenset({Request, Answer}),
)
