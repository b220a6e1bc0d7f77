"""`sutler request`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from sutler import __version__
from sutler.agents.coalition.public import Coalition
from sutler.agents.files.plans import Plan
from sutler.agents.files.spelling import fold
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.agents.launcher.memory import read_with_new_names
from sutler.agents.launcher.results import Results
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.runtime.journal import Journal, in_use, journal_path
from sutler.agents.seeker.advice import DryRun, advise, read_experience
from sutler.agents.seeker.config import SeekerConfig, load_plan, load_seeker, tellable
from sutler.agents.seeker.queries import absent_from, plan_changes, read_journal, task_results, worth_sending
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
    try:
        if dry_run:
            _dry_run(coalition, state, seeker, config, tasks, prune, as_json)
            return
        sent, pruned = _select(journal_path(state, seeker), tasks, retry, prune)
        with progress("Resourcing", len(sent)) as done:
            outcomes = call_running(
                coalition, state, seeker, lambda client: calls.request(client, sent, retry, pruned, done)
            )
    except BadInput as error:
        raise BadInput(*(f"{plan}: {problem}" for problem in error.problems)) from None
    if pruned:
        more = f" and {len(pruned) - MAX_ROWS} more" * (len(pruned) > MAX_ROWS)
        note(f"Released, since {plan} lacks them: {', '.join(pruned[:MAX_ROWS])}{more}")
    unchanged = len(tasks) - len(sent)
    if unchanged and as_json:
        with read_journal(state, seeker) as journal:
            outcomes = task_results(journal, [task.id for task in tasks])
    elif unchanged:
        say(f"{unchanged:,} rows are unchanged, and left out here; `sutler results` has them.", "dim")
    if as_json or outcomes or not (unchanged or pruned):
        show(Results(__version__, coalition.seed, {seeker: config.strategy}, outcomes), as_json)


def _select(path: Path, tasks: list[Task], retry: bool, prune: bool) -> tuple[list[Task], list[str]]:
    """The rows to send, and the ids to release. Only a running seeker's journal is sure to be current."""
    if not in_use(path):
        if prune:
            seeker = path.parent.name
            raise Failure(f"--prune reads the journal of {seeker}, which is not running on this machine")
        return tasks, []
    with Journal.read(path) as journal:
        sent = tasks if retry else worth_sending(journal, tasks)
        return sent, absent_from(journal, tasks) if prune else []


def _dry_run(
    coalition: Coalition,
    state: Path,
    seeker: str,
    config: SeekerConfig,
    tasks: list[Task],
    prune: bool,
    as_json: bool,
) -> None:
    with read_with_new_names(coalition, state, seeker) as journal:
        changes = plan_changes(journal, Plan(tasks), tellable(config.setting), from_plan=False, prune=prune)
        experience = read_experience(journal)
    weighed = tasks
    if len(tasks) > ROWS_ADVISED and not as_json:
        changed = {fold(change.id) for change in changes}
        weighed = sorted(tasks, key=lambda task: fold(task.id) not in changed)[:ROWS_ADVISED]
    advice = advise(coalition, seeker, config, experience, weighed)
    if as_json:
        print_json(DryRun(changes, advice))
        return
    show_changes(changes)
    show_advice(advice)
    if len(weighed) < len(tasks):
        say(f"These are {len(weighed)} of {len(tasks):,} rows, any that change first; --json has all.", "dim")
