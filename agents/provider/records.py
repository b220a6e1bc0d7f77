"""What a provider's journal holds."""

from typing import Literal

from msgspec import Struct

from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.journal import Schema
from sutler.protocols.resourcing import RESOURCING, Cause
from sutler.protocols.tasks import Facts


class Booking(Struct, gc=False, omit_defaults=True):
    """Units that are granted, or held during an offer. It outlasts the dialogue that made it."""

    number: int
    request: str
    """The key of that dialogue."""
    seeker: str
    """The seeker's bare JID."""
    organisation: str
    since: float
    state: Literal["offered", "granted", "released"]
    resource: str
    quantity: int
    slot: str = ""
    """The day, or whatever else the resource is lent by, in folded form."""
    issued: int = 0
    """How many of `quantity` were handed over."""


class RequestRecord(Struct, omit_defaults=True):
    """What the provider knows of one request."""

    organisation: str = ""
    resource: str = ""
    quantity: int = 0
    facts: Facts = {}
    usable: bool = True
    """The dialogue's one draw against the resource's `availability`."""
    booking: int = 0
    """The number of the booking that it made."""
    consult: str = ""
    """The dialogue in which the owner is being asked."""
    approved: bool = False
    cause: Cause = "none"
    reason: str | None = None


class StockLevel(Struct):
    """The count of one resource. Slots are keyed as in `Booking`."""

    on_hand: int | None
    """None is unlimited."""
    opening: int | None = None
    """What the file said when the count began; None if it began with a delivery."""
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

    def free(self, slot: str | None = "") -> int | None:
        """Units free in a slot, or with None in the emptiest slot that there could be. None is unlimited."""
        if self.on_hand is None:
            return None
        free = self.on_hand - in_slot(self.reserved, slot)
        if self.outdated and slot != "":
            free -= max(self.reserved.get(earlier, 0) for earlier in self.outdated)
        return max(0, free)


def in_slot(counts: dict[str, int], slot: str | None) -> int:
    """Units without a slot count against every slot, and every slot counts against a request without one."""
    unslotted = counts.get("", 0)
    if slot is None or len(counts) == ("" in counts):
        return unslotted
    return unslotted + (counts.get(slot, 0) if slot else max(count for key, count in counts.items() if key))


REQUESTS = dialogue_schema("requests", RESOURCING, RequestRecord)
BOOKINGS = Schema("bookings", Booking, numbered=True)
STOCK_LEVELS = Schema("stock", StockLevel)
