"""A dialogue as either party journals it: a transcript of the moves, and a note of the role's own."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec import Struct, defstruct

from sutler.agents.runtime.journal import Schema
from sutler.protocols.codec import union
from sutler.protocols.moves import Move
from sutler.protocols.table import NEW, Protocol

Note = TypeVar("Note")


class Turn(Struct, gc=False):
    """One of the opener's moves, with the final reply once there is one."""

    n: int
    move: Move
    reply: Move | None = None


class Dialogue(Struct, Generic[Note], omit_defaults=True):
    protocol: str
    peer: str
    """The other party's bare JID."""
    id: str
    opened: float
    note: Note
    """What the role keeps about it."""
    turns: list[Turn]
    state: str = NEW
    """One of its protocol's."""
    due: float | None = None
    """When the responder's question, offer or wait lapses; or when the opener stops believing `wait`."""
    address: str = ""
    """The full JID to which a responder owes a final reply."""

    @property
    def waiting(self) -> bool:
        """Whether the latest move still lacks its final reply."""
        return bool(self.turns) and self.turns[-1].reply is None


@dataclass(frozen=True, kw_only=True)
class DialogueSchema(Schema[Dialogue[Note]]):
    protocol: Protocol


def dialogue_schema(name: str, protocol: Protocol, note: type[Note]) -> DialogueSchema[Note]:
    """A table of one protocol's dialogues. Moves are read as its own, whatever others call theirs."""
    move = union(protocol)
    turn: Any = defstruct("Turn", [("move", move), ("reply", move | None, None)], bases=(Turn,))
    stored: Any = defstruct("Dialogue", [("note", note), ("turns", list[turn])], bases=(Dialogue,))
    return DialogueSchema(name, stored, protocol=protocol)
