"""Commands that show a coalition in a browser."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.options import Folder, State, locate
from sutler.protocols.errors import Failure


def dashboard(
    folder: Folder,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="[default: 8642, or any if that is taken]"),
    ] = None,
    listen: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="There is no login: change this only in a container."),
    ] = "127.0.0.1",
    state: State = None,
) -> None:
    """Serve a live, read-only page from the journals on this machine."""
    import signal

    from sutler.dashboard.live import serving
    from sutler.dashboard.markup import prepare

    _, state = locate(folder, state)
    with suppress(KeyboardInterrupt), serving(folder, state, port, listen) as address:
        prepare()
        print(f"The dashboard is at {address} (Ctrl-C stops it)", flush=True)
        while True:
            signal.pause()


def report(
    folder: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")],
    private: Annotated[
        bool, typer.Option("--private", help="Add dialogues, beliefs and owners. Not for forwarding.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date, a date and time, or a span such as 12h.")
    ] = None,
    state: State = None,
) -> None:
    """Write outcomes, shortfalls and bookings as one HTML file that opens offline."""
    from sutler.cli.terminal import note
    from sutler.dashboard.moments import read_since
    from sutler.dashboard.report import write_report

    coalition, state = locate(folder, state)
    roster = write_report(coalition, state, output, private, None if since is None else read_since(since))
    if absent := roster.whose("not here"):
        note(f"Left out, having no journal on this machine: {', '.join(agent.name for agent in absent)}.")
    note(f"Wrote {output}" + (". It holds private facts: don't forward it." if private else ""))
    if unreadable := roster.whose("unreadable"):
        raise Failure("\n".join(f"the report lacks {agent.name}: {agent.trouble}" for agent in unreadable))
