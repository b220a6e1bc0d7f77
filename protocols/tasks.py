"""A seeker's tasks and their outcomes, as plans, control messages and results spell them."""

from datetime import date, datetime
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

MAX_QUANTITY = 10**12
MAX_NAME = 200

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)]
Quantity = Annotated[int, Meta(ge=1, le=MAX_QUANTITY)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]
"""A benefit or a cost. They share one unit, in which a typical task is worth about 100."""

Value = Name | float
"""A fact: one of an attribute's listed values, an ISO date, or a number."""
Facts = dict[str, Value]

Priority = Literal["urgent", "routine", "low"]
URGENCY: dict[str, int] = {priority: rank for rank, priority in enumerate(get_args(Priority))}
"""Each priority's rank. The lowest goes first."""
Stage = Literal["reserved", "firm", "handed over", "received", "returned", "cut", "released"]
Outcome = Literal["granted", "alternative", "partial", "unresourced", "skipped", "pending", "released"]


class Task(Struct, frozen=True):
    """One row of a plan. A fact that the plan leaves blank is absent from `facts`.

    `until` is the last day of a loan. Tasks with the same `together` are granted in full or hold nothing.
    `local_deadline` says that the deadline's zone is only that of the machine that read the plan.
    """

    id: Name
    resource: Name
    quantity: Quantity = 1
    benefit: Amount = 100.0
    facts: Facts = {}
    priority: Priority = "routine"
    deadline: Annotated[datetime, Meta(tz=True)] | None = None
    until: date | None = None
    together: Name | None = None
    local_deadline: bool = False


class Share(Struct, frozen=True):
    """What one provider gave towards a task."""

    provider: str
    resource: str
    quantity: int


class BookingResult(Struct, frozen=True):
    """One of a task's bookings. `booking` is the provider's number for it, if the provider tells that."""

    provider: str
    booking: int | None
    resource: str
    quantity: int
    stage: Stage
    handed_over: int
    received: int
    returned: int
    cut: int
    movable: bool
    late: bool


class TaskResult(Struct, frozen=True):
    """Where a task stands."""

    seeker: str
    id: str
    outcome: Outcome
    grants: list[Share]
    messages: int
    disclosure_cost: float
    utility: float
    resource: str
    quantity: int
    shortfall: int
    why: str
    priority: Priority
    submitted: datetime
    finished: datetime | None
    queued: bool = False
    handed_over: int = 0
    received: int = 0
    returned: int = 0
    movable: bool = False
    late: bool = False
    dropped: bool = False
    bookings: list[BookingResult] = []
    notes: list[str] = []
