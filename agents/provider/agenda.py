"""A storekeeper's lists, from a provider's journal: what to hand over, who waits, and what is lent."""

import re
from dataclasses import dataclass, replace
from datetime import date

from sutler.agents.provider.queries import queue_in_order
from sutler.agents.provider.records import (
    BOOKINGS,
    LEDGER,
    REQUESTS,
    STOCK_LEVELS,
    Booking,
    RequestRecord,
    StockLevel,
    in_slot,
)
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.selection import Selection
from sutler.protocols.tasks import URGENCY, Priority

MOVEMENTS = Selection(LEDGER, "$.time")
EVERY_BOOKING = Selection(BOOKINGS, "$.since")

_SLOT = "coalesce(json_extract(body, '$.slot'), '')"
_DATED = f"{_SLOT} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]'"
_LAST_DAY = f"coalesce(json_extract(body, '$.until'), {_SLOT})"
_RANK = "CASE coalesce(json_extract(body, '$.priority'), 'routine') {} END".format(
    " ".join(f"WHEN '{priority}' THEN {rank}" for priority, rank in URGENCY.items())
)


def to_hand_over(today: date) -> Selection:
    """Most urgent first, and then oldest. Loans that start later come last, and those past are left out."""
    bookings = EVERY_BOOKING.having("$.state", "granted")
    bookings = bookings.where(
        "json_extract(body, '$.quantity') > coalesce(json_extract(body, '$.issued'), 0)"
    )
    start = f"CASE WHEN {_DATED} AND {_SLOT} > '{today}' THEN {_SLOT} END"
    due = bookings.where(f"NOT ({_DATED} AND {_LAST_DAY} < '{today}')")
    return replace(due, order=f"{start}, {_RANK}, number")


def on_loan(today: date) -> Selection:
    """Those overdue first, and then as they are due back."""
    overdue = f"json_extract(body, '$.state') = 'released' OR ({_DATED} AND {_LAST_DAY} < '{today}')"
    return Selection(BOOKINGS, "$.since", "live = 1", order=f"({overdue}) DESC, {_LAST_DAY}, number")


def narrow_bookings(bookings: Selection, seeker: str, resource: str, number: str, day: str) -> Selection:
    """An empty filter lets everything through. `seeker` is an address, and `day` any slot."""
    bookings = bookings.having("$.seeker", seeker).having("$.resource", resource)
    if day:
        bookings = bookings.where(f"? BETWEEN {_SLOT} AND {_LAST_DAY}", day)
    return bookings.where("number = ?", number) if number else bookings


def narrow_movements(seeker: str, resource: str, number: str) -> Selection:
    movements = MOVEMENTS.having("$.resource", resource)
    if not (seeker or number):
        return movements
    bookings = narrow_bookings(EVERY_BOOKING, seeker, "", number, "")
    theirs = (
        f"json_extract(body, '$.booking') IN (SELECT number FROM {BOOKINGS.name} WHERE {bookings.condition})"
    )
    return movements.where(theirs, *bookings.values)


def booking_state(booking: Booking, today: str) -> str:
    """Its stage, unless a storekeeper must first know something else of it."""
    if booking.state == "offered":
        return "offered"
    if booking.overdue(today):
        return "overdue"
    return "not collected" if 0 < booking.quantity == booking.loose and booking.past(today) else booking.stage


def asked_for_room(journal: Journal) -> list[Booking]:
    """The bookings whose holders have been asked to move or give way, and have yet to answer."""
    return list(EVERY_BOOKING.where("""body GLOB '*"ask":{*'""").records(journal))


def find_booking(journal: Journal, number: int) -> Booking | None:
    return journal.find(BOOKINGS, number)


def find_request(journal: Journal, seeker: str, id: str) -> Dialogue[RequestRecord] | None:
    """`seeker` is an address."""
    return journal.find(REQUESTS, f"{seeker} {id}")


@dataclass(frozen=True)
class Waiter:
    place: int
    """From 1, among those who want the same resource."""
    seeker: str
    """Its address."""
    ticket: str
    resource: str
    quantity: int
    priority: Priority
    since: float
    invited: bool
    denied: bool
    """Whether the owner was asked, and did not say yes to all of it."""


def waiters(journal: Journal) -> list[Waiter]:
    """In the order in which they would be served."""
    places: dict[str, int] = {}
    found = []
    for key, entry, since in queue_in_order(journal):
        request = entry.request
        place = places[request.resource] = places.get(request.resource, 0) + 1
        wanted = request.resource, request.quantity, request.priority
        ticket, invited = key.partition(" ")[2], bool(entry.invited)
        found.append(Waiter(place, entry.seeker, ticket, *wanted, since, invited, request.denied))
    return found


@dataclass(frozen=True)
class ResourceStock:
    """One resource as it stands today."""

    resource: str
    level: StockLevel
    loans: list[Booking]
    today: str

    @property
    def lent(self) -> bool:
        return bool(self.level.per)

    @property
    def out(self) -> int:
        return sum(loan.out for loan in self.loans)

    @property
    def overdue(self) -> int:
        return sum(loan.out for loan in self.loans if loan.overdue(self.today))

    @property
    def slots(self) -> list[str]:
        """Those with bookings, but for days that have passed."""
        return sorted(
            slot for slot in self.level.reserved if slot and (slot >= self.today or not as_day(slot))
        )

    @property
    def full_slots(self) -> int:
        return sum(self.free(slot) == 0 for slot in self.slots)

    def reserved(self, slot: str = "") -> int:
        return in_slot(self.level.reserved, slot)

    def free(self, slot: str = "") -> int | None:
        """None is unlimited."""
        return self.level.free(slot, self.loans, self.today) if self.level.offered else 0


def as_day(slot: str) -> date | None:
    try:
        return date.fromisoformat(slot) if re.fullmatch(r"\d{4}-\d\d-\d\d", slot) else None
    except ValueError:
        return None


def stock_today(journal: Journal, today: date) -> list[ResourceStock]:
    loans = journal.live(BOOKINGS)
    return [
        ResourceStock(
            name, level, [loan for loan in loans if folded(loan.resource) == folded(name)], str(today)
        )
        for _, name, level in journal.rows(STOCK_LEVELS)
        if level.offered or level.reserved
    ]
