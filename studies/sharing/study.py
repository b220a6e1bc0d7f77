"""Chooses the experiments, runs them together, and saves what they found."""

import math
from collections.abc import Sequence
from pathlib import Path

from sutler.agents.coordinator.estimation import DEFAULT_METHOD, find_method
from sutler.protocols.errors import BadInput
from sutler.studies.runs import Progress, make_folder
from sutler.studies.sharing import chat, further, paper
from sutler.studies.sharing.design import Design
from sutler.studies.sharing.plots import draw
from sutler.studies.sharing.report import Chart, ResultTable

PAPER = (paper.table_1, paper.table_2, paper.figure_2, paper.figure_6, paper.net_benefit)
FURTHER = (further.other_populations, further.coverage, further.fewer_peers, chat.from_chat, further.speed)


def run_study(
    folder: Path,
    runs: int,
    seed: int = 0,
    methods: Sequence[str] = (),
    beyond: bool = False,
    data: Path | None = None,
    scale: float | None = None,
    progress: Progress | None = None,
    workers: int | None = None,
) -> list[ResultTable]:
    """Writes every table and chart to `folder`, and returns the tables."""
    if data and beyond:
        raise BadInput("choose --data or --further, not both")
    if scale is not None and not (data and 0 < scale < math.inf):
        raise BadInput("--scale goes with --data, and must be a number above 0")
    usual = [DEFAULT_METHOD] if beyond else [DEFAULT_METHOD, "selective-garbled"]
    design = Design(tuple(dict.fromkeys(methods or usual)), runs, seed)
    for name in design.rivals:
        find_method(name)
    if data:
        pending = [further.recorded(design, data, scale)]
    else:
        pending = [experiment(design) for experiment in (FURTHER if beyond else PAPER)]
    make_folder(folder)
    design.queue.run(progress, workers)
    design.queue.save(folder / "runs.csv")
    results = [result for finished in pending for result in finished()]
    for result in results:
        result.save(folder)
        if isinstance(result, Chart):
            draw(result, folder / f"{result.name}.png")
    return [result for result in results if isinstance(result, ResultTable)]
