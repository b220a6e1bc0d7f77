"""Tasks and their outcomes, summed up or listed, from seekers' journals."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from heapq import nsmallest
from operator import attrgetter
from statistics import fmean

from msgspec import Struct

from sutler.agents.files.spelling import unaccented
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.queries import task_results, task_summaries
from sutler.agents.seeker.records import TaskSummary
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Page, Search, page_of
from sutler.protocols.tasks import URGENCY, Outcome, TaskResult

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
SHORTFALLS_SHOWN = 12
POINTS = 60


class Point(Struct):
    """The means over some tasks that finished one after another."""

    time: datetime
    tasks: int
    utility: float
    messages: float


class Demand(Struct):
    """Units of one resource."""

    wanted: int = 0
    short: int = 0
    """Including those that pending tasks have yet to get."""
    urgent: int = 0
    """Of those that are short."""


@dataclass
class Progress:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    utility: float = 0.0
    messages: int = 0
    disclosure_cost: float = 0.0
    shortfalls: list[TaskResult] = field(default_factory=list)
    """The most urgent tasks that fell short, and among those the oldest."""
    urgent: int = 0
    """How many of all that fell short are urgent."""
    demand: dict[str, Demand] = field(default_factory=dict)
    """By resource."""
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


def progress(journal: Journal) -> Progress:
    summaries = task_summaries(journal)
    finished = sorted((summary for summary in summaries if summary.finished), key=attrgetter("finished"))
    short = [summary for summary in finished if summary.outcome in SHORT]
    worst = nsmallest(SHORTFALLS_SHOWN, short, key=_urgency)
    return Progress(
        outcomes=Counter(map(attrgetter("outcome"), summaries)),
        utility=sum(map(attrgetter("utility"), summaries)),
        messages=sum(map(attrgetter("messages"), summaries)),
        disclosure_cost=sum(map(attrgetter("disclosure_cost"), summaries)),
        shortfalls=task_results(journal, [summary.id for summary in worst]),
        history=_history(finished),
        urgent=sum(summary.priority == "urgent" for summary in short),
        demand=_demand(summaries),
    )


def _demand(summaries: list[TaskSummary]) -> dict[str, Demand]:
    found: dict[str, Demand] = defaultdict(Demand)
    for summary in summaries:
        if summary.outcome != "released":
            demand = found[summary.resource]
            demand.wanted += summary.quantity
            if summary.dropped:  # it seeks no more
                demand.wanted -= summary.shortfall
            elif summary.shortfall:
                demand.short += summary.shortfall
                demand.urgent += summary.shortfall * (summary.priority == "urgent")
    return dict(found)


def _history(finished: list[TaskSummary]) -> list[Point]:
    count = min(POINTS, len(finished))
    groups = (
        finished[len(finished) * at // count : len(finished) * (at + 1) // count] for at in range(count)
    )
    return [
        Point(
            time,
            len(group),
            fmean([summary.utility for summary in group]),
            fmean([summary.messages for summary in group]),
        )
        for group in groups
        if (time := group[-1].finished)
    ]


def combined(parts: list[Progress]) -> Progress:
    """The outcomes and shortfalls of several seekers."""
    shortfalls = sorted((task for part in parts for task in part.shortfalls), key=_urgency)
    return Progress(
        sum((part.outcomes for part in parts), Counter()),
        shortfalls=shortfalls[:SHORTFALLS_SHOWN],
        urgent=sum(part.urgent for part in parts),
    )


@dataclass
class TaskList:
    page: Page[TaskResult]
    shortfall: Counter[str]
    """By resource, over all pages."""
    by_urgency: bool


def find_tasks(roster: Roster, search: Search, size: int) -> TaskList:
    """Newest first, unless they are tasks that lack something: then as a queue would have them."""
    seekers = [agent for agent in roster.here("seeker") if search.seeker in ("", agent.name)]
    found = {agent.name: _matching(agent.recall(task_summaries) or [], search) for agent in seekers}
    by_urgency = search.outcome in (*SHORT, "short", "lacking", "queued", "pending")
    shortfall: Counter[str] = Counter()
    first: list[tuple[TaskSummary, str]] = []
    for name, lines in found.items():
        for line in filter(attrgetter("shortfall"), lines):
            if not line.dropped:
                shortfall[line.resource] += line.shortfall
        ordered = sorted(
            lines, key=_urgency if by_urgency else attrgetter("submitted"), reverse=not by_urgency
        )
        first += [(line, name) for line in ordered[: search.page * size]]
    first.sort(key=lambda each: _urgency(each[0]) if by_urgency else (-each[0].submitted.timestamp(),))
    wanted = page_of(first, search.page, size).items
    results = {
        (result.id, name): result
        for name in found
        for result in roster.read(name, task_results, [line.id for line, own in wanted if own == name]) or ()
    }
    total = sum(map(len, found.values()))
    tasks = [results[line.id, name] for line, name in wanted if (line.id, name) in results]
    return TaskList(Page(tasks, total > search.page * size, total), shortfall, by_urgency)


def _matching(lines: list[TaskSummary], search: Search) -> list[TaskSummary]:
    if search.outcome == "queued":
        lines = [line for line in lines if line.queued]
    elif search.outcome == "lacking":
        lines = [line for line in lines if line.shortfall]
    elif search.outcome:
        outcomes = SHORT if search.outcome == "short" else (search.outcome,)
        lines = [line for line in lines if line.outcome in outcomes]
    if search.resource:
        lines = [line for line in lines if line.resource == search.resource]
    if search.priority:
        lines = [line for line in lines if line.priority == search.priority]
    if part := unaccented(search.task):
        lines = [
            line for line in lines if part in (line.id.lower() if line.id.isascii() else unaccented(line.id))
        ]
    return lines


def _urgency(task: TaskSummary | TaskResult) -> tuple[int, datetime]:
    return URGENCY[task.priority], task.submitted
