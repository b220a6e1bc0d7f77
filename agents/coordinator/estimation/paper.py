"""The methods of Sarne and Grosz, "Sharing Experiences to Learn User Characteristics in Dynamic
Environments with Sparse Data" (AAMAS 2007). With each, an owner who has no observations takes everyone's.
"""

import math
from dataclasses import dataclass

import numpy as np

from sutler.agents.coordinator.estimation.pool import Floats, Indices, Pool
from sutler.agents.coordinator.estimation.result import Estimate


def average_all(pool: Pool, owner: int, seed: int) -> Estimate:
    """Every observation counts alike, the owner's included."""
    return Estimate(pool, owner, np.ones(len(pool.values)))


def self_learning(pool: Pool, owner: int, seed: int) -> Estimate:
    """Only the owner's observations count."""
    if not pool.counts[owner]:
        return average_all(pool, owner, seed)
    return Estimate(pool, owner, pool.owners == owner)


@dataclass(frozen=True)
class Selective:
    """Selective sharing: adopt more of a peer's observations the less a rank-sum test tells the two apart."""

    garbled: bool = False
    """Read Eq. 5 as N·p·√N rather than N·p^√N."""
    window: float | None = None
    """Test only values up to this multiple of the reservation value that the previous observations gave."""
    sensing_cost: float = 2.0
    """The cost behind that reservation value."""

    def __call__(self, pool: Pool, owner: int, seed: int) -> Estimate:
        if not pool.counts[owner]:
            return average_all(pool, owner, seed)
        limit = self._limit(pool, owner, seed)
        quotas = self.quotas(int(pool.counts[owner]), similarities(pool, owner, limit))
        quotas[owner] = pool.counts[owner]
        lots = np.random.default_rng([seed, owner]).random(len(pool.values))
        shuffled_within_owners = np.argsort(pool.owners + lots)
        adopted = np.zeros(len(pool.values))
        adopted[shuffled_within_owners] = pool.positions < quotas[pool.owners]
        return Estimate(pool, owner, adopted)

    def quotas(self, count: int, similarity: Floats) -> Indices:
        """Eq. 5: how many observations an owner who has `count` of them takes from each peer."""
        root = math.sqrt(count)
        share = similarity * root if self.garbled else similarity**root
        return np.floor(count * share + (2 + math.log(count)) / count).astype(np.intp)

    def _limit(self, pool: Pool, owner: int, seed: int) -> float:
        if self.window is None or pool.counts[owner] < 2:
            return math.inf
        before = Pool(pool.names, [values[:-1] for values in pool.series])
        return self.window * Selective(self.garbled)(before, owner, seed).reservation_value(self.sensing_cost)


def similarities(pool: Pool, owner: int, limit: float = math.inf) -> Floats:
    """The two-sided rank-sum p-value of the owner against each series, over the values up to `limit`.

    Normal approximation, corrected for ties but not for continuity. It is 1 where there is nothing to test.
    """
    tested = pool.order[: np.searchsorted(pool.values, limit, "right", pool.order)]
    values, owners, size = pool.values[tested], pool.owners[tested], len(pool.names)
    own = values[owners == owner]
    own_below, own_up_to = own.searchsorted(values, "left"), own.searchsorted(values, "right")
    m, n = len(own), np.bincount(owners, minlength=size)
    u = np.bincount(owners, own_below + own_up_to, size) / 2
    ties = _tie_terms(values, owners, own_up_to - own_below, owner, size)
    variance = m * n / 12 * (m + n + 1 - ties / np.maximum((m + n) * (m + n - 1), 1))
    distance = np.abs(u - m * n / 2) / np.sqrt(np.maximum(2 * variance, 1e-12))
    return np.array([math.erfc(z) for z in distance.tolist()])


def _tie_terms(values: Floats, owners: Indices, own_ties: Indices, owner: int, size: int) -> Floats:
    """Σ(t³ − t) over the groups of equal values, when each series is merged with the owner's."""
    rises = values[1:] > values[:-1]
    if rises.all():
        return np.zeros(size)
    levels = np.concatenate([[0], np.cumsum(rises)])
    _, first, peer_ties = np.unique(levels * size + owners, return_index=True, return_counts=True)
    alone, merged = own_ties[first].astype(float), (own_ties[first] + peer_ties).astype(float)
    added = np.bincount(owners[first], merged**3 - merged - (alone**3 - alone), size)
    return np.asarray(added + (own_ties[owners == owner] ** 2.0 - 1).sum())
