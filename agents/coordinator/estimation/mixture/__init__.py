"""The default estimator: Bayesian model averaging over how owners differ, whom this one is like, and when
this one last changed.

**Data.** All values are pooled and cut into up to 16 bins of rank (`bins`), so the model assumes no unit and
no shape. An owner is then a vector of counts n, with total N.

**Likelihood.** An owner's distribution over the bins is a draw from a Dirichlet with pseudo-counts α, of
total A. The code calls α an *urn*, after Pólya. The counts are then Dirichlet-multinomial:

    p(n | α) = Γ(A) / Γ(A + N) · Π_b Γ(α_b + n_b) / Γ(α_b)

**Prior.** Two models of the group give the prior over urns, and are weighed by their evidence on the peers:
a random-effects model, in which each owner has a level and a spread (`continuum`), and a finite mixture,
in which owners fall into a few clusters (`clusters`).

**Change.** The owner may have changed at their observation s, with hazard h(s). `samples` draws from

    p(s | data)    ∝ h(s) · [p(counts before s) · Σ_α q(α) · p(counts since s | α)]^w
    p(α | s, data) ∝ q(α) · p(counts since s | α)

With no change, q is p(α | peers). After one, half of q goes to urns that need not be like the peers'. The
power w ≤ 1 discounts observations that are autocorrelated.

**Result.** In each sample the predictive distribution is the owner's counts since s, plus those of the peers
in the same cluster, plus pseudo-counts borrowed from the pool. The estimate is the geometric median of the
samples' cumulative distributions, written as one weight for each observation. `guards` first removes peers
who plainly measure something else.
"""

import numpy as np
from numpy.random import Generator

from sutler.agents.coordinator.estimation.mixture.bins import Bins
from sutler.agents.coordinator.estimation.mixture.guards import in_another_unit, overlap
from sutler.agents.coordinator.estimation.mixture.samples import SURE, Samples, sample
from sutler.agents.coordinator.estimation.pool import Floats, Pool
from sutler.agents.coordinator.estimation.result import Estimate

SOFTNESS = 0.7
"""Times 1/observations, this is added to each squared distance in Weiszfeld's iteration, to smooth it."""


def mixture(pool: Pool, owner: int, seed: int) -> Estimate:
    """Weighs each observation by how likely it is to describe the owner now."""
    foreign = in_another_unit(pool, owner)
    if foreign.any():
        pool = Pool(
            pool.names, [[] if out else values for values, out in zip(pool.series, foreign, strict=True)]
        )
    bins, is_own, own = Bins(pool), pool.owners == owner, pool.series[owner]
    peers = np.flatnonzero((pool.counts > 0) & (np.arange(len(pool.counts)) != owner))
    samples = sample(bins, bins.of[is_own], bins.counts[peers], np.random.default_rng(seed))
    start = samples.starts[len(samples.starts) // 2]
    if not len(peers):
        changed = np.mean(samples.starts > 0) > SURE
        return Estimate(pool, owner, pool.positions >= (start if changed else 0))

    same_cluster = np.zeros((len(samples.same_cluster), len(pool.counts)))
    same_cluster[:, peers] = samples.same_cluster
    current = (np.arange(len(own)) >= samples.starts[:, None]).astype(np.float64)
    trust = overlap(pool, own[start:])
    trust[peers] *= samples.trust + 1e-30
    slices = trust[pool.owners] / bins.sizes[bins.of]

    def weigh(same_cluster: Floats, borrowed: Floats, current: Floats) -> Floats:
        weights = borrowed.take(bins.of, axis=-1)
        weights *= slices
        weights += same_cluster.take(pool.owners, axis=-1)
        weights[..., is_own] += current
        return weights

    def alternatives(rng: Generator) -> Floats:
        return weigh(same_cluster, rng.gamma(samples.borrowed), current)

    if not len(own):
        return Estimate(pool, owner, np.minimum(trust, np.median(trust[peers]))[pool.owners], alternatives)
    influence = _influence(samples, bins)
    return Estimate(
        pool,
        owner,
        weigh(influence @ same_cluster, influence @ samples.borrowed, influence @ current),
        alternatives,
    )


def _influence(samples: Samples, bins: Bins) -> Floats:
    """How much one observation in each sample counts, so that together they give the posterior's median.

    The median has the least absolute error, and unlike the mean it isn't dragged by an unlikely sample.
    This is Weiszfeld's iteration on cumulative distributions, softened by each sample's own uncertainty.
    """
    counts = samples.borrowed + samples.same_cluster_counts + samples.recent
    totals = counts.sum(axis=1)
    cumulative = counts.cumsum(axis=1) / totals[:, None]
    variances = SOFTNESS * (1 / totals + 1 / len(bins.of))
    influence = np.ones(len(totals))
    for _ in range(5):
        centre = influence @ cumulative / influence.sum()
        influence = 1 / np.sqrt((cumulative - centre) ** 2 @ bins.shares + variances)
    return np.asarray(influence / totals)
