"""All that is believed about one provider's policy.

Two model structures compete: a *separate* policy for each resource, and one *spanning* all resources. They
are averaged by their predictive likelihoods. CUSUM detectors look for a change of policy.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from math import exp, log
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.clauses import Clauses, Weighted
from sutler.agents.seeker.strategies.bayes.hypotheses import Mixture
from sutler.agents.seeker.strategies.bayes.posterior import Posterior
from sutler.agents.seeker.strategies.bayes.prior import Prior

CLAUSES_KEPT = 64
"""Of each kind, for one resource. The posterior that spans resources keeps twice as many."""
MOST_PER_DIALOGUE = 3.5
"""No single dialogue, which may be a slip, counts for more than this much log-likelihood."""
HOPELESS = 6.0
"""The log-odds against the spanning posterior at which it is given up."""
RESOURCE_ALARM, PROVIDER_ALARM = 6.5, 10.0
"""The log-odds of a change at which what was learned of one resource, or of all, is dropped."""
_RUN_KEPT = 40
LESSONS_AT_ONCE, LESSONS_WAITING = 12, 240

Finding = tuple[int, Weighted]
"""A resource, and what one dialogue said of it."""


class Priors(NamedTuple):
    separate: Prior
    spanning: Prior


class ChangeDetector:
    """Page's CUSUM, S ← max(0, S + log odds of a new policy), with the dialogues since S was last 0."""

    def __init__(self) -> None:
        self.level = 0.0
        self.run: deque[Finding] = deque(maxlen=_RUN_KEPT)

    def add(self, resource: int, clauses: Weighted, log_odds: float) -> None:
        self.level = max(self.level + log_odds, 0)
        if self.level:
            self.run.append((resource, clauses))
        else:
            self.run.clear()


class ProviderModel:
    def __init__(self, priors: Priors, resources: int) -> None:
        self.priors = priors
        self.resources = resources
        self.heard: deque[Finding] = deque(maxlen=LESSONS_WAITING)
        """Peers' lessons that wait until this provider is weighed, so that many share one Gibbs move."""
        self.start_afresh()

    def start_afresh(self) -> None:
        self.separate = [Posterior(self.priors.separate, CLAUSES_KEPT) for _ in range(self.resources)]
        self.spanning: Posterior | None = Posterior(self.priors.spanning, 2 * CLAUSES_KEPT)
        self.spanning_lead = 0.0
        """The log-likelihood of the spanning posterior, less that of the separate ones."""
        self.spanning_share = 0.5
        self.dialogues = [0] * self.resources
        self.detector = ChangeDetector()
        self._detectors = [ChangeDetector() for _ in range(self.resources)]

    def mixture(self, resource: int) -> Mixture:
        """The posteriors that matter, and their probabilities."""
        separate = self.separate[resource].hypotheses
        if not self.spanning or self.spanning_share < 0.02:
            return [(separate, 1.0)]
        return [(separate, 1 - self.spanning_share), (self.spanning.hypotheses, self.spanning_share)]

    def defer(self, findings: Sequence[Finding]) -> None:
        """Start from many dialogues, oldest first, without yet doing the work of learning them."""
        by_resource = defaultdict(list)
        for resource, clauses in findings:
            by_resource[resource].append(clauses)
        for resource, history in by_resource.items():
            self.dialogues[resource] = len(history)
            self.separate[resource].defer(history)
        if self.spanning and findings:
            self.spanning.defer([clauses for _, clauses in findings])

    def posteriors(self) -> list[Posterior]:
        return [*self.separate, *([self.spanning] if self.spanning else [])]

    def learn(self, resource: int, fresh: Weighted, rng: np.random.Generator) -> bool:
        """Take in a dialogue. The result is whether the provider's whole policy seems to have changed."""
        clauses = Clauses(self.priors.separate.layout, fresh)
        self.dialogues[resource] += 1
        log_chance = self.separate[resource].absorb(fresh, clauses, rng)
        if self.spanning:
            lead = self.spanning.absorb(fresh, clauses, rng) - log_chance
            log_chance += log(1 - self.spanning_share + self.spanning_share * exp(min(max(lead, -30), 30)))
        if self.separate[resource].backlog or (self.spanning and self.spanning.backlog):
            return False  # until the backlog is learned, the likelihoods are too rough to compare
        if self.spanning:
            lead = min(max(lead, -MOST_PER_DIALOGUE), MOST_PER_DIALOGUE)
            self.spanning_lead = min(self.spanning_lead + lead, 2 * HOPELESS)
        return self._detect_change(resource, fresh, clauses, log_chance, rng)

    def learn_together(self, findings: Sequence[Finding], rng: np.random.Generator) -> None:
        """Their joint likelihood is too rough to compare the structures by, or to look for a change."""
        layout = self.priors.separate.layout
        for first in range(0, len(findings), LESSONS_AT_ONCE):
            batch, by_resource = findings[first : first + LESSONS_AT_ONCE], defaultdict[int, Weighted](list)
            for resource, clauses in batch:
                self.dialogues[resource] += 1
                by_resource[resource] += clauses
            for resource, fresh in by_resource.items():
                self.separate[resource].absorb(fresh, Clauses(layout, fresh), rng)
            if self.spanning:
                fresh = [clause for _, clauses in batch for clause in clauses]
                self.spanning.absorb(fresh, Clauses(layout, fresh), rng)

    def weigh_structures(self, prior_log_odds: float) -> None:
        log_odds = self.spanning_lead + prior_log_odds
        if log_odds < -HOPELESS:
            self.spanning = None
        self.spanning_share = 1 / (1 + exp(-log_odds)) if self.spanning else 0.0

    def _detect_change(
        self, resource: int, fresh: Weighted, clauses: Clauses, log_chance: float, rng: np.random.Generator
    ) -> bool:
        detector = self._detectors[resource]
        if log_chance > -0.7 and not detector.level and not self.detector.level:
            return False
        newcomer = Posterior(self.priors.separate, CLAUSES_KEPT)
        log_odds = min(max(newcomer.log_chance(clauses), -3) - log_chance, MOST_PER_DIALOGUE)
        detector.add(resource, fresh, log_odds)
        self.detector.add(resource, fresh, log_odds)
        if self.detector.level > PROVIDER_ALARM:
            run = list(self.detector.run)
            self.start_afresh()
            self.defer(run)
            for posterior in self.posteriors():
                posterior.catch_up(rng)
            return True
        if detector.level > RESOURCE_ALARM:
            newcomer.backlog = [dialogue for _, dialogue in detector.run]
            newcomer.catch_up(rng)
            self.separate[resource] = newcomer
            self.dialogues[resource] = len(detector.run)
            self._detectors[resource] = ChangeDetector()
        return False
