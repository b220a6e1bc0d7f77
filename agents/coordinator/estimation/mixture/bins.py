"""Observations as counts in bins of rank, which is all that the mixture sees of them: no unit, no shape."""

import math

import numpy as np
from numpy.typing import NDArray

from sutler.agents.coordinator.estimation.pool import Floats, Indices, Pool

BINS = 16
LAG = 4
PERSISTENCE = 3.0
"""Autocorrelation reaches beyond lag 1, so its sum is taken as this many times the value at lag 1."""


class Bins:
    """The pool cut into ranges that hold about equally many values. Equal values stay together."""

    def __init__(self, pool: Pool) -> None:
        ranks = _mid_ranks(pool)
        nominal = (ranks * BINS).astype(np.intp)
        sizes = np.bincount(nominal)
        self.of: Indices = (np.cumsum(sizes > 0) - 1)[nominal]
        """The bin of each of the pool's values."""
        self.sizes: Indices = sizes[sizes > 0]
        self.shares: Floats = self.sizes / len(ranks)
        self.counts = self.tally(pool.owners, self.of, len(pool.names))
        """One row for each owner."""
        self.worth = _worth(pool, ranks)
        """What one observation is worth as evidence of a change, beside an independent one."""

    def tally(self, rows: Indices, bins: Indices, height: int) -> Indices:
        """How often each bin occurs with each row."""
        width = len(self.sizes)
        return np.bincount(rows * width + bins, minlength=height * width).reshape(height, width)

    def log_likelihoods(self, counts: Indices, urns: Floats) -> Floats:
        """How much likelier each row of counts is from each urn than from the pool, as logarithms.

        An urn is a row of pseudo-counts: a Dirichlet distribution, from which this owner's own was drawn.
        """
        pseudo = np.ascontiguousarray(np.column_stack([urns, urns.sum(axis=1)]).T, dtype=np.float32)
        drawn = np.column_stack([counts, counts.sum(axis=1)])
        drawn = np.vstack([np.zeros(len(pseudo), np.intp), drawn])
        # Few pairs of bin and count are distinct, so each is worked out once.
        pairs = drawn * len(pseudo) + np.arange(len(pseudo))
        distinct = np.flatnonzero(np.bincount(pairs.ravel()))
        places = distinct.searchsorted(pairs)
        times, bins = np.divmod(distinct, len(pseudo))
        terms = _log_gamma(pseudo[bins] + np.maximum(times, 1).astype(np.float32)[:, None])
        terms[: len(pseudo)] -= np.log(pseudo)  # the counts of 0, by Γ(x) = Γ(x + 1)/x
        sums = terms.take(places[:, :-1].T, axis=0).sum(axis=0) - terms[places[:, -1]]
        return np.asarray(sums[1:] - sums[0] - (counts @ np.log(self.shares))[:, None])


def log_sum(logs: Floats, axis: int | None = None) -> Floats:
    """The logarithm of a sum, from the logarithms of its terms."""
    top = logs.max(axis=axis, keepdims=True)
    return np.asarray(top.squeeze(axis) + np.log(np.exp(logs - top).sum(axis=axis)))


def _log_gamma(x: NDArray[np.float32]) -> NDArray[np.float32]:
    """ln Γ(x) less a constant, by Stirling's series, which errs by at most 0.003 from x = 1 on."""
    result = np.log(x)
    result *= x - 0.5
    result -= x
    result += (1 / 12) / x
    return result


def _mid_ranks(pool: Pool) -> Floats:
    ascending = pool.values[pool.order]
    edges = np.flatnonzero(np.concatenate([[True], ascending[1:] > ascending[:-1], [True]]))
    ranks = np.empty(len(ascending))
    ranks[pool.order] = np.repeat(edges[:-1] + edges[1:], np.diff(edges)) / (2 * len(ascending))
    return ranks


def _worth(pool: Pool, ranks: Floats) -> float:
    """(1 − r)/(1 + r), where r grows with the correlation of successive ranks beyond a standard error.

    A person's moods last, and a run of like values is then weaker evidence of a change. The correlation is
    judged by how much nearer a value is to the last than to the one LAG back, which a change hardly moves.
    """
    later = np.flatnonzero(pool.positions >= LAG)
    near, far = (float(((ranks[later] - ranks[later - lag]) ** 2).sum()) for lag in (1, LAG))
    if not far:
        return 1
    r = min(max(PERSISTENCE * (1 - near / far - 1 / math.sqrt(len(later))), 0), 0.6)
    return (1 - r) / (1 + r)
