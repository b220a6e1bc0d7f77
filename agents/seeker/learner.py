"""A strategy with a memory: what it learns is journalled, and replayed after a restart."""

from sutler.agents.runtime.context import Context
from sutler.agents.seeker.config import SeekerConfig, build
from sutler.agents.seeker.queries import latest_encounters
from sutler.agents.seeker.records import BELIEFS, ENCOUNTERS
from sutler.agents.seeker.strategy import Encounter

RECALLED = 20_000
"""How many of the latest encounters a strategy is given at start."""
PUBLISH_PAUSE = 1.0


class Learner:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self._context = context
        self.name, self.setting = config.strategy, config.setting
        self._encounters = context.journal.table(ENCOUNTERS)
        self._beliefs = context.journal.table(BELIEFS)
        self._changed: set[str] = set()
        self.strategy = build(config.strategy, config.setting, context.random("strategy"))
        history = latest_encounters(context.journal, RECALLED)
        self.strategy.recall(reversed(history))
        for provider in {encounter.provider for encounter in history}:
            self._publish_soon(provider)

    def learn(self, dialogue: str, encounter: Encounter) -> None:
        self._encounters.put(dialogue, encounter)
        self.strategy.learn(encounter)
        self._publish_soon(encounter.provider)

    def publish(self) -> None:
        """Put what has changed into words, for people who read the journal."""
        for provider in self._changed.intersection(self.setting.providers):
            self._beliefs.put(provider, self.strategy.beliefs(provider))
        self._changed.clear()

    def _publish_soon(self, provider: str) -> None:
        if not self._changed:
            self._context.after(PUBLISH_PAUSE, "beliefs", self.publish)
        self._changed.add(provider)
