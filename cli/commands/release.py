"""`sutler release`."""

from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.cli.options import Folder, Json, Seeker, State, TaskId, locate
from sutler.cli.terminal import print_json, say


def release(folder: Folder, seeker: Seeker, task: TaskId, as_json: Json = False, state: State = None) -> None:
    coalition, state = locate(folder, state)
    result = call_running(
        coalition, state, coalition.find(seeker, "seeker"), lambda client: calls.release(client, task)
    )
    if as_json:
        print_json(result)
    else:
        say(f"{result.id} is released" + (f", but {result.why}." if result.why else "."))
