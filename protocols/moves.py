"""The base of every move, and the four moves that belong to the delivery rule rather than to one protocol."""

import re
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

MAX_TEXT = 2000

Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Count = Annotated[int, Meta(ge=0, lt=2**53)]
"""Exact in any language's JSON numbers."""


def _wire_name(class_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "-", class_name).lower()


class Move(Struct, frozen=True, tag_field="move", tag=_wire_name):
    """One utterance. `NotUnderstood` is "not-understood" on the wire."""

    performative: ClassVar[str]
    """Its FIPA performative, for SPADE's metadata."""


def name_of(move: type[Move]) -> str:
    return str(move.__struct_config__.tag)


class Release(Move, frozen=True):
    """Closes a dialogue for good, and gives back whatever it still holds."""

    performative = "cancel"


class Ack(Move, frozen=True, omit_defaults=True):
    """Acknowledges a move. After a release, `kept` counts units that were handed over and can't come back."""

    performative = "confirm"
    kept: Count = 0


class Wait(Move, frozen=True):
    """A provisional reply: the final one will follow."""

    performative = "confirm"


class NotUnderstood(Move, frozen=True):
    """The message was malformed, out of turn or over a limit, and changed nothing."""

    performative = "not-understood"
    reason: Text
