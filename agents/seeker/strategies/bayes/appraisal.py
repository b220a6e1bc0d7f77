"""What asking a provider is worth: the chance of a grant, the cost of disclosure, and what it would teach."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.planning import Forecast, plans_to_try
from sutler.agents.seeker.strategies.sequence import Prospect
from sutler.agents.seeker.strategy import Need, Option, Setting

FACT_FOUND = 0.5
"""The chance that a fact which the plan lacks can be had from a person."""
OPTIMISM = (0.7, 0.15)
"""The bonus to a chance, in standard deviations of the policy's verdict: when no provider will grant, and
when one surely will. There is little to find where a good provider is known."""
STOCK_OPTIMISM = 0.8
"""The bonus in standard deviations of the availability."""
CURIOSITY = 0.12
"""What it is worth to see whether a question comes, as a share of the benefit for each unit of variance."""
FADE = 10.0
"""The dialogues with a provider about a resource after which the bonuses have shrunk by √2."""
_SURPRISE = 0.05
"""The variance that any verdict is given in mid-dialogue, and the chance of an unforeseen question."""


class Appraisal(NamedTuple):
    options: tuple[Option, ...]
    prospects: list[Prospect]
    """The same, charged for messages and with a bonus for exploring."""


class Appraiser:
    """One need, as some providers may see it."""

    def __init__(self, setting: Setting, model: Model, need: Need, names: Sequence[str]) -> None:
        self.model, self.need, self.names = model, need, names
        self.resource = model.resources[need.resource]
        providers = [model.providers[name] for name in names]
        self.providers = np.array(providers)
        point = model.layout.point(need.resource, need.quantity, need.facts)
        self.outlook = model.outlook(self.resource, point, providers)
        attributes = model.layout.attributes
        costs = np.array([[setting.costs[name][fact] for fact in attributes] for name in names], dtype=float)
        tellable = costs < np.inf
        self.costs = np.where(tellable, costs, 0)
        self.answerable = tellable * np.array(
            [1 if fact in need.facts else FACT_FOUND for fact in attributes]
        )
        self.exchange_cost = 2 * setting.message_cost
        dialogues = np.array(
            [model.provider_models[provider].dialogues[self.resource] for provider in providers]
        )
        self.novelty = (1 + dialogues / FADE) ** -0.5

    def appraise(self, exploration: float = 1.0) -> Appraisal:
        """Each provider, under the plan that suits it best."""
        model, benefit = self.model, self.need.benefit
        available, stock_doubt = model.availability.available(self.resource, self.providers)
        plan, success, cost, talk = self._best_plans(available)
        slip = model.noise.slip
        blur = slip + (0.5 - slip) * model.staleness(self.resource, self.providers)
        permitted = blur + (1 - 2 * blur) * success
        chance = available * permitted
        substitute_share, substitute_chance = model.substitutes.expected(self.resource, self.providers)
        utility = benefit * (chance + (1 - chance) * substitute_share) - cost
        doubt = np.sqrt(np.maximum(permitted * (1 - permitted) - slip * (1 - slip), 0))
        optimism = OPTIMISM[0] + (OPTIMISM[1] - OPTIMISM[0]) * chance.max()
        bonus = optimism * available * doubt * self.novelty + STOCK_OPTIMISM * permitted * stock_doubt
        hope = np.minimum(chance + exploration * bonus, 1)
        value = utility + benefit * (hope - chance) - talk
        settled = hope + (1 - hope) * substitute_chance
        attributes = model.layout.attributes
        volunteered = [tuple(compress(attributes, told)) for told in plan.tolist()]
        return Appraisal(
            tuple(map(Option, self.names, volunteered, chance.tolist(), cost.tolist(), utility.tolist())),
            list(map(Prospect, value.tolist(), settled.tolist(), range(len(self.names)))),
        )

    def answering(self, revealed: Collection[str], attribute: str) -> tuple[float, float]:
        """If the only provider's question is answered: the hoped-for chance of a grant, and the cost."""
        layout, costs = self.model.layout, self.costs[0]
        column = layout.columns[attribute]
        known = np.array([name in revealed for name in layout.attributes])
        habit = self.model.noise.habits[self.providers[0], column]
        self.outlook.suppose_asked(known, column, _SURPRISE + habit)
        known[column] = True
        success, asked = self._forecast(known[None, None])
        chance = success.item()
        hope = chance + OPTIMISM[0] * (chance * (1 - chance) + _SURPRISE) ** 0.5 * self.novelty.item()
        return min(hope, 1), float(costs[column] + asked[0, 0] @ (costs + self.exchange_cost))

    def _best_plans(self, available: Array) -> tuple[Array, Array, Array, Array]:
        """By provider: what to volunteer, the chance of permission, and the costs of facts and messages."""
        plans = plans_to_try(self.outlook, self.costs, self.answerable, self.exchange_cost)
        success, asked = self._forecast(plans)
        lesson = CURIOSITY * self.novelty[:, None] * np.vecdot(asked, 1 - asked)
        asked *= available[:, None, None]
        cost = np.vecdot(plans + asked * self.answerable[:, None], self.costs[:, None])
        talk = self.exchange_cost * (1 + asked.sum(axis=2))
        value = self.need.benefit * available[:, None] * (success + lesson) - cost - talk
        best = np.arange(len(plans)), value.argmax(axis=1)
        return plans[best], success[best], cost[best], talk[best]

    def _forecast(self, plans: Array) -> Forecast:
        """With the providers' habits as well as their rules."""
        success, asked = self.outlook.forecast(plans, self.answerable)
        habitual = self.model.noise.habits[self.providers, None] * ~plans * (1 - asked)
        return Forecast(
            success * (1 - habitual * (1 - self.answerable[:, None])).prod(axis=2), asked + habitual
        )
