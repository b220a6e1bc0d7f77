"""What an estimator returns: a weight for every observation, and what follows from those weights."""

import math
import sys
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sutler.agents.coordinator.estimation.pool import Floats, Pool
from sutler.protocols.errors import BadInput, Failure

Transform = Callable[[Floats], ArrayLike]
"""A function that takes all values at once, such as `numpy.tanh`."""

Alternatives = Callable[[np.random.Generator], Floats]
"""Draws other weights that the estimator finds plausible, one set a row."""

INTERVAL = (0.05, 0.95)
DRAWS = 128


class Unknown(Failure):
    """There is no observation to estimate from."""


class Estimate:
    """One owner's distribution, as weights over the pool's observations."""

    def __init__(
        self, pool: Pool, owner: int, weights: ArrayLike, alternatives: Alternatives | None = None
    ) -> None:
        """`weights` has an entry for each of `pool.values`, on any scale. All zero means unknown.

        Intervals allow for the luck of the sample, and with `alternatives` for doubt about the weights too.
        """
        given = np.asarray(weights, dtype=np.float64)
        total = float(given.sum())
        if given.shape != pool.values.shape or not math.isfinite(total) or given.min(initial=0) < 0:
            raise BadInput("an estimator must give each of pool.values one finite weight of at least 0")
        self._pool = pool
        self._owner = owner
        self._alternatives = alternatives
        self.known = total > 0
        """False when there is nothing to go on. Every figure then raises `Unknown`."""
        self.values: Floats = pool.values[pool.order]
        """In ascending order."""
        self.weights: Floats = given[pool.order] / (total or 1)
        """The probability of each of `values`."""

    def __repr__(self) -> str:
        if not self.known:
            return "Estimate(unknown)"
        return f"Estimate(mean={self.mean():.4g}, own_share={self.own_share:.2f})"

    def reservation_value(self, sensing_cost: float) -> float:
        """The cost at or below which to interrupt, which is also the expected cost of asking (Eq. 2)."""
        self._require_known()
        return float(_reservation_values(self.values, self.weights, sensing_cost))

    def mean(self, transform: Transform = np.asarray) -> float:
        """The expected value of `transform`, as in Eq. 4."""
        self._require_known()
        return float((self.weights * np.asarray(transform(self.values))).sum())

    def reservation_interval(self, sensing_cost: float) -> tuple[float, float]:
        """A 90% interval for the reservation value."""
        centre = self.reservation_value(sensing_cost)
        return _interval(_reservation_values(*self._draws(), sensing_cost), centre)

    def mean_interval(self, transform: Transform = np.asarray) -> tuple[float, float]:
        """A 90% interval for the mean."""
        centre = self.mean(transform)
        values, weights = self._draws()
        return _interval(
            np.einsum("dv,v->d", weights, np.broadcast_to(transform(values), values.shape)), centre
        )

    @property
    def own_share(self) -> float:
        """The weight of the owner's own observations."""
        return float(self._shares[self._owner])

    @property
    def contributions(self) -> dict[str, float]:
        """The weight of each peer's observations. With `own_share` they sum to 1."""
        shares = enumerate(zip(self._pool.names, self._shares.tolist(), strict=True))
        return {name: share for index, (name, share) in shares if index != self._owner}

    @cached_property
    def _shares(self) -> Floats:
        pool = self._pool
        return np.bincount(pool.owners[pool.order], self.weights, len(pool.names)).astype(np.float64)

    def _draws(self) -> tuple[Floats, Floats]:
        """Values, and rows of weights over them that the data would also support: the Bayesian bootstrap.

        Half an imaginary observation at 0 and half at twice a high value keep scant data from looking sure.
        """
        rng = np.random.default_rng(0)
        if self._alternatives:
            rows = self._alternatives(rng).take(self._pool.order, axis=1)
        else:
            rows = np.tile(self.weights, (DRAWS, 1))
        unseen = rows.sum(axis=1) / np.count_nonzero(self.weights) * rng.gamma(0.5, size=(2, len(rows)))
        rows *= rng.standard_exponential(rows.shape, np.float32)
        high = min(2 * float(self.values[self.weights.cumsum().searchsorted(0.9)]), sys.float_info.max)
        place = int(self.values.searchsorted(high))
        rows = np.column_stack([unseen[0], rows[:, :place], unseen[1], rows[:, place:]])
        rows /= rows.sum(axis=1, keepdims=True)
        return np.insert(self.values, [0, place], [0, high]), rows

    def _require_known(self) -> None:
        if not self.known:
            raise Unknown("the estimate is unknown: neither the owner nor any peer has an observation yet")


def _reservation_values(values: Floats, weights: Floats, sensing_cost: float) -> Floats:
    """Solves Eq. 3, Σ w·max(r − x, 0) = c, for each row of weights over ascending values.

    Counting only the k lowest values gives Eq. 1's cost of accepting just those. The least of these is r.
    """
    if not 0 <= sensing_cost < math.inf:
        raise BadInput(f"the sensing cost is {sensing_cost}: it must be a finite number of at least 0")
    accepted = np.cumsum(weights, axis=-1)
    costs = np.cumsum(weights * values, axis=-1)
    costs += sensing_cost
    with np.errstate(all="ignore"):  # accepting nothing costs infinity or NaN, and fmin passes over both
        costs /= accepted
    return np.asarray(np.fmin.reduce(costs, axis=-1))


def _interval(draws: Floats, centre: float) -> tuple[float, float]:
    low, high = np.quantile(draws, INTERVAL, method="weibull")
    return min(float(low), centre), max(float(high), centre)
