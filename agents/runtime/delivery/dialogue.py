"""A dialogue as either party journals it."""

from typing import Generic, TypeVar

from msgspec import Struct

from sutler.protocols.codec import AnyMove
from sutler.protocols.table import State

Note = TypeVar("Note")


class Turn(Struct, gc=False):
    """One of the opener's moves, with the final reply once there is one."""

    n: int
    move: AnyMove
    reply: AnyMove | None = None


class Dialogue(Struct, Generic[Note], omit_defaults=True):
    peer: str
    """The other party's bare JID."""
    id: str
    opened: float
    note: Note
    """What the role keeps about it."""
    turns: list[Turn]
    state: State = State.NEW
    due: float | None = None
    """When the responder's question, offer or wait lapses; or when the opener stops believing `wait`."""
    address: str = ""
    """The full JID to which a responder owes a final reply."""

    @property
    def waiting(self) -> bool:
        """Whether the latest move still lacks its final reply."""
        return bool(self.turns) and self.turns[-1].reply is None
