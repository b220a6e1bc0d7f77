"""What a storekeeper records: deliveries, recounts, hand-overs, returns, cancellations and their reversal."""

from collections.abc import Callable

from sutler.agents.provider.records import Booking, Movement, StockLevel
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
    stock.on_freed(resource, "")


def issue(stock: Stock, number: int, quantity: int | None) -> None:
    booking = _granted(stock, number)
    units = _at_most(booking, quantity, booking.quantity - booking.issued, "left to hand over")
    on_hand = stock.levels[folded(booking.resource)].on_hand
    if on_hand is not None and units > (here := max(on_hand - stock.lent_out(booking.resource), 0)):
        cause = "recount first" if here == on_hand else "the rest are out on loan"
        raise BadInput(f"only {here} {booking.resource} on hand; {cause}")
    stock.hand_over(booking, units)


def take_back(stock: Stock, number: int, quantity: int | None) -> None:
    booking = _granted(stock, number)
    stock.take_back(booking, _at_most(booking, quantity, booking.issued - booking.returned, "out"))


def cancel(stock: Stock, number: int, quantity: int | None) -> Booking:
    booking = _granted(stock, number)
    stock.lower(booking, _at_most(booking, quantity, booking.loose, "left to cancel"), "cancel")
    return booking


def undo(stock: Stock, number: int, permits: Callable[[Booking, int], bool]) -> None:
    """The entry stays in the ledger, and another follows with the opposite sign.

    `permits` says whether policy still allows a booking so many more units.
    """
    entry = stock.ledger.get(number)
    if entry is None:
        raise BadInput(f"the ledger has no entry {number}; `sutler stock DIR PROVIDER ledger` lists them")
    if entry.reversed_by:
        raise BadInput(f"entry {number} was reversed already, by entry {entry.reversed_by}")
    if entry.reverses:
        raise BadInput(f"entry {number} is itself a reversal; record the movement again instead")
    match entry.kind:
        case "count" if entry.booking:
            raise BadInput(f"entry {number} only balances another entry; if the count is wrong, count again")
        case "add" | "count":
            _undo_count(stock, entry, permits)
        case "issue":
            _undo_issue(stock, entry)
        case "return":
            _undo_return(stock, entry)
        case "cancel":
            _undo_cancel(stock, entry, permits)
        case _:
            raise BadInput(
                f"entry {number} is no add, count, issue, return or cancel, so it can't be reversed"
            )


def _undo_issue(stock: Stock, entry: Movement) -> None:
    booking, recounted = stock.bookings[entry.booking], _recounted_since(stock, entry)
    _at_most(booking, entry.units, booking.issued - booking.returned, "out")
    if recounted:
        arrived = min(entry.units, booking.received - booking.issued + entry.units)  # these can't be released
        _require_free(stock, booking, arrived if booking.state == "released" else entry.units)
    stock.hand_over(booking, -entry.units, reverses=entry.number)
    if recounted:
        stock.balance(booking, -entry.units)
    if booking.state == "released":
        stock.lower(booking, booking.loose, "release")
    stock.cut_excess(booking.resource)  # a recount may have spared a loan only because it was out


def _undo_return(stock: Stock, entry: Movement) -> None:
    booking = stock.bookings[entry.booking]
    if _recounted_since(stock, entry):
        stock.balance(booking, entry.units)
    else:
        _require_free(stock, booking, entry.units)
    stock.take_back(booking, -entry.units, reverses=entry.number)


def _undo_cancel(stock: Stock, entry: Movement, permits: Callable[[Booking, int], bool]) -> None:
    booking = stock.bookings[entry.booking]
    if booking.state == "released":
        raise BadInput(f"booking {booking.number} has been released since")
    _require_free(stock, booking, entry.units)
    if not permits(booking, entry.units):
        more = f"{entry.units} more {booking.resource}"
        raise BadInput(f"our policy no longer permits booking {booking.number} {more}")
    _promise_again(stock, booking, entry, entry.units)


def _undo_count(stock: Stock, entry: Movement, permits: Callable[[Booking, int], bool]) -> None:
    """The bookings that a mistaken recount shrank get their units back, before the queue is served."""
    if later := stock.counts_after(entry.number, entry.resource):
        raise BadInput(
            f"{entry.resource} was recounted since, in entry {later[-1].number}; "
            "if that is wrong, count again"
        )
    level = stock.levels[folded(entry.resource)]
    count = _checked_count(entry.resource, level, (level.on_hand or 0) - entry.units)
    stock.set_count(entry.resource, count, entry.kind, reverses=entry.number)
    shrinks: list[Movement] = []
    while (following := stock.ledger[entry.number + len(shrinks) + 1]).kind == "shrink":
        shrinks.append(following)
    for shrink in reversed(shrinks):
        booking = stock.bookings[shrink.booking]
        units = min(shrink.units, _free_for(stock, booking))
        if units and booking.state != "released" and permits(booking, units):
            _promise_again(stock, booking, shrink, units)


def _promise_again(stock: Stock, booking: Booking, cut: Movement, units: int) -> None:
    with stock.changing(booking):
        booking.quantity, booking.cut = booking.quantity + units, booking.cut - units
    stock.record(cut.kind, booking.resource, -units, booking.number, reverses=cut.number)


def _recounted_since(stock: Stock, entry: Movement) -> bool:
    """If so, the count has the goods where they really are, and only their booking is still wrong."""
    is_loan = bool(stock.bookings[entry.booking].slot)
    return not is_loan and stock.recounted_after(entry.number, entry.resource)


def _granted(stock: Stock, number: int) -> Booking:
    booking = stock.bookings.get(number)
    if not booking or booking.state == "offered" or not (booking.quantity or booking.first_quantity):
        raise BadInput(f"there is no granted booking number {number}; `sutler stock` lists them")
    return booking


def _at_most(booking: Booking, quantity: int | None, most: int, what: str) -> int:
    if not most or (quantity or most) > most:
        raise BadInput(f"booking {booking.number} has {most} {booking.resource} {what}")
    return quantity or most


def _free_for(stock: Stock, booking: Booking) -> int:
    return min(stock.free(booking.resource, slot) for slot in booking.slots)


def _require_free(stock: Stock, booking: Booking, units: int) -> None:
    if (free := _free_for(stock, booking)) < units:
        raise BadInput(f"only {free} {booking.resource} are free now; count again, or cancel a booking first")


def _checked_count(resource: str, level: StockLevel, count: int) -> int:
    if level.on_hand is None and level.offered:
        raise BadInput(f"{resource} is unlimited in the provider's file, so it has no count")
    if not 0 <= count <= MAX_QUANTITY:
        raise BadInput(f"that would make the count {count:,}, and it must be from 0 to {MAX_QUANTITY:,}")
    return count
