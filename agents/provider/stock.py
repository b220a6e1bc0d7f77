"""A provider's stock and bookings.

Bookings and the ledger are the truth. A `StockLevel` holds their running totals, and every change to a
booking goes through `Stock.changing`, which takes it out of the totals, lets it change and puts it back.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache

from sutler.agents.files.spelling import fold
from sutler.agents.provider.config import Supply
from sutler.agents.provider.records import (
    BOOKINGS,
    LEDGER,
    STOCK_LEVELS,
    Booking,
    Movement,
    MovementKind,
    StockLevel,
    in_slot,
)
from sutler.agents.runtime.context import Context
from sutler.protocols.tasks import MAX_QUANTITY, URGENCY

folded = lru_cache(maxsize=10_000)(fold)
"""Counts are kept under folded names, so that respelling a name in the coalition frees nothing."""


class Stock:
    def __init__(self, context: Context) -> None:
        self._context = context
        journal = context.journal
        self._table = journal.table(STOCK_LEVELS)
        self.bookings, self.ledger = journal.table(BOOKINGS), journal.table(LEDGER)
        self.last_booking, self._last_movement = journal.last_number(BOOKINGS), journal.last_number(LEDGER)
        stored = {resource: level for _, resource, level in journal.rows(STOCK_LEVELS)}
        self.levels = {folded(resource): level for resource, level in stored.items()}
        self._keys = {folded(resource): resource for resource in stored}
        self._loans: dict[str, dict[int, Booking]] = {}
        for loan in journal.live(BOOKINGS):
            self._loans.setdefault(folded(loan.resource), {})[loan.number] = loan
        self._loose: dict[str, dict[int, Booking]] = {}
        self.on_freed: Callable[[str, str], None] = lambda resource, organisation: None
        """Called with the organisation whose units came back, if any."""
        self.on_changed: Callable[[Booking], None] = lambda booking: None
        """Called when the seeker should be told."""
        self.on_loose_saved: Callable[[Booking], None] = lambda booking: None
        """Called for any booking of a resource whose `loose_bookings` have been read."""

    def apply_config(self, supplies: Mapping[str, Supply]) -> None:
        """The file says what is offered and how. A number that differs from its last one is a recount."""
        listed = set(map(folded, supplies))
        for name, level in self.levels.items():
            level.offered = name in listed or (level.opening is None and level.on_hand is not None)
            if name not in listed:
                _lend_by(level, None)
            self.save(name)
        for resource, supply in supplies.items():
            kind: MovementKind = "count" if folded(resource) in self.levels else "opening"
            level = self.levels.setdefault(folded(resource), StockLevel(None))
            _lend_by(level, supply.per)
            if supply.count is None:
                if level.on_hand is not None:
                    level.on_hand, level.last_count = None, level.on_hand
            elif supply.count != level.opening:
                level.opening = supply.count
                self.set_count(resource, supply.count, kind)
            elif level.on_hand is None:
                self.set_count(resource, level.last_count or 0, kind)
            self.save(resource)

    def level(self, resource: str) -> StockLevel | None:
        return self.levels.get(folded(resource))

    def free(self, resource: str, slot: str | None) -> int:
        name = folded(resource)
        level = self.levels.get(name)
        if not level or not level.offered:
            return 0
        loans = self._loans.get(name)
        free = level.free(slot, loans.values(), self.today()) if loans else level.free(slot, (), "")
        return MAX_QUANTITY if free is None else free

    def taken(self, organisation: str, resource: str, slot: str | None) -> int:
        counts = self.levels[folded(resource)].taken.get(folded(organisation))
        return in_slot(counts, slot) if counts else 0

    def lent_out(self, resource: str) -> int:
        return sum(loan.out for loan in self._loans.get(folded(resource), {}).values())

    def today(self) -> str:
        return datetime.fromtimestamp(self._context.clock(), self._context.coalition.zone).date().isoformat()

    def loose_bookings(self, resource: str) -> list[Booking]:
        """Those with units that haven't left. They are read in only once a resource runs short."""
        name = folded(resource)
        if name not in self._loose:
            stored = self._context.journal.records(
                BOOKINGS,
                "WHERE json_extract(body, '$.quantity') > coalesce(json_extract(body, '$.issued'), 0)",
            )
            self._loose[name] = {each.number: each for each in stored if folded(each.resource) == name}
        return [booking for booking in self._loose[name].values() if booking.loose > 0]

    def reserve(self, booking: Booking) -> None:
        self.last_booking = max(self.last_booking, booking.number)
        self._count(booking, 1)

    @contextmanager
    def changing(self, booking: Booking, tell: bool = True) -> Iterator[None]:
        reserved, taken = booking.reserved, booking.quantity - booking.returned
        slots, state = booking.slots, booking.state
        if booking.first_quantity is None:
            booking.first_quantity = 0 if state == "offered" else booking.quantity
        self._count(booking, -1)
        yield
        booking.revision += 1
        self._count(booking, 1)
        if (
            booking.reserved < reserved
            or booking.quantity - booking.returned < taken
            or booking.slots != slots
        ):
            self.on_freed(booking.resource, booking.organisation)
        if tell:
            self.on_changed(booking)

    @contextmanager
    def setting_aside(self, booking: Booking) -> Iterator[None]:
        """For the length of the block, the booking's reserved units count as free and as no one's."""
        level, loans = self.levels[folded(booking.resource)], self._loans.get(folded(booking.resource), {})
        loan = loans.pop(booking.number, None)
        _add_units(level, booking, -booking.reserved, -booking.reserved)
        yield
        _add_units(level, booking, booking.reserved, booking.reserved)
        if loan:
            loans[booking.number] = loan

    def lower(self, booking: Booking, units: int, kind: MovementKind, tell: bool = True) -> None:
        """Free loose units. They are `cut` if it is the provider that can't keep its promise."""
        with self.changing(booking, tell):
            booking.quantity -= units
            booking.cut += units * (kind in ("cancel", "shrink"))
        if units and booking.first_quantity:
            self.record(kind, booking.resource, units, booking.number)

    def release(self, booking: Booking, tell: bool = False) -> None:
        if booking.state != "released":
            self.lower(booking, booking.loose, "release", tell=False)
            with self.changing(booking, tell):
                booking.state = "released"

    def hand_over(self, booking: Booking, units: int, reverses: int = 0) -> None:
        """Goods leave the count. Loans stay in it."""
        self._move_goods(booking, -units)
        with self.changing(booking):
            booking.issued += units
        self.record("issue", booking.resource, units, booking.number, reverses)

    def take_back(self, booking: Booking, units: int, reverses: int = 0) -> None:
        self._move_goods(booking, units)
        self.levels[folded(booking.resource)].arrivals += units > 0
        with self.changing(booking):
            booking.returned += units
        self.record("return", booking.resource, units, booking.number, reverses)

    def balance(self, booking: Booking, units: int) -> None:
        """Offset a movement of the booking's goods that the count allows for already."""
        if self._move_goods(booking, units):
            self.record("count", booking.resource, units, booking.number)
            self.save(booking.resource)

    def counts_after(self, entry: int, resource: str) -> list[Movement]:
        """The later recounts that still stand. Those with a booking are only entries that `balance`."""
        counts = self._context.journal.records(
            LEDGER, "WHERE number > ? AND json_extract(body, '$.kind') = 'count' ORDER BY number", entry
        )
        standing = (each for each in counts if not each.reverses and not each.reversed_by)
        return [each for each in standing if folded(each.resource) == folded(resource)]

    def recounted_after(self, entry: int, resource: str) -> bool:
        """Whether a person has counted the resource since."""
        return any(not each.booking for each in self.counts_after(entry, resource))

    def set_count(self, resource: str, count: int, kind: MovementKind, reverses: int = 0) -> None:
        level = self.levels[folded(resource)]
        if kind == "count" and not reverses:
            self._hand_over_received(resource)
        change, level.on_hand = count - (level.on_hand or 0), count
        self.record(kind, resource, change, reverses=reverses)
        self.save(resource)
        if change > 0:
            level.arrivals += 1
            self.on_freed(resource, "")
        self.cut_excess(resource)

    def cut_excess(self, resource: str) -> None:
        """If too much is reserved, the least urgent and then the newest bookings shrink, firm ones last."""
        level = self.levels[folded(resource)]
        if (count := level.on_hand) is None or in_slot(level.reserved, "") <= count:
            return
        for booking in sorted(self.loose_bookings(resource), key=_first_to_shrink):
            excess = max(in_slot(level.reserved, slot) for slot in booking.slots) - count
            if excess > 0 and booking.state == "offered":
                self.release(booking)
            elif excess > 0 and not booking.past(self.today()):
                self.lower(booking, min(excess, booking.loose), "shrink")

    def record(
        self, kind: MovementKind, resource: str, units: int, booking: int = 0, reverses: int = 0
    ) -> None:
        self._last_movement += 1
        on_hand = self.levels[folded(resource)].on_hand
        entry = Movement(
            self._last_movement,
            self._context.clock(),
            kind,
            resource,
            units,
            on_hand,
            self.last_booking,
            booking,
            reverses,
        )
        self.ledger.put(entry.number, entry)
        if reverses:
            undone = self.ledger[reverses]
            undone.reversed_by = entry.number
            self.ledger.put(reverses, undone)

    def save(self, resource: str) -> None:
        name = folded(resource)
        self._table.put(self._keys.setdefault(name, resource), self.levels[name])

    def save_booking(self, booking: Booking) -> None:
        """For a change that leaves the totals as they are."""
        name = folded(booking.resource)
        self.bookings.put(booking.number, booking, live=booking.out > 0)
        if booking.out:
            self._loans.setdefault(name, {})[booking.number] = booking
        elif booking.issued or booking.revision:
            self._loans.get(name, {}).pop(booking.number, None)
        if (loose := self._loose.get(name)) is not None:
            loose[booking.number] = booking
            if booking.quantity == booking.issued:
                del loose[booking.number]
            self.on_loose_saved(booking)

    def _hand_over_received(self, resource: str) -> None:
        """Goods that have arrived elsewhere are missing from a recount, and mustn't be taken off it again."""
        ahead = "WHERE json_extract(body, '$.received') > coalesce(json_extract(body, '$.issued'), 0)"
        for booking in list(self._context.journal.records(BOOKINGS, ahead)):
            if not booking.slot and folded(booking.resource) == folded(resource):
                units = booking.received - booking.issued
                self.balance(booking, max(0, units - (self.levels[folded(resource)].on_hand or 0)))
                self.hand_over(booking, units)

    def _move_goods(self, booking: Booking, units: int) -> bool:
        """The result is whether the count changed."""
        level = self.levels[folded(booking.resource)]
        if level.on_hand is None or booking.slot or not units:
            return False
        level.on_hand += units
        return True

    def _count(self, booking: Booking, sign: int) -> None:
        level = self.levels[folded(booking.resource)]
        _add_units(level, booking, sign * booking.reserved, sign * (booking.quantity - booking.returned))
        if sign > 0:
            self.save_booking(booking)
            self.save(booking.resource)


def _first_to_shrink(booking: Booking) -> tuple[bool, bool, int, int]:
    """A seeker at the core level can't be told of a cut, so its bookings count as firm."""
    kept_longest = booking.firm or not booking.ticket
    return booking.state != "offered", kept_longest, -URGENCY[booking.priority], -booking.number


def _add_units(level: StockLevel, booking: Booking, reserved: int, taken: int) -> None:
    theirs = level.taken.setdefault(folded(booking.organisation), {})
    for slot in booking.slots:
        add_to(level.reserved, slot, reserved)
        add_to(theirs, slot, taken)


def add_to(counts: dict[str, int], slot: str, units: int) -> None:
    if total := counts.pop(slot, 0) + units:
        counts[slot] = total


def _lend_by(level: StockLevel, per: str | None) -> None:
    if per and folded(per) != folded(level.per or ""):
        level.outdated = [slot for slot in level.reserved if slot]
    level.per = per
