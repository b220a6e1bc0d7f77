"""`sutler study sharing`."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.terminal import heading, progress, say, table
from sutler.studies.sharing.study import run_study

METHOD_HELP = "A method to compare with the paper's three, by name or as module:object. May be repeated."


def sharing(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for plots and CSV.")] = Path(
        "sharing-study"
    ),
    seed: Annotated[int, typer.Option(min=0)] = 0,
    runs: Annotated[
        int,
        typer.Option(min=2, max=20_000, help="Runs of each method in a table. The paper's methods get more."),
    ] = 500,
    method: Annotated[list[str] | None, typer.Option("--method", "-m", help=METHOD_HELP)] = None,
    further: Annotated[
        bool, typer.Option("--further", help="Instead: other populations, intervals, fewer peers and speed.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(help="Instead: your own observations, with columns owner, step and value.")
    ] = None,
    scale: Annotated[float | None, typer.Option(help="The value in --data that stands for 100.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. One a core by default.")
    ] = None,
) -> None:
    with progress("Percent", 100) as show:
        tables = run_study(
            out,
            runs,
            seed,
            method or (),
            further,
            data,
            scale,
            lambda done, total: show(100 * done // total),
            workers,
        )
    for found in tables:
        heading(found.title)
        marks = ["" if isinstance(cell, str) else ">" for cell in found.rows[0]]
        table([mark + name for mark, name in zip(marks, found.header, strict=True)], found.texts())
    say()
    say(f"T is the number of steps averaged over, and ± is a 95% confidence interval. Seed {seed}.")
    say(f"The files are in {out}.")
