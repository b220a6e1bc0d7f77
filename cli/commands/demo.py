"""`sutler demo`."""

import logging
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.launcher.starter import write_starter
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.processes.running import running
from sutler.cli import tour
from sutler.cli.demo_script import observed_enough
from sutler.cli.options import Json, locate


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="[default: a temporary folder]")
    ] = None,
    be_owner: Annotated[bool, typer.Option("--be-owner", help="Answer the consultation yourself.")] = False,
    as_json: Json = False,
) -> None:
    folder = folder or Path(tempfile.mkdtemp(prefix="sutler-demo-"))
    write_starter(folder)
    coalition, state = locate(folder)
    log_to_terminal(logging.INFO)
    log = logging.getLogger("sutler")
    log.info(
        "starting a server and the %d agents of %s, in %s", len(coalition.members), coalition.name, folder
    )
    with running(coalition, state, list(coalition.members)) as members:
        log.info("the seekers are resourcing their plans")
        members.run_until(members.plans_finished)
        if not as_json:
            tour.show_dialogues(coalition, state)
        tour.consult(coalition, state, be_owner, quiet=as_json)
        tour.make_room(coalition, state, quiet=as_json)
        log.info("the coordinators are observing their owners and comparing notes")
        members.run_until(lambda: observed_enough(coalition, state))
    tour.conclude(coalition, state, as_json)
