"""The shape of a protocol: one table that judges both parties.

A table maps a state, the opener's move and the responder's final reply to the next state. Whatever it
doesn't list is out of turn. Three rules hold in every table and so are written in none: `release` gets `ack`
in any state, `not-understood` changes no state, and `wait` may precede the final reply to a `slow` move.

Each protocol names its own states. Every dialogue begins in `NEW`, and `release` takes it to `RELEASED`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sutler.protocols.moves import Ack, Move, NotUnderstood, Release, Wait, name_of

NEW, RELEASED = "new", "released"

Replies = Mapping[type[Move], str]
_RELEASE: Replies = {Ack: RELEASED}
_OUT_OF_TURN: Replies = {}


@dataclass(frozen=True, eq=False)
class Protocol:
    name: str
    """With its version."""
    transitions: Mapping[str, Mapping[type[Move], Replies]] = field(default_factory=dict)
    lapses: Mapping[str, str] = field(default_factory=dict)
    """The states in which a dialogue is open, and what each becomes when the opener stays silent."""
    slow: frozenset[type[Move]] = frozenset()
    """The moves that may get `wait`."""
    notices: tuple[type[Move], ...] = ()
    """Moves that stand outside any dialogue, and are never acknowledged."""

    def __post_init__(self) -> None:
        openers = {name_of(move) for moves in self.transitions.values() for move in moves}
        assert openers.isdisjoint(self.reply_names), "a move's name must tell which way it goes"

    def replies(self, state: str, move: Move) -> Replies:
        """The final replies that `move` may get, each with the state it leads to. Empty if out of turn."""
        if type(move) is Release:
            return _RELEASE
        moves = self.transitions.get(state)
        return moves.get(type(move), _OUT_OF_TURN) if moves else _OUT_OF_TURN

    @cached_property
    def reply_names(self) -> frozenset[str]:
        """The moves that go from the responder to the opener."""
        listed = [
            reply for moves in self.transitions.values() for replies in moves.values() for reply in replies
        ]
        listed += [Ack, Wait, NotUnderstood]
        return frozenset(map(name_of, listed))

    @property
    def moves(self) -> tuple[type[Move], ...]:
        """Every move of either party."""
        if not self.transitions:
            return self.notices
        steps = [step for moves in self.transitions.values() for step in moves.items()]
        listed = [kind for move, replies in steps for kind in (move, *replies)]
        return tuple(dict.fromkeys([*listed, Release, Ack, Wait, NotUnderstood]))
