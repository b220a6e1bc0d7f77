"""What a storekeeper records: deliveries, recounts, hand-overs, returns, cancellations and their reversal."""

from sutler.agents.provider.records import Booking, StockLevel
from sutler.agents.provider.stock import Stock, folded
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY


def restock(stock: Stock, resource: str, quantity: int, adding: bool) -> None:
    level = stock.level(resource) or StockLevel(0)
    count = _checked_count(resource, level, quantity + (level.on_hand or 0) * adding)
    if not level.offered:
        level.offered, level.opening = True, None
    stock.levels[folded(resource)] = level
    stock.set_count(resource, count, "add" if adding else "count")
    stock.on_freed(resource)


def issue(stock: Stock, number: int, quantity: int | None) -> None:
    booking = _granted(stock, number)
    units = _at_most(booking, quantity, booking.quantity - booking.issued, "left to hand over")
    _hand_over(stock, booking, units)


def take_back(stock: Stock, number: int, quantity: int | None) -> None:
    booking = _granted(stock, number)
    _take_back(stock, booking, _at_most(booking, quantity, booking.issued - booking.returned, "out"))


def cancel(stock: Stock, number: int, quantity: int | None) -> Booking:
    booking = _granted(stock, number)
    stock.lower(booking, _at_most(booking, quantity, booking.loose, "left to cancel"), "cancel")
    return booking


def undo(stock: Stock, number: int) -> None:
    """The entry stays in the ledger, and another follows with the opposite sign."""
    entry = stock.ledger.get(number)
    if entry is None:
        raise BadInput(f"the ledger has no entry {number}; `sutler stock DIR PROVIDER ledger` lists them")
    if entry.reversed_by:
        raise BadInput(f"entry {number} was reversed already, by entry {entry.reversed_by}")
    if entry.reverses:
        raise BadInput(f"entry {number} is itself a reversal; record the movement again instead")
    if entry.kind in ("add", "count"):
        level = stock.levels[folded(entry.resource)]
        count = _checked_count(entry.resource, level, (level.on_hand or 0) - entry.units)
        stock.set_count(entry.resource, count, entry.kind, reverses=number)
        return
    if entry.kind not in ("issue", "return", "cancel"):
        raise BadInput(f"entry {number} is no add, count, issue, return or cancel, so it can't be reversed")
    booking = stock.bookings[entry.booking]
    if entry.kind == "issue":
        _at_most(booking, entry.units, booking.issued - booking.returned, "out")
        _hand_over(stock, booking, -entry.units, reverses=number)
        if booking.state == "released":
            stock.lower(booking, booking.loose, "release")
    elif entry.kind == "return":
        _require_free(stock, booking, entry.units)
        _take_back(stock, booking, -entry.units, reverses=number)
    else:
        if booking.state == "released":
            raise BadInput(f"booking {booking.number} has been released since")
        _require_free(stock, booking, entry.units)
        with stock.changing(booking):
            booking.quantity, booking.cut = booking.quantity + entry.units, booking.cut - entry.units
        stock.record("cancel", booking.resource, -entry.units, booking.number, reverses=number)


def _hand_over(stock: Stock, booking: Booking, units: int, reverses: int = 0) -> None:
    """Units that are given away leave the count. Units that are lent stay in it."""
    level = stock.levels[folded(booking.resource)]
    if level.on_hand is not None:
        here = level.on_hand - stock.lent_out(booking.resource)
        if units > here:
            cause = "recount first" if here == level.on_hand else "the rest are out on loan"
            raise BadInput(f"only {max(here, 0)} {booking.resource} on hand; {cause}")
        level.on_hand -= 0 if booking.slot else units
    with stock.changing(booking):
        booking.issued += units
    stock.record("issue", booking.resource, units, booking.number, reverses)


def _take_back(stock: Stock, booking: Booking, units: int, reverses: int = 0) -> None:
    level = stock.levels[folded(booking.resource)]
    if level.on_hand is not None and not booking.slot:
        level.on_hand += units
    level.arrivals += units > 0
    with stock.changing(booking):
        booking.returned += units
    stock.record("return", booking.resource, units, booking.number, reverses)


def _granted(stock: Stock, number: int) -> Booking:
    booking = stock.bookings.get(number)
    if not booking or booking.state == "offered" or not (booking.quantity or booking.first_quantity):
        raise BadInput(f"there is no granted booking number {number}; `sutler stock` lists them")
    return booking


def _at_most(booking: Booking, quantity: int | None, most: int, what: str) -> int:
    if not most or (quantity or most) > most:
        raise BadInput(f"booking {booking.number} has {most} {booking.resource} {what}")
    return quantity or most


def _require_free(stock: Stock, booking: Booking, units: int) -> None:
    free = min(stock.free(booking.resource, slot) for slot in booking.slots)
    if free < units:
        raise BadInput(f"only {free} {booking.resource} are free now; cancel another booking first")


def _checked_count(resource: str, level: StockLevel, count: int) -> int:
    if level.on_hand is None and level.offered:
        raise BadInput(f"{resource} is unlimited in the provider's file, so it has no count")
    if not 0 <= count <= MAX_QUANTITY:
        raise BadInput(f"that would make the count {count:,}, and it must be from 0 to {MAX_QUANTITY:,}")
    return count
