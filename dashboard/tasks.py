"""Tasks and their outcomes, summed up or listed, from seekers' journals."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from heapq import nlargest
from operator import attrgetter
from statistics import fmean

from msgspec import Struct

from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.queries import select_tasks, task_results, task_summaries
from sutler.agents.seeker.records import TaskSummary
from sutler.dashboard.roster import Roster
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


def progress(journal: Journal) -> Progress:
    summaries = task_summaries(journal)
    finished = sorted((summary for summary in summaries if summary.finished), key=attrgetter("finished"))
    short = [summary for summary in reversed(finished) if summary.outcome in SHORT]
    worst = nlargest(SHORTFALLS_SHOWN, short, key=lambda summary: -PRIORITIES.index(summary.priority))
    return Progress(
        outcomes=Counter(map(attrgetter("outcome"), summaries)),
        utility=sum(map(attrgetter("utility"), summaries)),
        messages=sum(map(attrgetter("messages"), summaries)),
        disclosure_cost=sum(map(attrgetter("disclosure_cost"), summaries)),
        shortfalls=task_results(journal, [summary.id for summary in worst]),
        history=_history(finished),
    )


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
    shortfalls = [task for part in parts for task in part.shortfalls]
    shortfalls.sort(key=lambda task: task.finished or task.submitted, reverse=True)
    shortfalls.sort(key=lambda task: PRIORITIES.index(task.priority))
    return Progress(
        sum((part.outcomes for part in parts), Counter()), shortfalls=shortfalls[:SHORTFALLS_SHOWN]
    )


def tasks_since(journal: Journal, since: datetime | None) -> list[TaskResult]:
    """The tasks that are pending or that finished since then, in the order of their plans."""
    tasks = task_results(journal)
    return [task for task in tasks if not (since and task.finished and task.finished < since)]


def find_tasks(roster: Roster, search: Search, size: int) -> Page[TaskResult]:
    outcomes = SHORT if search.outcome == "short" else [search.outcome]
    selection = select_tasks(outcomes, search.resource, search.task.strip())
    seekers = [agent for agent in roster.named("seeker") if search.seeker in ("", agent.name)]
    page = find([Query(agent, selection) for agent in seekers], search.page, size)
    results = {
        (agent.name, result.id): result
        for agent in seekers
        for result in agent.read(
            partial(task_results, ids=[task.id for holder, task in page.items if holder is agent])
        )
        or ()
    }
    found = (results.get((agent.name, task.id)) for agent, task in page.items)
    return Page(list(filter(None, found)), page.more)
