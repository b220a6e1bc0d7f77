"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.coalition.public import Coalition, load_coalition

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds coalition.toml.")]
State = Annotated[
    Path | None, typer.Option("--state", metavar="PATH", help="Secrets and journals. [default: DIR/state]")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Once = Annotated[bool, typer.Option("--once", help="Stop when the plans are finished.")]
Port = Annotated[
    int | None, typer.Option(min=1, max=65535, help="The server's port. [default: the last one, or any]")
]
Listen = Annotated[str, typer.Option(metavar="ADDRESS", help="The address on which the server listens.")]
Site = Annotated[
    str | None,
    typer.Option(metavar="DOMAIN", help="Which of the coalition's [sites] this is. Needed only once."),
]
Seeker = Annotated[str, typer.Argument(metavar="SEEKER")]
Provider = Annotated[str, typer.Argument(metavar="PROVIDER")]
TaskId = Annotated[str, typer.Argument(metavar="TASK", help="The task's id in its plan.")]


def locate(folder: Path, state: Path | None = None) -> tuple[Coalition, Path]:
    """The coalition, and its state folder."""
    return load_coalition(folder), state or folder / "state"
