"""`sutler.booking/1`: what becomes of bookings and of waiting tasks. Either side may speak first.

Every record says how things stand now, never what has changed, so one that is repeated does no harm. Each
side has at most one dialogue of its own open with the other, which keeps its news in order.
"""

import zlib
from collections.abc import Iterable
from datetime import date
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sutler.protocols.moves import Ack, Count, Move
from sutler.protocols.table import NEW, Protocol
from sutler.protocols.tasks import MAX_QUANTITY, Facts, Name, Priority, Quantity, Stage

MAX_PLACES = 250_000
"""For one seeker at one provider. Further ones are not kept."""

Units = Annotated[int, Meta(ge=0, le=MAX_QUANTITY)]
Step = Literal["move", "give-way"]
"""How a holder may make room: by finding the units elsewhere, or by doing without."""
STEPS: tuple[Step, ...] = ("move", "give-way")
Lowering = Literal["lowered", "moved", "gave-way"]


class Place(Struct, frozen=True, omit_defaults=True):
    """Keeps a task in the queue for `quantity` units, or with 0 takes it out.

    `request` is the latest dialogue about it, whose facts the provider may use. `since` is when the task
    arose, in Unix time. The seeker has just given back `above` units, which weren't enough, so it has no
    use for an invitation that only those would bring.
    """

    ticket: Name
    resource: Name
    quantity: Units
    since: float = 0
    priority: Priority = "routine"
    request: Name | None = None
    above: Units = 0


class Amendment(Struct, frozen=True, omit_defaults=True):
    """A booking that the seeker holds, named by the dialogue that granted it.

    It wants at most `keep` units, for that `cause`. `answered` is the serial of the last ask dealt with,
    or 0 if the holder may be asked anew.
    """

    dialogue: Name
    keep: Units | None = None
    cause: Lowering = "lowered"
    firm: bool = False
    received: Units = 0
    priority: Priority = "routine"
    answered: Count = 0


class Ask(Struct, frozen=True):
    """A task of this priority is waiting: will the holder free so many units by this step?"""

    serial: Count
    step: Step
    quantity: Quantity
    priority: Priority


class Statement(Struct, frozen=True, omit_defaults=True):
    """A booking as the provider has it. A higher `revision` replaces a lower one.

    `quantity` includes what was handed over or returned, but not what the provider has `cut`.
    """

    dialogue: Name
    booking: Count
    revision: Count
    quantity: Units
    handed_over: Units = 0
    returned: Units = 0
    cut: Units = 0
    lent: bool = False
    ask: Ask | None = None


class Invitation(Struct, frozen=True):
    """A waiting task may ask again. About so many units are held for it, for `timeouts.offer`."""

    ticket: Name
    quantity: Quantity


class Room(Struct, frozen=True, omit_defaults=True):
    """A waiting task may ask again with one of these steps as its `press`.

    Less urgent tasks hold `could_give_way` units, and have declined to give them up or can't be asked.
    """

    ticket: Name
    steps: list[Step]
    could_give_way: Units = 0


class Entry(Struct, frozen=True, omit_defaults=True):
    """A booking in full as one side has it, from which the other could restore it.

    `facts` are those that the provider was told. `replaces` is an earlier dialogue about the same booking.
    """

    dialogue: Name
    resource: Name
    quantity: Units
    booking: Count = 0
    revision: Count = 0
    handed_over: Units = 0
    received: Units = 0
    returned: Units = 0
    cut: Units = 0
    firm: bool = False
    lent: bool = False
    ticket: Name | None = None
    facts: Annotated[Facts, Meta(extra_json_schema={"default": {}})] = {}
    until: date | None = None
    replaces: Name | None = None


class Amend(Move, frozen=True, omit_defaults=True):
    """The seeker's news. With none, it only asks for the provider's. The last four fields compare books.

    `latest` goes with a `tally`. It is the last dialogue in which the provider replied to a request.
    """

    performative = "inform"
    places: list[Place] = []
    bookings: list[Amendment] = []
    tally: Count | None = None
    entries: list[Entry] = []
    compare: list[Literal["listed", "mended"]] = []
    latest: Name | None = None


class Update(Move, frozen=True, omit_defaults=True):
    """The provider's news.

    `reopened` has resources worth asking for again: they were `closed`, or its rules have changed.
    """

    performative = "inform"
    statements: list[Statement] = []
    invitations: list[Invitation] = []
    room: list[Room] = []
    reopened: list[Name] = []
    entries: list[Entry] = []
    compare: list[Literal["tally", "agreed", "list", "listed"]] = []


class Amended(Update, frozen=True):
    """Takes the seeker's news, and gives the provider's as `update` does."""

    performative = "confirm"


class BookingState(StrEnum):
    ENDED = "ended"


BOOKING = Protocol(
    "sutler.booking/1",
    transitions={NEW: {Amend: {Amended: BookingState.ENDED}, Update: {Ack: BookingState.ENDED}}},
)


def tally(bookings: Iterable[Iterable[object]], places: Iterable[Iterable[object]]) -> int:
    """A checksum of all that one seeker has with one provider, in any order.

    A booking is its dialogue, revision, quantity and units handed over. A place is its ticket and quantity.
    """
    lines = (" ".join(map(str, fields)) for fields in (*bookings, *places))
    return sum(zlib.crc32(line.encode()) for line in lines) % 2**32


def stage(quantity: int, firm: bool, handed_over: int, received: int, returned: int, cut: int) -> Stage:
    """The furthest point that all of a booking's units have reached. Both sides show it."""
    if not quantity:
        return "cut" if cut else "released"
    points: list[tuple[Stage, bool]] = [
        ("returned", returned >= quantity),
        ("received", received >= quantity),
        ("handed over", handed_over >= quantity),
        ("firm", firm),
    ]
    return next((point for point, reached in points if reached), "reserved")
