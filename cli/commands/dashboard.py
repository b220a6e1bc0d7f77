"""`sutler dashboard`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from sutler.cli.options import Folder, State, locate
from sutler.dashboard.live import serving
from sutler.dashboard.markup import prepare


def dashboard(
    folder: Folder,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="[default: the last one, 8642, or any]"),
    ] = None,
    listen: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="There is no TLS: change this only in a container."),
    ] = "127.0.0.1",
    state: State = None,
) -> None:
    _, state = locate(folder, state)
    with suppress(KeyboardInterrupt), serving(folder, state, port, listen) as address:
        prepare()
        print(f"The dashboard is at {address} (Ctrl-C stops it)", flush=True)
        while True:
            signal.pause()
