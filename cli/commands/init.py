"""`sutler init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.files.depots import read_depots
from sutler.agents.launcher.starter import write_from_stock, write_starter
from sutler.cli.terminal import say


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    stock: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Make the providers from a table of depots, items and counts."),
    ] = None,
) -> None:
    command = shlex.join(["sutler", "up", str(folder), "--once"])
    if stock is None:
        write_starter(folder)
        say(f"Wrote the starter coalition to {folder}. Next: {command}")
        return
    depots = read_depots(stock)
    write_from_stock(folder, depots)
    for sentence in depots.reading:
        say(sentence)
    say(f"Wrote a coalition to {folder}, with a provider for each depot. Next: {command}")
