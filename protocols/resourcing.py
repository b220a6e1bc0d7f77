"""`sutler.resourcing/1`: a seeker asks a provider for a resource (Emele et al., Fig. 1)."""

from typing import Literal

from sutler.protocols.moves import Ack, Move, Text
from sutler.protocols.table import Protocol, Replies, State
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


_DECISIONS: Replies = {
    Question: State.QUESTIONED,
    Grant: State.GRANTED,
    Alternative: State.OFFERED,
    Refuse: State.REFUSED,
}

RESOURCING = Protocol(
    "sutler.resourcing/1",
    transitions={
        State.NEW: {Request: _DECISIONS},
        State.QUESTIONED: {Answer: _DECISIONS, Withhold: {Ack: State.ENDED}},
        State.OFFERED: {Accept: {Ack: State.GRANTED, Refuse: State.REFUSED}, Reject: {Ack: State.REFUSED}},
        State.OFFER_LAPSED: {Accept: {Refuse: State.REFUSED}, Reject: {Ack: State.REFUSED}},
        State.REFUSED: {Why: {Explain: State.ENDED}},
    },
    lapses={State.QUESTIONED: State.ENDED, State.OFFERED: State.OFFER_LAPSED},
    slow=frozenset({Request, Answer}),
)
