"""What can be read from a provider's journal: stock, bookings and requests."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.config import load_provider
from sutler.agents.provider.records import BOOKINGS, REQUESTS, STOCK_LEVELS, Booking, StockLevel, in_slot
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.selection import Selection

BOOKED = Selection(BOOKINGS, "$.since").where("json_extract(body, '$.quantity') > 0")
"""The bookings that hold units, or have handed some over."""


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
    state: str
    since: datetime


class Inventory(Struct, frozen=True):
    stock: list[StockLine]
    bookings: list[BookingLine]


def read_inventory(coalition: Coalition, state: Path, provider: str) -> Inventory:
    """Before the provider's first run, this is its opening stock."""
    path = journal_path(state, provider)
    if path.exists():
        with Journal.read(path) as journal:
            if (found := inventory(coalition, journal)).stock:
                return found
    supplies = load_provider(coalition, provider).stock
    return Inventory(
        [StockLine(name, "", supply.count, 0, supply.count) for name, supply in supplies.items()], []
    )


def inventory(coalition: Coalition, journal: Journal) -> Inventory:
    return Inventory(list(stock_lines(journal)), list(booking_lines(coalition, journal)))


def stock_lines(journal: Journal) -> Iterator[StockLine]:
    for _, resource, level in journal.rows(STOCK_LEVELS):
        if level.offered or level.reserved:
            yield _line(resource, level, None if level.per else "")
            yield from (_line(resource, level, slot) for slot in sorted(level.reserved) if slot)


def booking_lines(coalition: Coalition, journal: Journal) -> Iterator[BookingLine]:
    return (booking_line(coalition, booking) for booking in BOOKED.records(journal))


def booking_line(coalition: Coalition, booking: Booking) -> BookingLine:
    seeker = coalition.by_address.get(booking.seeker, booking.seeker)
    since = datetime.fromtimestamp(booking.since, UTC)
    return BookingLine(
        booking.number,
        seeker,
        booking.resource,
        booking.slot,
        booking.quantity,
        booking.issued,
        booking.state,
        since,
    )


def select_requests(seekers: Sequence[str]) -> Selection:
    """The dialogues with these addresses."""
    return Selection(REQUESTS, "$.opened").having("$.peer", *seekers)


def _line(resource: str, level: StockLevel, slot: str | None) -> StockLine:
    free = level.free(slot) if level.offered else 0
    return StockLine(resource, slot or "", level.on_hand, in_slot(level.reserved, slot), free)
