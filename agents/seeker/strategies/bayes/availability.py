"""Availability: for each provider and resource, a hidden level that may jump.

The prior over levels is learned from all pairs. So is the pace of change, by weighing a few regimes on how
well each has predicted.
"""

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array

LEVELS = np.array([0.002, 0.06, 0.2, 0.35, 0.5, 0.7, 0.87, 0.97, 0.998])
HARDLY_EVER = 0.1
_FIRST_GUESS = np.array([0.14, 0.07, 0.04, 0.04, 0.04, 0.05, 0.07, 0.25, 0.3])
_JUMP, _RUN_OUT = np.array([(5e-5, 0.001), (1e-4, 0.06), (1e-3, 0.01), (3e-3, 0.08), (2e-2, 0.03)]).T
"""Each regime's chance of a new level while one dialogue passes, and that a grant takes the last unit."""
_FIRST_REGIMES = np.array([0.4, 0.25, 0.15, 0.15, 0.05])
_LAST_UNITS = 0.9
"""The chance that nothing is left after an offer of less than was asked for."""
_PRIOR_STRENGTH = 8
"""The first guess counts as this many providers' resources."""


class AvailabilityModel:
    def __init__(self, providers: int, resources: int) -> None:
        self._prior = _FIRST_GUESS
        self._regimes = _FIRST_REGIMES
        self._likelihood = np.ones((resources, providers, len(_JUMP), len(LEVELS)))
        self._seen = np.zeros((resources, providers))
        self._clock = 0
        self._due = 4

    def tick(self) -> None:
        """One dialogue has passed."""
        self._clock += 1
        if self._clock >= self._due:
            self._due += min(4 + self._clock // 10, 200)
            self._fit_prior()

    def _posterior(self, resource: int, providers: Array | int) -> Array:
        """By provider, regime and level."""
        posterior = self._likelihood[resource, providers] * self._prior
        kept = np.exp((self._seen[resource, providers] - self._clock)[..., None, None] * _JUMP[:, None])
        drifted: Array = posterior * (kept / posterior.sum(axis=-1, keepdims=True)) + (1 - kept) * self._prior
        return drifted

    def available(self, resource: int, providers: Array | int) -> tuple[Array, Array]:
        """The chance that each provider has the resource, and the standard deviation of its level."""
        posterior = self._regimes @ self._posterior(resource, providers)
        mean = posterior @ LEVELS
        return mean, np.sqrt(np.maximum(posterior @ LEVELS**2 - mean**2, 0))

    def empty(self, resource: int, provider: int) -> float:
        """The chance that the provider hardly ever has the resource now."""
        return float((self._regimes @ self._posterior(resource, provider))[LEVELS < HARDLY_EVER].sum())

    def observe(self, resource: int, provider: int, if_present: float, if_absent: float) -> None:
        """Take in a reply, given its chance with and without stock."""
        posterior = self._posterior(resource, provider) * (if_absent + (if_present - if_absent) * LEVELS)
        chances = posterior.sum(axis=1)
        regimes = self._regimes * chances
        self._regimes = 0.999 * regimes / regimes.sum() + 0.001 * _FIRST_REGIMES
        self._likelihood[resource, provider] = posterior / chances[:, None] / self._prior
        self._seen[resource, provider] = self._clock

    def take(self, resource: int, provider: int, short: bool) -> None:
        """Allow for a grant, just observed, having used up the stock."""
        emptied = np.full_like(_RUN_OUT, _LAST_UNITS) if short else _RUN_OUT
        likelihood = self._likelihood[resource, provider]
        likelihood *= 1 - emptied[:, None]
        likelihood[:, 0] += emptied / self._prior[0]

    def doubt(self, provider: int) -> None:
        """Flatten the likelihood after a change of policy, since the stock may have changed too."""
        likelihood = self._likelihood[:, provider]
        likelihood += 0.3 * (likelihood @ self._prior)[..., None]

    def _fit_prior(self) -> None:
        likelihoods = self._regimes @ self._likelihood[self._seen > 0]
        for _ in range(4):
            posteriors = likelihoods * self._prior
            found = (posteriors / posteriors.sum(axis=1, keepdims=True)).sum(axis=0)
            self._prior = (found + _PRIOR_STRENGTH * _FIRST_GUESS) / (len(likelihoods) + _PRIOR_STRENGTH)
