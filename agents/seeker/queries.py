"""A seeker's account of itself, read from its journal."""

from pathlib import Path

from msgspec import Struct

from sutler.agents.files.text import printable, quoted
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.records import ATTEMPTS, BELIEFS, TASKS, Attempt
from sutler.agents.seeker.strategy import Beliefs, Option
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import TaskResult


class TaskHistory(Struct, frozen=True):
    result: TaskResult
    dialogues: list[Dialogue[Attempt]]
    passed_over: tuple[Option, ...]
    """The providers that were weighed when the seeker chose to ask no one."""


def read_beliefs(state: Path, seeker: str) -> dict[str, Beliefs]:
    with _journal(state, seeker) as journal:
        return {provider: beliefs for _, provider, beliefs in journal.rows(BELIEFS, "ORDER BY key")}


def read_history(state: Path, seeker: str, task: str) -> TaskHistory:
    with _journal(state, seeker) as journal:
        record = journal.find(TASKS, printable(task))
        if record is None:
            raise BadInput(f"{seeker} has no task {quoted(task)}")
        dialogues = (
            journal.find(ATTEMPTS, id)
            for id in [*(tried.dialogue for tried in record.tried), record.dialogue]
        )
        return TaskHistory(record.result(seeker), list(filter(None, dialogues)), record.passed_over)


def _journal(state: Path, seeker: str) -> Journal:
    path = journal_path(state, seeker)
    if not path.exists():
        raise Failure(f"{seeker} has not run on this machine: there is no {path}")
    return Journal.read(path)
