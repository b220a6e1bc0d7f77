"""What a report or an export holds: tasks, bookings and movements, from all the journals on this machine.

Reports get forwarded. Unless `private`, nothing here holds a fact, a reason, a stock level, or a figure from
which a benefit or a cost could be worked out, so no template or column can give one away.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec import Struct, convert

from sutler.agents.provider.queries import booking_lines, ledger_lines
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.results import task_result
from sutler.agents.seeker.story import task_records
from sutler.dashboard.roster import Agent, Roster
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
    handed_over: int
    received: int
    returned: int
    submitted: datetime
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
    since: datetime
    days: str
    """Those for which something is lent are a fact."""


class MovementRow(Struct):
    time: datetime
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
    _task_ids: dict[tuple[str, int | None], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for agent in self.roster.here("seeker"):
            self.roster.read(agent.name, self._read_seeker, agent)
        for agent in self.roster.here("provider"):
            self.roster.read(agent.name, self._read_provider, agent.name)
        self.movements.sort(key=lambda row: row.time)

    @property
    def short(self) -> list[TaskRow]:
        """Most urgent first, and then oldest."""
        rows = [task for task in self.tasks if task.shortfall]
        return sorted(rows, key=lambda task: (URGENCY[task.priority or "routine"], task.submitted))

    def _read_seeker(self, journal: Journal, agent: Agent) -> None:
        start = self.since.timestamp() if self.since else 0
        tells_priority = self.private or bool(agent.status and agent.status.tells_priority)
        for record in task_records(journal):
            task = record.task
            self._task_ids |= {(each.provider, each.booking): task.id for each in record.holdings}
            steps = [step for step in record.steps if step.time >= start]
            providers = {each.provider for each in record.holdings} | record.places.keys()
            for step in steps:
                if step.kind == "wanted" and step.units > 0:
                    if self._wanted(agent.name, step.resource, *providers):
                        self.totals[step.resource]["asked for"] += step.units
                elif step.kind == "received" or (
                    step.kind in ("handed over", "returned") and not self._has_journal(step.provider)
                ):
                    time = datetime.fromtimestamp(step.time, UTC)
                    there = [each.booking for each in record.holdings if each.provider == step.provider]
                    who = step.provider, agent.name, task.id, there[0] if len(there) == 1 else None
                    self._add(MovementRow(time, step.kind, step.resource, step.units, *who))
            current = steps or record.finished is None or (record.shortfall and not record.released)
            if current and self._wanted(agent.name, task.resource, *providers):
                self._add_task(record, agent.name, tells_priority)

    def _add_task(self, record: TaskRecord, seeker: str, tells_priority: bool) -> None:
        result = task_result(record, seeker, False)
        row = convert(result, TaskRow, from_attributes=True)
        row.priority, row.why = row.priority if tells_priority else "", row.why if self.private else ""
        self.tasks.append(row)
        if row.shortfall:
            self.totals[row.resource]["short"] += row.shortfall

    def _read_provider(self, journal: Journal, provider: str) -> None:
        for entry in ledger_lines(self.roster.coalition, journal):
            known = entry.movement == "receive" and self._has_journal(entry.seeker)
            if entry.movement in _FROM_LEDGER and not known and self._in_period(entry.time):
                task = self._task_ids.get((provider, entry.booking), "") if entry.booking else ""
                what = _FROM_LEDGER[entry.movement], entry.resource, entry.units
                self._add(MovementRow(entry.time, *what, provider, entry.seeker, task, entry.booking))
        for line in booking_lines(self.roster.coalition, journal):
            if self._in_period(line.since) and self._wanted(line.seeker, line.resource, provider):
                who = provider, line.booking, line.seeker, self._task_ids.get((provider, line.booking), "")
                stage = "overdue" if line.overdue else "offered" if line.state == "offered" else line.stage
                days = f"{line.slot} to {line.until}" if line.until else line.slot
                booked = line.resource, line.quantity, line.issued, stage
                self.bookings.append(BookingRow(*who, *booked, line.since, days if self.private else ""))

    def _add(self, row: MovementRow) -> None:
        if self._wanted(row.seeker, row.resource, row.provider):
            self.movements.append(row)
            self.totals[row.resource][row.movement] += row.units

    def _wanted(self, seeker: str, resource: str, *providers: str) -> bool:
        only = self.only
        return (
            only.seeker in ("", seeker)
            and only.resource in ("", resource)
            and only.provider in ("", *providers)
        )

    def _in_period(self, time: datetime) -> bool:
        return not self.since or time >= self.since

    def _has_journal(self, member: str) -> bool:
        """A depot's ledger is the record of hand-overs, and a seeker's of receipts. Each has a copy."""
        return member in self.roster.agents and self.roster.agents[member].readable
