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
    seats, log_evidence = _seat(counts, sums, log_alone, rng)
    seated = seats[:, None, :] == np.arange(MOST_KINDS)[:, None]
    particle, kind = np.nonzero(seated.any(axis=2))
    members = seated[particle, kind]
    held = members @ sums
    sizes, heads = held[:, -2], held[:, -1]
    joining = np.exp(_log_seat_priors(len(counts))[-1, np.bincount(particle)[particle], 0])
    return Kinds(
        log_evidence=log_evidence + _refund(sizes, sums[:, -2]),
        chances=(heads + EVENNESS) * joining / PARTICLES,
        members=members,
        counts=members @ counts.astype(np.float64),
        urns=_density(held) * bins.shares * (sizes[:, None] + OUTLINE_PULL),
    )


def _seat(counts: Indices, sums: Floats, log_alone: Floats, rng: Generator) -> tuple[Indices, float]:
    """Each particle's kind for each peer, and the log evidence. A kind holds its members' `sums`.

    The longest series go first, so that no kind is known less well than the peer who is judged against it.
    """
    slots, order = MOST_KINDS + 1, np.argsort(-sums[:, -2], kind="stable")
    places = np.arange(PARTICLES * slots).reshape(PARTICLES, slots)
    held = np.zeros((places.size, sums.shape[1]))
    # A kind's scores are its log densities and then its log pull, so one product judges a peer against all.
    scores = np.zeros((places.size, counts.shape[1] + 1))
    tallies = np.column_stack([counts, np.ones(len(counts))])
    log_priors = _log_seat_priors(len(counts))[:-1] + log_alone[order, None, None] * np.eye(slots)
    seats, opened = np.zeros((PARTICLES, len(counts)), np.intp), np.zeros(PARTICLES, np.intp)
    lots = (np.arange(1, PARTICLES + 1) - rng.random((len(counts), 1))) / PARTICLES
    log_evidence = 0.0
    for turn, peer in enumerate(order.tolist()):
        logs = scores.dot(tallies[peer]) + log_priors[turn].take(opened, axis=0).ravel()
        top = logs[logs.argmax()]
        running = np.exp(logs - top).cumsum()
        log_evidence += top + math.log(running[-1] / PARTICLES)
        chosen = running.searchsorted(lots[turn] * running[-1])
        parents, seat = np.divmod(chosen, slots)
        grown = held.take(chosen, axis=0) + sums[peer]
        inherited = places.take(parents, axis=0).ravel()
        held, scores = held.take(inherited, axis=0), scores.take(inherited, axis=0)
        seats, opened = seats[parents], np.maximum(opened[parents], seat + 1)
        place = places[:, 0] + seat
        held[place], seats[:, peer] = grown, seat
        scores[place] = np.log(np.concatenate([_density(grown), grown[:, -1:] + EVENNESS], axis=1))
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
def _log_seat_priors(peers: int) -> Floats:
    """By owners seated, then kinds opened, then kind: the log prior that the next owner sits there.

    That of joining is for each unit of a kind's pull, its members + EVENNESS. This is a finite mixture whose
    number of kinds is unknown.
    """
    kinds = np.arange(1, MOST_KINDS + 1)
    unopened = np.maximum(kinds - np.arange(MOST_KINDS + 1)[:, None], 1e-100)
    openings = np.cumsum(np.log(np.vstack([np.ones(MOST_KINDS), unopened * EVENNESS])), axis=0)
    totals = kinds * EVENNESS + np.arange(peers + 1)[:, None]
    seatings = np.cumsum(np.log(np.vstack([np.ones(MOST_KINDS), totals])), axis=0)
    logs = log_sum(openings - seatings[:, None] + math.log(FEWER_KINDS) * kinds, axis=2)
    joining, opening = logs[1:, :-1] - logs[:-1, :-1], logs[1:, 1:] - logs[:-1, :-1]
    opened, kind = np.indices((MOST_KINDS + 1, MOST_KINDS + 1))
    seats = [kind < opened, (kind == opened) & (kind < MOST_KINDS)]
    return np.select(seats, [joining[:, :, None], opening[:, :, None]], -np.inf)
