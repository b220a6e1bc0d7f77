"""`sutler init`."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.launcher.starter import write_starter
from sutler.cli.terminal import say


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    write_starter(folder)
    say(f"Wrote the starter coalition to {folder}. Next: sutler up {folder} --once")
