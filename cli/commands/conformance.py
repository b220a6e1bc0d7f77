"""`sutler conformance`."""

import asyncio
import signal
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.conformance.junit import junit, no_report
from sutler.agents.conformance.logins import open_session
from sutler.agents.conformance.runner import Runner, RunOptions, pick
from sutler.agents.conformance.session import REPLY_TIMEOUT
from sutler.agents.conformance.verdicts import Level, Result, RunReport
from sutler.agents.launcher.starter import write_starter
from sutler.agents.processes.worker import until_signalled
from sutler.cli.options import Folder, Json, State, locate
from sutler.cli.terminal import heading, print_json, progress, say
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.errors import BadInput, Failure

TRANSCRIPTS = 3
"""For each requirement. `--json` and `--junit` have them all."""
DEFAULT = RunOptions()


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
    level: Annotated[
        Level | None,
        typer.Option(help="Test up to this level, and exit 1 below it. [default: what it shows]"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the first generated run.")] = DEFAULT.seed,
    runs: Annotated[int, typer.Option(min=1, max=100_000, help="How many runs to generate.")] = DEFAULT.runs,
    shrink: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Time for shortening generated runs that fail.")
    ] = DEFAULT.shrinking,
    budget: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Begin no case after this long, and exit 1.")
    ] = DEFAULT.budget,
    fail_fast: Annotated[bool, typer.Option("--fail-fast", help="Stop at the first failure.")] = False,
    junit_file: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", dir_okay=False, help="Write JUnit XML too.")
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0.1, max=600, help="Seconds to wait for a reply.")
    ] = REPLY_TIMEOUT,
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

    _save(junit_file, no_report("the run gave no report"))  # so that no earlier pass outlives this run
    coalition, state = locate(folder, state)
    name, speaker = coalition.find(name), speaker and coalition.find(speaker)
    options = RunOptions(only or (), level or "full", seed, runs, budget, shrink, fail_fast)
    if level and options.partial:
        raise BadInput(
            f"--level needs every case: leave out --only, and generate at least {DEFAULT.runs} runs"
        )
    cases, reports = pick(coalition.members[name].role, options), list[RunReport]()

    async def run() -> None:
        async with open_session(coalition, state, name, speaker, patience, may_interrupt) as session:
            with progress(f"Testing {name}", len(cases) + (session.role == "provider")) as advance:
                reports.append(await Runner(session, options).run(advance))

    asyncio.run(until_signalled(run(), [signal.SIGINT, signal.SIGTERM]))
    if not reports:
        raise Failure("stopped before the end")
    report = reports[0]
    shortcoming = report.shortcoming(strict, level)
    _save(junit_file, junit(report, strict, shortcoming))
    if as_json:
        print_json(report)
    else:
        _show(report)
        _show_verdict(report, shortcoming, options.partial)
    if shortcoming:
        raise typer.Exit(1)


def _save(path: Path | None, content: bytes) -> None:
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise BadInput(f"can't write {path}: {error.strerror}") from None


def _write_fixture(folder: Path) -> None:
    write_starter(folder, "conformance")
    say(f"Wrote the fixture coalition to {folder}. Next:")
    say(f"  sutler server {folder}")
    say(
        f"  sutler credentials {folder} provider    (or seeker, or coordinator; log your agent in with these)"
    )
    say(f"  sutler conformance {folder} provider")


def _show(report: RunReport) -> None:
    accounts = ", ".join(dict.fromkeys(report.spoke_as.values()))
    say(f"Tested the {report.role} {report.member}, speaking as {accounts}.")
    shown = Counter[str | None]()
    for result in report.cases:
        if result.broken:
            shown[result.broken] += 1
            _show_breach(
                result, transcript=shown[result.broken] <= (TRANSCRIPTS if result.seed is None else 1)
            )
    for verdict in ("skipped", "unfinished"):
        reasons: defaultdict[str, list[str]] = defaultdict(list)
        for result in report.cases:
            if result.verdict == verdict:
                reasons[result.detail].append(result.case)
        if reasons:
            heading(verdict.capitalize())
        for reason, titles in reasons.items():
            say(f"{len(titles):4}  {reason}" + (f" ({titles[0]})" if len(titles) == 1 else ""))


def _show_verdict(report: RunReport, shortcoming: str | None, partial: bool) -> None:
    counts = report.counts
    unfinished = f", {counts['unfinished']} unfinished" if counts["unfinished"] else ""
    say()
    say(
        f"{counts['passed']} passed, {counts['failed']} failed, {counts['warning']} with a warning, "
        f"{counts['skipped']} skipped{unfinished}, in {report.seconds:g} s."
    )
    if report.unplayed:
        say(f"No case could be played for {', '.join(report.unplayed)}.")
    if partial:
        reached = "Only some cases were picked, so no level is named."
    elif report.level:
        scope = "" if report.fixture else ", as far as the kit can tell outside the fixture"
        reached = f"Level reached: {report.level}{scope}."
    else:
        reached = "Level reached: none."
    outcome = f"Not passed: {shortcoming}." if shortcoming else "Passed."
    say(f"{outcome} {reached}", "bold red" if shortcoming else "bold green")


def _show_breach(result: Result, transcript: bool) -> None:
    say()
    say(
        f"{result.verdict.upper()}  {result.case}: {result.detail}",
        "red" if result.verdict == "failed" else "yellow",
    )
    say(f"  {result.broken}: {REQUIREMENTS[result.broken or result.requirement].text}")
    for line in result.transcript if transcript else ():
        say(f"  {line}", "" if line.sender.startswith("kit as") else "bold")
    if result.seed is not None:
        say(f"  Replay it with: --only generated --seed {result.seed} --runs 1")
