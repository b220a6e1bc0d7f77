"""The dialogues that the model rests on: our own, and the lessons of the peers that are trusted."""

from collections import defaultdict, deque
from collections.abc import Iterator

from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.trust import Peer, Trust
from sutler.agents.seeker.strategy import Encounter

OWN_KEPT, LESSONS_KEPT = 4000, 1000
"""Of our own dialogues, and of each peer's."""

Entry = tuple[int, Encounter]
"""With its place in the order of arrival."""


class History:
    def __init__(self) -> None:
        self.trust = Trust()
        self._own: deque[Entry] = deque(maxlen=OWN_KEPT)
        self._lessons: dict[str, deque[Entry]] = defaultdict(lambda: deque(maxlen=LESSONS_KEPT))
        self._arrived = 0
        self._learned: dict[tuple[str, str], int] = {}
        """For each peer and provider, the place up to which the model has had the lessons."""

    def add_own(self, model: Model, encounter: Encounter) -> None:
        self._arrived += 1
        self._own.append((self._arrived, encounter))
        self.trust.see_own(model.encode(encounter))

    def add_lesson(self, model: Model, peer: str, colleague: bool, encounter: Encounter) -> None:
        if peer not in self.trust.peers:
            self.trust.peers[peer] = Peer(len(model.providers), colleague)
        self._arrived += 1
        self._lessons[peer].append((self._arrived, encounter))
        self.trust.see_lesson(peer, model.encode(encounter))

    def misled(self, model: Model) -> bool:
        """Whether the model has had lessons that are no longer trusted."""
        return not all(self.trust.peers[peer].trusted[model.providers[name]] for peer, name in self._learned)

    def news(self, model: Model) -> list[Encounter]:
        """The trusted lessons that the model hasn't had, which it is now taken to have."""
        return [encounter for _, encounter in sorted(self._news(model))]

    def everything(self, model: Model, latest: int) -> list[Encounter]:
        """All that a new model needs. It ends with our `latest` own, since a lesson's age is unknown."""
        self._learned.clear()
        own = list(self._own)
        return [encounter for _, encounter in sorted([*self._news(model), *own[:-latest]]) + own[-latest:]]

    def _news(self, model: Model) -> Iterator[Entry]:
        for peer, lessons in self._lessons.items():
            trusted = dict(zip(model.providers, self.trust.peers[peer].trusted.tolist(), strict=True))
            learned = {name: self._learned.get((peer, name), 0) for name in trusted if trusted[name]}
            oldest = min(learned.values(), default=self._arrived)
            for place, encounter in reversed(lessons):
                if place <= oldest:
                    break
                if place > learned.get(encounter.provider, place):
                    yield place, encounter
            self._learned.update({(peer, name): self._arrived for name in learned})
