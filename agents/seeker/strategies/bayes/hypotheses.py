"""Weighted hypotheses about one policy, stored so that all of them are tried at once.

`table[row, hypothesis]` is a set of exceptions, one a bit: in a value's row those that the value breaks,
in a column's row those that mention the column, and in `used` those that exist.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array, Layout

POPULATION = 128
SLOTS = 16
"""A hypothesis has fewer exceptions than this."""
BITS = (1 << np.arange(SLOTS)).astype(np.uint16)


class Hypotheses(NamedTuple):
    table: Array
    lenient: Array
    """Whether each grants by default."""
    weights: Array
    """They sum to 1."""

    def permit(self, layout: Layout, rows: Array) -> Array:
        """Whether each hypothesis permits each task. `rows` has a line for each, with nothing unknown."""
        broken = np.bitwise_or.reduce(self.table.take(rows.T, axis=0), axis=0)
        permitted: Array = (self.table[layout.used] & ~broken != 0) ^ self.lenient
        return permitted

    def exceptions(self, layout: Layout, chosen: Array) -> Array:
        """The exceptions of the chosen hypotheses, as a table of truth values with a column for each."""
        slots = (self.table[:, chosen, None] & BITS != 0).reshape(len(self.table), -1)
        exceptions: Array = slots[:, slots[layout.used]]
        return exceptions


Mixture = Sequence[tuple[Hypotheses, float]]
"""Rival populations, and the probability of each."""


def permitting(mixture: Mixture, layout: Layout, rows: Array) -> Array:
    """The chance that each task is permitted."""
    chances = sum(part.permit(layout, rows) @ part.weights * share for part, share in mixture)
    capped: Array = np.minimum(chances, 1)
    return capped


def systematic_resample(weights: Array, count: int, offset: float = 0.5) -> Array:
    """Systematic resampling: `count` indexes, each about as often as its weight asks."""
    ladder = np.cumsum(weights)
    chosen: Array = ladder[:-1].searchsorted((np.arange(count) + offset) * (ladder[-1] / count))
    return chosen
