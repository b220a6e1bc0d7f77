"""Two checks for peers who plainly have nothing to teach, whom ranks miss in a small or young group."""

import numpy as np
from numpy.typing import NDArray

from sutler.agents.coordinator.estimation.pool import Floats, Pool

BEYOND_DOUBT = 7
"""The prior log-odds against a peer who shares nothing with the owner."""


def in_another_unit(pool: Pool, owner: int) -> NDArray[np.bool_]:
    """Marks peers whose values are mostly many times the highest that the owner or a typical peer has.

    "Many" falls from 32 to 2 as those highest values come to rest on more observations.
    """
    present = np.flatnonzero(pool.counts)
    highest = np.zeros(len(pool.counts))
    highest[present] = np.maximum.reduceat(pool.values, np.flatnonzero(pool.positions == 0))
    middle = (len(present) - 1) // 2
    ceiling = float(max(highest[owner], np.sort(highest[present])[middle]))
    many = 2 + 30 / int(np.sort(pool.counts[present])[middle])
    beyond = pool.values > (many * ceiling or np.inf)
    return np.bincount(pool.owners, beyond, len(pool.counts)) > pool.counts / 2


def overlap(pool: Pool, own: Floats) -> Floats:
    """For each series, about 1 unless it lies wholly to one side of `own` beyond doubt, and then about 0."""
    own, m, n = np.sort(own), len(own), pool.counts
    wins = own.searchsorted(pool.values, "left") + own.searchsorted(pool.values, "right") - m
    apartness = np.bincount(pool.owners, wins, len(n)) / np.maximum(m * n, 1)  # from −1 to 1
    z_squared = apartness**2 * 3 * m * n / (m + n + 1)  # of the rank-sum test
    return np.asarray(np.exp(-np.logaddexp(0, z_squared * apartness**24 / 2 - BEYOND_DOUBT)))
