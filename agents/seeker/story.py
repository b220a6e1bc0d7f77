"""What a seeker's journal tells of whole tasks, and which task lies behind a provider's record."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.queries import find_task, task_history, task_results
from sutler.agents.seeker.records import ATTEMPTS, LINKED_SETS, TASKS, Attempt, Holding, TaskRecord
from sutler.protocols.tasks import TaskResult


class TaskStory(Struct, frozen=True):
    record: TaskRecord
    result: TaskResult
    dialogues: list[Dialogue[Attempt]]
    """Oldest first."""
    linked: list[TaskResult]
    """The other tasks of its set."""

    @property
    def tally(self) -> "Tally":
        return tally(self.record.holdings)

    @property
    def on_the_way(self) -> int:
        """What has come back is no longer travelling, even if no one recorded its arrival."""
        holdings = (each for each in self.record.holdings if each.counts)
        return sum(max(0, each.handed_over - max(each.received, each.returned)) for each in holdings)


class Tally(NamedTuple):
    booked: int
    handed_over: int
    received: int
    returned: int


def tally(holdings: Iterable[Holding]) -> Tally:
    """Of the units that serve a task as it now is. Any others may be of another resource."""
    booked = handed_over = received = returned = 0
    for each in holdings:
        if each.counts:
            booked, handed_over = booked + each.held, handed_over + each.handed_over
            received, returned = received + each.received, returned + each.returned
    return Tally(booked, handed_over, received, returned)


def read_story(journal: Journal, task: str) -> TaskStory | None:
    """In any letter case. A rehearsal has none."""
    record = find_task(journal, task)
    if record is None or record.rehearsal:
        return None
    record.begin_steps()
    history = task_history(journal, task)
    linked = journal.find(LINKED_SETS, fold(record.task.together or "")) or []
    others = task_results(journal, [id for id in linked if id != record.task.id])
    return TaskStory(record, history.result, history.dialogues, others)


def task_records(journal: Journal) -> Iterator[TaskRecord]:
    """Of every real task, in the order of their arrival."""
    for record in journal.records(TASKS):
        if not record.rehearsal:
            record.begin_steps()
            yield record


def find_attempt(journal: Journal, id: str) -> Dialogue[Attempt] | None:
    return journal.find(ATTEMPTS, id)


def tasks_by_dialogue(journal: Journal, ids: Iterable[str]) -> dict[str, str]:
    return {id: found.note.task for id in ids if (found := find_attempt(journal, id))}


def tasks_by_ticket(journal: Journal, tickets: Collection[str]) -> dict[str, str]:
    """The ids of those tasks that are still waiting."""
    query = f"SELECT json_extract(body, '$.ticket'), key FROM {TASKS.name} WHERE live = 1"
    return {ticket: id for ticket, id in journal.query(TASKS, query) if ticket in tickets}
