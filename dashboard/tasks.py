"""Tasks and their outcomes, summed up or listed, from seekers' journals."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from heapq import nlargest
from operator import attrgetter
from statistics import fmean

import msgspec
from msgspec import Struct

from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.records import RESULTS
from sutler.dashboard.roster import Roster
from sutler.dashboard.scanning import scan
from sutler.dashboard.search import Page, Query, Search, find
from sutler.protocols.tasks import Outcome, Priority, TaskResult

OUTCOMES: tuple[Outcome, ...] = (
    "granted",
    "alternative",
    "partial",
    "unresourced",
    "skipped",
    "pending",
    "released",
)
SHORT: tuple[Outcome, ...] = ("partial", "unresourced", "skipped")
PRIORITIES: tuple[Priority, ...] = ("urgent", "routine", "low")
SHORTFALLS_SHOWN = 12
POINTS = 60


class _Brief(Struct, gc=False):
    """The parts of a `TaskResult` that are summed up."""

    id: str
    outcome: Outcome
    priority: Priority
    messages: int
    disclosure_cost: float
    utility: float
    finished: datetime | None


class Point(Struct):
    """The means over some tasks that finished one after another."""

    time: datetime
    tasks: int
    utility: float
    messages: float


@dataclass
class Progress:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    utility: float = 0.0
    messages: int = 0
    disclosure_cost: float = 0.0
    shortfalls: list[TaskResult] = field(default_factory=list)
    """The most urgent tasks that fell short, and among those the latest."""
    history: list[Point] = field(default_factory=list)

    @property
    def wanted(self) -> int:
        return self.outcomes.total() - self.outcomes["released"]

    @property
    def met(self) -> int:
        return self.outcomes["granted"] + self.outcomes["alternative"]

    @property
    def short(self) -> int:
        return sum(self.outcomes[outcome] for outcome in SHORT)


_BRIEF = msgspec.json.Decoder(_Brief)


def progress(journal: Journal) -> Progress:
    briefs = list(scan(journal, RESULTS, _BRIEF))
    finished = sorted((brief for brief in briefs if brief.finished), key=attrgetter("finished"))
    short = [brief for brief in reversed(finished) if brief.outcome in SHORT]
    worst = nlargest(SHORTFALLS_SHOWN, short, key=lambda brief: -PRIORITIES.index(brief.priority))
    return Progress(
        outcomes=Counter(map(attrgetter("outcome"), briefs)),
        utility=sum(map(attrgetter("utility"), briefs)),
        messages=sum(map(attrgetter("messages"), briefs)),
        disclosure_cost=sum(map(attrgetter("disclosure_cost"), briefs)),
        shortfalls=[task for brief in worst if (task := journal.find(RESULTS, brief.id))],
        history=_history(finished),
    )


def _history(finished: list[_Brief]) -> list[Point]:
    count = min(POINTS, len(finished))
    groups = (
        finished[len(finished) * at // count : len(finished) * (at + 1) // count] for at in range(count)
    )
    return [
        Point(
            time,
            len(group),
            fmean([brief.utility for brief in group]),
            fmean([brief.messages for brief in group]),
        )
        for group in groups
        if (time := group[-1].finished)
    ]


def combined(parts: list[Progress]) -> Progress:
    """The outcomes and shortfalls of several seekers."""
    shortfalls = [task for part in parts for task in part.shortfalls]
    shortfalls.sort(key=lambda task: task.finished or task.submitted, reverse=True)
    shortfalls.sort(key=lambda task: PRIORITIES.index(task.priority))
    return Progress(
        sum((part.outcomes for part in parts), Counter()), shortfalls=shortfalls[:SHORTFALLS_SHOWN]
    )


def tasks_since(journal: Journal, since: datetime | None) -> list[TaskResult]:
    """The tasks that are pending or that finished since then, in the order of their plans."""
    tasks = journal.records(RESULTS)
    return [task for task in tasks if not (since and task.finished and task.finished < since)]


def find_tasks(roster: Roster, search: Search, size: int) -> Page[TaskResult]:
    queries = [
        Query(agent, RESULTS, "$.submitted")
        for agent in roster.named("seeker")
        if search.seeker in ("", agent.name)
    ]
    for query in queries:
        if search.outcome:
            query.having("$.outcome", *(SHORT if search.outcome == "short" else [search.outcome]))
        if search.resource:
            query.having("$.resource", search.resource)
        if search.task:
            query.where("instr(lower(key), lower(?))", search.task.strip())
    page = find(queries, search.page, size)
    return Page([task for _, task in page.items], page.more)
