"""`sutler study allocation`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from sutler.agents.files.spelling import match
from sutler.cli.terminal import heading, progress, say, table
from sutler.protocols.errors import BadInput
from sutler.studies.allocation import study
from sutler.studies.allocation.methods import (
    CONTRACT_NET,
    NET_WITH_OFFERS,
    STEPS,
    THROUGH_PROSODY,
    WITH_OFFERS,
)
from sutler.studies.allocation.vanuatu import read_vanuatu
from sutler.studies.runs import make_folder, run_all

_WORLDS = f"{', '.join(study.WORLDS)}. May be repeated; all by default."
_HEADERS = ["method", ">worth", ">units", ">travel", ">disclosure", ">messages", ">CPU ms", ">share of gain"]


def allocation(
    world: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_WORLDS)] = None,
    runs: Annotated[int, typer.Option(min=1, max=10_000, help="Worlds drawn, one from each seed.")] = 12,
    seed: Annotated[int, typer.Option(min=0, help="The first run's seed.")] = 0,
    vanuatu: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Holds vanuatu_stock.csv, vanuatu_hours.csv and vanuatu_disasters.csv."
        ),
    ] = None,
    steps: Annotated[bool, typer.Option(help="Whether to run each step, or only Sutler as it is.")] = True,
    prosody: Annotated[
        bool, typer.Option("--prosody", help="Also run Sutler through a real server.")
    ] = False,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the CSV files.")] = Path(
        "allocation-study"
    ),
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. One a core by default.")
    ] = None,
) -> None:
    try:
        worlds = list(dict.fromkeys(match(name, study.WORLDS) for name in world or ()))
    except ValueError as error:
        raise BadInput(f"the world {error}") from None
    if study.VANUATU in worlds and not vanuatu:
        raise BadInput("the world vanuatu needs its data: give the folder as --vanuatu DIR")
    data = read_vanuatu(vanuatu) if vanuatu else None
    worlds = worlds or [name for name in study.WORLDS if data or name != study.VANUATU]
    methods = [*STEPS, WITH_OFFERS] if steps else [STEPS[-1]]
    methods += [THROUGH_PROSODY] * prosody + [CONTRACT_NET] + [NET_WITH_OFFERS] * steps
    trials = [study.Trial(name, seed + run, methods, data) for name in worlds for run in range(runs)]
    make_folder(out)
    with progress("Runs", len(trials)) as advance:
        found = run_all(study.run_trial, trials, lambda done, _: advance(done), workers)
    rows = list(chain(*(rows for rows, _ in found)))
    summary = list(study.summarise(rows))
    headers = _HEADERS if steps else _HEADERS[:-1]
    for name in worlds:
        heading(name)
        lines = [[method, *study.cells(figures)] for of, method, figures in summary if of == name]
        table(headers, [line[: len(headers)] for line in lines])
    study.write(rows, chain(*(tasks for _, tasks in found)), out)
    say()
    say("Worth and units are shares of the best, and travel is over the least. The rest is for a task.")
    if steps:
        say("Each row down to Sutler adds a step to the one above it. Sutler's own step is giving way.")
    seeds = (
        f"Means over {runs} seeds from {seed}, ± 95% confidence" if runs > 1 else f"One run, on seed {seed}"
    )
    say(f"{seeds}. The files are in {out}.")
