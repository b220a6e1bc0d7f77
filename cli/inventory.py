"""Stock, bookings, the queue and the ledger as tables."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta, tzinfo

from msgspec.structs import replace

from sutler.agents.provider.queries import BookingLine, Inventory, LedgerLine, StockLine, WaitingLine
from sutler.cli.terminal import heading, say, table, when

MAX_ROWS = 200
_STOCK = ["resource", ">on hand", ">reserved", ">free", ">wanted", ""]


def show_inventory(inventory: Inventory, zone: tzinfo | None) -> None:
    table(_STOCK, map(_stock_row, _in_spans(inventory.stock)))
    current = [
        line for line in inventory.bookings if (line.returned if line.slot else line.issued) < line.quantity
    ]
    if current:
        heading("Bookings")
        headers = [
            ">booking",
            "seeker",
            "priority",
            "resource",
            ">quantity",
            ">handed over",
            "stage",
            "since",
        ]
        table(headers, (_booking_row(line, zone) for line in current[-MAX_ROWS:]))
        _say_if_cut_short(current, "latest")
    for line in [line for line in inventory.bookings if line.cut and not line.informed][-MAX_ROWS:]:
        say(
            f"{line.seeker} can't be told that booking {line.booking} lost {line.cut}: tell them yourself.",
            "red",
        )
    if inventory.waiting:
        heading("Waiting, in order")
        table(
            ["seeker", "priority", "resource", ">quantity", "since"],
            (
                [line.seeker, line.priority, _with_days(line), line.quantity, when(line.since, zone)]
                for line in inventory.waiting[:MAX_ROWS]
            ),
        )
        _say_if_cut_short(inventory.waiting, "first")


def show_all_stock(inventories: Mapping[str, Inventory]) -> None:
    table(
        ["provider", *_STOCK],
        ([name, *_stock_row(line)] for name, each in inventories.items() for line in _in_spans(each.stock)),
    )


def show_ledger(lines: Sequence[LedgerLine], zone: tzinfo | None) -> None:
    table(
        [">entry", "when", "movement", "resource", ">units", ">on hand", ">booking", "seeker", ""],
        (
            [
                line.entry or "",
                when(line.time, zone),
                line.movement,
                line.resource,
                line.units,
                "" if line.on_hand is None else line.on_hand,
                line.booking or "",
                line.seeker,
                f"reverses {line.reverses}"
                if line.reverses
                else f"reversed by {line.reversed_by}"
                if line.reversed_by
                else "",
            ]
            for line in lines[-MAX_ROWS:]
        ),
    )
    _say_if_cut_short(lines, "latest")


def _say_if_cut_short(rows: Sequence[object], which: str) -> None:
    if len(rows) > MAX_ROWS:
        say(f"These are the {which} {MAX_ROWS} of {len(rows)}; --json has them all.", "dim")


def _in_spans(lines: Sequence[StockLine]) -> list[StockLine]:
    """Days that follow one another, and have the same counts, share a line."""
    spans: list[StockLine] = []
    for before, line in zip([None, *lines], lines, strict=False):
        if before and replace(before, slot=_day_after(before.slot)) == line:
            spans[-1] = replace(line, slot=f"{spans[-1].slot[:10]} to {line.slot}")
        else:
            spans.append(line)
    return spans


def _day_after(slot: str) -> str:
    try:
        return str(date.fromisoformat(slot) + timedelta(1))
    except (ValueError, OverflowError):
        return slot


def _stock_row(line: StockLine) -> list[object]:
    counts = ("unlimited" if count is None else count for count in (line.on_hand, line.reserved, line.free))
    excess = 0 if line.on_hand is None else max(0, line.reserved - line.on_hand)
    remarks = {"out on loan": line.out, "overdue": line.overdue, "more booked than are on hand": excess}
    what = f"{line.resource} ({line.slot})" if line.slot else line.resource
    return [
        what,
        *counts,
        line.waiting or "",
        ", ".join(f"{count} {text}" for text, count in remarks.items() if count),
    ]


def _with_days(line: BookingLine | WaitingLine) -> str:
    last = f" to {line.until}" if line.until else ""
    return f"{line.resource} ({line.slot}{last})" if line.slot else line.resource


def _booking_row(line: BookingLine, zone: tzinfo | None) -> list[object]:
    stage = "overdue" if line.overdue else "offered" if line.state == "offered" else line.stage
    return [
        line.booking,
        line.seeker,
        line.priority,
        _with_days(line),
        line.quantity,
        line.issued,
        stage,
        when(line.since, zone),
    ]
