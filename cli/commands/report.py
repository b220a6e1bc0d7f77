"""`sutler report`."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.options import Folder, State, locate
from sutler.cli.terminal import note
from sutler.dashboard.moments import read_since
from sutler.dashboard.report import write_report
from sutler.protocols.errors import Failure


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
    coalition, state = locate(folder, state)
    start = None if since is None else read_since(since, coalition.zone)
    roster = write_report(coalition, state, output, private, start)
    if absent := roster.whose("not here"):
        note(f"Left out, having no journal on this machine: {', '.join(agent.name for agent in absent)}.")
    note(f"Wrote {output}" + (". It holds private facts: don't forward it." if private else ""))
    if unreadable := roster.whose("unreadable"):
        raise Failure("\n".join(f"the report lacks {agent.name}: {agent.trouble}" for agent in unreadable))
