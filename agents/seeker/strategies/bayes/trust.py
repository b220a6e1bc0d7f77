"""Which peers' lessons hold for us too, provider by provider.

A provider either treats a peer as it treats us, or doesn't. If it does, the peer's decisions help to
predict ours, and ours the peer's. So each new decision x, on either side, multiplies the odds by

    p(x | both sides' earlier decisions) / p(x | its own side's)

under a predictor too simple to have been misled: the decisions on overlapping facts if there are any, and
else the rate of grants. A peer is also of a kind, treated alike by almost no provider, by half or by almost
all, so what one provider shows of it carries over to the rest.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from math import log
from statistics import fmean

import numpy as np

from sutler.agents.seeker.strategies.bayes.encoding import EncodedEncounter
from sutler.agents.seeker.strategies.bayes.layout import Array

KINDS = np.array([[0.01], [0.5], [0.995]])
"""The share of providers that treat a peer as they treat us."""
COLLEAGUE, STRANGER = np.array([[0.03], [0.01], [0.96]]), np.array([[0.45], [0.2], [0.35]])
"""The first chance of each kind. Rules name organisations, so a colleague differs only if it is at fault."""
ADMIT, EXPEL = 0.95, 0.5
"""Lessons are used once the chance that they hold reaches the first, until it falls below the second."""
DECISIONS_KEPT = 32
"""For each side, provider and resource."""
_SLIP = 0.05
_RELEVANCE = 0.4
"""How far decisions on other facts move a prediction. Each seeker picks what it asks, so they can mislead."""
_MOST_ODDS = 6.0
"""A bound on the log-odds, so that they can follow a change."""


class _Decisions:
    """One seeker's latest."""

    def __init__(self) -> None:
        self._kept: dict[tuple[int, int], deque[EncodedEncounter]] = defaultdict(
            lambda: deque(maxlen=DECISIONS_KEPT)
        )
        self.granted, self.count = 1, 2

    def like(self, decision: EncodedEncounter) -> deque[EncodedEncounter]:
        return self._kept[decision.provider, decision.resource]

    def add(self, decision: EncodedEncounter) -> None:
        self.like(decision).append(decision)
        self.granted += bool(decision.permitted)
        self.count += 1

    def log_odds(self, decision: EncodedEncounter, other: "_Decisions") -> float:
        """How much better our next decision is predicted with the other side's."""
        ours, theirs = self.like(decision), other.like(decision)
        if not theirs:
            return 0.0
        return log(self._chance(decision, [*ours, *theirs]) / self._chance(decision, ours))

    def _chance(self, decision: EncodedEncounter, earlier: Sequence[EncodedEncounter]) -> float:
        overlapping = [bool(other.permitted) for other in earlier if decision.overlaps(other)]
        if overlapping:
            rate = fmean(overlapping)
        else:
            usual = self.granted / self.count
            rate = usual + _RELEVANCE * (
                fmean([usual, *(bool(other.permitted) for other in earlier)]) - usual
            )
        permits = _SLIP + (1 - 2 * _SLIP) * rate
        return permits if decision.permitted else 1 - permits


class Peer:
    def __init__(self, providers: int, colleague: bool) -> None:
        self.decisions = _Decisions()
        self._kinds = COLLEAGUE if colleague else STRANGER
        self._log_odds = np.zeros(providers)
        self.trusted = self.alike() >= ADMIT

    def alike(self) -> Array:
        """For each provider, the chance that it treats this peer as it treats us."""
        same = KINDS * np.exp(self._log_odds)
        either = same + 1 - KINDS
        scores = np.log(either).sum(axis=1, keepdims=True)
        kinds = self._kinds * np.exp(scores - scores.max())
        alike: Array = (kinds * same / either).sum(axis=0) / kinds.sum()
        return alike

    def weigh(self, provider: int, log_odds: float) -> None:
        if log_odds:
            self._log_odds[provider] = min(max(self._log_odds[provider] + log_odds, -_MOST_ODDS), _MOST_ODDS)
            self.trusted = self.alike() >= np.where(self.trusted, EXPEL, ADMIT)


class Trust:
    def __init__(self) -> None:
        self.peers: dict[str, Peer] = {}
        self._own = _Decisions()

    def see_own(self, dialogue: EncodedEncounter) -> None:
        if dialogue.permitted is not None and dialogue.legible:
            for peer in self.peers.values():
                peer.weigh(dialogue.provider, self._own.log_odds(dialogue, peer.decisions))
            self._own.add(dialogue)

    def see_lesson(self, name: str, dialogue: EncodedEncounter) -> None:
        if dialogue.permitted is not None and dialogue.legible:
            peer = self.peers[name]
            peer.weigh(dialogue.provider, peer.decisions.log_odds(dialogue, self._own))
            peer.decisions.add(dialogue)
