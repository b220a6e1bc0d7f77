"""A random-effects model: owners lie on a continuum, each with a level and a spread of their own.

An owner's distribution is the pool's, shifted and stretched on the log-odds of rank, and then roughened by a
Dirichlet draw. How far owners differ, and how roughly, is weighed exactly over a grid. Two more urns stand
beside those: the pool itself, and a stranger who has nothing in common with it, such as a broken sensor.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sutler.agents.coordinator.estimation.mixture.bins import Bins, log_sum
from sutler.agents.coordinator.estimation.pool import Floats

LEVELS = 1.5 * np.sinh(np.linspace(-1.75, 1.75, 15))
SPREADS = np.array([0.22, 0.4, 0.6, 0.8, 1, 1.35])
SMOOTHNESS = {5: 0.1, 20: 0.4, 100: 0.5}
"""An urn's total pseudo-count, with its prior chance."""
BETWEEN = np.array([0.02, 0.05, 0.1, 0.18, 0.3, 0.45, 0.6, 0.75, 0.9])
"""The share of all variance that lies between owners' levels."""
TYPICAL_BETWEEN = 0.18
BETWEEN_DOUBT = 1.3
"""The centre and the scale of the prior on that share, a Student's t on its log-odds."""
SPREAD_VARIATIONS = (0.14, 0.3)
"""The standard deviation of the owners' log spreads."""
ALL_ALIKE = 0.15
"""The prior chance that owners don't differ at all."""
STRANGERS = {0.005: 0.9, 0.15: 0.08, 0.9: 0.02}
"""The share of owners who are strangers, with its prior chance."""
STRANGER_COUNT = 1.5
POOL_COUNT = 3000


class Continuum(NamedTuple):
    """What the peers' counts say under this model."""

    log_evidence: float
    chances: Floats
    """Of each urn, for one more owner."""
    open_chances: Floats
    """The same, before seeing any peer."""
    between: float
    """The expected share of variance that lies between owners."""
    trust: Floats
    """Each peer's chance of not being a stranger."""


def urns(bins: Bins) -> Floats:
    """Every urn's pseudo-counts. The last two are the pool's and the stranger's."""
    levels, spreads = _shapes()
    edges = np.cumsum(bins.shares)[:-1]
    below = 1 / (1 + np.exp((levels[:, None] - np.log(edges / (1 - edges))) / spreads[:, None]))
    shapes = 0.99 * np.diff(below, prepend=0, append=1) + 0.01 * bins.shares
    return np.vstack(
        [*(count * shapes for count in SMOOTHNESS), np.outer([POOL_COUNT, STRANGER_COUNT], bins.shares)]
    )


def fit(log_likelihoods: Floats) -> Continuum:
    """Weighs each possible group by the peers' log-likelihoods, one row a peer and one column an urn."""
    groups, prior = _groups()
    tops = log_likelihoods.max(axis=1, keepdims=True)
    likelihoods = np.exp(log_likelihoods - tops)
    by_shape = likelihoods[:, :-2].reshape(len(tops), len(SMOOTHNESS), groups.shape[1])
    in_group = np.column_stack([(by_shape @ groups.T).reshape(len(tops), len(prior) - 1), likelihoods[:, -2]])
    rates = np.array(list(STRANGERS))
    as_member = (1 - rates[:, None, None]) * in_group
    either = as_member + rates[:, None, None] * likelihoods[:, -1:] + 1e-300
    joint = np.log(either).sum(axis=1) + np.log(np.outer(list(STRANGERS.values()), prior))
    total = log_sum(joint)
    posterior = np.exp(joint - total)
    by_between = posterior[:, :-1].reshape(-1, len(BETWEEN), len(SPREAD_VARIATIONS)).sum(axis=(0, 2))
    return Continuum(
        log_evidence=float(total + tops.sum()),
        chances=_urn_chances((1 - rates) @ posterior),
        open_chances=_urn_chances(0.97 * prior),
        between=float(by_between @ BETWEEN),
        trust=np.einsum("rpg,rg->p", as_member / either, posterior),
    )


def _urn_chances(group_chances: Floats) -> Floats:
    """What `group_chances` leaves of 1 goes to the stranger."""
    groups, _ = _groups()
    shaped = group_chances[:-1].reshape(len(SMOOTHNESS), -1) @ groups
    return np.append(shaped, [group_chances[-1], max(1 - group_chances.sum(), 0)])


@cache
def _shapes() -> tuple[Floats, Floats]:
    return np.repeat(LEVELS, len(SPREADS)), np.tile(SPREADS, len(LEVELS))


@cache
def _groups() -> tuple[Floats, Floats]:
    """Each possible group's chances of each shape, and the prior over smoothness × group, then all alike."""
    levels, spreads = _shapes()
    between = np.repeat(BETWEEN, len(SPREAD_VARIATIONS))[:, None]
    variation = np.tile(SPREAD_VARIATIONS, len(BETWEEN))[:, None]
    level_scores = levels / np.sqrt(
        2.9 * between
    )  # 2.9 is the variance of the normal curve nearest the logistic
    spread_scores = np.log(spreads / np.sqrt(1 - between)) / variation + variation
    cells = np.outer(np.gradient(LEVELS), np.gradient(np.log(SPREADS))).ravel()
    groups = cells * np.exp(-(level_scores**2 + spread_scores**2) / 2)
    odds = np.log(BETWEEN / (1 - BETWEEN))
    scores = (odds - np.log(TYPICAL_BETWEEN / (1 - TYPICAL_BETWEEN))) / BETWEEN_DOUBT
    students_t = np.repeat(np.gradient(odds) * (1 + scores**2 / 4) ** -2.5, len(SPREAD_VARIATIONS))
    prior = np.outer(list(SMOOTHNESS.values()), students_t / students_t.sum())
    return groups / groups.sum(axis=1, keepdims=True), np.append((1 - ALL_ALIKE) * prior, ALL_ALIKE)
