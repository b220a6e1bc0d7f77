"""`sutler results`."""

from typing import Annotated

import typer

from sutler.agents.launcher.results import read_results
from sutler.cli.options import Folder, Json, State, locate
from sutler.cli.outcomes import show, write_csv
from sutler.protocols.errors import BadInput


def results(
    folder: Folder,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the tasks as CSV.")] = False,
    state: State = None,
) -> None:
    if as_json and as_csv:
        raise BadInput("choose one of --json and --csv")
    found = read_results(*locate(folder, state))
    if as_csv:
        write_csv(found.tasks)
    else:
        show(found, as_json)
