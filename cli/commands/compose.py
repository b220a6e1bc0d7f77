"""`sutler compose`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer
import tzlocal

from sutler.agents.deployment.compose import Composition
from sutler.cli.options import Folder, locate
from sutler.cli.terminal import say
from sutler.protocols.errors import BadInput

USUAL_UID = 1000
USUAL_FILE = "docker-compose.yml"
OVERRIDE_FILE = "docker-compose.override.yml"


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
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose volumes to use. [default: its earlier name, or a new one]"),
    ] = None,
) -> None:
    coalition, _ = locate(folder)
    output = output or folder / USUAL_FILE
    zone = "UTC" if coalition.zone else _local_zone()
    composition = Composition(coalition, output, uid or os.getuid() or USUAL_UID, source, zone)
    project = composition.write(project)
    members = composition.members
    if others := [name for name in coalition.members if name not in members]:
        say(f"No container for those whose file or server is elsewhere: {', '.join(others)}.", "yellow")
    for name in members:
        if composition.service_name(name) != name:
            say(f"The service of the member {name} is called {composition.service_name(name)}.")
    if project:
        say(f"The project, whose volumes hold the journals, is {project}.")
    say(f"Wrote {output}. Next: {_next_command(output)}")


def _local_zone() -> str:
    try:
        name = tzlocal.get_localzone_name()
    except LookupError:
        name = None
    if not name:
        raise BadInput("this machine's time zone has no name; set `timezone` in coalition.toml")
    return name


def _next_command(output: Path) -> str:
    """Compose reads the override file by itself only if it is given no -f."""
    files = [] if output.name == USUAL_FILE else ["-f", output.name]
    if files and output.with_name(OVERRIDE_FILE).exists():
        files += ["-f", OVERRIDE_FILE]
    command = shlex.join(["docker", "compose", *files, "up", "--remove-orphans"])
    here = output.parent.resolve() == Path.cwd()
    return command if here else f"cd {shlex.quote(str(output.parent))} && {command}"
