"""Plays a dialogue forward under every hypothesis, for each set of facts that might be volunteered."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.hypotheses import POPULATION, Hypotheses
from sutler.agents.seeker.strategies.bayes.layout import Array, Layout

WEIGHED_FULLY = 4
"""Every subset of this many attributes is tried, so planning stays linear in their number."""


class Forecast(NamedTuple):
    """By provider and plan, given that the provider has the resource."""

    success: Array
    asked: Array
    """The chance of each question, along a last axis."""


class Outlook:
    """One task, as some providers may see it. Each provider has a weighted mixture of populations."""

    def __init__(
        self, layout: Layout, rows: Array, mixtures: Sequence[Sequence[tuple[Hypotheses, float]]]
    ) -> None:
        parts = [(owner, *part) for owner, mixture in enumerate(mixtures) for part in mixture]
        self._owners = np.array([owner for owner, _, _ in parts])
        self._mixing = np.zeros((len(mixtures), len(parts)))
        self._mixing[self._owners, np.arange(len(parts))] = [share for _, _, share in parts]
        wanted = np.concatenate([rows, layout.mention_rows, [layout.used]])
        views = np.array([hypotheses.table.take(wanted, axis=0) for _, hypotheses, _ in parts])
        everyone = np.arange(POPULATION)
        for column in np.flatnonzero(rows == layout.blank):  # each hypothesis supposes some value
            supposed = layout.starts[column] + everyone // 2 * 37 % layout.sizes[column]
            views[:, column] = [hypotheses.table[supposed, everyone] for _, hypotheses, _ in parts]
        views = np.ascontiguousarray(views.transpose(1, 0, 2))[:, :, None]
        self._breaks = views[: layout.quantity]
        self._mentions = views[layout.width : layout.width + layout.quantity]
        self._alive = views[-1] & ~(views[layout.quantity] | views[layout.resource])
        met = self._alive & ~np.bitwise_or.reduce(self._breaks, axis=0) != 0
        self._permits = met ^ np.array([hypotheses.lenient for _, hypotheses, _ in parts])[:, None]
        self._weights = np.array([hypotheses.weights for _, hypotheses, _ in parts], dtype=np.float32)[
            :, None
        ]
        self.permitted: Array = self._mixing @ (self._permits * self._weights).sum(axis=(1, 2))
        """The chance that each provider's rules permit the task."""

    def forecast(self, plans: Array, answerable: Array) -> Forecast:
        """`plans[provider, plan, attribute]` is what is volunteered; `answerable[provider, attribute]` is the
        chance that a question would be answered.

        When an attribute's turn comes, each earlier one is known or matters to no living exception.
        """
        told = (plans[self._owners].transpose(2, 0, 1)[..., None] * np.uint16(0xFFFF)).astype(np.uint16)
        alive = self._alive & ~np.bitwise_or.reduce(self._breaks & told, axis=0)
        open_now = self._mentions & ~told
        open_later = open_now.copy()
        for column in range(len(told) - 2, -1, -1):
            open_later[column] |= open_later[column + 1]
        going = self._weights
        asked = np.zeros((len(self._owners), *plans.shape[1:]))
        for column, risky in enumerate(answerable.min(axis=0) < 1):
            asks = (alive & open_now[column] != 0) & (alive & ~open_later[column] == 0)
            asked[..., column] = np.vecdot(asks.astype(np.float32), going)
            if risky:
                going = going * np.where(asks, answerable[self._owners, column, None, None], 1)
            alive &= ~self._breaks[column]
        success = self._mixing @ (going * self._permits).sum(axis=2)
        mixed = self._mixing @ asked.reshape(len(asked), -1)
        return Forecast(success, mixed.reshape(plans.shape))

    def suppose_asked(self, known: Array, column: int, regardless: float) -> None:
        """Condition the first provider on its asking about a column, as it may whatever its rules are."""
        alive = self._alive & ~np.bitwise_or.reduce(self._breaks[known], axis=0)
        self._weights = self._weights * np.where(alive & self._mentions[column] != 0, 1, regardless)
        self._weights /= self._mixing[0] @ self._weights.sum(axis=(1, 2))


def plans_to_try(outlook: Outlook, costs: Array, answerable: Array, question_cost: float) -> Array:
    """For each provider, sets of facts to volunteer."""
    providers, attributes = costs.shape
    at_hand = (answerable == 1)[:, None]
    if attributes <= WEIGHED_FULLY:
        plans: Array = _subsets(attributes) & at_hand
        return plans
    asked = outlook.forecast(np.zeros((providers, 1, attributes), dtype=bool), answerable).asked[:, 0]
    saving = asked * (costs + question_cost) - costs
    doubtful = np.argsort(np.where(at_hand[:, 0], -asked * (1.02 - asked), 1), axis=1, kind="stable")
    plans = np.repeat((saving > 0)[:, None], 2**WEIGHED_FULLY, axis=1)
    np.put_along_axis(plans, doubtful[:, None, :WEIGHED_FULLY], _subsets(WEIGHED_FULLY), axis=2)
    plans &= at_hand
    return plans


@cache
def _subsets(size: int) -> Array:
    return (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool)
