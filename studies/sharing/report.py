"""The study's results, as tables to print and save and as charts to draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sutler.studies.runs import Interval, write_csv

Cell = str | float | Interval
Row = Sequence[Cell]


@dataclass(frozen=True)
class ResultTable:
    name: str
    """Of its file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Row]

    def save(self, folder: Path) -> None:
        """A column of intervals becomes two: the figure and its margin."""
        paired = [isinstance(cell, Interval) for cell in self.rows[0]]
        header = [
            name
            for label, pair in zip(self.header, paired, strict=True)
            for name in ([label, f"{label} ±"] if pair else [label])
        ]
        rows = (
            [part for cell in row for part in (cell if isinstance(cell, Interval) else [cell])]
            for row in self.rows
        )
        write_csv(folder / f"{self.name}.csv", header, rows)

    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in self.rows]


def _text(cell: Cell) -> str:
    if isinstance(cell, Interval):
        return (
            ""
            if math.isnan(cell.value)
            else format(cell, ".3f" if abs(cell.value) < 3 and not cell.margin > 0.5 else ".2f")
        )
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:g}"
    return str(cell)


class Curve(NamedTuple):
    label: str
    xs: Sequence[float]
    ys: Sequence[Interval]


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    title: str
    x_label: str
    y_label: str
    panels: dict[str, list[Curve]]
    log_x: bool = False

    def save(self, folder: Path) -> None:
        """The chart's data. `plots.draw` draws it."""
        rows = [
            (panel, line.label, x, y)
            for panel, lines in self.panels.items()
            for line in lines
            for x, y in zip(line.xs, line.ys, strict=True)
        ]
        ResultTable(self.name, self.title, ["panel", "line", self.x_label, self.y_label], rows).save(folder)
