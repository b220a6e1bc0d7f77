"""The default strategy."""

from collections import Counter
from collections.abc import Collection, Iterable
from random import Random

import numpy as np

from sutler.agents.seeker.strategies.bayes.appraisal import Appraiser
from sutler.agents.seeker.strategies.bayes.beliefs import BeliefWriter
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.recall import recall, work_off
from sutler.agents.seeker.strategies.sequence import Prospect, best_sequence
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Setting, Strategy

REPLAYED = 50
"""After a restart, this many of the latest dialogues are learned one by one, and the rest in bulk."""
TRY_WHY_AGAIN = 20
"""A provider that gives no causes is asked for one only once in this many refusals."""


class BayesianSeeker(Strategy):
    def __init__(self, setting: Setting, rng: Random) -> None:
        super().__init__(setting, rng)
        self.model = Model(setting, np.random.default_rng(rng.getrandbits(64)))
        self._belief_writer = BeliefWriter(self.model)
        self._unexplained: Counter[str] = Counter()
        self._behind: set[str] = set()
        """The resources that may still have a backlog from before a restart."""

    def choose(self, need: Need) -> Choice:
        if need.resource in self._behind and not work_off(self.model, self.model.resources[need.resource]):
            self._behind.remove(need.resource)
        options, prospects = Appraiser(self.setting, self.model, need, need.providers).appraise()
        _, first = best_sequence(prospects, need.attempts)
        if first is None and not self.setting.abstain:
            first = max(prospects).number
        return Choice(None if first is None else options[first], options)

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        chance, cost = Appraiser(self.setting, self.model, need, [provider]).answering(revealed, attribute)
        return chance * (need.benefit - self._fallback(need, provider)) - cost

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        share = self.setting.substitutes[need.resource][substitute]
        return share * need.benefit >= self._fallback(need, provider)

    def _fallback(self, need: Need, provider: str) -> float:
        """What the remaining attempts are worth if this one comes to nothing."""
        others = [name for name in need.providers if name != provider]
        if need.attempts == 1 or not others:
            return 0.0
        options = Appraiser(self.setting, self.model, need, others).appraise().options
        talk = 2 * self.setting.message_cost
        prospects = [Prospect(option.utility - talk, option.chance, 0) for option in options]
        return best_sequence(prospects, need.attempts - 1)[0]

    def ask_why(self, provider: str) -> bool:
        return self._unexplained[provider] < 2 or self._unexplained[provider] % TRY_WHY_AGAIN == 0

    def learn(self, encounter: Encounter) -> None:
        if self._concerns_us(encounter):
            self.model.learn(encounter)
            self._count_explanation(encounter)

    def recall(self, encounters: Iterable[Encounter]) -> None:
        history = list(filter(self._concerns_us, encounters))
        recall(self.model, history[:-REPLAYED])
        self._behind = set(self.setting.resources)
        for encounter in history[:-REPLAYED]:
            self._count_explanation(encounter)
        super().recall(history[-REPLAYED:])

    def beliefs(self, provider: str) -> Beliefs:
        return self._belief_writer.beliefs(provider) if provider in self.model.providers else Beliefs()

    def _concerns_us(self, encounter: Encounter) -> bool:
        return encounter.provider in self.model.providers and encounter.resource in self.model.resources

    def _count_explanation(self, encounter: Encounter) -> None:
        if encounter.cause in ("policy", "unavailable"):
            self._unexplained[encounter.provider] = 0
        elif encounter.cause == "none" or encounter.ending == "refuse":
            self._unexplained[encounter.provider] += 1
