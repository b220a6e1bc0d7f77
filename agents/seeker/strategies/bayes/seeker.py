"""The default strategy."""

from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.planning import Outlook, Prospect, best_sequence, plans_to_try
from sutler.agents.seeker.strategies.bayes.wording import Narrator
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Option, Setting, Strategy

REPLAYED = 100
"""After a restart, this many of the latest dialogues are learned one by one, and the rest in bulk."""
FACT_FOUND = 0.5
"""The chance that a fact which the plan lacks can be had from a person."""
OPTIMISM, STOCK_OPTIMISM, CURIOSITY, FADE = 0.5, 1.0, 0.0, 10.0
SALVAGE_STRENGTH = 4
BLUR = 0.0
CAPPED = 1
TALK = 1.0
FREE = 0.0
RESIDUAL_DOUBT = 0.05


class Appraisal(NamedTuple):
    """By provider, under the best plan for each."""

    plans: Array
    chance: Array
    cost: Array
    utility: Array
    prospects: list[Prospect]
    """With a bonus for what asking would teach."""


class BayesianSeeker(Strategy):
    def __init__(self, setting: Setting, rng: Random) -> None:
        super().__init__(setting, rng)
        self.model = Model(setting, np.random.default_rng(rng.getrandbits(64)))
        costs = np.array(
            [[setting.costs[name][fact] for fact in setting.attributes] for name in setting.providers],
            dtype=float,
        )
        self._tellable = np.isfinite(costs)
        self._costs = np.where(self._tellable, costs, 0)
        self._question_cost = 2 * setting.message_cost
        shape = (len(setting.resources), len(setting.providers))
        self._failures, self._salvaged = np.zeros(shape), np.zeros(shape)
        self._salvage = 0.02
        self._narrator = Narrator(self.model)
        self._explained = dict.fromkeys(setting.providers, 0)

    def choose(self, need: Need) -> Choice:
        appraisal = self._appraise(need, need.providers)
        names = self.model.layout.attributes
        figures = zip(need.providers, *(column.tolist() for column in appraisal[:4]), strict=True)
        options = tuple(
            Option(provider, tuple([name for name, told in zip(names, plan, strict=True) if told]), *numbers)
            for provider, plan, *numbers in figures
        )
        _, first = best_sequence(appraisal.prospects, need.attempts)
        if first is None and not self.setting.abstain:
            first = max(appraisal.prospects).number
        return Choice(None if first is None else options[first], options)

    def _view(self, need: Need, names: Sequence[str]) -> tuple[int, Array, Outlook, Array]:
        model = self.model
        resource = model.resources[need.resource]
        providers = [model.providers[name] for name in names]
        point = model.layout.point(need.resource, need.quantity, need.facts)
        at_hand = [1 if name in need.facts else FACT_FOUND for name in model.layout.attributes]
        outlook = model.outlook(resource, point, providers)
        return resource, np.array(providers), outlook, self._tellable[providers] * at_hand

    def _play(
        self, outlook: Outlook, providers: Array, plans: Array, answerable: Array
    ) -> tuple[Array, Array]:
        """The chances of success and of each question, with providers' habits as well as their rules."""
        success, asked = outlook.forecast(plans, answerable)
        habitual = self.model.manner.habits[providers, None] * ~plans * (1 - asked)
        return success * (1 - habitual * (1 - answerable[:, None])).prod(axis=2), asked + habitual

    def _appraise(self, need: Need, names: Sequence[str]) -> Appraisal:
        model = self.model
        resource, providers, outlook, answerable = self._view(need, names)
        costs = self._costs[providers]
        available, stock_doubt = model.stock.available(resource, providers)
        plans = plans_to_try(outlook, costs, answerable, self._question_cost)
        success, asked = self._play(outlook, providers, plans, answerable)
        asked *= available[:, None, None]
        cost = np.vecdot(plans + asked * answerable[:, None], costs[:, None])
        talk = self._question_cost * (1 + asked.sum(axis=2))
        dialogues = np.array([model.partners[provider].dialogues[resource] for provider in providers])
        novelty = 1 / np.sqrt(1 + dialogues / FADE)
        lesson = CURIOSITY * need.benefit * novelty[:, None] * (asked * (1 - asked)).sum(axis=2)
        best = (need.benefit * available[:, None] * success - cost - talk + lesson).argmax(axis=1)
        pick = np.arange(len(providers)), best
        blur = model.manner.slip + model.staleness(resource, providers) / 2
        permitted = blur + (1 - 2 * blur) * success[pick]
        chance = available * permitted
        salvage = 0.0
        if self.setting.substitutes.get(need.resource):
            strength = SALVAGE_STRENGTH
            salvage = (self._salvaged[resource, providers] + strength * self._salvage) / (
                self._failures[resource, providers] + strength
            )
        utility = need.benefit * (chance + (1 - chance) * salvage) - cost[pick]
        doubt = blur * BLUR + np.sqrt(
            np.maximum(permitted * (1 - permitted) - model.manner.slip * (1 - model.manner.slip), 0)
        )
        bonus = OPTIMISM * available * doubt * novelty + STOCK_OPTIMISM * permitted * stock_doubt
        if CAPPED:
            bonus = np.minimum(bonus, 1 - chance)
        value = utility + need.benefit * bonus - talk[pick] * TALK + FREE
        prospects = list(
            map(Prospect, value.tolist(), np.minimum(chance + bonus, 1).tolist(), range(len(providers)))
        )
        return Appraisal(plans[pick], chance, cost[pick], utility, prospects)

    def _fallback(self, need: Need, provider: str) -> float:
        """What the remaining attempts are worth if this one comes to nothing."""
        others = [name for name in need.providers if name != provider]
        if need.attempts == 1 or not others:
            return 0.0
        appraisal = self._appraise(need, others)
        plain = map(
            Prospect,
            (appraisal.utility - self._question_cost).tolist(),
            appraisal.chance.tolist(),
            range(len(others)),
        )
        return best_sequence(list(plain), need.attempts - 1)[0]

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        model = self.model
        resource, providers, outlook, answerable = self._view(need, [provider])
        column = model.layout.columns[attribute]
        known = np.array([name in revealed for name in model.layout.attributes])
        outlook.suppose_asked(known, column, 0.02 + model.manner.habits[providers[0], column])
        known[column] = True
        success, asked = self._play(outlook, providers, known[None, None], answerable)
        costs = self._costs[providers[0]]
        ahead = costs[column] + asked[0, 0] @ (costs + self._question_cost)
        chance = float(success[0, 0])
        chance += (
            OPTIMISM
            * np.sqrt(max(chance * (1 - chance), 0) + RESIDUAL_DOUBT)
            / np.sqrt(1 + model.partners[providers[0]].dialogues[resource] / FADE)
        )
        return float(min(chance, 1) * (need.benefit - self._fallback(need, provider)) - ahead)

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        return need.benefit * self.setting.substitutes[need.resource][substitute] >= self._fallback(
            need, provider
        )

    def ask_why(self, provider: str) -> bool:
        return self._explained[provider] > -2

    def learn(self, encounter: Encounter) -> None:
        if self._concerns_us(encounter):
            self.model.learn(encounter)
            self._tally(encounter)

    def recall(self, encounters: Iterable[Encounter]) -> None:
        history = list(filter(self._concerns_us, encounters))
        self.model.catch_up(history[:-REPLAYED])
        for encounter in history[:-REPLAYED]:
            self._tally(encounter)
        super().recall(history[-REPLAYED:])

    def beliefs(self, provider: str) -> Beliefs:
        return self._narrator.beliefs(provider) if provider in self.model.providers else Beliefs()

    def _concerns_us(self, encounter: Encounter) -> bool:
        return encounter.provider in self.model.providers and encounter.resource in self.model.resources

    def _tally(self, encounter: Encounter) -> None:
        model = self.model
        if encounter.cause:
            self._explained[encounter.provider] = (
                self._explained[encounter.provider] - 1 if encounter.cause == "none" else 0
            )
        shares = self.setting.substitutes.get(encounter.resource)
        if (
            shares
            and encounter.ending in ("refuse", "alternative")
            and encounter.offered != encounter.resource
        ):
            pair = model.resources[encounter.resource], model.providers[encounter.provider]
            self._failures[pair] += 1
            self._salvaged[pair] += shares.get(encounter.offered or "", 0)
            self._salvage = (self._salvaged.sum() + 0.2) / (self._failures.sum() + 10)
