"""A finite mixture model: owners fall into a few clusters, each with one distribution.

The number of clusters K is unknown, with a geometric prior, and their shares have a symmetric Dirichlet
prior. A particle filter assigns the peers one at a time, each to an existing cluster or to a new one.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sutler.agents.coordinator.estimation.mixture.bins import Bins, log_sum
from sutler.agents.coordinator.estimation.pool import Floats, Indices

PARTICLES = 12
MOST_CLUSTERS = 12
FEWER_CLUSTERS = 0.55
"""The prior's ratio P(K + 1 clusters) / P(K clusters)."""
EVENNESS = 2.0
"""The Dirichlet parameter of the clusters' shares of the owners."""
WIDE, NARROW = 0.16, 0.05
"""The bandwidths, in rank, that give a cluster's outline and its detail."""
POOL_PULL = 4.0
"""A cluster's outline is drawn toward the pool's as if by this many observations."""
OUTLINE_PULL = 20.0
"""And its detail toward that outline as if by this many."""
FREEDOM = 5.0
"""About how many free parameters that leaves a cluster."""


class Clusters(NamedTuple):
    """The clusters that the particles found, one a row."""

    log_evidence: float
    chances: Floats
    """That one more owner is of this cluster. What they leave of 1 is the chance of a new cluster."""
    members: NDArray[np.bool_]
    """Which peers are of it."""
    counts: Floats
    urns: Floats


def fit(bins: Bins, counts: Indices, log_alone: Floats, rng: Generator) -> Clusters:
    """Clusters the peers, given each one's counts and its log-likelihood in a cluster of its own."""
    smoothed = [counts @ _smoother(bins.shares, bandwidth) / bins.shares for bandwidth in (WIDE, NARROW)]
    sums = np.column_stack([*smoothed, counts.sum(axis=1), np.ones(len(counts))])
    assignments, log_evidence = _assign(counts, sums, log_alone, rng)
    assigned = assignments[:, None, :] == np.arange(MOST_CLUSTERS)[:, None]
    particle, cluster = np.nonzero(assigned.any(axis=2))
    members = assigned[particle, cluster]
    held = members @ sums
    sizes, heads = held[:, -2], held[:, -1]
    joining = np.exp(_log_assignment_priors(len(counts))[-1, np.bincount(particle)[particle], 0])
    return Clusters(
        log_evidence=log_evidence + _occam_correction(sizes, sums[:, -2]),
        chances=(heads + EVENNESS) * joining / PARTICLES,
        members=members,
        counts=members @ counts.astype(np.float64),
        urns=_density(held) * bins.shares * (sizes[:, None] + OUTLINE_PULL),
    )


def _assign(counts: Indices, sums: Floats, log_alone: Floats, rng: Generator) -> tuple[Indices, float]:
    """Each particle's cluster for each peer, and the log evidence. A cluster holds its members' `sums`.

    The longest series go first, so that no cluster is known less well than the peer who is judged against it.
    """
    slots, order = MOST_CLUSTERS + 1, np.argsort(-sums[:, -2], kind="stable")
    places = np.arange(PARTICLES * slots).reshape(PARTICLES, slots)
    held = np.zeros((places.size, sums.shape[1]))
    # A row holds a cluster's log densities and its log weight, so one product scores a peer against all.
    scores = np.zeros((places.size, counts.shape[1] + 1))
    tallies = np.column_stack([counts, np.ones(len(counts))])
    log_priors = _log_assignment_priors(len(counts))[:-1] + log_alone[order, None, None] * np.eye(slots)
    assignments, opened = np.zeros((PARTICLES, len(counts)), np.intp), np.zeros(PARTICLES, np.intp)
    uniforms = (np.arange(1, PARTICLES + 1) - rng.random((len(counts), 1))) / PARTICLES
    log_evidence = 0.0
    for turn, peer in enumerate(order.tolist()):
        logs = scores.dot(tallies[peer]) + log_priors[turn].take(opened, axis=0).ravel()
        top = logs[logs.argmax()]
        running = np.exp(logs - top).cumsum()
        log_evidence += top + math.log(running[-1] / PARTICLES)
        chosen = running.searchsorted(uniforms[turn] * running[-1])
        parents, assignment = np.divmod(chosen, slots)
        grown = held.take(chosen, axis=0) + sums[peer]
        inherited = places.take(parents, axis=0).ravel()
        held, scores = held.take(inherited, axis=0), scores.take(inherited, axis=0)
        assignments, opened = assignments[parents], np.maximum(opened[parents], assignment + 1)
        place = places[:, 0] + assignment
        held[place], assignments[:, peer] = grown, assignment
        scores[place] = np.log(np.concatenate([_density(grown), grown[:, -1:] + EVENNESS], axis=1))
    return assignments, log_evidence


def _density(held: Floats) -> Floats:
    """A cluster's share of each bin over the pool's: its detail, drawn toward its outline, drawn toward 1."""
    bins, sizes = held.shape[1] // 2 - 1, held[:, -2:-1]
    outline = (held[:, :bins] + POOL_PULL) / (sizes + POOL_PULL)
    return (held[:, bins:-2] + OUTLINE_PULL * outline) / (sizes + OUTLINE_PULL)


def _smoother(shares: Floats, bandwidth: float) -> Floats:
    """Spreads a count over nearby bins, balanced so that the pool's own shares stay as they are."""
    centres = np.cumsum(shares) - shares / 2
    kernel = np.exp(-(((centres[:, None] - centres) / bandwidth) ** 2) / 2)
    for _ in range(3):
        kernel /= shares @ kernel
        kernel /= (kernel @ shares)[:, None]
    return np.asarray(kernel * shares)


def _occam_correction(cluster_sizes: Floats, peer_sizes: Floats) -> float:
    """A correction to the log evidence: (FREEDOM / 2) · log(typical cluster's size / typical peer's size).

    Fitting a cluster costs an Occam factor of about that much. But the bins were cut from the same counts, so
    the pooled distribution is known in advance, and one cluster's factor should not be charged.
    """
    total = max(float(peer_sizes.sum()), 1)
    in_clusters, alone = (cluster_sizes**2).sum() / PARTICLES / total, (peer_sizes**2).sum() / total
    return FREEDOM / 2 * math.log((in_clusters + 2 * POOL_PULL) / (alone + 2 * POOL_PULL))


@lru_cache(maxsize=8)
def _log_assignment_priors(peers: int) -> Floats:
    """The log prior of the next owner's cluster, indexed by owners assigned, clusters opened and cluster.

    The prior of joining an existing cluster is given for each unit of its weight, members + EVENNESS.
    """
    clusters = np.arange(1, MOST_CLUSTERS + 1)
    unopened = np.maximum(clusters - np.arange(MOST_CLUSTERS + 1)[:, None], 1e-100)
    openings = np.cumsum(np.log(np.vstack([np.ones(MOST_CLUSTERS), unopened * EVENNESS])), axis=0)
    totals = clusters * EVENNESS + np.arange(peers + 1)[:, None]
    normalisers = np.cumsum(np.log(np.vstack([np.ones(MOST_CLUSTERS), totals])), axis=0)
    logs = log_sum(openings - normalisers[:, None] + math.log(FEWER_CLUSTERS) * clusters, axis=2)
    joining, opening = logs[1:, :-1] - logs[:-1, :-1], logs[1:, 1:] - logs[:-1, :-1]
    opened, cluster = np.indices((MOST_CLUSTERS + 1, MOST_CLUSTERS + 1))
    assignments = [cluster < opened, (cluster == opened) & (cluster < MOST_CLUSTERS)]
    return np.select(assignments, [joining[:, :, None], opening[:, :, None]], -np.inf)
