"""Commands that have a seeker explain itself."""

from typing import Annotated

import typer

from sutler.cli.options import Folder, Json, Seeker, State, TaskId, locate


def beliefs(
    folder: Folder,
    seeker: Seeker,
    provider: Annotated[str | None, typer.Argument(metavar="[PROVIDER]")] = None,
    as_json: Json = False,
    state: State = None,
) -> None:
    """Show what a seeker believes about each provider."""
    from sutler.agents.seeker.queries import read_beliefs
    from sutler.cli.explanations import show_beliefs
    from sutler.cli.terminal import print_json

    coalition, state = locate(folder, state)
    found = read_beliefs(state, coalition.find(seeker, "seeker"))
    if provider:
        found = {name: held for name, held in found.items() if name == coalition.find(provider, "provider")}
    if as_json:
        print_json(found)
    else:
        show_beliefs(found)


def why(folder: Folder, seeker: Seeker, task: TaskId, as_json: Json = False, state: State = None) -> None:
    """Show whom a seeker asked for a task, why, and what was said."""
    from sutler.agents.seeker.queries import read_history
    from sutler.cli.explanations import show_history
    from sutler.cli.terminal import print_json

    coalition, state = locate(folder, state)
    history = read_history(state, coalition.find(seeker, "seeker"), task)
    if as_json:
        print_json(history)
    else:
        show_history(history)
