"""`sutler beliefs`."""

from typing import Annotated

import typer

from sutler.agents.seeker import queries
from sutler.cli.beliefs import show_beliefs
from sutler.cli.options import Folder, Json, Seeker, State, locate
from sutler.cli.terminal import print_json


def beliefs(
    folder: Folder,
    seeker: Seeker,
    provider: Annotated[str | None, typer.Argument(metavar="[PROVIDER]")] = None,
    as_json: Json = False,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    with queries.read_journal(state, coalition.find(seeker, "seeker")) as journal:
        found = queries.beliefs(journal)
    if provider is not None:
        provider = coalition.find(provider, "provider")
        found = {name: held for name, held in found.items() if name == provider}
    if as_json:
        print_json(found)
    else:
        show_beliefs(found)
