"""`sutler request`."""

import logging
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import typer

from sutler import __version__
from sutler.agents.files.plans import Plan
from sutler.agents.files.spelling import fold
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.agents.launcher.memory import read_with_new_names
from sutler.agents.launcher.results import Results
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.runtime.journal import Journal, in_use, journal_path
from sutler.agents.seeker.advice import DryRun, advise, read_experience
from sutler.agents.seeker.config import load_plan, load_seeker, tellable
from sutler.agents.seeker.queries import plan_changes, task_results, worth_sending
from sutler.agents.seeker.revisions import Change
from sutler.cli.advice import show_advice
from sutler.cli.options import Folder, Json, Seeker, State, locate
from sutler.cli.outcomes import MAX_ROWS, show, show_changes
from sutler.cli.terminal import note, print_json, progress, say
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Task

ROWS_ADVISED = 20


def request(
    folder: Folder,
    seeker: Seeker,
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A CSV or xlsx file of tasks.")],
    retry: Annotated[
        bool, typer.Option("--retry", help="Go after the shortfalls of known tasks too.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change and who might grant it. Send nothing.")
    ] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Release every task that the file lacks.")] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    seeker = coalition.find(seeker, "seeker")
    config = load_seeker(coalition, seeker)
    log_to_terminal(logging.INFO)
    tasks = load_plan(plan, coalition, config)
    path = journal_path(state, seeker)
    live, changes, sent = in_use(path), list[Change](), tasks
    if prune and not (dry_run or live):
        raise Failure(f"--prune reads the journal of {seeker}, which is not running on this machine")
    reading: AbstractContextManager[Journal]
    if dry_run:
        reading = read_with_new_names(coalition, state, seeker)
    else:
        reading = Journal.read(path) if live else Journal.in_memory()
    try:
        with reading as journal:
            if dry_run or prune:
                attributes = tellable(config.setting)
                changes = plan_changes(journal, Plan(tasks), attributes, from_plan=False, prune=prune)
            if dry_run:
                weighed = tasks if as_json else _worth_showing(tasks, changes)
                found = DryRun(changes, advise(coalition, seeker, config, read_experience(journal), weighed))
                if as_json:
                    print_json(found)
                else:
                    _show_dry_run(found, len(tasks))
                return
            if not retry:
                sent = worth_sending(journal, tasks)
        pruned = [change.id for change in changes if change.action == "release"]
        with progress("Resourcing", len(sent)) as done:
            outcomes = call_running(
                coalition, state, seeker, lambda client: calls.request(client, sent, retry, pruned, done)
            )
    except BadInput as error:
        raise BadInput(*(f"{plan}: {problem}" for problem in error.problems)) from None
    if pruned:
        more = f" and {len(pruned) - MAX_ROWS} more" * (len(pruned) > MAX_ROWS)
        note(f"Released, since {plan} lacks them: {', '.join(pruned[:MAX_ROWS])}{more}")
    if unchanged := len(tasks) - len(sent):
        if as_json:
            with Journal.read(path) as journal:
                outcomes = task_results(journal, [task.id for task in tasks])
        else:
            say(f"{unchanged:,} rows are unchanged, and left out here; `sutler results` has them.", "dim")
    if as_json or outcomes or not (unchanged or pruned):
        show(Results(__version__, coalition.seed, {seeker: config.strategy}, outcomes), as_json)


def _worth_showing(tasks: list[Task], changes: list[Change]) -> list[Task]:
    """Of a long plan, the rows that would change come first."""
    changed = {fold(change.id) for change in changes}
    if len(tasks) <= ROWS_ADVISED:
        return tasks
    return sorted(tasks, key=lambda task: fold(task.id) not in changed)[:ROWS_ADVISED]


def _show_dry_run(dry_run: DryRun, rows: int) -> None:
    show_changes(dry_run.changes)
    show_advice(dry_run.advice)
    if len(dry_run.advice) < rows:
        say(
            f"These are {len(dry_run.advice)} of {rows:,} rows, any that change first; --json has all.", "dim"
        )
