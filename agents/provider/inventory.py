"""A provider's stock and bookings, as its journal shows them to people."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from sutler.agents.common.files.coalition import Coalition
from sutler.agents.common.journal import Journal, journal_path
from sutler.agents.provider.file import load_provider
from sutler.agents.provider.records import SHELVES, Shelf, bookings, in_slot
from sutler.protocols.table import State


class Line(Struct, frozen=True):
    """A resource; or for one that is lent, also each slot that has bookings. None is unlimited."""

    resource: str
    slot: str
    on_hand: int | None
    reserved: int
    free: int | None


class Entry(Struct, frozen=True):
    booking: int
    seeker: str
    resource: str
    slot: str
    quantity: int
    issued: int
    state: State
    since: datetime


class Inventory(Struct, frozen=True):
    stock: list[Line]
    bookings: list[Entry]


def read_inventory(coalition: Coalition, state: Path, provider: str) -> Inventory:
    """Before the provider's first run, this is its opening stock."""
    path = journal_path(state, provider)
    if path.exists():
        with Journal.read(path) as journal:
            journal.connection.execute("BEGIN")  # both lists from one moment
            if stock := list(stock_lines(journal)):
                return Inventory(stock, list(entries(coalition, journal)))
    supplies = load_provider(coalition, provider).stock
    return Inventory([Line(name, "", supply.count, 0, supply.count) for name, supply in supplies.items()], [])


def stock_lines(journal: Journal) -> Iterator[Line]:
    for _, resource, shelf in journal.rows(SHELVES):
        if shelf.offered or shelf.reserved:
            yield _line(resource, shelf, None if shelf.per else "")
            yield from (_line(resource, shelf, slot) for slot in sorted(shelf.reserved) if slot)


def entries(coalition: Coalition, journal: Journal) -> Iterator[Entry]:
    for number, dialogue, booking in bookings(journal):
        seeker = coalition.by_address.get(dialogue.peer, dialogue.peer)
        since = datetime.fromtimestamp(dialogue.opened, UTC)
        yield Entry(
            number,
            seeker,
            booking.resource,
            booking.slot,
            booking.quantity,
            booking.issued,
            dialogue.state,
            since,
        )


def _line(resource: str, shelf: Shelf, slot: str | None) -> Line:
    free = shelf.free(slot) if shelf.offered else 0
    return Line(resource, slot or "", shelf.on_hand, in_slot(shelf.reserved, slot), free)
