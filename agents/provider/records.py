"""What a provider's journal holds."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.journal import Schema
from sutler.protocols.booking import Step, stage
from sutler.protocols.resourcing import RESOURCING, Cause
from sutler.protocols.tasks import Facts, Priority, Stage

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@lru_cache(maxsize=4096)
def span(slot: str, until: date | None) -> tuple[str, ...]:
    """Each slot from the first to `until`. Only a day can have a later one."""
    if until is None:
        return (slot,)
    first = date.fromisoformat(slot)
    return tuple((first + timedelta(days)).isoformat() for days in range((until - first).days + 1))


class RoomAsk(Struct):
    """The holder of a booking has been asked to make room, and has yet to answer."""

    serial: int
    step: Step
    quantity: int
    priority: Priority
    waiter: str
    """The key of the task that is waiting."""
    since: float = 0


class Booking(Struct, gc=False, omit_defaults=True):
    """Units that are granted, or held during an offer. It outlasts the dialogue that made it."""

    number: int
    request: str
    """The key of the dialogue that last decided it."""
    seeker: str
    """The seeker's bare JID."""
    organisation: str
    since: float
    state: Literal["offered", "granted", "released"]
    resource: str
    quantity: int
    """Including what was handed over or returned, but not what was cut or given back."""
    slot: str = ""
    """The first day, or whatever else the resource is lent by, in folded form. Empty if it is given."""
    until: date | None = None
    priority: Priority = "routine"
    ticket: str = ""
    """Empty if the seeker is at the core level, and so can't be asked to make room."""
    first_quantity: int | None = None
    """What was granted, once `quantity` has been changed."""
    issued: int = 0
    received: int = 0
    returned: int = 0
    cut: int = 0
    firm: bool = False
    revision: int = 0
    ask: RoomAsk | None = None
    stuck: float | None = None
    """When its holder last failed to find the units elsewhere."""
    declined: Priority | None = None
    """The priority to which its holder would not give way."""

    @property
    def dialogue(self) -> str:
        """The id by which its seeker knows `request`."""
        return self.request.partition(" ")[2]

    @property
    def slots(self) -> tuple[str, ...]:
        return span(self.slot, self.until)

    @property
    def reserved(self) -> int:
        """Goods count against the stock until they leave, and a loan until it is back."""
        return self.quantity - (self.returned if self.slot else self.issued)

    @property
    def loose(self) -> int:
        """The units that could still be given back or cut."""
        return self.quantity - max(self.issued, self.received)

    @property
    def out(self) -> int:
        """Lent units that are away."""
        return self.issued - self.returned if self.slot else 0

    @property
    def stage(self) -> Stage:
        return stage(self.quantity, self.firm, self.issued, self.received, self.returned, self.cut)

    def past(self, today: str) -> bool:
        return _DAY.fullmatch(self.slot) is not None and self.slots[-1] < today

    def overdue(self, today: str) -> bool:
        """A loan is due back after its last day, or once its task has released it."""
        return self.out > 0 and (self.state == "released" or self.past(today))

    def keeps_away(self, slot: str | None, today: str) -> int:
        """Units that are out, and so can't be lent in a slot for which they aren't booked."""
        if slot == "" or slot in self.slots:
            return 0
        early = slot is not None and _DAY.fullmatch(self.slot) is not None and slot < self.slot
        return self.out if early or self.overdue(today) else 0


class Claim(Struct, frozen=True, gc=False):
    """Units that are kept from less deserving requests for a while. See `claims`."""

    resource: str
    slots: tuple[str, ...]
    units: int
    tier: int
    organisation: str = ""


class RequestRecord(Struct, omit_defaults=True):
    """What the provider knows of one request."""

    organisation: str = ""
    resource: str = ""
    quantity: int = 0
    facts: Facts = {}
    usable: bool = True
    """The dialogue's one draw against the resource's `availability`."""
    priority: Priority = "routine"
    until: date | None = None
    ticket: str = ""
    press: Step | None = None
    could_give_way: int = 0
    moving: Priority | None = None
    replaces: int = 0
    """The number of the booking that it would decide again."""
    booking: int = 0
    """The number of the booking that it made."""
    claim: Claim | None = None
    consult: str = ""
    """The dialogue in which the owner is being asked."""
    approved: bool = False
    denied: bool = False
    """Whether the owner was asked, and did not say yes to all of it."""
    allowed: int = 0
    """How many units the owner's yes still covers."""
    withheld: str = ""
    rejected: bool = False
    """Whether the seeker turned an alternative down."""
    paused: int | None = None
    """`StockLevel.arrivals` when the units proved unusable. The task isn't invited until more arrive."""
    cause: Cause = "none"
    reason: str | None = None


class QueueEntry(Struct, omit_defaults=True):
    """A task that is waiting for stock, or for a rule to open."""

    seeker: str
    since: float
    above: dict[str, int]
    """By resource, what its set has given back that it could have had. It is invited only for more."""
    request: RequestRecord
    """The latest request about the task, with the quantity and priority that it has now."""
    stated: float = 0
    """When the seeker said so, unless a request has changed it since."""
    invited: float = 0
    """When it was told that it may ask again."""
    offered: int = 0
    """How many units it could have had then."""
    claim: Claim | None = None


MovementKind = Literal[
    "opening", "add", "count", "reserve", "issue", "return", "cancel", "shrink",
    "release", "lowered", "moved", "gave-way", "firm", "receive", "revise",
]  # fmt: skip


class Movement(Struct, omit_defaults=True):
    """One entry of the ledger."""

    number: int
    time: float
    kind: MovementKind
    resource: str
    units: int
    """Negative for a count that fell, and in the entry that reverses a positive one."""
    on_hand: int | None
    """Afterwards."""
    after_booking: int
    """The newest booking at the time, which orders it among the reservations."""
    booking: int = 0
    """A `count` that has one is no recount: it only balances another entry of that booking."""
    reverses: int = 0
    reversed_by: int = 0


class StockLevel(Struct):
    """The count of one resource. Slots are keyed as in `Booking`."""

    on_hand: int | None
    """None is unlimited."""
    opening: int | None = None
    """The number that the file last gave; None if the count began with a delivery."""
    offered: bool = True
    """False once the resource is taken out of the file."""
    per: str | None = None
    outdated: list[str] = []
    """The slots that were booked under an earlier `per`. They may overlap any of today's."""
    last_count: int | None = None
    """What was on hand when the file last made it unlimited."""
    reserved: dict[str, int] = {}
    """By slot."""
    taken: dict[str, dict[str, int]] = {}
    """What each organisation has, booked or handed over, by slot."""
    arrivals: int = 0
    """How often the count has risen."""

    def free(self, slot: str | None, loans: Iterable[Booking], today: str) -> int | None:
        """Units free in a slot, or with None in the emptiest slot that there could be. None is unlimited."""
        if self.on_hand is None:
            return None
        free = self.on_hand - in_slot(self.reserved, slot)
        if self.outdated and slot != "":
            free -= max(self.reserved.get(earlier, 0) for earlier in self.outdated)
        for loan in loans:
            free -= loan.keeps_away(slot, today)
        return max(0, free)


def in_slot(counts: dict[str, int], slot: str | None) -> int:
    """Units without a slot count against every slot, and every slot counts against a request without one."""
    unslotted = counts.get("", 0)
    if slot is None or len(counts) == ("" in counts):
        return unslotted
    return unslotted + (counts.get(slot, 0) if slot else max(count for key, count in counts.items() if key))


REQUESTS = dialogue_schema("requests", RESOURCING, RequestRecord)
BOOKINGS = Schema("bookings", Booking, numbered=True)
"""A loan is live while units are out."""
LEDGER = Schema("ledger", Movement, numbered=True)
"""A booking's first reservation is in its own record, and not here."""
QUEUE = Schema("queue", QueueEntry)
TOLD_CLOSED = Schema("told_closed", list[str])
"""By resource, the seekers that were told not to ask for it."""
STOCK_LEVELS = Schema("stock", StockLevel)
