"""What a coordinator knows of its owner: its own and its peers' observations, and the estimates from them."""

from collections.abc import Collection
from functools import partial

import numpy as np

from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.coordinator.estimation import Estimate, estimate
from sutler.agents.coordinator.interruption import knowing
from sutler.agents.coordinator.records import PROFILE, WINDOWS, OwnerResult, Profile, Window
from sutler.agents.runtime.context import Context
from sutler.protocols.sharing import SERIES, Series

BINS = 20


class OwnerModel:
    def __init__(self, context: Context, config: CoordinatorConfig, epoch: float) -> None:
        self._context = context
        self.config = config
        self._table = context.journal.table(WINDOWS)
        self._profiles = context.journal.table(PROFILE)
        self.windows = {(window.coordinator, window.series): window for window in self._table.live().values()}
        self.own = {
            series: self.windows.setdefault((context.name, series), Window(context.name, series, epoch))
            for series in SERIES
        }
        self._estimates: dict[Series, Estimate] = {}

    def apply_config(self, config: CoordinatorConfig) -> None:
        self.config = config
        self._estimates.clear()
        self._publish_soon()

    def save(self, window: Window) -> None:
        self.windows[window.coordinator, window.series] = window
        self._table.put(f"{window.coordinator} {window.series}", window, live=True)
        self._estimates.pop(window.series, None)
        self._publish_soon()

    def keep_only(self, peers: Collection[str]) -> None:
        for name, series in list(self.windows):
            if name not in peers and name != self._context.name:
                del self.windows[name, series]
                self._table.delete(f"{name} {series}")
                self._estimates.pop(series, None)

    def estimate(self, series: Series) -> Estimate:
        if series not in self._estimates:
            own, seed = self.own[series].values, self._context.coalition.seed
            self._estimates[series] = estimate(own, self._peers(series), self.config.method, seed)
        return self._estimates[series]

    def probability(self) -> float | None:
        """P, the chance that the owner knows an answer (Eq. 8)."""
        communication = self.estimate("communication")
        return (
            communication.mean(partial(knowing, scale=self.config.communication_scale))
            if communication.known
            else None
        )

    def publish(self) -> None:
        """Sum up the estimates, for people who read the journal."""
        cost, communication = self.estimate("interruption-cost"), self.estimate("communication")
        name, sensing_cost = self._context.name, self.config.sensing_cost
        chance = partial(knowing, scale=self.config.communication_scale)
        result = OwnerResult(
            coordinator=name,
            observations=len(self.own["interruption-cost"].values),
            peer_observations=sum(map(len, self._peers("interruption-cost").values())),
            reservation_value=cost.reservation_value(sensing_cost) if cost.known else None,
            probability=self.probability(),
            reservation_interval=cost.reservation_interval(sensing_cost) if cost.known else None,
            probability_interval=communication.mean_interval(chance) if communication.known else None,
        )
        profile = Profile(result, sensing_cost, [], [], {})
        if cost.known:
            top = max(float(cost.values[cost.weights > 0].max()), 1.0)
            histogram, edges = np.histogram(cost.values, BINS, (0, top), weights=cost.weights)
            shares = {name: cost.own_share, **cost.contributions}
            profile = Profile(result, sensing_cost, edges.tolist(), histogram.tolist(), shares)
        self._profiles.put("", profile)

    def _peers(self, series: Series) -> dict[str, list[float]]:
        return {
            name: window.values
            for (name, held), window in self.windows.items()
            if held == series and name != self._context.name and window.values
        }

    def _publish_soon(self) -> None:
        """A bigger pool is summed up less often: each second or two for one peer, and 100 s for twenty.

        Decisions don't wait for this. They estimate afresh.
        """
        if "profile" not in self._context.timers:
            values = sum(len(window.values) for window in self.windows.values())
            self._context.after(max(1.0, len(self.windows) * (0.25 + values / 4000)), "profile", self.publish)
