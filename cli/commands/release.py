"""`sutler release`."""

from sutler.agents.launcher.calls import name
from sutler.cli.options import Folder, Json, Seeker, State, TaskId
from sutler.cli.task_commands import run_task_command
from sutler.protocols.control import GiveBack


def release(folder: Folder, seeker: Seeker, task: TaskId, as_json: Json = False, state: State = None) -> None:
    run_task_command(folder, state, seeker, GiveBack(name(task)), as_json)
