"""Who the owner is, given the peers: which urn its values come from, and since when."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sutler.agents.coordinator.estimation.mixture import continuum, kinds
from sutler.agents.coordinator.estimation.mixture.bins import Bins, log_sum
from sutler.agents.coordinator.estimation.pool import Floats, Indices

STORIES = 128
HAZARD, SETTLING = 0.4, 20
"""The prior chance of a change after n steady observations is HAZARD/(n + SETTLING)."""
NOVELTY = 0.5
"""The chance that a changed owner is no more like the peers than like anyone else."""
SURE = 0.95
"""A change that is this likely is taken as a fact."""
MOST_BORROWED = 8.0
"""How many observations' worth a kind takes from the pool at large, when owners differ little."""
AGES = np.unique(np.round(1.25 ** np.arange(3, 80))).astype(np.intp)
"""How many observations ago a change is looked for."""
AGE_SPANS = np.gradient(AGES)


class Stories(NamedTuple):
    """Equally likely answers, one a row."""

    starts: Indices
    """The first own observation that still describes the owner. These ascend."""
    recent: Indices
    """The owner's counts from there on."""
    kin: NDArray[np.bool_]
    """Which peers are of the owner's kind."""
    kin_counts: Floats
    borrowed: Floats
    """The pseudo-counts that the pool at large adds to each bin."""
    trust: Floats
    """Each peer's chance of not being a stranger, which is the same in every story."""


def sample(bins: Bins, own: Indices, peers: Indices, rng: Generator) -> Stories:
    """Draws from the posterior, given the bins of the owner's values in order and the peers' counts."""
    urns = continuum.urns(bins)
    peer_logs = bins.log_likelihoods(peers, urns)
    line = continuum.fit(peer_logs)
    sorts = kinds.fit(bins, peers, log_sum(peer_logs + np.log(line.open_chances), axis=1), rng)
    in_kinds = np.exp(sorts.log_evidence - np.logaddexp(sorts.log_evidence, line.log_evidence))
    alone = (1 - in_kinds) * line.chances + in_kinds * max(1 - sorts.chances.sum(), 0) * line.open_chances
    chances = np.concatenate([alone, in_kinds * sorts.chances])
    changed = (1 - NOVELTY) * chances + NOVELTY * np.append(line.open_chances, 0 * sorts.chances)

    starts, recent, posterior = _since_when(bins, own, np.vstack([urns, sorts.urns]), chances, changed)
    running = posterior.cumsum()
    lots = (np.arange(STORIES) + 0.5) / STORIES * running[-1]
    period, urn = np.divmod(running.searchsorted(lots), len(chances))
    kind = np.maximum(urn - len(urns) + 1, 0)  # 0 is no kind
    from_pool = min(MOST_BORROWED, 1.5 * (1 - line.between) / (line.between + 1e-9))
    return Stories(
        starts=starts[period],
        recent=recent[period],
        kin=np.vstack([np.zeros(len(peers), bool), sorts.members])[kind],
        kin_counts=np.vstack([0 * bins.shares, sorts.counts])[kind],
        borrowed=np.vstack([urns, from_pool * bins.shares])[np.minimum(urn, len(urns))],
        trust=line.trust,
    )


def _since_when(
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
    starts, since, posterior = _since_when(bins, own[past:], urns, changed, changed)
    return past + starts, since, posterior
