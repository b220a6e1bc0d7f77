"""`sutler study faults`."""

import asyncio
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.processes.logs import log_to_terminal
from sutler.cli.options import Json
from sutler.cli.terminal import print_json, progress, say, table
from sutler.protocols.errors import Failure
from sutler.studies.faults.run import FaultRun


def faults(
    tasks: Annotated[int, typer.Option(min=3, max=100_000)] = 10_000,
    faults: Annotated[int, typer.Option(min=1, max=2000)] = 200,
    outages: Annotated[
        int, typer.Option(min=0, max=50, help="Further server outages, to time recovery.")
    ] = 5,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    log_to_terminal(logging.CRITICAL)
    folder = Path(tempfile.mkdtemp(prefix="sutler-faults-"))
    with progress("Faults", faults) as done:
        verdict = asyncio.run(FaultRun(folder, tasks, faults, seed, outages).run(done))
    if as_json:
        print_json(verdict)
    else:
        table(["fault", ">times"], verdict.faults.items())
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in verdict.outcomes.items())
        say(f"{verdict.tasks} tasks: {outcomes}.")
        say(f"{verdict.dialogues} dialogues, {verdict.given_up} given up, {verdict.approvals} approved.")
        for title, counts in (("Commands", verdict.commands), ("In the ledgers", verdict.movements)):
            say(f"{title}: {', '.join(f'{count} {kind}' for kind, count in sorted(counts.items()))}.")
        say(f"{verdict.chat_tasks} more tasks were asked for in chat.")
        if verdict.recoveries:
            seconds = ", ".join(f"{took:.1f}" for took in verdict.recoveries)
            say(f"Working again after the server's return: {seconds} s.")
        say(f"The audit found {len(verdict.problems)} problems.", "bold")
    if verdict.problems:
        raise Failure("\n".join([f"the journals are kept in {folder}", *verdict.problems]))
    shutil.rmtree(folder)
