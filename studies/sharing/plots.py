"""Draws a chart as PNG and as SVG."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from sutler.protocols.errors import Failure
from sutler.studies.sharing.report import Chart

COLOURS = ("#999999", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000")
MARKERS = "sv^oDP*X"


def draw(chart: Chart, path: Path) -> None:
    """Up to three panels a row, with each line's 95% confidence interval as a band."""
    columns = min(len(chart.panels), 3)
    rows = math.ceil(len(chart.panels) / columns)
    figure = Figure(figsize=(3.2 * columns + 4, 3 * rows + 1.5), layout="constrained")
    for place, (title, lines) in enumerate(chart.panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=title)
        for index, line in enumerate(lines):
            (values, margins), style = np.array(line.ys).T, index % len(COLOURS)
            axes.plot(
                line.xs, values, color=COLOURS[style], marker=MARKERS[style], markersize=3, label=line.label
            )
            axes.fill_between(
                line.xs, values - margins, values + margins, color=COLOURS[style], alpha=0.15, lw=0
            )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
        if chart.log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.25)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(chart.title)
    figure.supxlabel(chart.x_label)
    figure.supylabel(chart.y_label)
    try:
        figure.savefig(path, dpi=110)
        figure.savefig(path.with_suffix(".svg"), metadata={"Date": None})
    except OSError as error:
        raise Failure(f"can't write {path}: {error.strerror}") from error
