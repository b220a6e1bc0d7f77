"""Geometry for the charts. Places are percentages, so a chart stretches while its text keeps its size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

TICKS = 4


@dataclass(frozen=True)
class ChartAxis:
    ticks: Sequence[float]

    def at(self, value: float) -> float:
        """From 0 at the first tick to 100 at the last."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (value - low) / (high - low), 2)

    def down(self, value: float) -> float:
        """The same from the top, as SVG counts."""
        return round(100 - self.at(value), 2)


def axis(values: Iterable[float]) -> ChartAxis:
    """A few round numbers that take in zero and all of the values."""
    low, *_, high = sorted([0.0, 0.0, *values])
    rough = max(high - low, 0.01) / TICKS
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
    first = math.floor(low / step)
    return ChartAxis([step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)])


def spread(count: int) -> list[float]:
    """Places for equally spaced points."""
    return [round(100 * index / (count - 1), 2) for index in range(count)] if count > 1 else [50.0] * count


def stack(parts: Sequence[str], amounts: Mapping[str, int]) -> list[tuple[float, float]]:
    """The start and the width of each part of a bar."""
    total = sum(amounts.values()) or 1
    widths = [100 * amounts[part] / total for part in parts]
    starts = accumulate(widths, initial=0.0)
    return [(round(start, 2), round(width, 2)) for start, width in zip(starts, widths, strict=False)]
