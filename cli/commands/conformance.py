"""`sutler conformance`."""

import asyncio
import signal
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.conformance.logins import open_session
from sutler.agents.conformance.runner import Runner, pick
from sutler.agents.conformance.verdicts import Result, RunReport
from sutler.agents.launcher.starter import write_starter
from sutler.agents.processes.worker import until_signalled
from sutler.cli.options import Folder, Json, State, locate
from sutler.cli.terminal import heading, print_json, progress, say
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.errors import BadInput, Failure

TRANSCRIPTS = 3
"""For each requirement that only earned warnings. Every failure is shown with its own."""


def conformance(
    folder: Folder,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The member to test.")] = None,
    init: Annotated[bool, typer.Option("--init", help="Write the fixture coalition to DIR instead.")] = False,
    speaker: Annotated[
        str | None,
        typer.Option("--as", metavar="MEMBER", help="Speak as this one. [default: one that is offline]"),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Just the cases with this requirement or title.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    patience: Annotated[float, typer.Option(min=0.1, max=600, help="Seconds to wait for a reply.")] = 5,
    may_interrupt: Annotated[
        bool,
        typer.Option("--may-interrupt", help="Test a provider without its file, though it may ask a person."),
    ] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    if init == bool(name):
        raise BadInput("give either the NAME of a member to test, or --init to write the fixture coalition")
    if not name:
        _write_fixture(folder)
        return

    coalition, state = locate(folder, state)
    name, speaker = coalition.find(name), speaker and coalition.find(speaker)
    cases, reports = pick(coalition.members[name].role, only or ()), list[RunReport]()

    async def run() -> None:
        async with open_session(coalition, state, name, speaker, patience, may_interrupt) as session:
            with progress(f"Testing {name}", len(cases)) as advance:
                reports.append(await Runner(session).run(only or (), advance))

    asyncio.run(until_signalled(run(), [signal.SIGINT, signal.SIGTERM]))
    if not reports:
        raise Failure("stopped before the end")
    report, counts = reports[0], reports[0].counts
    if as_json:
        print_json(report)
    else:
        _show(report)
    if counts["failed"] or (strict and counts["warning"]):
        raise typer.Exit(1)


def _write_fixture(folder: Path) -> None:
    write_starter(folder, "conformance")
    say(f"Wrote the fixture coalition to {folder}. Next:")
    say(f"  sutler server {folder}")
    say(
        f"  sutler credentials {folder} provider    (or seeker, or coordinator; log your agent in with these)"
    )
    say(f"  sutler conformance {folder} provider")


def _show(report: RunReport) -> None:
    accounts = ", ".join(dict.fromkeys(account for account in report.spoke_as.values()))
    say(f"Tested the {report.role} {report.member}, speaking as {accounts}.")
    skips: defaultdict[str, list[str]] = defaultdict(list)
    warned: defaultdict[str | None, int] = defaultdict(int)
    for result in report.cases:
        if result.verdict == "skipped":
            skips[result.detail].append(result.case)
        elif result.verdict != "passed":
            warned[result.broken] += result.verdict == "warning"
            _show_breach(
                result, transcript=result.verdict == "failed" or warned[result.broken] <= TRANSCRIPTS
            )
    if skips:
        heading("Skipped")
    for reason, titles in skips.items():
        say(f"{len(titles):4}  {reason}" + (f" ({titles[0]})" if len(titles) == 1 else ""))
    counts = report.counts
    say()
    say(
        f"{counts['passed']} passed, {counts['failed']} failed, {counts['warning']} with a warning, "
        f"{counts['skipped']} skipped, in {report.seconds:g} s.",
        "bold red" if counts["failed"] else "bold green",
    )


def _show_breach(result: Result, transcript: bool) -> None:
    say()
    say(
        f"{result.verdict.upper()}  {result.case}: {result.detail}",
        "red" if result.verdict == "failed" else "yellow",
    )
    say(f"  {result.broken}: {REQUIREMENTS[result.broken or result.requirement].text}")
    for line in result.transcript if transcript else ():
        say(
            f"  {line.seconds:6.2f}  {line.sender}: {line.body}",
            "" if line.sender.startswith("kit as") else "bold",
        )
