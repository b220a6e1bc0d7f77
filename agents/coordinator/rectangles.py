"""The multi-rectangular distributions of Sarne and Grosz (Eq. 6), which stand in for an owner."""

import math
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from sutler.agents.coordinator.estimation import Floats
from sutler.protocols.errors import BadInput


class Rectangles:
    """Each row is (from, to, probability): a range within which every value is equally likely."""

    def __init__(self, rows: Iterable[Sequence[float]]) -> None:
        self.rows = tuple(tuple(row) for row in rows)
        for number, row in enumerate(self.rows, 1):
            if len(row) != 3 or not (0 <= row[0] <= row[1] < math.inf and 0 <= row[2] <= 1):
                raise BadInput(
                    f"rectangle {number} is {list(row)}: it must be [from, to, probability], "
                    "with 0 ≤ from ≤ to and a probability from 0 to 1"
                )
        total = sum(row[2] for row in self.rows)
        if not math.isclose(total, 1, abs_tol=0.011):  # thirds may be written as 0.33
            raise BadInput(f"the rectangles' probabilities sum to {total:g}, not 1")
        self._lows, self._highs, shares = np.array([row for row in self.rows if row[2]], dtype=np.float64).T
        self._shares = shares / total
        self._starts = np.cumsum(self._shares) - self._shares

    def draw(self, rng: Random) -> float:
        """One random value."""
        return float(self.at(rng.random()))

    def at(self, fractions: ArrayLike) -> Floats:
        """The values at these fractions of the probability. Uniform fractions give the distribution."""
        row = np.searchsorted(self._starts, np.asarray(fractions), "right") - 1
        within = np.minimum((np.asarray(fractions) - self._starts[row]) / self._shares[row], 1)
        return np.asarray(self._lows[row] + within * (self._highs[row] - self._lows[row]))
