"""The default estimator: Bayesian averaging over how owners differ, whom this one is like, and since when."""

import numpy as np
from numpy.random import Generator

from sutler.agents.coordinator.estimation.mixture.bins import Bins
from sutler.agents.coordinator.estimation.mixture.guards import in_another_unit, overlap
from sutler.agents.coordinator.estimation.mixture.stories import SURE, Stories, sample
from sutler.agents.coordinator.estimation.pool import Floats, Pool
from sutler.agents.coordinator.estimation.result import Estimate

SOFTNESS = 0.7
"""How far a story may lie from the median at little loss of say, as a multiple of 1/observations."""


def mixture(pool: Pool, owner: int, seed: int) -> Estimate:
    """Weighs each observation by how likely it is to describe the owner now."""
    foreign = in_another_unit(pool, owner)
    if foreign.any():
        pool = Pool(
            pool.names, [[] if out else values for values, out in zip(pool.series, foreign, strict=True)]
        )
    bins, is_own, own = Bins(pool), pool.owners == owner, pool.series[owner]
    peers = np.flatnonzero((pool.counts > 0) & (np.arange(len(pool.counts)) != owner))
    stories = sample(bins, bins.of[is_own], bins.counts[peers], np.random.default_rng(seed))
    start = stories.starts[len(stories.starts) // 2]
    if not len(peers):
        changed = np.mean(stories.starts > 0) > SURE
        return Estimate(pool, owner, pool.positions >= (start if changed else 0))

    kin = np.zeros((len(stories.kin), len(pool.counts)))
    kin[:, peers] = stories.kin
    current = (np.arange(len(own)) >= stories.starts[:, None]).astype(np.float64)
    trust = overlap(pool, own[start:])
    trust[peers] *= stories.trust + 1e-30
    slices = trust[pool.owners] / bins.sizes[bins.of]

    def weigh(kin: Floats, borrowed: Floats, current: Floats) -> Floats:
        weights = borrowed.take(bins.of, axis=-1)
        weights *= slices
        weights += kin.take(pool.owners, axis=-1)
        weights[..., is_own] += current
        return weights

    def alternatives(rng: Generator) -> Floats:
        return weigh(kin, rng.gamma(stories.borrowed), current)

    if not len(own):
        return Estimate(pool, owner, np.minimum(trust, np.median(trust[peers]))[pool.owners], alternatives)
    say = _say(stories, bins)
    return Estimate(pool, owner, weigh(say @ kin, say @ stories.borrowed, say @ current), alternatives)


def _say(stories: Stories, bins: Bins) -> Floats:
    """How much one observation in each story counts, so that together they give the posterior's median.

    The median has the least absolute error, and unlike the mean it isn't dragged by an unlikely story.
    This is Weiszfeld's iteration on cumulative distributions, softened by each story's own uncertainty.
    """
    counts = stories.borrowed + stories.kin_counts + stories.recent
    totals = counts.sum(axis=1)
    cumulative = counts.cumsum(axis=1) / totals[:, None]
    variances = SOFTNESS * (1 / totals + 1 / len(bins.of))
    say = np.ones(len(totals))
    for _ in range(5):
        centre = say @ cumulative / say.sum()
        say = 1 / np.sqrt((cumulative - centre) ** 2 @ bins.shares + variances)
    return np.asarray(say / totals)
