"""The other account of a group: owners come in a few kinds, and those of one kind share a distribution.

A particle filter seats the peers one at a time, each with an earlier kind or as the first of a new one.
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
MOST_KINDS = 12
FEWER_KINDS = 0.55
"""The prior chance of K + 1 kinds, beside that of K."""
EVENNESS = 2.0
"""The Dirichlet parameter of the kinds' shares of the owners."""
WIDE, NARROW = 0.16, 0.05
"""The bandwidths, in rank, that give a kind's outline and its detail."""
POOL_PULL = 4.0
"""A kind's outline is drawn toward the pool's as if by this many observations."""
OUTLINE_PULL = 20.0
"""And its detail toward that outline as if by this many."""
FREEDOM = 5.0
"""About how many free parameters that leaves a kind."""


class Kinds(NamedTuple):
    """The kinds that the particles found, one a row."""

    log_evidence: float
    chances: Floats
    """That one more owner is of this kind. What they leave of 1 is the chance of a new kind."""
    members: NDArray[np.bool_]
    """Which peers are of it."""
    counts: Floats
    urns: Floats


def fit(bins: Bins, counts: Indices, log_alone: Floats, rng: Generator) -> Kinds:
    """Sorts peers into kinds, given each one's counts and its log-likelihood as the first of a new kind."""
    smoothed = [counts @ _smoother(bins.shares, bandwidth) / bins.shares for bandwidth in (WIDE, NARROW)]
    sums = np.column_stack([*smoothed, counts.sum(axis=1), np.ones(len(counts))])
    seats, log_evidence = _seat(counts.astype(np.float64), sums, log_alone, rng)
    seated = seats[:, None, :] == np.arange(MOST_KINDS)[:, None]
    particle, kind = np.nonzero(seated.any(axis=2))
    members = seated[particle, kind]
    held = members @ sums
    sizes, heads = held[:, -2], held[:, -1]
    joining = _seating_odds(len(counts))[-1, 0, np.bincount(particle)[particle]]
    return Kinds(
        log_evidence=log_evidence + _refund(sizes, sums[:, -2]),
        chances=(heads + EVENNESS) * joining / PARTICLES,
        members=members,
        counts=members @ counts.astype(np.float64),
        urns=_density(held) * bins.shares * (sizes[:, None] + OUTLINE_PULL),
    )


def _seat(counts: Floats, sums: Floats, log_alone: Floats, rng: Generator) -> tuple[Indices, float]:
    """Each particle's kind for each peer, and the log evidence. A kind holds its members' `sums`."""
    odds, particles = _seating_odds(len(counts)), np.arange(PARTICLES)
    held = np.zeros((PARTICLES, MOST_KINDS + 1, sums.shape[1]))
    log_densities = np.full((PARTICLES, MOST_KINDS + 1, counts.shape[1]), -1e3)
    seats, opened = np.zeros((PARTICLES, len(counts)), np.intp), np.zeros(PARTICLES, np.intp)
    lots = (particles + 1 - rng.random((len(counts), 1))) / PARTICLES
    log_evidence = 0.0
    # Longest series first, so that a kind is never known less well than the peer who is judged against it.
    for turn, peer in enumerate(np.argsort(-sums[:, -2], kind="stable").tolist()):
        joining, opening = odds[turn].take(opened, axis=1)
        logs = log_densities @ counts[peer] + np.log((held[:, :, -1] + EVENNESS) * joining[:, None])
        logs[particles, opened] = log_alone[peer] + np.log(opening)
        logs[:, -1] = -np.inf
        top = logs.max()
        running = np.exp(logs - top).cumsum()
        log_evidence += top + math.log(running[-1] / PARTICLES)
        parents, seat = np.divmod(running.searchsorted(lots[turn] * running[-1]), MOST_KINDS + 1)
        held, log_densities, seats = held[parents], log_densities[parents], seats[parents]
        opened = np.maximum(opened[parents], seat + 1)
        held[particles, seat] = grown = held[particles, seat] + sums[peer]
        log_densities[particles, seat] = np.log(_density(grown))
        seats[:, peer] = seat
    return seats, log_evidence


def _density(held: Floats) -> Floats:
    """A kind's share of each bin over the pool's: its detail, drawn toward its outline, drawn toward 1."""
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


def _refund(kind_sizes: Floats, peer_sizes: Floats) -> float:
    """The bins were cut from these very counts, so large kinds have paid to learn what was already fixed."""
    total = max(float(peer_sizes.sum()), 1)
    in_kinds, alone = (kind_sizes**2).sum() / PARTICLES / total, (peer_sizes**2).sum() / total
    return FREEDOM / 2 * math.log((in_kinds + 2 * POOL_PULL) / (alone + 2 * POOL_PULL))


@lru_cache(maxsize=8)
def _seating_odds(peers: int) -> Floats:
    """By owners seated, then [joining, opening], then kinds opened: the prior chance of the next seat.

    That of joining is for each unit of a kind's pull, its members + EVENNESS. This is a finite mixture whose
    number of kinds is unknown.
    """
    kinds = np.arange(1, MOST_KINDS + 1)
    unopened = np.maximum(kinds - np.arange(MOST_KINDS + 1)[:, None], 1e-100)
    openings = np.cumsum(np.log(np.vstack([np.ones(MOST_KINDS), unopened * EVENNESS])), axis=0)
    totals = kinds * EVENNESS + np.arange(peers + 1)[:, None]
    seatings = np.cumsum(np.log(np.vstack([np.ones(MOST_KINDS), totals])), axis=0)
    logs = log_sum(openings - seatings[:, None] + math.log(FEWER_KINDS) * kinds, axis=2)
    odds = np.exp(np.stack([logs[1:, :-1], logs[1:, 1:]], axis=1) - logs[:-1, None, :-1])
    return np.asarray(odds)
