"""`sutler study resourcing`."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.terminal import heading, progress, say, table
from sutler.studies.resourcing import report
from sutler.studies.resourcing.study import Study
from sutler.studies.runs import make_folder

_WORLDS = "paper, silent, changing, noisy, scarce, tree, handbook, nosy, large, car or all. May be repeated."
_STRATEGIES = "A built-in name or module:object. May be repeated; regrets are compared with the first's."


def resourcing(
    world: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_WORLDS)] = None,
    strategy: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_STRATEGIES)] = None,
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Worlds drawn, one from each seed.")] = 30,
    seed: Annotated[int, typer.Option(min=0, help="The first run's seed.")] = 0,
    tasks: Annotated[int, typer.Option(min=1, max=100_000, help="In each run of the comparison.")] = 1000,
    attempts: Annotated[int, typer.Option(min=1, help="Providers that may be tried for a task.")] = 1,
    abstain: Annotated[bool, typer.Option(help="Whether seekers may skip tasks and stop answering.")] = True,
    car: Annotated[Path | None, typer.Option(metavar="FILE", help="UCI's Car Evaluation data.")] = None,
    dialogues: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Export the comparison's dialogues as JSON Lines.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For CSV and plots.")] = Path(
        "resourcing-study"
    ),
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. One a core by default.")
    ] = None,
) -> None:
    study = Study(world or (), strategy or (), runs, seed, tasks, attempts, abstain, car, dialogues)
    trials = sum(map(len, study.trials()))
    make_folder(out)
    with progress("Runs", trials) as advance:
        findings = study.run(lambda done, _: advance(done), workers)
    for title, headers, rows in report.tables(findings):
        heading(title)
        table(headers, rows)
    report.write(findings, out)
    say()
    say(f"Means over {runs} seeds from {seed}, ± 95% confidence. CSV and plots are in {out}.")
