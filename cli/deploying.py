"""Commands that take a coalition to other machines and into containers."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.options import Folder, State, locate
from sutler.protocols.errors import Failure

USUAL_UID = 1000


def invite(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A member, or a name in `accounts`.")],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="A .tgz, or a .zip. [default: NAME.tgz]"),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="How the guest reaches this machine. [default: --listen's]"),
    ] = None,
    state: State = None,
) -> None:
    """Pack what one member or person needs to join from another machine."""
    from sutler.agents.deployment import invitation
    from sutler.cli.terminal import say

    coalition, state = locate(folder, state)
    name = coalition.find_account(name)
    output = output or Path(f"{name}.tgz")
    packed = invitation.invite(coalition, state, name, output, host)
    say(f"Wrote {output}, for joining {packed.host} on port {packed.port}: {', '.join(packed.files)}.")
    say("It holds a password, so send it privately.", "yellow")
    if name not in coalition.members:
        say("Its README.txt says how to set up a chat client.")
        return
    unpack = "unzip" if output.suffix.lower() == ".zip" else "tar xf"
    say(f"On the other machine: {unpack} {output.name} && sutler up {name}")
    if coalition.member_path(name).exists():
        say(f"Once it runs there, delete {coalition.member_path(name)}, so that it isn't run here too.")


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
    """Write a Compose file: the server, a container for each agent, and the dashboard."""
    from sutler.agents.deployment.compose import Composition
    from sutler.cli.terminal import say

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


def health(folder: Folder, state: State = None) -> None:
    """Check that the server answers, with a certificate that its members trust."""
    from sutler.agents.processes.federation import own_domain
    from sutler.agents.xmpp.login import find_server
    from sutler.server.health import check

    coalition, state = locate(folder, state)
    host, port, ca = find_server(state)
    if not host:
        raise Failure(f"no server has been started for {folder}, and SUTLER_HOST names none")
    domain = own_domain(coalition, state)
    check(host, port, domain, ca)
    print(f"{domain} is served at {host}:{port}, with a trusted certificate.")
