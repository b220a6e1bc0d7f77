"""A provider's stock and bookings, as its journal shows them to people."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.config import load_provider
from sutler.agents.provider.records import STOCK_LEVELS, StockLevel, bookings, in_slot
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.protocols.table import State


class StockLine(Struct, frozen=True):
    """A resource; or for one that is lent, also each slot that has bookings. None is unlimited."""

    resource: str
    slot: str
    on_hand: int | None
    reserved: int
    free: int | None


class BookingLine(Struct, frozen=True):
    booking: int
    seeker: str
    resource: str
    slot: str
    quantity: int
    issued: int
    state: State
    since: datetime


class Inventory(Struct, frozen=True):
    stock: list[StockLine]
    bookings: list[BookingLine]


def read_inventory(coalition: Coalition, state: Path, provider: str) -> Inventory:
    """Before the provider's first run, this is its opening stock."""
    path = journal_path(state, provider)
    if path.exists():
        with Journal.read(path) as journal:
            journal.connection.execute("BEGIN")  # both lists from one moment
            if stock := list(stock_lines(journal)):
                return Inventory(stock, list(booking_lines(coalition, journal)))
    supplies = load_provider(coalition, provider).stock
    return Inventory(
        [StockLine(name, "", supply.count, 0, supply.count) for name, supply in supplies.items()], []
    )


def stock_lines(journal: Journal) -> Iterator[StockLine]:
    for _, resource, level in journal.rows(STOCK_LEVELS):
        if level.offered or level.reserved:
            yield _line(resource, level, None if level.per else "")
            yield from (_line(resource, level, slot) for slot in sorted(level.reserved) if slot)


def booking_lines(coalition: Coalition, journal: Journal) -> Iterator[BookingLine]:
    for number, dialogue, booking in bookings(journal):
        seeker = coalition.by_address.get(dialogue.peer, dialogue.peer)
        since = datetime.fromtimestamp(dialogue.opened, UTC)
        yield BookingLine(
            number,
            seeker,
            booking.resource,
            booking.slot,
            booking.quantity,
            booking.issued,
            dialogue.state,
            since,
        )


def _line(resource: str, level: StockLevel, slot: str | None) -> StockLine:
    free = level.free(slot) if level.offered else 0
    return StockLine(resource, slot or "", level.on_hand, in_slot(level.reserved, slot), free)
