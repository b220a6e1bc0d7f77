"""A strategy with a memory: what it learns is journalled, and replayed after a restart."""

from collections.abc import Callable
from zlib import crc32

from msgspec.structs import replace

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.closures import ClosureRecorder
from sutler.agents.seeker.config import SeekerConfig, build
from sutler.agents.seeker.queries import latest_encounters
from sutler.agents.seeker.records import BELIEFS, ENCOUNTERS
from sutler.agents.seeker.strategy import Beliefs, Encounter

RECALLED = 20_000
"""How many of the latest encounters a strategy is given at start."""
PUBLISH_PAUSE = 1.0
WORDING = Schema("belief_wording", int)
"""A checksum of the attributes and values in which the stored beliefs were worded."""


class Learner:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self._context = context
        self.name, self.setting = config.strategy, config.setting
        self._encounters = context.journal.table(ENCOUNTERS)
        self._beliefs = context.journal.table(BELIEFS)
        self.closures = ClosureRecorder(context.journal)
        self.on_learned: Callable[[], None] = lambda: None
        self._changed: dict[str, set[str]] = {}
        """The providers whose beliefs are due to be written, and the resources with new dialogues."""
        self.strategy = build(config.strategy, config.setting, context.random("strategy"))
        history = latest_encounters(context.journal, RECALLED)
        self.strategy.recall(reversed(history))
        for provider in {encounter.provider for encounter in history}:
            self._publish_soon(provider)
        self._drop_outdated_wording()

    def _drop_outdated_wording(self) -> None:
        """A rule can't stand in terms of values that have since been renamed, added or removed."""
        journal, terms = self._context.journal, crc32(repr(sorted(self.setting.attributes.items())).encode())
        if journal.find(WORDING, "") != terms:
            for _, provider, held in list(journal.rows(BELIEFS)):
                self._beliefs.put(provider, replace(held, rules=()))
            journal.table(WORDING).put("", terms)

    def learn(self, dialogue: str, encounter: Encounter) -> None:
        self._encounters.put(dialogue, encounter)
        self.strategy.learn(encounter)
        self._publish_soon(encounter.provider, encounter.resource)
        self.on_learned()

    def publish(self) -> None:
        """Put what has changed into words, for people who read the journal."""
        for provider, resources in self._changed.items():
            if provider in self.setting.providers:
                self._beliefs.put(provider, self._revised(provider, resources))
        self._changed.clear()

    def _revised(self, provider: str, changed: set[str]) -> Beliefs:
        """What was said with evidence stands until there is new evidence, so a restart changes nothing."""
        before, now = self._beliefs.get(provider) or Beliefs(), self.strategy.beliefs(provider)
        unchanged = set(self.setting.resources) - changed
        standing = [rule for rule in before.rules if rule.dialogues and rule.resource in unchanged]
        settled = {rule.resource for rule in standing}
        rules = [*standing, *(rule for rule in now.rules if rule.resource not in settled)]
        return replace(now, rules=tuple(sorted(rules, key=lambda rule: rule.resource)))

    def _publish_soon(self, provider: str, *resources: str) -> None:
        if not self._changed:
            self._context.after(PUBLISH_PAUSE, "beliefs", self.publish)
        self._changed.setdefault(provider, set()).update(resources)
