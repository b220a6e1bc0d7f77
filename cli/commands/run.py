"""`sutler run`."""

import asyncio
import logging
import signal
from contextlib import suppress
from typing import Annotated

import typer

from sutler.agents.launcher.results import gather
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.processes.worker import run_member, until_signalled
from sutler.agents.seeker.queries import read_journal
from sutler.cli.options import Folder, Once, State, locate
from sutler.cli.outcomes import fail_if_refused, show_tasks


def run(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    once: Once = False,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to keep trying a server that is down at first.")
    ] = 20,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    name = coalition.find(name)
    log_to_terminal(logging.INFO)
    log = logging.getLogger(f"sutler.{name}")
    with suppress(KeyboardInterrupt):
        work = run_member(folder, state, name, once, wait, lambda event: log.info(event.kind))
        asyncio.run(until_signalled(work, [signal.SIGINT, signal.SIGTERM]))
    if once and coalition.members[name].role == "seeker":
        with read_journal(state, name) as journal:
            results = gather([journal], coalition.seed)
        show_tasks(results.tasks)
        fail_if_refused(results.refused_plans)
