"""What can be read from a seeker's journal: results, each task's history, and beliefs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from sutler.agents.files.text import printable, quoted
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.scanning import scan
from sutler.agents.runtime.selection import Selection
from sutler.agents.runtime.status import STATUS
from sutler.agents.seeker.records import ATTEMPTS, BELIEFS, ENCOUNTERS, RESULTS, TASKS, Attempt, TaskSummary
from sutler.agents.seeker.strategy import Beliefs, Encounter, Option
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import TaskResult


class TaskHistory(Struct, frozen=True):
    result: TaskResult
    dialogues: list[Dialogue[Attempt]]
    passed_over: tuple[Option, ...]
    """The providers that were weighed when the seeker chose to ask no one."""


def read_journal(state: Path, seeker: str) -> Journal:
    path = journal_path(state, seeker)
    if not path.exists():
        raise Failure(f"{seeker} has not run on this machine: there is no {path}")
    return Journal.read(path)


def task_results(journal: Journal, ids: Iterable[str] | None = None) -> list[TaskResult]:
    """Of the tasks with these ids, or else of all, in the order of their arrival."""
    records = journal.records(TASKS) if ids is None else (journal.find(TASKS, id) for id in ids)
    seeker = _name(journal)
    return [record.result(seeker) for record in records if record and not record.rehearsal]


def task_summaries(journal: Journal) -> list[TaskSummary]:
    return list(scan(journal, RESULTS, RESULTS.decoder))


def task_history(journal: Journal, task: str) -> TaskHistory:
    record = journal.find(TASKS, printable(task))
    if record is None:
        raise BadInput(f"{_name(journal)} has no task {quoted(task)}")
    ids = [*(attempt.dialogue for attempt in record.attempts), record.dialogue]
    dialogues = list(filter(None, (journal.find(ATTEMPTS, id) for id in ids)))
    return TaskHistory(record.result(_name(journal)), dialogues, record.passed_over)


def beliefs(journal: Journal) -> dict[str, Beliefs]:
    return {provider: held for _, provider, held in journal.rows(BELIEFS, "ORDER BY key")}


def latest_encounters(journal: Journal, count: int) -> list[Encounter]:
    """Newest first."""
    return list(journal.records(ENCOUNTERS, "ORDER BY number DESC LIMIT ?", count))


def select_tasks(outcomes: Sequence[str], resource: str, part_of_id: str) -> Selection:
    """An empty filter lets everything through."""
    tasks = Selection(RESULTS, "$.submitted").having("$.outcome", *outcomes).having("$.resource", resource)
    return tasks.where("instr(lower(key), lower(?))", part_of_id) if part_of_id else tasks


def select_attempts(task: str, provider: str) -> Selection:
    return Selection(ATTEMPTS, "$.opened").having("$.note.task", task).having("$.note.provider", provider)


def rehearsals(journal: Journal, dialogues: Iterable[Dialogue[Attempt]]) -> set[str]:
    """The ids of those dialogues whose task was a conformance test."""
    records = ((dialogue.id, journal.find(TASKS, dialogue.note.task)) for dialogue in dialogues)
    return {id for id, record in records if record and record.rehearsal}


def _name(journal: Journal) -> str:
    status = journal.find(STATUS, "")
    return status.name if status else ""
