"""`sutler.control/1`: commands to a running agent, from another resource of its own account."""

from enum import StrEnum
from typing import Literal

from sutler.protocols.moves import Count, Move
from sutler.protocols.sharing import Observation, Series
from sutler.protocols.table import NEW, Protocol, Replies
from sutler.protocols.tasks import Name, Quantity, Task, TaskResult

Expiry = float | None
"""The Unix time after which a command is rejected, since its sender may have given up on it."""


class Submit(Move, frozen=True):
    """Gives a seeker tasks, all or none, and amends those it knows. `retry` asks again for shortfalls.

    `check` only tells whether they would be taken. `rehearse` names the one provider to ask, and keeps
    the tasks out of the seeker's learning and results.
    """

    performative = "request"
    tasks: list[Task]
    retry: bool = False
    check: bool = False
    rehearse: Name | None = None


class Report(Move, frozen=True):
    """Asks a seeker for the outcomes of tasks, once they are finished or the wait lapses."""

    performative = "query-ref"
    tasks: list[Name]


class GiveBack(Move, frozen=True):
    """Has a seeker stop a task and release what it holds."""

    performative = "request"
    task: Name


class Restock(Move, frozen=True):
    """Records a delivery to a provider ("add") or a recount of what is on hand ("count")."""

    performative = "request"
    change: Literal["add", "count"]
    resource: Name
    quantity: Count
    expires: Expiry = None


class Issue(Move, frozen=True):
    """Records that units of a provider's booking were handed over: by default, all that remain."""

    performative = "request"
    booking: Count
    quantity: Quantity | None = None
    expires: Expiry = None


class Return(Move, frozen=True):
    """Records that units of a provider's booking came back: by default, all that are out."""

    performative = "request"
    booking: Count
    quantity: Quantity | None = None
    expires: Expiry = None


class Cancel(Move, frozen=True, omit_defaults=True):
    """Records that a provider can't supply units of a booking: by default, all that remain."""

    performative = "request"
    booking: Count
    quantity: Quantity | None = None
    expires: Expiry = None


class Undo(Move, frozen=True):
    """Reverses an entry of a provider's ledger."""

    performative = "request"
    entry: Count


class Firm(Move, frozen=True):
    """Has a seeker keep a task's bookings where they are, or with `firm` false lets them move again."""

    performative = "request"
    task: Name
    firm: bool = True


class Receive(Move, frozen=True):
    """Records that units of a seeker's task arrived: by default, all on their way. `undo` takes that back."""

    performative = "request"
    task: Name
    quantity: Quantity | None = None
    undo: bool = False
    expires: Expiry = None


class Resume(Move, frozen=True):
    """Has an agent whose journal was lost or old go on with it as it stands."""

    performative = "request"


class Observe(Move, frozen=True):
    """Gives a coordinator an observation of its own owner."""

    performative = "inform"
    series: Series
    value: Observation


class Done(Move, frozen=True):
    """The command was carried out."""

    performative = "confirm"


class Outcomes(Move, frozen=True):
    """Where the tasks stand."""

    performative = "inform"
    tasks: list[TaskResult]


class Rejected(Move, frozen=True):
    """The command changed nothing, for these reasons."""

    performative = "refuse"
    problems: list[str]


class ControlState(StrEnum):
    ENDED = "ended"


_DONE: Replies = {Done: ControlState.ENDED, Rejected: ControlState.ENDED}
_OUTCOMES: Replies = {Outcomes: ControlState.ENDED, Rejected: ControlState.ENDED}

CONTROL = Protocol(
    "sutler.control/1",
    transitions={
        NEW: {
            Submit: _DONE,
            Report: _OUTCOMES,
            GiveBack: _OUTCOMES,
            Firm: _OUTCOMES,
            Receive: _OUTCOMES,
            Restock: _DONE,
            Issue: _DONE,
            Return: _DONE,
            Cancel: _DONE,
            Undo: _DONE,
            Resume: _DONE,
            Observe: _DONE,
        }
    },
    slow=frozenset({Report, GiveBack, Firm, Receive}),
)
