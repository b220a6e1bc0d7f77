"""A provider's stock: what is on hand, what is reserved, and who has how much."""

from collections.abc import Mapping
from functools import lru_cache

from sutler.agents.common.context import Context
from sutler.agents.common.files.spelling import fold
from sutler.agents.provider.file import Supply
from sutler.agents.provider.records import SHELVES, Booking, Shelf, in_slot
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY, Facts

_folded = lru_cache(maxsize=10_000)(fold)
"""Counts are kept under folded names, so that respelling a name in the coalition frees nothing."""


class Stock:
    def __init__(self, context: Context) -> None:
        self._log = context.log
        self._table = context.journal.table(SHELVES)
        stored = {resource: shelf for _, resource, shelf in context.journal.rows(SHELVES)}
        self._shelves = {_folded(resource): shelf for resource, shelf in stored.items()}
        self._keys = {_folded(resource): resource for resource in stored}

    def adopt(self, supplies: Mapping[str, Supply]) -> None:
        """The file says what is offered and how. Its numbers only begin a count, which the journal keeps."""
        listed = set(map(_folded, supplies))
        for name, shelf in self._shelves.items():
            shelf.offered = name in listed or (shelf.opening is None and shelf.on_hand is not None)
            if name not in listed:
                _lend_by(shelf, None)
            self._save(name)
        for resource, supply in supplies.items():
            shelf = self._shelves.setdefault(_folded(resource), Shelf(None))
            self._count(resource, shelf, supply.count)
            _lend_by(shelf, supply.per)
            self._save(resource)

    def _count(self, resource: str, shelf: Shelf, written: int | None) -> None:
        if written is None and shelf.on_hand is not None:
            shelf.on_hand, shelf.last_count = None, shelf.on_hand
        elif written is not None and shelf.on_hand is None:
            shelf.on_hand = written if shelf.last_count is None else shelf.last_count
        if written not in (shelf.opening, shelf.on_hand):
            self._log.warning(
                "the file now says %d %s, but the journal keeps the count, which is %d; "
                "`sutler stock DIR PROVIDER count` changes it",
                *(written, resource, shelf.on_hand),
            )
        shelf.opening = written

    def per(self, resource: str) -> str | None:
        """The attribute by which the resource is lent."""
        shelf = self._shelves.get(_folded(resource))
        return shelf.per if shelf else None

    def slot(self, resource: str, facts: Facts) -> str | None:
        """Where a booking would fall; None while the fact that decides it is unknown."""
        per = self.per(resource)
        if per is None:
            return ""
        return _folded(str(facts[per])) if per in facts else None

    def free(self, resource: str, slot: str | None) -> int:
        shelf = self._shelves.get(_folded(resource))
        if not shelf or not shelf.offered:
            return 0
        free = shelf.free(slot)
        return MAX_QUANTITY if free is None else free

    def taken(self, organisation: str, resource: str, slot: str | None) -> int:
        counts = self._shelves[_folded(resource)].taken.get(_folded(organisation))
        return in_slot(counts, slot) if counts else 0

    def reserve(self, organisation: str, booking: Booking) -> None:
        self._move(organisation, booking, booking.quantity)

    def give_back(self, organisation: str, booking: Booking) -> Booking | None:
        """Return the units that weren't handed over. The result is what remains of the booking."""
        self._move(organisation, booking, booking.issued - booking.quantity)
        booking.quantity = booking.issued
        return booking if booking.issued else None

    def issue(self, booking: Booking, quantity: int) -> None:
        """Units that are given away leave the count. Units that are lent stay, booked for their slot."""
        shelf = self._shelves[_folded(booking.resource)]
        if not booking.slot:
            if shelf.on_hand is not None:
                if quantity > shelf.on_hand:
                    raise BadInput(f"only {shelf.on_hand} {booking.resource} on hand; recount first")
                shelf.on_hand -= quantity
            _add(shelf.reserved, "", -quantity)
        booking.issued += quantity
        self._save(booking.resource)

    def restock(self, resource: str, quantity: int, adding: bool) -> None:
        shelf = self._shelves.get(_folded(resource)) or Shelf(0)
        if shelf.on_hand is None and shelf.offered:
            raise BadInput(f"{resource} is unlimited in the provider's file, so it has no count")
        on_hand = quantity + (shelf.on_hand or 0) * adding
        if on_hand > MAX_QUANTITY:
            raise BadInput(f"a count is at most {MAX_QUANTITY:,}")
        if not shelf.offered:
            shelf.offered, shelf.opening = True, None
        shelf.on_hand = on_hand
        self._shelves[_folded(resource)] = shelf
        self._save(resource)

    def _move(self, organisation: str, booking: Booking, units: int) -> None:
        shelf = self._shelves[_folded(booking.resource)]
        _add(shelf.reserved, booking.slot, units)
        _add(shelf.taken.setdefault(_folded(organisation), {}), booking.slot, units)
        self._save(booking.resource)

    def _save(self, resource: str) -> None:
        name = _folded(resource)
        self._table.put(self._keys.setdefault(name, resource), self._shelves[name])


def _add(counts: dict[str, int], slot: str, units: int) -> None:
    if total := counts.pop(slot, 0) + units:
        counts[slot] = total


def _lend_by(shelf: Shelf, per: str | None) -> None:
    if per and _folded(per) != _folded(shelf.per or ""):
        shelf.outdated = [slot for slot in shelf.reserved if slot]
    shelf.per = per
