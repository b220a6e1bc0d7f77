"""`sutler invite`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.deployment import invitation
from sutler.cli.options import Folder, State, locate
from sutler.cli.terminal import say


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
    say(f"On the other machine: {unpack} {shlex.quote(output.name)} && sutler up {name}")
    if any(file.startswith("state/watermarks/") for file in packed.files):
        say(
            f"{name} may have run elsewhere, as after an earlier invitation, so it first compares bookings.",
            "yellow",
        )
        if coalition.members[name].role == "provider":
            say("It then waits until its stock is counted there, and `sutler resume` is run.", "yellow")
    if coalition.member_path(name).exists():
        say(f"Once it runs there, delete {coalition.member_path(name)}, so that it isn't run here too.")
