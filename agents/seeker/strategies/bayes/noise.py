"""How far providers' moves can be trusted: wrong decisions, questions asked out of habit or out of order."""

from math import log

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import Array

_SLIPS = np.array([0.002, 0.01, 0.04, 0.1, 0.2])
_FIRST_SLIPS = np.array([0.5, 0.3, 0.1, 0.07, 0.03])
_HABITS = np.array([0.005, 0.2, 0.995])
"""The share of all providers' attributes that may be asked for whatever the rules say."""
_FIRST_HABITS = np.array([0.9, 0.05, 0.05])
_STRAY_QUESTION = 0.005
_CERTAIN = 1e4


class NoiseModel:
    def __init__(self, providers: int, attributes: int) -> None:
        self._slips = _FIRST_SLIPS
        self.slip = float(_FIRST_SLIPS @ _SLIPS)
        """The chance that a decision goes against the provider's own rules."""
        self._odds = np.ones((providers, attributes))
        self._suspicion: Array = np.zeros((providers, attributes))
        self._unforeseen = np.zeros((providers, attributes))
        self._dialogues = np.zeros(providers)
        self.habits = np.zeros((providers, attributes))
        """The chance that a provider always asks for an attribute, or 0 while that needs testing."""
        self.orderly = [True] * providers
        self._fit_habits()

    def decision_weight(self) -> float:
        return log((1 - self.slip) / self.slip)

    def question_weight(self, provider: int, column: int) -> float:
        """A question's weight as evidence of a rule. It falls to 0 as a habit becomes the likely cause."""
        return -log(min(_STRAY_QUESTION + self._suspicion[provider, column] ** 3, 1))

    def see_decision(self, chance: float) -> None:
        """Take in a decision to which the rules gave this chance."""
        slips = self._slips * (_SLIPS + (1 - 2 * _SLIPS) * chance)
        self._slips = 0.999 * slips / slips.sum() + 0.001 * _FIRST_SLIPS
        self.slip = float(self._slips @ _SLIPS)

    def suspects(self, provider: int, column: int) -> bool:
        return bool(self._suspicion[provider, column] > 1e-3)

    def see_questions(self, provider: int, chances: dict[int, float], skipped: dict[int, bool]) -> None:
        """Update the odds that each attribute is asked out of habit, whatever the rules need.

        `chances` has the probability that the rules alone gave each question. `skipped` has the attributes
        that a decision did without, and whether it was a grant: a refusal may just have come earlier.

        Volunteering a fact hides whether it would have been asked. So a habit is acted on only while the
        count of unexplained questions exceeds log(dialogues): the seeker retests it ever more rarely.
        """
        odds = self._odds[provider]
        before = odds.tolist()
        for column, chance in chances.items():
            odds[column] = min(odds[column] / max(chance, 0.02), _CERTAIN)
            self._unforeseen[provider, column] += 1 - chance
        for column, granted in skipped.items():
            odds[column] = max(min(odds[column] * 0.01, 1) if granted else odds[column] * 0.05, 1 / _CERTAIN)
        if odds.tolist() != before:
            self._fit_habits()
        self._dialogues[provider] += 1
        tested = self._unforeseen[provider] > log(2 + self._dialogues[provider])
        self.habits[provider] = self._suspicion[provider] * tested

    def _fit_habits(self) -> None:
        habitual = _HABITS[:, None, None] * self._odds
        either = habitual + 1 - _HABITS[:, None, None]
        scores = np.log(either).sum(axis=(1, 2))
        shares = _FIRST_HABITS * np.exp(scores - scores.max())
        self._suspicion = (shares[:, None, None] * habitual / either).sum(axis=0) / shares.sum()
