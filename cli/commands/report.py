"""`sutler report`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.files.spelling import match
from sutler.cli.options import Folder, State, locate
from sutler.cli.terminal import note
from sutler.dashboard.export import CsvTable
from sutler.dashboard.moments import read_since
from sutler.dashboard.report import write_export, write_report
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from sutler.dashboard.situation import Situation
from sutler.protocols.errors import BadInput, Failure

Only = Annotated[str, typer.Option(metavar="NAME", help="Leave out all others.", show_default=False)]


def report(
    folder: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    private: Annotated[
        bool, typer.Option("--private", help="Add dialogues, beliefs and owners. Not for forwarding.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="A date, a date and time, or a span such as 12h.")
    ] = None,
    seeker: Only = "",
    provider: Only = "",
    resource: Only = "",
    table: Annotated[
        CsvTable | None, typer.Option("--csv", help="Write this table as CSV, not HTML.")
    ] = None,
    hxl: Annotated[bool, typer.Option("--hxl", help="Give the CSV a row of HXL tags.")] = False,
    semicolons: Annotated[
        bool, typer.Option("--semicolons", help="Separate the CSV for an Excel that has decimal commas.")
    ] = False,
    state: State = None,
) -> None:
    if not table and (hxl or semicolons or output.suffix.lower() == ".csv"):
        raise BadInput("for CSV, say which table: --csv tasks or --csv movements")
    coalition, state = locate(folder, state)
    start = None if since is None else read_since(since, coalition.zone)
    only = Search(
        seeker=_known("seeker", seeker, coalition.named("seeker")),
        provider=_known("provider", provider, coalition.named("provider")),
        resource=_known("resource", resource, coalition.resources),
    )
    if table:
        roster = Roster(coalition, state)
        situation = Situation(roster, private, start, only)
        write_export(situation, output, table, hxl, ";" if semicolons else ",")
    else:
        roster = write_report(coalition, state, output, private, start, only)
    if absent := roster.whose("not here"):
        note(f"Left out, having no journal on this machine: {', '.join(agent.name for agent in absent)}.")
    if doubted := [agent.name for agent in roster.agents.values() if agent.doubt]:
        note(f"Known to be incomplete, so their figures may be wrong: {', '.join(doubted)}.")
    note(f"Wrote {output}" + (". It holds private facts: don't forward it." if private else ""))
    if unreadable := roster.whose("unreadable"):
        raise Failure("\n".join(f"the report lacks {agent.name}: {agent.trouble}" for agent in unreadable))


def _known(option: str, text: str, names: Iterable[str]) -> str:
    try:
        return text and match(text, names)
    except ValueError as error:
        raise BadInput(f"--{option}: {error}") from None
