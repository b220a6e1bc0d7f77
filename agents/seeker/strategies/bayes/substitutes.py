"""What a failed request still tends to bring, through a substitute."""

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array
from sutler.agents.seeker.strategy import Setting

SHRINKAGE = 4
"""The pooled mean counts as this many failures of each provider and resource."""


class SubstituteModel:
    def __init__(self, setting: Setting) -> None:
        self._shares = [setting.substitutes.get(resource, {}) for resource in setting.resources]
        self._failures, self._gained = np.zeros((2, len(setting.resources), len(setting.providers)))
        self._all_failures, self._all_gained = 10.0, 0.2

    def observe(self, resource: int, provider: int, offered: str | None) -> None:
        if shares := self._shares[resource]:
            gained = shares.get(offered or "", 0)
            self._failures[resource, provider] += 1
            self._gained[resource, provider] += gained
            self._all_failures += 1
            self._all_gained += gained

    def expected(self, resource: int, providers: Array) -> tuple[Array | float, Array | float]:
        """The share of the benefit, and roughly the chance that any is had."""
        if not self._shares[resource]:
            return 0.0, 0.0
        gained = self._gained[resource, providers] + SHRINKAGE * self._all_gained / self._all_failures
        share: Array = gained / (self._failures[resource, providers] + SHRINKAGE)
        return share, np.minimum(share / max(self._shares[resource].values()), 1)
