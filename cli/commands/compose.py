"""`sutler compose`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.deployment.compose import Composition
from sutler.cli.options import Folder, locate
from sutler.cli.terminal import say

USUAL_UID = 1000


def compose(
    folder: Folder,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="[default: DIR/docker-compose.yml]")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(metavar="CHECKOUT", help="Build from a checkout. [default: a copy of this Sutler]"),
    ] = None,
    uid: Annotated[
        int | None,
        typer.Option(min=1, max=2**31 - 1, help="The containers' user. [default: you, or 1000 for root]"),
    ] = None,
) -> None:
    coalition, _ = locate(folder)
    output = output or folder / "docker-compose.yml"
    composition = Composition(coalition, output, uid or os.getuid() or USUAL_UID, source)
    composition.write()
    members = composition.members
    if others := [name for name in coalition.members if name not in members]:
        say(f"No container for those whose file or server is elsewhere: {', '.join(others)}.", "yellow")
    for name in members:
        if composition.service_name(name) != name:
            say(f"The service of the member {name} is called {composition.service_name(name)}.")
    say(f"Wrote {output}. Next: docker compose -f {output} up --remove-orphans")
