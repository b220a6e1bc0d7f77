"""Whom to ask next. Travel decides the order, and the strategy decides who isn't worth asking."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby

from msgspec.structs import replace

from sutler.agents.runtime.context import Context
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.strategy import Choice, Need, Option, Strategy
from sutler.protocols.errors import Failure

HOPELESS = 0.1
"""A nearer provider with less than this chance of a grant is asked only after the others."""


class Chooser:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self._context, self.config = context, config
        self.closed: dict[tuple[str, str], str] = {}
        """By provider and resource, why it isn't asked until it says that it has reopened."""
        self._reopened: set[tuple[str, str]] = set()
        self.on_reopened: Callable[[str, str], None] = lambda provider, resource: None

    def reopen(self, provider: str, resource: str) -> None:
        self.closed.pop((provider, resource), None)
        self._reopened.add((provider, resource))
        self.on_reopened(provider, resource)

    def carriers(self, record: TaskRecord) -> Sequence[str]:
        """The providers that may be asked for the task's resource."""
        providers, members = self.config.setting.providers, self._context.coalition.members
        if record.rehearsal in providers:
            return [record.rehearsal]
        resource = record.task.resource
        return [name for name in providers if members[name].carries(resource)]

    def is_closed(self, record: TaskRecord, provider: str) -> bool:
        """With a limit on attempts, a provider keeps a task in its queue only if it was one of them."""
        skipping = self.config.attempts is None and not record.rehearsal
        return skipping and (provider, record.task.resource) in self.closed

    def hours(self, record: TaskRecord, provider: str) -> float:
        if not (travel := self.config.travel):
            return math.inf
        return travel.hours.get((provider, record.facts.get(travel.attribute, "")), math.inf)

    def is_late(self, record: TaskRecord, provider: str) -> bool:
        if not (deadline := record.task.deadline):
            return False
        return deadline.timestamp() < self._context.clock() + 3600 * self.hours(record, provider) < math.inf

    def nearest_first(self, record: TaskRecord, providers: Sequence[str]) -> list[str]:
        return sorted(providers, key=lambda name: (self.is_late(record, name), self.hours(record, name)))

    def choose(self, strategy: Strategy, record: TaskRecord, need: Need) -> Choice:
        if not self.config.travel or len(need.providers) == 1:
            return self._among(strategy, need, need.providers)
        ordered = self.nearest_first(record, need.providers)
        in_time = [name for name in ordered if not self.is_late(record, name)]
        choice = Choice(None)
        for providers in filter(None, (in_time, ordered[len(in_time) :])):
            hopeless = []
            for _, equally_near in groupby(providers, lambda name: self.hours(record, name)):
                choice = self._among(strategy, need, list(equally_near))
                if choice.pick and (
                    choice.pick.chance >= HOPELESS or (choice.pick.provider, need.resource) in self._reopened
                ):
                    self._reopened.discard((choice.pick.provider, need.resource))
                    return choice
                hopeless += [choice] if choice.pick else []
            if hopeless:
                return hopeless[0]
        return choice

    def only(self, strategy: Strategy, need: Need) -> Choice:
        """For a provider that must be asked, whatever the strategy thinks of it."""
        choice = self._among(strategy, need, need.providers)
        return choice if choice.pick else Choice(Option(need.providers[0], (), 0, 0, 0))

    def _among(self, strategy: Strategy, need: Need, providers: Sequence[str]) -> Choice:
        if len(providers) < len(need.providers):
            need = replace(need, providers=tuple(providers), attempts=min(need.attempts, len(providers)))
        choice = strategy.choose(need)
        if choice.pick and choice.pick.provider not in providers:
            raise Failure(
                f"the strategy {self.config.strategy} picked {choice.pick.provider!r}, which was not on offer"
            )
        return choice
