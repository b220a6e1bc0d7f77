"""A provider's stock: what is on hand, what is reserved, and who has how much."""

from collections.abc import Mapping

from sutler.agents.common.context import Context
from sutler.agents.provider.file import Supply
from sutler.agents.provider.records import SHELVES, Booking, Shelf, in_slot
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY, Facts


class Stock:
    def __init__(self, context: Context) -> None:
        self._log = context.log
        self._table = context.journal.table(SHELVES)
        self._shelves = self._table.live()

    def adopt(self, supplies: Mapping[str, Supply]) -> None:
        """The file says what is offered and how. Its numbers only begin a count, which the journal keeps."""
        for resource, supply in supplies.items():
            quantity = supply.count
            shelf = self._shelves.setdefault(resource, Shelf(None))
            if quantity is None or shelf.on_hand is None:
                shelf.on_hand = quantity
            elif shelf.opening != quantity:
                self._log.warning(
                    "the file now says %d %s, but the journal keeps the count, which is %d; "
                    "`sutler stock DIR PROVIDER count` changes it",
                    *(quantity, resource, shelf.on_hand),
                )
            shelf.opening, shelf.per = quantity, supply.per
        for resource, shelf in self._shelves.items():
            by_delivery = shelf.opening is None and shelf.on_hand is not None
            shelf.offered = resource in supplies or by_delivery
            self._save(resource)

    def per(self, resource: str) -> str | None:
        """The attribute by which the resource is lent."""
        shelf = self._shelves.get(resource)
        return shelf.per if shelf else None

    def slot(self, resource: str, facts: Facts) -> str | None:
        """Where a booking would fall; None while the fact that decides it is unknown."""
        per = self.per(resource)
        if per is None:
            return ""
        return str(facts[per]) if per in facts else None

    def free(self, resource: str, slot: str | None) -> int:
        shelf = self._shelves.get(resource)
        if not shelf or not shelf.offered:
            return 0
        free = shelf.free(slot)
        return MAX_QUANTITY if free is None else free

    def taken(self, organisation: str, resource: str, slot: str | None) -> int:
        counts = self._shelves[resource].taken.get(organisation)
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
        shelf = self._shelves[booking.resource]
        if not booking.slot:
            if shelf.on_hand is not None:
                if quantity > shelf.on_hand:
                    raise BadInput(f"only {shelf.on_hand} {booking.resource} on hand; recount first")
                shelf.on_hand -= quantity
            _add(shelf.reserved, "", -quantity)
        booking.issued += quantity
        self._save(booking.resource)

    def restock(self, resource: str, quantity: int, adding: bool) -> None:
        shelf = self._shelves.get(resource) or Shelf(0)
        if shelf.on_hand is None and shelf.offered:
            raise BadInput(f"{resource} is unlimited in the provider's file, so it has no count")
        on_hand = quantity + (shelf.on_hand or 0) * adding
        if on_hand > MAX_QUANTITY:
            raise BadInput(f"a count is at most {MAX_QUANTITY:,}")
        if not shelf.offered:
            shelf.offered, shelf.opening = True, None
        shelf.on_hand = on_hand
        self._shelves[resource] = shelf
        self._save(resource)

    def _move(self, organisation: str, booking: Booking, units: int) -> None:
        shelf = self._shelves[booking.resource]
        _add(shelf.reserved, booking.slot, units)
        _add(shelf.taken.setdefault(organisation, {}), booking.slot, units)
        self._save(booking.resource)

    def _save(self, resource: str) -> None:
        self._table.put(resource, self._shelves[resource], live=True)


def _add(counts: dict[str, int], slot: str, units: int) -> None:
    if total := counts.pop(slot, 0) + units:
        counts[slot] = total
