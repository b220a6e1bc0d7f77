"""Where each value of each attribute sits in a table of hypotheses.

The columns are the attributes in the order in which providers ask, then the quantity and the resource.
A table has a row for each value of each column, then one for each column, then `used`, then `blank`.
"""

from datetime import date
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sutler.agents.seeker.strategy import Setting
from sutler.protocols.tasks import Facts, Value

Array = NDArray[Any]
Point = tuple[float, ...]
"""A position in each column: a listed value's index, a date's day number, a number, or UNKNOWN."""

UNKNOWN = -inf
MAX_LISTED = 512
"""Values beyond this many share rows."""
BINS = 32
RECENT_VALUES = 512
_HUGE = 1e300


class QuantileBins:
    """Cuts numbers or dates into bins at the quantiles of the distinct values seen lately."""

    def __init__(self) -> None:
        self.seen: dict[float, None] = {}
        self.dates = False
        self.edges: Array = np.zeros(BINS - 1)
        self._unbinned = 0

    def position(self, value: Value) -> float:
        if not isinstance(value, str):
            return min(max(float(value), -_HUGE), _HUGE)
        try:
            return float(date.fromisoformat(value).toordinal())
        except ValueError:
            return UNKNOWN

    def see(self, value: Value) -> None:
        position = self.position(value)
        if position != UNKNOWN and position not in self.seen:
            if self.dates != isinstance(value, str):  # the first date, or the attribute's type was edited
                self.dates, self.seen = not self.dates, {}
            self.seen[position] = None
            self._unbinned += 1
            if len(self.seen) > RECENT_VALUES:
                del self.seen[next(iter(self.seen))]

    @property
    def stale(self) -> bool:
        return self._unbinned > len(self.seen) // 10

    def recut(self) -> Array:
        """Move the edges. The result names, for each new bin, the old bin whose conditions it inherits."""
        seen = sorted(self.seen)
        margin = (seen[-1] - seen[0]) / len(seen) or (7 if self.dates else abs(seen[0]) / 2 + 1)
        values = np.array([seen[0] - margin, *seen, seen[-1] + margin])  # room for what is yet to come
        quantiles = np.interp(np.linspace(0, len(values) - 1, 2 * BINS + 1), np.arange(len(values)), values)
        edges, centres = quantiles[2:-1:2], quantiles[1::2]
        centres[edges.searchsorted(values)] = values
        ancestors: Array = self.edges.searchsorted(centres) if len(seen) > 1 else np.arange(BINS)
        self.edges, self._unbinned = edges, 0
        return ancestors


class Layout:
    def __init__(self, setting: Setting) -> None:
        self.attributes = tuple(setting.attributes)
        self.names = (*self.attributes, "quantity", "resource")
        self.values = (*setting.attributes.values(), (), setting.resources)
        self.width = len(self.names)
        self.quantity, self.resource = self.width - 2, self.width - 1
        self.columns = {name: column for column, name in enumerate(self.attributes)}
        self.scales = {column: QuantileBins() for column, values in enumerate(self.values) if not values}
        self._indexes: list[dict[Value, float]] = [
            {value: float(index % MAX_LISTED) for index, value in enumerate(values)} for values in self.values
        ]
        self.sizes = np.array([min(len(values), MAX_LISTED) or BINS for values in self.values])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.spans = [slice(start, start + size) for start, size in zip(self.starts, self.sizes, strict=True)]
        self.first_mention = int(self.sizes.sum())
        self.used = self.first_mention + self.width
        self.blank = self.used + 1
        self.mentions = slice(self.first_mention, self.used)
        self.mention_rows = np.arange(self.first_mention, self.used)

    def point(self, resource: str, quantity: int, facts: Facts) -> Point:
        """A fact that is missing, or that the setting doesn't list, is unknown."""
        given = (*map(facts.get, self.attributes), quantity, resource)
        return tuple(map(self._position, range(self.width), given))

    def _position(self, column: int, value: Value | None) -> float:
        if value is None:
            return UNKNOWN
        if column in self.scales:
            return self.scales[column].position(value)
        return self._indexes[column].get(value, UNKNOWN)

    def rows(self, points: Array) -> Array:
        """The row of each position, with columns along the last axis. What is unknown gets the blank row."""
        codes: Array = points + self.starts
        for column, scale in self.scales.items():
            codes[..., column] = scale.edges.searchsorted(points[..., column]) + self.starts[column]
        codes[points == UNKNOWN] = self.blank
        return codes.astype(np.intp)

    def complete(self, point: Point, rng: np.random.Generator) -> Array:
        """The rows of a task, with a guess for each fact that it lacks."""
        rows = self.rows(np.array(point))
        if UNKNOWN in point:
            rows = np.where(rows == self.blank, self.starts + rng.integers(self.sizes), rows)
        return rows

    def see(self, quantity: int, facts: Facts) -> None:
        """Note a task's numbers and dates."""
        for column, scale in self.scales.items():
            value = quantity if column == self.quantity else facts.get(self.names[column])
            if value is not None:
                scale.see(value)

    def recut(self) -> Array | None:
        """Move any bins that are out of date. If some did move, `table[result]` brings a table along."""
        stale = [column for column, scale in self.scales.items() if scale.stale]
        if not stale:
            return None
        ancestors = np.arange(self.blank + 1)
        for column in stale:
            ancestors[self.spans[column]] = self.starts[column] + self.scales[column].recut()
        return ancestors
