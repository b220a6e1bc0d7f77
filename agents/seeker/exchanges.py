"""A new booking in place of an old one: after a move, or when a provider has decided again."""

import math
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from sutler.agents.seeker import transcript
from sutler.agents.seeker.records import Holding, TaskRecord
from sutler.agents.seeker.revisions import date_attributes, within

if TYPE_CHECKING:
    from sutler.agents.seeker.scheduler import Scheduler

UNSTICK_PAUSE = 10.0
"""Where stock keeps coming and going, holders that are stuck try again no more often than this."""


class Exchanges:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler = scheduler
        self._holdings, self._negotiator = scheduler.holdings, scheduler.negotiator
        self._last_unstuck: dict[str, float] = {}
        scheduler.chooser.on_reopened = self._reopened

    def unstick(self, record: TaskRecord, holdings: Iterable[Holding]) -> None:
        """Those that didn't make room might now."""
        for holding in holdings:
            if holding.stuck:
                holding.may_be_asked_again()
                self._scheduler.notifier.tell(record, holding.provider)
                self._scheduler.save(record)

    def _reopened(self, provider: str, resource: str) -> None:
        context, key = self._scheduler.context, (self, provider, resource)
        if key not in context.timers:
            since = context.clock() - self._last_unstuck.get(resource, -math.inf)
            pause = max(0, UNSTICK_PAUSE - abs(since))
            context.after(pause, key, partial(self._unstick_for, provider, resource))

    def _unstick_for(self, provider: str, resource: str) -> None:
        for record in list(self._scheduler.tasks.live.values()):
            stuck = [
                each
                for each in record.holdings
                if each.stuck == "move" and each.resource == resource and each.provider != provider
            ]
            if stuck and (answer := record.answers().get(provider)):
                answer.barred = False
            if stuck:
                self._last_unstuck[resource] = self._scheduler.context.clock()
                self.unstick(record, stuck)

    def finish_move(self, record: TaskRecord, new: Holding, moved: str) -> None:
        """The new units are booked, so the old ones can go."""
        old = self._holdings.find(record, moved)
        new.moves = 1 + (old.moves if old else 0)
        if (
            old
            and old.ask
            and not old.firm
            and (units := self._holdings.lower(record, old, new.held, "moved"))
        ):
            self._scheduler.announce(
                record, f"moved {units} {old.resource} from {old.provider} to {new.provider}, to make room"
            )
            old.ask.quantity -= units
            if old.ask.quantity <= 0 or not old.loose:
                self._scheduler.asks.answer(record, old)

    def replace(
        self, record: TaskRecord, old: Holding, new: Holding | None, asked: int, current: bool
    ) -> Holding | None:
        """A provider has decided a booking again. If it kept the booking, the holding stays the same one."""
        if new and new.booking == old.booking and old.booking:
            old.quantity = max(old.held - asked + new.quantity, old.fixed)
            old.dialogue, old.keep = new.dialogue, None
            old.worth, old.late, old.counts, old.review = new.worth, new.late, True, False
            return old
        if current:
            old.review = False
            if new or not self._only_extended(record, old):
                self._holdings.lower(record, old, old.loose)
        record.holdings += [new] if new else []
        return new

    def _only_extended(self, record: TaskRecord, holding: Holding) -> bool:
        """A loan whose extension is refused keeps its days, until the whole span is found."""
        dialogue = self._negotiator.dialogue(holding.dialogue)
        facts, until = record.facts, transcript.request_of(dialogue).until
        told = transcript.told(dialogue)
        days = [name for name in date_attributes(self._scheduler.context.coalition) if name in told]
        if not holding.lent or any(facts.get(name) != told[name] for name in told if name not in days):
            return False
        last = record.task.until
        wider = last != until or any(facts.get(name) != told[name] for name in days)
        return wider and all(within(facts.get(name), last, told[name], until) for name in days)
