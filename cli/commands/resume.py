"""`sutler resume`."""

from typing import Annotated

import typer

from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.cli.options import Folder, State, locate
from sutler.cli.terminal import say
from sutler.protocols.control import Resume


def resume(folder: Folder, name: Annotated[str, typer.Argument(metavar="NAME")], state: State = None) -> None:
    """It stops waiting for members that have yet to compare bookings, and takes its counts as true.

    What they were promised, it may promise again. If one returns, its bookings are restored, and any excess
    is cut.
    """
    coalition, state = locate(folder, state)
    name = coalition.find(name)
    call_running(coalition, state, name, lambda client: calls.send(client, Resume()))
    say(f"{name} goes on with its journal as it stands.")
