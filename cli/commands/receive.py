"""`sutler receive`."""

from typing import Annotated

import typer

from sutler.agents.launcher.calls import name
from sutler.cli.options import Folder, Json, Seeker, State, TaskId
from sutler.cli.task_commands import run_task_command
from sutler.protocols.control import Receive
from sutler.protocols.tasks import MAX_QUANTITY


def receive(
    folder: Folder,
    seeker: Seeker,
    task: TaskId,
    quantity: Annotated[
        int | None, typer.Argument(metavar="[N]", min=1, max=MAX_QUANTITY, help="[default: all on their way]")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back a receipt that was a mistake.")] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    run_task_command(folder, state, seeker, Receive(name(task), quantity, undo), as_json)
