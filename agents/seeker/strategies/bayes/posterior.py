"""Sequential Monte Carlo over one policy: reweigh at each dialogue, and resample when weights degenerate."""

from collections.abc import Sequence
from math import log

import numpy as np

from sutler.agents.seeker.strategies.bayes.clauses import Clauses, Evidence, Weighted
from sutler.agents.seeker.strategies.bayes.hypotheses import POPULATION, Hypotheses, systematic_resample
from sutler.agents.seeker.strategies.bayes.layout import Array
from sutler.agents.seeker.strategies.bayes.prior import Prior
from sutler.agents.seeker.strategies.bayes.sampler import Sampler

SURVIVAL, SPANNING_SURVIVAL = 0.7, 0.3
"""Resample once the marginal likelihood of the evidence since the last resampling falls below this. The
posterior that spans resources meets every dialogue with its provider, and can afford to wait longer."""
MAX_ROUNDS = 8
STILL_IMPROVING = 0.4
"""Rounds of Gibbs moves go on while the last gained this much mean log-likelihood, and as much is left."""
REPLACEMENTS = 3
"""In a round. It also reshapes conditions, the more so the more common sets of values are."""
MINORITY = 0.3
"""Each default's share of the hypotheses is ∝ its probability to this power, so that neither dies out."""
GROWTH = 1.5
_UNHEARD_OF = log(0.025)
_SAMPLED = 6


class Posterior:
    def __init__(self, prior: Prior, capacity: int) -> None:
        self.prior = prior
        self.evidence = Evidence(capacity)
        self.own: Hypotheses | None = None
        self.backlog: list[Weighted] = []
        """Dialogues, oldest first, that wait for `catch_up`."""
        self._standing = 1.0

    @property
    def hypotheses(self) -> Hypotheses:
        return self.own or self.prior.population

    def absorb(self, fresh: Weighted, clauses: Clauses, rng: np.random.Generator) -> float:
        """Take in some clauses, given both ways. The result is the log of the chance that was given them."""
        table, lenient, weights = self.hypotheses
        updated, log_chance = reweigh(weights, clauses.log_likelihood(table, lenient))
        if self.backlog:
            self.backlog.append(fresh)
            return log_chance
        self._standing *= np.exp(log_chance)
        if self._standing > (SPANNING_SURVIVAL if self.prior.across_resources else SURVIVAL):
            self.own = Hypotheses(table, lenient, updated)
        else:
            log_chance = self._resample_move(fresh, rng)
        self.evidence.add(fresh)
        return log_chance

    def defer(self, dialogues: Sequence[Weighted]) -> None:
        """Start from a backlog. Until there is time for it, lean the prior towards its latest dialogues."""
        self.backlog = list(dialogues)
        latest = self.backlog[-_SAMPLED:]
        clauses = Clauses(self.prior.layout, [clause for dialogue in latest for clause in dialogue])
        table, lenient, weights = self.prior.population
        softened = clauses.log_likelihood(table, lenient) / len(latest) ** 0.75
        self.own = Hypotheses(table, lenient, reweigh(weights, softened)[0])

    def catch_up(self, rng: np.random.Generator) -> None:
        """Take in the backlog, in batches that grow as less is left to learn."""
        left, self.backlog, self.own = self.backlog, [], None
        size = GROWTH
        while left:
            batch, left = left[: int(size)], left[int(size) :]
            if len(batch) > _SAMPLED and self._contradicts(batch):
                self.evidence, self.own, self._standing = Evidence(self.evidence.capacity), None, 1.0
                left, size = batch[len(batch) // 2 :] + left, GROWTH
                continue
            merged = Evidence(self.evidence.capacity)
            merged.add(clause for dialogue in batch for clause in dialogue)
            fresh = merged.clauses()
            self.absorb(fresh, Clauses(self.prior.layout, fresh), rng)
            size *= GROWTH

    def _contradicts(self, dialogues: Sequence[Weighted]) -> bool:
        """Whether half of a sample of them seem to have come from some other policy."""
        sample = [dialogues[index] for index in systematic_resample(np.ones(len(dialogues)), _SAMPLED)]
        chances = [self.log_chance(Clauses(self.prior.layout, dialogue)) for dialogue in sample]
        return sum(chance < _UNHEARD_OF for chance in chances) >= _SAMPLED / 2

    def log_chance(self, clauses: Clauses) -> float:
        table, lenient, weights = self.hypotheses
        return reweigh(weights, clauses.log_likelihood(table, lenient))[1]

    def _resample_move(self, fresh: Weighted, rng: np.random.Generator) -> float:
        prior, (table, lenient, weights) = self.prior, self.hypotheses
        clauses = Clauses(prior.layout, self.evidence.clauses() + fresh)
        sampler = Sampler(prior, clauses, table, lenient, rng)
        sampler.propose(clauses.rows[-1])
        slot, scores, log_likelihood = sampler.assimilate(len(fresh))
        weights, log_chance = reweigh(weights, log_likelihood)
        side = lenient.astype(np.intp)
        boost = (np.bincount(side, weights, 2) + 1e-30) ** (MINORITY - 1)
        chosen = systematic_resample(weights * boost[side], POPULATION, rng.random())
        sampler.select(chosen, slot, scores)
        self._rejuvenate(sampler, rng)
        weights = 1 / boost[side[chosen]]
        self.own = Hypotheses(sampler.table, sampler.lenient, weights / weights.sum())
        self._standing = 1.0
        prior.report(self, self.own, prior.counts, rng)
        return log_chance

    def _rejuvenate(self, sampler: Sampler, rng: np.random.Generator) -> None:
        reshapes = 1 + int(3 * self.prior.set_share)
        misfit = np.inf
        for _ in range(MAX_ROUNDS):
            for _ in range(REPLACEMENTS):
                sampler.replace()
            for column in systematic_resample(self.prior.mention, reshapes, rng.random()):
                sampler.reshape(int(column))
            losses = sampler.losses()
            before, misfit = misfit, losses.sum()
            if min(misfit, before - misfit) < STILL_IMPROVING:
                return
            worst = systematic_resample(losses + 0.1 / len(losses), 1, rng.random())[0]
            sampler.propose(sampler.clauses.rows[worst])


def reweigh(weights: Array, log_likelihood: Array) -> tuple[Array, float]:
    """Bayes' rule: the new weights, and the log of the evidence."""
    top = float(log_likelihood.max())
    joint = weights * np.exp((log_likelihood - top).astype(np.float64)) + 1e-300
    total = float(joint.sum())
    return joint / total, top + log(total)
