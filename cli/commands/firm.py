"""`sutler firm`."""

from typing import Annotated

import typer

from sutler.agents.launcher.calls import name
from sutler.cli.options import Folder, Json, Seeker, State, TaskId
from sutler.cli.task_commands import run_task_command
from sutler.protocols.control import Firm


def firm(
    folder: Folder,
    seeker: Seeker,
    task: TaskId,
    undo: Annotated[bool, typer.Option("--undo", help="Let them move again.")] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    run_task_command(folder, state, seeker, Firm(name(task), not undo), as_json)
