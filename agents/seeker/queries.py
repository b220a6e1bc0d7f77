"""What can be read from a seeker's journal: results, each task's history, and beliefs."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder
from msgspec.structs import astuple

from sutler.agents.files.plans import Plan, collector_paused
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import printable, quoted
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.scanning import BLOCK, scan
from sutler.agents.runtime.selection import Selection
from sutler.agents.runtime.status import STATUS, Status
from sutler.agents.seeker.closures import corrected_beliefs, read_closures
from sutler.agents.seeker.records import (
    ATTEMPTS,
    BELIEFS,
    ENCOUNTERS,
    RESULTS,
    SPELLINGS,
    TASKS,
    Attempt,
    PlanRow,
    TaskRecord,
    TaskSummary,
)
from sutler.agents.seeker.results import task_result
from sutler.agents.seeker.revisions import Change, action_for, cut_short, describe, misspelt
from sutler.agents.seeker.strategy import Beliefs, Encounter, Option
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Task, TaskResult

LARGE_PLAN = 1000


class TaskHistory(Struct, frozen=True):
    result: TaskResult
    dialogues: list[Dialogue[Attempt]]
    passed_over: tuple[Option, ...]
    """The providers that were weighed when the seeker chose to ask no one."""
    events: list[tuple[datetime, str]]


class _Standing(Struct, gc=False):
    """The few fields of a `TaskRecord` by which a large plan is compared with the journal."""

    task: PlanRow
    finished: float | None = None
    released: bool = False
    rehearsal: str | None = None
    plan: str = ""
    plan_row: PlanRow | None = None


_STANDING = Decoder(_Standing)


def read_journal(state: Path, seeker: str) -> Journal:
    path = journal_path(state, seeker)
    if not path.exists():
        raise Failure(f"{seeker} has not run on this machine: there is no {path}")
    return Journal.read(path)


def task_results(journal: Journal, ids: Sequence[str] | None = None) -> list[TaskResult]:
    """Of the tasks with these ids, or else of all, in the order of their arrival."""
    records: Iterable[TaskRecord | None] = scan(journal, TASKS, TASKS.decoder)
    with collector_paused():
        if ids is not None:
            many = {each.task.id: each for each in records if each} if len(ids) > BLOCK else {}
            records = (many.get(id) or journal.find(TASKS, id) for id in ids)
        status = _status(journal)
        return [
            task_result(record, status.name, status.may_move, status.providers)
            for record in records
            if record and not record.rehearsal
        ]


def worth_sending(journal: Journal, tasks: list[Task]) -> list[Task]:
    """A plan's rows, less in a large one those whose task is at rest and would stay as it is."""
    if len(tasks) <= LARGE_PLAN or len({task.id for task in tasks}) < len(tasks):
        return tasks
    with collector_paused():
        settled = {
            each.task.id: astuple(each.task)
            for each in scan(journal, TASKS, _STANDING)
            if each.finished is not None and not (each.released or each.rehearsal or each.plan == "dropped")
        }
        return [task for task in tasks if settled.get(task.id) != astuple(task)]


def absent_from(journal: Journal, tasks: list[Task]) -> list[str]:
    """The ids of the tasks that pruning by these rows would release."""
    wanted = {fold(task.id) for task in tasks}
    known = (
        each.task.id for each in scan(journal, TASKS, _STANDING) if not (each.released or each.rehearsal)
    )
    return [id for id in known if fold(id) not in wanted]


def task_summaries(journal: Journal) -> list[TaskSummary]:
    return list(scan(journal, RESULTS, RESULTS.decoder))


def task_history(journal: Journal, task: str) -> TaskHistory:
    record, status = find_task(journal, printable(task)), _status(journal)
    if record is None:
        raise BadInput(f"{status.name} has no task {quoted(task)}")
    ids = dict.fromkeys([*(attempt.dialogue for attempt in record.attempts), record.dialogue])
    dialogues = list(filter(None, (journal.find(ATTEMPTS, id) for id in ids)))
    events = [(datetime.fromtimestamp(time, UTC), text) for time, text in record.events]
    return TaskHistory(
        task_result(record, status.name, status.may_move, status.providers),
        dialogues,
        record.passed_over,
        events,
    )


def find_task(journal: Journal, task: str) -> TaskRecord | None:
    """In any letter case."""
    return journal.find(TASKS, journal.find(SPELLINGS, fold(task)) or fold(task))


def listed_rows(journal: Journal) -> dict[str, tuple[object, ...]]:
    """By id, the fields of each row that the plan's file had when it was last read."""
    with collector_paused():
        listed = (each for each in scan(journal, TASKS, _STANDING) if each.plan == "listed")
        return {each.task.id: astuple(each.plan_row or each.task) for each in listed}


def plan_changes(
    journal: Journal, plan: Plan, attributes: Sequence[str], from_plan: bool, prune: bool = False
) -> list[Change]:
    """What the seeker would do with these rows: as its plan's file, or as a `request`."""
    with collector_paused():
        records = scan(journal, TASKS, TASKS.decoder)
        known = {fold(record.task.id): record for record in records if not record.rehearsal}
    listed = [record.task.id for record in known.values() if record.plan == "listed"] if from_plan else []
    if fault := cut_short(plan, listed, lambda id: known[fold(id)], attributes):
        raise BadInput(fault)
    changes = []
    for row in map(PlanRow.of, plan.tasks):
        record = known.pop(fold(row.id), None)
        if record and (fault := misspelt(record, row)):
            raise BadInput(f"task {quoted(row.id)}: {fault}")
        if action := action_for(record, row, attributes, from_plan):
            changes.append(describe(record, row, action, attributes))
    for id, record in known.items() if plan.readable else ():
        if (
            not record.released
            and id not in plan.unusable
            and (prune or (from_plan and record.plan in ("listed", "dropped")))
        ):
            changes.append(describe(record, record.task, "release" if prune else "drop", attributes))
    return changes


def beliefs(journal: Journal) -> dict[str, Beliefs]:
    stored = {provider: held for _, provider, held in journal.rows(BELIEFS)}
    return corrected_beliefs(stored, read_closures(journal))


def latest_encounters(journal: Journal, count: int) -> list[Encounter]:
    """Newest first."""
    return list(journal.records(ENCOUNTERS, "ORDER BY number DESC LIMIT ?", count))


def select_attempts(task: str, provider: str) -> Selection:
    return Selection(ATTEMPTS, "$.opened").having("$.note.task", task).having("$.note.provider", provider)


def rehearsals(journal: Journal, dialogues: Iterable[Dialogue[Attempt]]) -> set[str]:
    """The ids of those dialogues whose task was a conformance test."""
    records = ((dialogue.id, journal.find(TASKS, dialogue.note.task)) for dialogue in dialogues)
    return {id for id, record in records if record and record.rehearsal}


def _status(journal: Journal) -> Status:
    return journal.find(STATUS, "") or Status("", "seeker", 0)
