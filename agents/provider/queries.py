"""What can be read from a provider's journal: stock, bookings, the queue, the ledger and requests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, tzinfo
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.config import ProviderConfig, load_provider
from sutler.agents.provider.records import (
    BOOKINGS,
    LEDGER,
    QUEUE,
    REQUESTS,
    STOCK_LEVELS,
    MovementKind,
    QueueEntry,
    in_slot,
)
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.notices import peer_levels
from sutler.agents.runtime.selection import Selection
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import URGENCY, Priority, Stage

BOOKED = Selection(BOOKINGS, "$.since").where(
    "json_extract(body, '$.quantity') > 0 OR json_extract(body, '$.cut') > 0"
)
"""The bookings that hold units, have handed some over or were cut."""


class StockLine(Struct, frozen=True):
    """A resource; or for one that is lent, also each slot that has bookings. None is unlimited."""

    resource: str
    slot: str
    on_hand: int | None
    reserved: int
    free: int | None
    out: int = 0
    """Lent units that are away. They still count as on hand."""
    overdue: int = 0
    waiting: int = 0
    """Units that tasks in the queue want."""


class BookingLine(Struct, frozen=True):
    booking: int
    seeker: str
    resource: str
    slot: str
    quantity: int
    issued: int
    state: str
    since: datetime
    until: date | None
    priority: Priority
    stage: Stage
    firm: bool
    received: int
    returned: int
    cut: int
    overdue: bool
    informed: bool
    """Whether the seeker can be told of changes. One at the core level can't."""


class WaitingLine(Struct, frozen=True):
    seeker: str
    resource: str
    quantity: int
    priority: Priority
    since: datetime
    slot: str = ""
    """For a loan, its first day or the like, if the seeker has told it."""
    until: date | None = None


class LedgerLine(Struct, frozen=True):
    """`entry` is None for a reservation, which has its booking's number and no other."""

    entry: int | None
    time: datetime
    movement: MovementKind
    resource: str
    units: int
    on_hand: int | None
    booking: int | None
    seeker: str
    reverses: int | None
    reversed_by: int | None


class Inventory(Struct, frozen=True):
    stock: list[StockLine]
    bookings: list[BookingLine]
    waiting: list[WaitingLine] = []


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


def refuse_if_cut_short(config: ProviderConfig, journal: Journal) -> None:
    """A stock table that stops within a row may read 100 as 1, and must not be taken as a recount.

    The signs are that the last row has no line break, and has lost the end of its number or its `per`.
    """
    if not config.open_row:
        return
    path, resource = config.open_row
    supply = config.stock[resource]
    for _, name, level in journal.rows(STOCK_LEVELS):
        was, now = str(level.opening), str(supply.quantity)
        if folded(name) == folded(resource) and (
            (was != now and was.startswith(now)) or (level.per and not supply.per)
        ):
            raise BadInput(
                f"{path}: the file seems cut short in the row of {resource}; if it is whole, end it with a "
                "line break"
            )


def inventory(coalition: Coalition, journal: Journal) -> Inventory:
    stock, bookings = stock_lines(journal, coalition.zone), booking_lines(coalition, journal)
    return Inventory(list(stock), list(bookings), waiting_lines(coalition, journal))


def stock_lines(journal: Journal, zone: tzinfo | None = None) -> Iterator[StockLine]:
    today, all_loans = _today(zone), journal.live(BOOKINGS)
    waiting: Counter[str] = Counter()
    for entry in journal.records(QUEUE):
        waiting[folded(entry.request.resource)] += entry.request.quantity
    for _, resource, level in journal.rows(STOCK_LEVELS):
        loans = [loan for loan in all_loans if folded(loan.resource) == folded(resource)]
        if not (level.offered or level.reserved):
            continue
        for slot in [None if level.per else "", *sorted(filter(None, level.reserved))]:
            free = level.free(slot, loans, today) if level.offered else 0
            line = StockLine(resource, slot or "", level.on_hand, in_slot(level.reserved, slot), free)
            if not slot:
                out = sum(loan.out for loan in loans)
                overdue = sum(loan.out for loan in loans if loan.overdue(today))
                line = replace(line, out=out, overdue=overdue, waiting=waiting[folded(resource)])
            yield line


def booking_lines(coalition: Coalition, journal: Journal) -> Iterator[BookingLine]:
    today, levels = _today(coalition.zone), peer_levels(journal)
    for booking in BOOKED.records(journal):
        yield BookingLine(
            booking=booking.number,
            seeker=coalition.by_address.get(booking.seeker, booking.seeker),
            resource=booking.resource,
            slot=booking.slot,
            quantity=booking.quantity,
            issued=booking.issued,
            state=booking.state,
            since=datetime.fromtimestamp(booking.since, UTC),
            until=booking.until,
            priority=booking.priority,
            stage=booking.stage,
            firm=booking.firm,
            received=booking.received,
            returned=booking.returned,
            cut=booking.cut,
            overdue=booking.overdue(today),
            informed=levels.get(booking.seeker, "core") != "core" and booking.seeker in coalition.by_address,
        )


def queue_in_order(journal: Journal) -> list[tuple[str, QueueEntry, float]]:
    """Keys, entries and times, in the order of serving. A peer gave the time, so it is bounded."""
    rows = sorted(journal.rows(QUEUE), key=lambda row: (URGENCY[row[2].request.priority], row[2].since))
    return [(key, entry, min(max(entry.since, 0), 2**35)) for _, key, entry in rows]


def waiting_lines(coalition: Coalition, journal: Journal) -> list[WaitingLine]:
    lent_by = {folded(resource): level.per for _, resource, level in journal.rows(STOCK_LEVELS)}
    lines = []
    for _, entry, since in queue_in_order(journal):
        request, per = entry.request, lent_by.get(folded(entry.request.resource))
        lines.append(
            WaitingLine(
                coalition.by_address.get(entry.seeker, entry.seeker),
                request.resource,
                request.quantity,
                request.priority,
                datetime.fromtimestamp(since, UTC),
                str(request.facts.get(per, "")) if per else "",
                request.until if per else None,
            )
        )
    return lines


def awaits_requests(journal: Journal) -> bool:
    """Whether units are held for a waiting task that has been invited, and has yet to book them."""
    return any(journal.records(QUEUE, "WHERE json_extract(body, '$.claim') IS NOT NULL LIMIT 1"))


def ledger_lines(coalition: Coalition, journal: Journal) -> list[LedgerLine]:
    """Every movement, oldest first."""
    ordered, seekers = dict[tuple[int, int], LedgerLine](), {}
    for booking in journal.records(BOOKINGS):
        seeker = seekers[booking.number] = coalition.by_address.get(booking.seeker, booking.seeker)
        units = booking.quantity if booking.first_quantity is None else booking.first_quantity
        if units and booking.state != "offered":
            time = datetime.fromtimestamp(booking.since, UTC)
            ordered[booking.number, 0] = LedgerLine(
                None, time, "reserve", booking.resource, units, None, booking.number, seeker, None, None
            )
    for entry in journal.records(LEDGER):
        ordered[entry.after_booking, entry.number] = LedgerLine(
            entry.number,
            datetime.fromtimestamp(entry.time, UTC),
            entry.kind,
            entry.resource,
            entry.units,
            entry.on_hand,
            entry.booking or None,
            seekers.get(entry.booking, ""),
            entry.reverses or None,
            entry.reversed_by or None,
        )
    return [ordered[place] for place in sorted(ordered)]


def select_requests(seekers: Sequence[str]) -> Selection:
    """The dialogues with these addresses."""
    return Selection(REQUESTS, "$.opened").having("$.peer", *seekers)


def _today(zone: tzinfo | None) -> str:
    return datetime.now(zone).date().isoformat()
