"""`sutler request`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from sutler import __version__
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.agents.launcher.results import Results
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.seeker.config import load_plan, load_seeker
from sutler.cli.options import Folder, Json, Seeker, State, locate
from sutler.cli.outcomes import show
from sutler.cli.terminal import progress
from sutler.protocols.errors import BadInput


def request(
    folder: Folder,
    seeker: Seeker,
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A CSV or xlsx file of tasks.")],
    retry: Annotated[
        bool, typer.Option("--retry", help="Go after the shortfalls of known tasks too.")
    ] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    seeker = coalition.find(seeker, "seeker")
    config = load_seeker(coalition, seeker)
    tasks = load_plan(plan, coalition, config)
    log_to_terminal(logging.INFO)
    try:
        with progress("Resourcing", len(tasks)) as done:
            outcomes = call_running(
                coalition, state, seeker, lambda client: calls.request(client, tasks, retry, done)
            )
    except BadInput as error:
        raise BadInput(*(f"{plan}: {problem}" for problem in error.problems)) from None
    show(Results(__version__, coalition.seed, {seeker: config.strategy}, outcomes), as_json)
