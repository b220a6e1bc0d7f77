"""The default strategy."""

from collections import Counter
from collections.abc import Collection, Iterable
from random import Random

import numpy as np

from sutler.agents.seeker.strategies.bayes.appraisal import Appraiser
from sutler.agents.seeker.strategies.bayes.beliefs import BeliefWriter
from sutler.agents.seeker.strategies.bayes.history import OWN_KEPT, History
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.recall import recall, work_off
from sutler.agents.seeker.strategies.sequence import Prospect, best_sequence
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Setting, Strategy
from sutler.protocols.errors import BadInput
from sutler.protocols.lessons import Lesson

REPLAYED = 50
"""After a restart, this many of the latest dialogues are learned one by one, and the rest in bulk."""
MOST_NEWS = 300
"""More lessons than this at once are learned in bulk too."""
TRY_WHY_AGAIN = 20
"""A provider that gives no causes is asked for one only once in this many refusals."""


class BayesianSeeker(Strategy):
    def __init__(self, setting: Setting, rng: Random, exploration: float = 1.0) -> None:
        """`exploration` multiplies the bonus for doubt when choosing whom to ask."""
        super().__init__(setting, rng)
        if (
            not isinstance(exploration, int | float)
            or isinstance(exploration, bool)
            or not 0 <= exploration <= 100
        ):
            raise BadInput(f"the strategy's exploration must be a number from 0 to 100, not {exploration!r}")
        self._exploration = exploration
        self.model = Model(setting, np.random.default_rng(rng.getrandbits(64)))
        self.belief_writer = BeliefWriter(self.model)
        self.history = History()
        self._unexplained: Counter[str] = Counter()
        self._behind: set[str] = set()
        """The resources that may still have a backlog from before a restart."""

    def choose(self, need: Need) -> Choice:
        self._learn_lessons()
        for provider in need.providers:
            self.model.digest(self.model.providers[provider])
        if need.resource in self._behind and not work_off(self.model, self.model.resources[need.resource]):
            self._behind.remove(need.resource)
        options, prospects = Appraiser(self.setting, self.model, need, need.providers).appraise(
            self._exploration
        )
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
            provider_model = self.model.provider_models[self.model.providers[encounter.provider]]
            posterior = provider_model.separate[self.model.resources[encounter.resource]]
            if posterior.backlog:  # its beliefs are about to be worded anew
                posterior.catch_up(self.model.rng)
            self.model.learn(encounter)
            self._witness(encounter)
            self.history.add_own(self.model, encounter)

    def hear(self, peer: str, colleague: bool, lessons: Iterable[Lesson]) -> None:
        """They are learned at the next choice, so an idle seeker pays little for its peers' work."""
        for encounter in filter(self._concerns_us, map(Encounter.from_lesson, lessons)):
            self.history.add_lesson(self.model, peer, colleague, encounter)

    def _learn_lessons(self) -> None:
        """A posterior can't unlearn, so a model that was misled is built again."""
        news = self.history.news(self.model)
        if len(news) > MOST_NEWS or self.history.misled(self.model):
            self.model = self.belief_writer.model = Model(self.setting, self.model.rng)
            news = self.history.everything(self.model, REPLAYED)
        if len(news) > MOST_NEWS:
            self._learn_in_bulk(news)
        else:
            for encounter in news:
                self.model.hear(encounter)

    def recall(self, encounters: Iterable[Encounter]) -> None:
        history = list(filter(self._concerns_us, encounters))
        self._learn_in_bulk(history)
        for encounter in history:
            self._witness(encounter)
        for encounter in history[-OWN_KEPT:]:
            self.history.add_own(self.model, encounter)

    def _learn_in_bulk(self, history: list[Encounter]) -> None:
        recall(self.model, history[:-REPLAYED])
        self._behind = set(self.setting.resources)
        for encounter in history[-REPLAYED:]:
            self.model.learn(encounter)

    def beliefs(self, provider: str) -> Beliefs:
        return self.belief_writer.beliefs(provider) if provider in self.model.providers else Beliefs()

    def _concerns_us(self, encounter: Encounter) -> bool:
        return encounter.provider in self.model.providers and encounter.resource in self.model.resources

    def _witness(self, encounter: Encounter) -> None:
        self.belief_writer.witness(encounter)
        if encounter.cause in ("policy", "unavailable"):
            self._unexplained[encounter.provider] = 0
        elif encounter.cause == "none" or encounter.ending == "refuse":
            self._unexplained[encounter.provider] += 1
