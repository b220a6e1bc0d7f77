"""Posterior samples of the owner's urn, and of the change point since which their values come from it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sutler.agents.coordinator.estimation.mixture import clusters, continuum
from sutler.agents.coordinator.estimation.mixture.bins import Bins, log_sum
from sutler.agents.coordinator.estimation.pool import Floats, Indices

SAMPLES = 128
HAZARD, SETTLING = 0.4, 20
"""The prior chance of a change after n steady observations is HAZARD/(n + SETTLING)."""
NOVELTY = 0.5
"""The chance that a changed owner is no more like the peers than like anyone else."""
SURE = 0.95
"""A change that is this likely is taken as a fact."""
MOST_BORROWED = 8.0
"""How many observations' worth a cluster takes from the pool at large, when owners differ little."""
AGES = np.unique(np.round(1.25 ** np.arange(3, 80))).astype(np.intp)
"""How many observations ago a change is looked for."""
AGE_SPANS = np.gradient(AGES)


class Samples(NamedTuple):
    """Equally weighted draws from the posterior, one a row."""

    starts: Indices
    """The first own observation that still describes the owner. These ascend."""
    recent: Indices
    """The owner's counts from there on."""
    same_cluster: NDArray[np.bool_]
    """Which peers are of the owner's cluster."""
    same_cluster_counts: Floats
    borrowed: Floats
    """The pseudo-counts that the pool at large adds to each bin."""
    trust: Floats
    """Each peer's chance of not being a stranger, which is the same in every sample."""


def sample(bins: Bins, own: Indices, peers: Indices, rng: Generator) -> Samples:
    """Draws from the posterior, given the bins of the owner's values in order and the peers' counts."""
    urns = continuum.urns(bins)
    peer_logs = bins.log_likelihoods(peers, urns)
    continuous = continuum.fit(peer_logs)
    clustered = clusters.fit(bins, peers, log_sum(peer_logs + np.log(continuous.open_chances), axis=1), rng)
    log_evidence = np.logaddexp(clustered.log_evidence, continuous.log_evidence)
    in_clusters = np.exp(clustered.log_evidence - log_evidence)
    in_new_cluster = in_clusters * max(1 - clustered.chances.sum(), 0)
    alone = (1 - in_clusters) * continuous.chances + in_new_cluster * continuous.open_chances
    chances = np.concatenate([alone, in_clusters * clustered.chances])
    changed = (1 - NOVELTY) * chances + NOVELTY * np.append(continuous.open_chances, 0 * clustered.chances)

    starts, recent, posterior = _change_points(bins, own, np.vstack([urns, clustered.urns]), chances, changed)
    running = posterior.cumsum()
    uniforms = (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1]
    period, urn = np.divmod(running.searchsorted(uniforms), len(chances))
    cluster = np.maximum(urn - len(urns) + 1, 0)  # 0 is no cluster
    from_pool = min(MOST_BORROWED, 1.5 * (1 - continuous.between) / (continuous.between + 1e-9))
    return Samples(
        starts=starts[period],
        recent=recent[period],
        same_cluster=np.vstack([np.zeros(len(peers), bool), clustered.members])[cluster],
        same_cluster_counts=np.vstack([0 * bins.shares, clustered.counts])[cluster],
        borrowed=np.vstack([urns, from_pool * bins.shares])[np.minimum(urn, len(urns))],
        trust=continuous.trust,
    )


def _change_points(
    bins: Bins, own: Indices, urns: Floats, chances: Floats, changed: Floats
) -> tuple[Indices, Indices, Floats]:
    """Each possible start of the owner's present state, the counts since, and the posterior of start × urn.

    One change is weighed at a time. Once it is all but certain, what follows it is searched for another.
    """
    ages = AGES[: AGES.searchsorted(len(own) - 2)][::-1]
    starts = np.append(0, len(own) - ages)
    log_hazards = np.log(HAZARD * AGE_SPANS[: len(ages)][::-1] / (starts[1:] + SETTLING))
    periods = bins.tally(starts.searchsorted(np.arange(len(own)), "right") - 1, own, len(starts))
    before = periods.cumsum(axis=0) - periods
    since = periods.sum(axis=0) - before
    logs = bins.log_likelihoods(np.vstack([since, before[1:]]), urns)
    log_chances, log_changed = np.log(chances + 1e-300), np.log(changed + 1e-300)
    earlier = log_sum(logs[len(starts) :] + log_chances, axis=1)
    joint = logs[: len(starts)] + np.vstack([log_chances, earlier[:, None] + log_changed])
    joint += (np.append(0, log_hazards) - (1 - bins.worth) * log_sum(joint, axis=1))[:, None]
    posterior = np.exp(joint - joint.max())
    by_start = posterior.sum(axis=1).cumsum()
    past = int(starts[by_start.searchsorted((1 - SURE) * by_start[-1])])
    if past == 0:
        return starts, since, posterior
    starts, since, posterior = _change_points(bins, own[past:], urns, changed, changed)
    return past + starts, since, posterior
