"""`sutler why`."""

from sutler.agents.seeker import queries
from sutler.cli.explanations import show_history
from sutler.cli.options import Folder, Json, Seeker, State, TaskId, locate
from sutler.cli.terminal import print_json


def why(folder: Folder, seeker: Seeker, task: TaskId, as_json: Json = False, state: State = None) -> None:
    coalition, state = locate(folder, state)
    with queries.read_journal(state, coalition.find(seeker, "seeker")) as journal:
        history = queries.task_history(journal, task)
    if as_json:
        print_json(history)
    else:
        show_history(history, coalition.zone)
