"""What a report or an export holds: tasks, bookings and movements, from all the journals on this machine.

Reports get forwarded. Unless `private`, nothing here holds a fact, a reason, a stock level, or a figure from
which a benefit or a cost could be worked out, so no template or column can give one away.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from sutler.agents.files.plans import collector_paused
from sutler.agents.provider.agenda import EVERY_BOOKING, MOVEMENTS, booking_state
from sutler.agents.provider.records import Booking
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.results import task_result
from sutler.agents.seeker.story import tally, task_records
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from sutler.protocols.tasks import URGENCY, Outcome, Share

_FROM_LEDGER = {
    "add": "delivered",
    "issue": "handed over",
    "receive": "received",
    "return": "returned",
    "cancel": "cut",
    "shrink": "cut",
}


class TaskRow(Struct):
    seeker: str
    id: str
    resource: str
    quantity: int
    priority: str
    """Empty if the seeker keeps it from some provider."""
    outcome: Outcome
    grants: list[Share]
    shortfall: int
    queued: bool
    dropped: bool
    booked: int
    """This and the next three count only what serves the task as it now is."""
    handed_over: int
    received: int
    returned: int
    submitted: float
    why: str


class BookingRow(Struct):
    provider: str
    booking: int
    seeker: str
    task: str
    resource: str
    quantity: int
    handed_over: int
    stage: str
    since: float
    days: str
    """Those for which something is lent are a fact."""


class MovementRow(Struct):
    time: float
    movement: str
    resource: str
    units: int
    """Negative if it reverses a mistake."""
    provider: str
    seeker: str
    task: str
    booking: int | None = None


@dataclass
class Situation:
    roster: Roster
    private: bool = False
    since: datetime | None = None
    only: Search = field(default_factory=Search)
    """Its seeker, provider and resource."""
    tasks: list[TaskRow] = field(default_factory=list)
    """All that lack something, however old, and the others that changed in the period."""
    bookings: list[BookingRow] = field(default_factory=list)
    movements: list[MovementRow] = field(default_factory=list)
    """Oldest first."""
    totals: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """By resource, the units of each kind of movement, and those "asked for" and "short"."""
    _task_ids: dict[tuple[str, str], str] = field(default_factory=dict)
    """By seeker and dialogue."""

    def __post_init__(self) -> None:
        self._start = self.since.timestamp() if self.since else 0
        with collector_paused():
            for agent in self.roster.here("seeker"):
                self.roster.read(agent.name, self._read_seeker, agent.name)
            for agent in self.roster.here("provider"):
                self.roster.read(agent.name, self._read_provider, agent.name)
        self.movements.sort(key=lambda row: row.time)

    @property
    def short(self) -> list[TaskRow]:
        """Most urgent first, and then oldest."""
        rows = [task for task in self.tasks if task.shortfall]
        return sorted(rows, key=lambda task: (URGENCY[task.priority or "routine"], task.submitted))

    @property
    def without_priorities(self) -> list[str]:
        """The seekers that keep them from some provider, or whose journal is too old to say."""
        seekers = [] if self.private else self.roster.here("seeker")
        secretive = (each.name for each in seekers if not (each.status and each.status.tells_priority))
        return [name for name in secretive if self.only.seeker in ("", name)]

    def _read_seeker(self, journal: Journal, seeker: str) -> None:
        tells_priority = seeker not in self.without_priorities
        for record in task_records(journal):
            task, providers = record.task, list(record.places)
            self._task_ids[seeker, record.dialogue] = task.id
            self._task_ids |= {(seeker, each.dialogue): task.id for each in record.attempts}
            self._task_ids |= {(seeker, each.dialogue): task.id for each in record.holdings}
            for step in record.steps:
                if step.kind == "held":
                    providers.append(step.provider)
                elif step.kind == "received" or (
                    step.kind in ("handed over", "returned") and not self._has_journal(step.provider)
                ):
                    who = step.provider, seeker, task.id, step.booking or None
                    self._add(MovementRow(step.time, step.kind, step.resource, step.units, *who))
            for resource, units in _asked_for(record, self._start).items():
                if units > 0 and self._wanted(seeker, resource, *providers):
                    self.totals[resource]["asked for"] += units
            changed = any(step.time >= self._start for step in record.steps)
            current = changed or record.finished is None or (record.shortfall and not record.released)
            if current and self._wanted(seeker, task.resource, *providers):
                self._add_task(record, seeker, tells_priority)

    def _add_task(self, record: TaskRecord, seeker: str, tells_priority: bool) -> None:
        task, outcome = record.task, record.outcome
        holdings = [
            each for each in record.holdings if not each.former and self.only.provider in ("", each.provider)
        ]
        row = TaskRow(
            seeker,
            task.id,
            task.resource,
            task.quantity,
            task.priority if tells_priority else "",
            outcome,
            [Share(each.provider, each.resource, each.held) for each in holdings if each.held],
            0 if record.released else record.shortfall,
            bool(record.places) or record.blocked,
            record.plan == "dropped",
            *tally(holdings),
            record.submitted,
            task_result(record, seeker, False).why if self.private and outcome != "granted" else "",
        )
        self.tasks.append(row)
        if row.shortfall and not row.dropped:
            self.totals[row.resource]["short"] += row.shortfall

    def _read_provider(self, journal: Journal, provider: str) -> None:
        bookings: dict[int, Booking] = {each.number: each for each in EVERY_BOOKING.records(journal)}
        in_ledger: Counter[int] = Counter()
        for entry in MOVEMENTS.records(journal):
            in_ledger[entry.booking] += entry.units * (entry.kind == "issue")
            seeker, task = self._holder(bookings[entry.booking]) if entry.booking in bookings else ("", "")
            if entry.kind in _FROM_LEDGER and not (entry.kind == "receive" and self._has_journal(seeker)):
                what = _FROM_LEDGER[entry.kind], entry.resource, entry.units
                self._add(MovementRow(entry.time, *what, provider, seeker, task, entry.booking or None))
        today = str(self.roster.today)
        for number, booking in bookings.items():
            if booking.since < self._start or not (booking.quantity or booking.cut):
                continue
            seeker, task = self._holder(booking)
            if (undated := booking.issued - in_ledger[number]) > 0:  # journal format 1 kept no ledger
                what = "handed over", booking.resource, undated
                self._add(MovementRow(booking.since, *what, provider, seeker, task, number))
            if self._wanted(seeker, booking.resource, provider):
                days = f"{booking.slot} to {booking.until}" if booking.until else booking.slot
                booked = booking.resource, booking.quantity, booking.issued, booking_state(booking, today)
                when = booking.since, days if self.private else ""
                self.bookings.append(BookingRow(provider, number, seeker, task, *booked, *when))

    def _holder(self, booking: Booking) -> tuple[str, str]:
        """Its seeker, and its task if that seeker's journal is here."""
        seeker = self.roster.name_at(booking.seeker)
        return seeker, self._task_ids.get((seeker, booking.dialogue), "")

    def _add(self, row: MovementRow) -> None:
        if row.time >= self._start and self._wanted(row.seeker, row.resource, row.provider):
            self.movements.append(row)
            self.totals[row.resource][row.movement] += row.units

    def _wanted(self, seeker: str, resource: str, *providers: str) -> bool:
        only = self.only
        return (
            only.seeker in ("", seeker)
            and only.resource in ("", resource)
            and only.provider in ("", *providers)
        )

    def _has_journal(self, member: str) -> bool:
        """A depot's ledger is the record of hand-overs, and a seeker's of receipts. Each has a copy."""
        return member in self.roster.agents and self.roster.agents[member].readable


def _asked_for(record: TaskRecord, start: float) -> dict[str, int]:
    """By resource, what a task added from `start` on. A release, unlike an edit, takes none back."""
    asked: dict[str, int] = {}
    released = False
    for step in record.steps:
        if step.kind == "released":
            released = step.units > 0
        elif step.kind == "wanted" and step.time >= start and not released:
            asked[step.resource] = asked.get(step.resource, 0) + step.units
    return asked


def by_provider(shares: list[Share]) -> Iterable[Share]:
    """Several bookings of one resource at one provider, added up."""
    if len(shares) < 2:
        return shares
    totals: Counter[tuple[str, str]] = Counter()
    for share in shares:
        totals[share.provider, share.resource] += share.quantity
    return [Share(provider, resource, units) for (provider, resource), units in totals.items()]
