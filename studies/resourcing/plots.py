"""Figures 5 and 6 of the paper, and regret as it falls. Each is drawn as PNG and as SVG."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sutler.protocols.errors import Failure
from sutler.studies.resourcing.figures import BLOCK, PUBLISHED_TASKS, Reproduction, Standing
from sutler.studies.resourcing.trial import OMNISCIENT
from sutler.studies.runs import Interval, write_csv

_BLOCK_ENDS = np.arange(BLOCK, PUBLISHED_TASKS + 1, BLOCK)
_SETTLED = 20
"""The mean of fewer tasks than this is mostly noise."""
_LETTER = 0.08
"""Inches, in the legend. A strategy's name may be long."""


def messages(paper: Sequence[Reproduction], path: Path) -> None:
    lines = [(row.strategy, row.messages, row.published.messages) for row in paper]
    _beside_the_paper(lines, "Figure 5: messages", "Messages per 100 tasks", path)


def utility(paper: Sequence[Reproduction], path: Path) -> None:
    lines = [(row.strategy, row.utility, [row.published.utility]) for row in paper]
    _beside_the_paper(lines, "Figure 6: cumulative average utility", "Utility per task", path)


def regret(standings: Sequence[Standing], path: Path) -> None:
    worlds = list(dict.fromkeys(row.world for row in standings))
    across = min(len(worlds), 3)
    down = ceil(len(worlds) / across)
    legend = max(3, 1.5 + _LETTER * max(len(row.strategy) for row in standings))
    figure = Figure((legend + 4 * across, 1 + 3 * down), layout="constrained")
    for number, world in enumerate(worlds):
        axes = figure.add_subplot(down, across, number + 1)
        for row in standings:
            if row.world == world and row.strategy != OMNISCIENT:
                start = min(_SETTLED, len(row.curve) // 2)
                tasks, means, band = np.arange(start, len(row.curve)) + 1, row.curve[start:], row.band[start:]
                (line,) = axes.plot(tasks, means, label=row.strategy)
                axes.fill_between(tasks, means - band, means + band, color=line.get_color(), alpha=0.2, lw=0)
        axes.axhline(0, color="black", linewidth=0.5)
        axes.set_title(f"The {world} world", parse_math=False)
        axes.set(xlabel="Tasks", ylabel="Regret per task so far")
    _save(figure, path)
    write_csv(
        path.with_suffix(".csv"),
        ["world", "strategy", "tasks", "regret", "regret_margin"],
        (
            [row.world, row.strategy, tasks, *point]
            for row in standings
            if row.strategy != OMNISCIENT
            for tasks, point in enumerate(zip(row.curve, row.band, strict=True), 1)
        ),
    )


def _beside_the_paper(
    lines: Sequence[tuple[str, Sequence[Interval], Sequence[int]]], title: str, unit: str, path: Path
) -> None:
    """Each line is a strategy, our figure for each block, and the paper's for the last blocks."""
    figure = Figure((7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for number, (strategy, ours, published) in enumerate(lines):
        (means, margins), colour = np.array(ours).T, f"C{number}"
        axes.plot(_BLOCK_ENDS, means, "o-", color=colour, label=strategy, markersize=4)
        axes.fill_between(_BLOCK_ENDS, means - margins, means + margins, color=colour, alpha=0.2, linewidth=0)
        axes.plot(_BLOCK_ENDS[-len(published) :], published, "x:", color=colour, label=f"{strategy}, paper")
    axes.set(title=title, xlabel="Tasks", ylabel=unit, ylim=(0, None))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    try:
        figure.savefig(path, dpi=130)
        figure.savefig(path.with_suffix(".svg"), metadata={"Date": None})
    except OSError as error:
        raise Failure(f"can't write {path}: {error.strerror}") from error
