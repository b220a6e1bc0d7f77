"""The seeker's own dialogues with one provider about one resource, kept as the evidence for its beliefs.

A refusal may come from a rule, a quota or an empty shelf. This sorts the dialogues into those that bear on
the rules and those that don't, using only what was said.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from itertools import takewhile

from sutler.agents.seeker.strategies.bayes.encoding import EncodedEncounter
from sutler.agents.seeker.strategy import Belief, Encounter

KEPT = 40
"""Dialogues of each kind, so that routine grants can't crowd out a refusal that is never risked again."""
UNEXPLAINED = 2
"""Refusals with no cause, from a provider that never gave any, before they are worth a statement."""


class Testimony:
    def __init__(self) -> None:
        self.count = 0
        self.asked_for: set[str] = set()
        self._kinds: dict[tuple[object, ...], deque[tuple[int, Encounter]]] = defaultdict(
            lambda: deque(maxlen=KEPT)
        )

    def add(self, encounter: Encounter) -> None:
        self.count += 1
        self.asked_for.update(encounter.questions)
        self._kinds[encounter.ending, encounter.cause].append((self.count, encounter))

    def read(self, encode: Callable[[Encounter], EncodedEncounter]) -> "Reading":
        kept = sorted(entry for kind in self._kinds.values() for entry in kind)
        return Reading([encode(encounter) for _, encounter in kept])


class Reading:
    """What some dialogues, oldest first, show."""

    def __init__(self, dialogues: list[EncodedEncounter]) -> None:
        self._dialogues = dialogues
        self._grants = [dialogue for dialogue in dialogues if dialogue.permitted]
        self._since_grant = self._latest(lambda dialogue: not dialogue.permitted)
        reversals = (
            place
            for place, refusal in enumerate(self._since_grant)
            if refusal.permitted is False and any(map(refusal.overlaps, self._grants))
        )
        self._reversed = self._since_grant[next(reversals, len(dialogues)) :]
        """From the first refusal, since the last grant, of something that used to be permitted."""

    def decisions(self) -> list[tuple[EncodedEncounter, bool]]:
        """The dialogues that bear on the rules, and whether each was permitted.

        A refusal with no cause counts only if stock was seen both before and after it, and the like was not
        granted later: the shelf may have been bare in between.
        """
        dialogues = self._dialogues[: len(self._dialogues) - len(self._reversed)]
        stocked = [place for place, dialogue in enumerate(dialogues) if dialogue.present] or [0]
        return [
            (dialogue, bool(dialogue.permitted))
            for place, dialogue in enumerate(dialogues)
            if dialogue.permitted is not None
            or (
                dialogue.present is None
                and stocked[0] < place < stocked[-1]
                and not any(later.permitted and later.overlaps(dialogue) for later in dialogues[place:])
            )
        ]

    def supply(self, resource: str, empty: float) -> Belief | None:
        """Why nothing comes, if nothing does. `empty` is the model's chance that the shelf is."""

        def unclear(text: str, count: int) -> Belief:
            return Belief(resource, text, 0.0, "unclear", count, count)

        if bare := self._latest(lambda dialogue: dialogue.present is False):
            # What is lent by the day may be free on another, so only a request with no facts speaks for all.
            anything = any(dialogue.blind for dialogue in bare)
            text = "has none to give" if anything else "has none for the latest requests"
            return Belief(resource, text, empty, "stock", len(bare), len(bare))
        if self._reversed:
            text = "now refuses what it used to grant: a quota was reached, or a rule changed"
            return unclear(text, len(self._reversed))
        silent = self._latest(lambda dialogue: dialogue.present is None)
        if len(silent) == len(self._since_grant) and self._grants and self._grants[-1].short:
            text = "gave less than was asked, and nothing since: stock ran out, or a quota was reached"
            return unclear(text, len(silent) + 1)
        if any(refusal.overlaps(grant) for refusal in silent for grant in self._grants):
            text = "now refuses what it used to grant, without saying why: stock, a quota or a changed rule"
            return unclear(text, len(silent))
        if len(silent) >= UNEXPLAINED:
            return unclear("refuses without saying why: stock, a quota or a rule", len(silent))
        return None

    def _latest(self, alike: Callable[[EncodedEncounter], bool]) -> list[EncodedEncounter]:
        return list(takewhile(alike, reversed(self._dialogues)))[::-1]
