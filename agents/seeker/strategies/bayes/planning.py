"""Plays a dialogue forward under every hypothesis, for each set of facts that might be volunteered."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.hypotheses import POPULATION, Mixture
from sutler.agents.seeker.strategies.bayes.layout import Array, Layout

WEIGHED_FULLY = 4
"""Every subset of this many attributes is tried, so planning stays linear in their number."""
_SCATTER = 521
"""A prime above any column's size, so that its multiples visit all values."""


class Forecast(NamedTuple):
    """By provider and plan, given that the provider has the resource."""

    success: Array
    asked: Array
    """The chance of each question, along a last axis."""


class Outlook:
    """One task, as some providers may see it. Each provider has a weighted mixture of populations."""

    def __init__(self, layout: Layout, rows: Array, mixtures: Sequence[Mixture]) -> None:
        owners, parts = zip(
            *[(owner, part) for owner, mixture in enumerate(mixtures) for part in mixture], strict=True
        )
        populations, shares = zip(*parts, strict=True)
        tables, lenient, weights = zip(*populations, strict=True)
        self._owners = np.array(owners)
        self._mixing = (self._owners == np.arange(len(mixtures))[:, None]) * np.array(shares)
        wanted = np.concatenate([rows, layout.mention_rows, [layout.used]])
        views = np.concatenate([table.take(wanted, axis=0) for table in tables], axis=1)
        for column, row in enumerate(rows.tolist()):
            if row == layout.blank:  # each hypothesis supposes some value for a fact that is missing
                everyone = np.arange(POPULATION)
                supposed = layout.starts[column] + everyone // 2 * _SCATTER % layout.sizes[column]
                views[column] = np.concatenate([table[supposed, everyone] for table in tables])
        views = views.reshape(len(wanted), len(tables), 1, POPULATION)
        self._breaks = views[: layout.quantity]
        self._mentions = views[layout.width : layout.width + layout.quantity]
        self._alive = views[-1] & ~(views[layout.quantity] | views[layout.resource])
        met = self._alive & ~np.bitwise_or.reduce(self._breaks, axis=0) != 0
        self._permits = (met ^ np.array(lenient)[:, None]).astype(np.float32)
        self._weights = np.array(weights, dtype=np.float32)[:, None]

    def forecast(self, plans: Array, answerable: Array) -> Forecast:
        """`plans[provider, plan, attribute]` is what is volunteered; `answerable[provider, attribute]` is the
        chance that a question would be answered.

        When an attribute's turn comes, each earlier one is known or matters to no living exception.
        """
        told = plans[self._owners].transpose(2, 0, 1)[..., None] * np.uint16(0xFFFF)
        alive = self._alive & ~np.bitwise_or.reduce(self._breaks & told, axis=0)
        open_now = self._mentions & ~told
        open_later = open_now.copy()
        for column in range(len(told) - 2, -1, -1):
            open_later[column] |= open_later[column + 1]
        going = self._weights
        risky = [min(chances) < 1 for chances in answerable.T.tolist()]
        chances = np.empty((len(self._owners), plans.shape[1], len(told) + 1))
        for column in range(len(told)):
            asks = (alive & open_now[column] != 0) & (alive & ~open_later[column] == 0)
            chances[..., column] = np.vecdot(asks.astype(np.float32), going)
            if risky[column]:
                going = going * np.where(asks, answerable[self._owners, column, None, None], 1)
            alive &= ~self._breaks[column]
        chances[..., -1] = np.vecdot(going, self._permits)
        mixed = (self._mixing @ chances.reshape(len(chances), -1)).reshape(len(plans), plans.shape[1], -1)
        return Forecast(np.minimum(mixed[..., -1], 1), mixed[..., :-1])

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
