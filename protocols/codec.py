"""Messages as JSON bodies: one object that holds the envelope and the move's own fields."""

import json
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, reduce
from itertools import accumulate
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sutler.protocols.booking import BOOKING
from sutler.protocols.consult import CONSULT
from sutler.protocols.control import CONTROL
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.lessons import LESSONS
from sutler.protocols.moves import Count, Move, NotUnderstood, name_of
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.sharing import SHARING
from sutler.protocols.table import Protocol

MAX_BODY = 64 * 1024
"""In bytes of UTF-8."""
MAX_DEPTH = 16
MAX_DIALOGUE_ID = 128
LATER_FIELDS = frozenset(
    (
        "priority",
        "until",
        "ticket",
        "replaces",
        "press",
        "moving",
        "met",
        "run",
        "level",
        "booking",
        "lent",
        "closed",
        "could_give_way",
    )
)
"""Those of resourcing that its first specification lacked."""

PROTOCOLS = {
    protocol.name: protocol for protocol in (RESOURCING, BOOKING, LESSONS, SHARING, CONSULT, CONTROL)
}

Decoded = TypeVar("Decoded")


def union(protocol: Protocol) -> Any:
    """The type of any move in the protocol."""
    return reduce(operator.or_, protocol.moves)


class Message(Struct, frozen=True, gc=False):
    protocol: str
    dialogue: str
    n: int
    move: Move


class Envelope(Struct, gc=False):
    """What can be read of a body without knowing its protocol."""

    protocol: str = ""
    dialogue: str = ""
    n: Count | None = None
    move: str = ""


class Malformed(NotUnderstandable):
    """A body that is no message of the expected protocol. `envelope` is enough to address a complaint."""

    def __init__(self, reason: str, envelope: Envelope | None = None) -> None:
        super().__init__(reason)
        self.envelope = envelope or Envelope()


_encode = msgspec.json.Encoder().encode
_decode_envelope = msgspec.json.Decoder(Envelope).decode
_NOT_A_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|[^"\[\]{}]+')


def encode(message: Message) -> str:
    """A body that is safe as XML character data, once `&`, `<` and `>` are escaped."""
    body = (
        b'{"protocol":"%b","dialogue":%b,"n":%d,%b'
        % (message.protocol.encode(), _encode(message.dialogue), message.n, _encode(message.move)[1:])
    ).decode()
    return body if body.isascii() else body.replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def read_envelope(body: str) -> Envelope:
    """What a body says of its protocol, dialogue and move, or `Malformed`."""
    try:
        envelope = _leniently(_decode_envelope, body)
    except RecursionError:
        raise Malformed(f"nested more than {MAX_DEPTH} deep") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        if not (fields := _raw_fields(body)):
            raise Malformed(f"not a JSON message: {error}") from None
        envelope = _sound_part(fields)
    if len(envelope.dialogue) > MAX_DIALOGUE_ID or not envelope.dialogue.isprintable():
        envelope.dialogue = ""
    return envelope


def _sound_part(fields: dict[str, msgspec.Raw]) -> Envelope:
    """One field of the wrong type doesn't make the others unreadable."""
    envelope = Envelope()
    for name in fields.keys() & Envelope.__struct_fields__:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            alone = _leniently(_decode_envelope, _encode({name: fields[name]}).decode())
            setattr(envelope, name, getattr(alone, name))
    return envelope


def _raw_fields(body: str) -> dict[str, msgspec.Raw]:
    """Empty if the body is no JSON object."""
    try:
        return msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}


def decode(protocol: Protocol, body: str, envelope: Envelope | None = None) -> Message:
    """The message in `body`, or `Malformed`. Unknown fields are ignored. Pass the envelope if it was read."""
    envelope = envelope or read_envelope(body)
    if envelope.protocol != protocol.name:
        raise Malformed(f"unknown protocol or version; this agent speaks {protocol.name}", envelope)
    # An agent's own account is trusted with bodies as long as its server carries.
    if len(body) > MAX_BODY // 4 and protocol is not CONTROL and len(body.encode()) > MAX_BODY:
        raise Malformed(f"longer than {MAX_BODY} bytes", envelope)
    if body.count("{") + body.count("[") > MAX_DEPTH and _depth(body) > MAX_DEPTH:
        raise Malformed(f"nested more than {MAX_DEPTH} deep", envelope)
    addressed = envelope.dialogue or envelope.move == name_of(NotUnderstood)
    if protocol.transitions and (not addressed or envelope.n is None):
        raise Malformed(
            f"needs `n`, and a `dialogue` of 1 to {MAX_DIALOGUE_ID} printable characters", envelope
        )
    try:
        move = _leniently(move_decoder(protocol), body)
    except msgspec.DecodeError as error:
        raise Malformed(str(error)[:200], envelope) from None
    return Message(protocol.name, envelope.dialogue, envelope.n or 0, move)


@cache
def move_decoder(protocol: Protocol) -> Callable[[str], Move]:
    """Strict: it takes no `1.0` for an integer."""
    decoder: Callable[[str], Move] = msgspec.json.Decoder(union(protocol)).decode

    def core_if_need_be(body: str) -> Move:
        """A core agent may have fields of its own, under names that have since been given a use."""
        try:
            return decoder(body)
        except msgspec.ValidationError:
            fields = _raw_fields(body)
            level, ticket = (bytes(fields.get(name, b"")) for name in ("level", "ticket"))
            if level == b'"full"' or ticket.startswith(b'"') or LATER_FIELDS.isdisjoint(fields):
                raise
            return decoder(_encode({name: fields[name] for name in fields.keys() - LATER_FIELDS}).decode())

    return core_if_need_be if protocol is RESOURCING else decoder


def _leniently(decoder: Callable[[str], Decoded], body: str) -> Decoded:
    """JSON Schema counts `1.0` as an integer, and some languages can write nothing else."""
    try:
        return decoder(body)
    except msgspec.ValidationError as error:
        if "got `float`" not in str(error):
            raise
        try:
            rewritten = json.dumps(json.loads(body, parse_float=_whole_if_exact))
        except ValueError:
            raise error from None
    return decoder(rewritten)


def _whole_if_exact(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _depth(body: str) -> int:
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_A_BRACKET.sub("", body)))
