"""A seeker's account of itself, read from its journal."""

from pathlib import Path

from msgspec import Struct

from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.journal import Journal, journal_path
from sutler.agents.common.text import printable, quoted
from sutler.agents.seeker.records import ATTEMPTS, BELIEFS, JOBS, Attempt
from sutler.agents.seeker.strategy import Beliefs, Option
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import TaskResult


class Story(Struct, frozen=True):
    result: TaskResult
    dialogues: list[Dialogue[Attempt]]
    passed_over: tuple[Option, ...]
    """The providers that were weighed when the seeker chose to ask no one."""


def read_beliefs(state: Path, seeker: str) -> dict[str, Beliefs]:
    with _journal(state, seeker) as journal:
        return {provider: beliefs for _, provider, beliefs in journal.rows(BELIEFS, "ORDER BY key")}


def read_story(state: Path, seeker: str, task: str) -> Story:
    with _journal(state, seeker) as journal:
        job = journal.find(JOBS, printable(task))
        if job is None:
            raise BadInput(f"{seeker} has no task {quoted(task)}")
        dialogues = (
            journal.find(ATTEMPTS, id) for id in [*(tried.dialogue for tried in job.tried), job.dialogue]
        )
        return Story(job.result(seeker), list(filter(None, dialogues)), job.passed_over)


def _journal(state: Path, seeker: str) -> Journal:
    path = journal_path(state, seeker)
    if not path.exists():
        raise Failure(f"{seeker} has not run on this machine: there is no {path}")
    return Journal.read(path)
