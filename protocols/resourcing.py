"""`sutler.resourcing/1`: a seeker asks a provider for a resource (Emele et al., Fig. 1)."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, field

from sutler.protocols import table
from sutler.protocols.booking import Step
from sutler.protocols.moves import Ack, Count, Move, Text
from sutler.protocols.table import Protocol, Replies
from sutler.protocols.tasks import Facts, Name, Priority, Quantity, Value

Cause = Literal["policy", "unavailable", "unanswered", "none"]


Level = Literal["full"] | None
"""Set in a reply to a request with a `ticket`, by a provider that speaks `sutler.booking/1`."""


class Request(Move, frozen=True, omit_defaults=True):
    """Asks for a resource, volunteering any facts. `until` is the last day of a loan.

    The rest is for the full level: `ticket` names the task, `replaces` the dialogue of a booking to decide
    again, and `press` a step by which to make room. `moving` says that it would make room elsewhere for a
    task of that priority, at which it counts, and that no person should be asked. `met` says that the two
    have dealt at that level before. If not, `run` is new each time that the seeker starts.
    """

    performative = "request"
    resource: Name
    quantity: Quantity
    facts: Annotated[Facts, Meta(extra_json_schema={"default": {}})] = field(default_factory=lambda: {})
    priority: Priority | None = None
    until: date | None = None
    ticket: Name | None = None
    replaces: Name | None = None
    press: Step | None = None
    moving: Priority | None = None
    met: bool = False
    run: Name | None = None


class Question(Move, frozen=True, omit_defaults=True):
    """Asks for a fact that can still change the decision."""

    performative = "query-ref"
    attribute: Name
    level: Level = None


class Answer(Move, frozen=True):
    """Gives the fact that was asked for."""

    performative = "inform"
    attribute: Name
    value: Value


class Withhold(Move, frozen=True):
    """Declines to give the fact that was asked for, which ends the dialogue."""

    performative = "refuse"
    attribute: Name


class Grant(Move, frozen=True, omit_defaults=True):
    """Reserves all that was asked for. `until` confirms a span, and `booking` is a number to quote.

    `lent` says that the units are a loan, as in a statement of the booking.
    """

    performative = "agree"
    resource: Name
    quantity: Quantity
    until: date | None = None
    level: Level = None
    booking: Count | None = None
    lent: bool = False


class Alternative(Move, frozen=True, omit_defaults=True):
    """Offers another resource, or fewer units, and holds them until answered or lapsed.

    The optional fields are as in `grant` and `refuse`.
    """

    performative = "propose"
    resource: Name
    quantity: Quantity
    until: date | None = None
    level: Level = None
    booking: Count | None = None
    closed: bool = False
    could_give_way: Count = 0
    lent: bool = False


class Accept(Move, frozen=True):
    """Takes the alternative."""

    performative = "accept-proposal"


class Reject(Move, frozen=True):
    """Turns the alternative down."""

    performative = "reject-proposal"


class Refuse(Move, frozen=True, omit_defaults=True):
    """Gives nothing. `closed` says that any request for the resource would get nothing, until `reopened`.

    After a `press`, less urgent tasks hold `could_give_way` units that the request would be permitted.
    """

    performative = "refuse"
    level: Level = None
    closed: bool = False
    could_give_way: Count = 0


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
