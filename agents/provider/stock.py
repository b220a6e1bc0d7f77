"""A provider's stock: what is on hand, what is reserved, and who has how much."""

from collections.abc import Mapping
from functools import lru_cache

from sutler.agents.files.spelling import fold
from sutler.agents.provider.config import Supply
from sutler.agents.provider.records import BOOKINGS, STOCK_LEVELS, Booking, StockLevel, in_slot
from sutler.agents.runtime.context import Context
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY, Facts

_folded = lru_cache(maxsize=10_000)(fold)
"""Counts are kept under folded names, so that respelling a name in the coalition frees nothing."""


class Stock:
    def __init__(self, context: Context) -> None:
        self._log = context.log
        self._table = context.journal.table(STOCK_LEVELS)
        self.bookings = context.journal.table(BOOKINGS)
        self.last_booking = context.journal.last_number(BOOKINGS)
        stored = {resource: level for _, resource, level in context.journal.rows(STOCK_LEVELS)}
        self._levels = {_folded(resource): level for resource, level in stored.items()}
        self._keys = {_folded(resource): resource for resource in stored}

    def apply_config(self, supplies: Mapping[str, Supply]) -> None:
        """The file says what is offered and how. Its numbers only begin a count, which the journal keeps."""
        listed = set(map(_folded, supplies))
        for name, level in self._levels.items():
            level.offered = name in listed or (level.opening is None and level.on_hand is not None)
            if name not in listed:
                _lend_by(level, None)
            self._save(name)
        for resource, supply in supplies.items():
            level = self._levels.setdefault(_folded(resource), StockLevel(None))
            self._count(resource, level, supply.count)
            _lend_by(level, supply.per)
            self._save(resource)

    def _count(self, resource: str, level: StockLevel, written: int | None) -> None:
        if written is None and level.on_hand is not None:
            level.on_hand, level.last_count = None, level.on_hand
        elif written is not None and level.on_hand is None:
            level.on_hand = written if level.last_count is None else level.last_count
        if written not in (level.opening, level.on_hand):
            self._log.warning(
                "the file now says %d %s, but the journal keeps the count, which is %d; "
                "`sutler stock DIR PROVIDER count` changes it",
                *(written, resource, level.on_hand),
            )
        level.opening = written

    def per(self, resource: str) -> str | None:
        """The attribute by which the resource is lent."""
        level = self._levels.get(_folded(resource))
        return level.per if level else None

    def slot(self, resource: str, facts: Facts) -> str | None:
        """Where a booking would fall; None while the fact that decides it is unknown."""
        per = self.per(resource)
        if per is None:
            return ""
        return _folded(str(facts[per])) if per in facts else None

    def free(self, resource: str, slot: str | None) -> int:
        level = self._levels.get(_folded(resource))
        if not level or not level.offered:
            return 0
        free = level.free(slot)
        return MAX_QUANTITY if free is None else free

    def taken(self, organisation: str, resource: str, slot: str | None) -> int:
        counts = self._levels[_folded(resource)].taken.get(_folded(organisation))
        return in_slot(counts, slot) if counts else 0

    def reserve(self, booking: Booking) -> None:
        self.last_booking = booking.number
        self._move(booking, booking.quantity)

    def give_back(self, booking: Booking) -> None:
        """Free the units that weren't handed over."""
        self._move(booking, booking.issued - booking.quantity)
        booking.quantity, booking.state = booking.issued, "released"

    def issue(self, booking: Booking, quantity: int) -> None:
        """Units that are given away leave the count. Units that are lent stay, booked for their slot."""
        level = self._levels[_folded(booking.resource)]
        if not booking.slot:
            if level.on_hand is not None:
                if quantity > level.on_hand:
                    raise BadInput(f"only {level.on_hand} {booking.resource} on hand; recount first")
                level.on_hand -= quantity
            _add(level.reserved, "", -quantity)
        booking.issued += quantity
        self.bookings.put(booking.number, booking)
        self._save(booking.resource)

    def restock(self, resource: str, quantity: int, adding: bool) -> None:
        level = self._levels.get(_folded(resource)) or StockLevel(0)
        if level.on_hand is None and level.offered:
            raise BadInput(f"{resource} is unlimited in the provider's file, so it has no count")
        on_hand = quantity + (level.on_hand or 0) * adding
        if on_hand > MAX_QUANTITY:
            raise BadInput(f"a count is at most {MAX_QUANTITY:,}")
        if not level.offered:
            level.offered, level.opening = True, None
        level.on_hand = on_hand
        self._levels[_folded(resource)] = level
        self._save(resource)

    def _move(self, booking: Booking, units: int) -> None:
        level = self._levels[_folded(booking.resource)]
        _add(level.reserved, booking.slot, units)
        _add(level.taken.setdefault(_folded(booking.organisation), {}), booking.slot, units)
        self.bookings.put(booking.number, booking)
        self._save(booking.resource)

    def _save(self, resource: str) -> None:
        name = _folded(resource)
        self._table.put(self._keys.setdefault(name, resource), self._levels[name])


def _add(counts: dict[str, int], slot: str, units: int) -> None:
    if total := counts.pop(slot, 0) + units:
        counts[slot] = total


def _lend_by(level: StockLevel, per: str | None) -> None:
    if per and _folded(per) != _folded(level.per or ""):
        level.outdated = [slot for slot in level.reserved if slot]
    level.per = per
