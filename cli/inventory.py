"""Stock and bookings as tables."""

from sutler.agents.provider.queries import BookingLine, Inventory, StockLine
from sutler.cli.terminal import heading, say, table

MAX_BOOKINGS = 200


def show_inventory(inventory: Inventory) -> None:
    table(["resource", ">on hand", ">reserved", ">free"], map(_stock_row, inventory.stock))
    for line in inventory.stock:
        if line.on_hand is not None and line.reserved > line.on_hand:
            say(f"{line.reserved - line.on_hand} more {_what(line)} are booked than are on hand.", "red")
    current = [entry for entry in inventory.bookings if entry.issued < entry.quantity or entry.slot]
    if current:
        heading("Bookings")
        headers = [">booking", "seeker", "resource", ">quantity", ">handed over", "state", "since"]
        table(headers, map(_booking_row, current[-MAX_BOOKINGS:]))
    if len(current) > MAX_BOOKINGS:
        say(f"These are the latest {MAX_BOOKINGS} of {len(current)}; --json has them all.", "dim")


def _what(item: StockLine | BookingLine) -> str:
    return f"{item.resource} ({item.slot})" if item.slot else item.resource


def _stock_row(line: StockLine) -> list[object]:
    counts = (line.on_hand, line.reserved, line.free)
    return [_what(line), *("unlimited" if count is None else count for count in counts)]


def _booking_row(entry: BookingLine) -> list[object]:
    since = f"{entry.since.astimezone():%d %b %H:%M}"
    return [entry.booking, entry.seeker, _what(entry), entry.quantity, entry.issued, entry.state, since]
