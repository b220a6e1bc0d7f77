"""`sutler study resourcing`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.terminal import heading, progress, say, table
from sutler.protocols.errors import BadInput
from sutler.studies.resourcing import report
from sutler.studies.resourcing.extensions import report_beliefs, report_lessons
from sutler.studies.resourcing.peers import run_cases
from sutler.studies.resourcing.study import Study
from sutler.studies.resourcing.truth import score_beliefs
from sutler.studies.runs import make_folder, run_all

_WORLDS = (
    "paper, silent, changing, noisy, scarce, tree, handbook, nosy, large, car, all, or a coalition's folder. "
    "May be repeated."
)
_STRATEGIES = (
    "A built-in name or module:object, with any parameters as NAME(key=value). "
    "May be repeated; regrets are compared with the first's."
)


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
    beliefs: Annotated[
        bool, typer.Option("--beliefs", help="Instead, score the default's beliefs against the truth.")
    ] = False,
    lessons: Annotated[
        bool, typer.Option("--lessons", help="Instead, measure what peers' lessons gain and cost.")
    ] = False,
) -> None:
    study = Study(world or (), strategy or (), runs, seed, tasks, attempts, abstain, car, dialogues)
    if beliefs + lessons + bool(dialogues) > 1:
        raise BadInput("use only one of --beliefs, --lessons and --dialogues")
    trials = (
        study.belief_trials() if beliefs else study.lesson_trials() if lessons else [*chain(*study.trials())]
    )
    make_folder(out)
    with progress("Runs", len(trials)) as advance:

        def done(count: int, _: int) -> None:
            advance(count)

        if beliefs:
            tables = [report_beliefs(run_all(score_beliefs, trials, done, workers), out)]
        elif lessons:
            tables = [report_lessons(trials, run_all(run_cases, trials, done, workers), out)]
        else:
            findings = study.run(done, workers)
            tables = list(report.tables(findings))
    for title, headers, rows in tables:
        heading(title)
        table(headers, rows)
    if not beliefs and not lessons:
        report.write(findings, out)
    say()
    over = "Totals over {} seeds from {}" if beliefs else "Means over {} seeds from {}, ± 95% confidence"
    basis = over.format(runs, seed) if runs > 1 else f"From seed {seed} alone"
    say(f"{basis}. The files are in {out}.")
