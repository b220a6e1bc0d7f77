"""The record in which an agent describes itself to whoever reads its journal."""

from msgspec import Struct

from sutler.agents.coalition.public import Role
from sutler.agents.runtime.journal import Schema


class Status(Struct):
    name: str
    role: Role
    created: float
    """When the journal was made."""
    version: str = ""
    seed: int = 0
    method: str = ""
    """A seeker's strategy or a coordinator's estimator."""
    online: bool = False
    """Stale if the agent was killed: believe it only while the journal is `in_use`."""
    problem: str = ""
    """Why the latest edit of its files was not adopted."""
    plan_problems: list[str] = []
    """The rows of a seeker's plan that can't be used."""
    plan_refused: bool = False
    """Whether none of it can be."""
    may_move: bool = False
    """Whether a seeker's file lets its bookings move or give way."""
    tells_priority: bool = False
    """Whether a seeker's file lets every provider know its tasks' priorities, so that a report may too."""
    providers: list[str] | None = None
    """Those in a seeker's coalition, so that its results can name one that has left."""


STATUS = Schema("status", Status)
