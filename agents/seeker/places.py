"""A short task's places in providers' queues, and its place ahead of our own less urgent tasks."""

from functools import partial
from typing import TYPE_CHECKING

from sutler.agents.seeker.records import PlaceRecord, TaskRecord
from sutler.agents.seeker.revisions import misfit

if TYPE_CHECKING:
    from sutler.agents.seeker.scheduler import Scheduler

PLACES_LINGER = 0.02
"""Seconds for which news of places waits for more. A short task has a place at nearly every provider."""
AHEAD_SECONDS = 4.0
"""The longest that a request for room holds up less urgent tasks. It may be waiting for a person."""


class Places:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        self._dispatch, self._notifier = scheduler.dispatch, scheduler.notifier

    def set(self, record: TaskRecord, places: dict[str, PlaceRecord]) -> None:
        before, record.places = record.places, places
        for provider in {**before, **places}:
            if before.get(provider) != places.get(provider):
                self._notifier.tell(record, provider, PLACES_LINGER)
        record.invited = [provider for provider in record.invited if provider in places]
        record.presses = [press for press in record.presses if press[1] in places]

    def renew(self, record: TaskRecord) -> None:
        task, places = record.task, {}
        if self._scheduler.seeking(record) and not misfit(task, self._context.coalition):
            carriers = self._scheduler.chooser.carriers(record)
            places = {
                provider: PlaceRecord(
                    task.resource,
                    record.shortfall,
                    task.priority,
                    "" if answer.failed else answer.dialogue,
                    record.had.get(provider, 0),
                )
                for provider, answer in record.answers().items()
                if answer.queues and provider in carriers
            }
        if places or record.places:
            self.set(record, places)

    def keep_to_carriers(self, record: TaskRecord) -> None:
        carriers = self._scheduler.chooser.carriers(record)
        self.set(record, {name: place for name, place in record.places.items() if name in carriers})

    def repeat(self, record: TaskRecord, provider: str, seconds: float) -> None:
        """State the place again in a while, so that the provider invites the task anew if it has units."""
        task = record.task.id

        def tell() -> None:
            if (record := self._scheduler.tasks.live.get(task)) and provider in record.places:
                self._notifier.tell(record, provider)

        self._context.after(seconds, (self, task, provider), tell)

    def keep_ahead(self, record: TaskRecord) -> None:
        task = record.task
        self._dispatch.keep_ahead(task)
        self._context.after(AHEAD_SECONDS, (self, "ahead", task.id), partial(self.fall_back, task.id))

    def fall_back(self, task: str) -> None:
        self._context.timers.cancel((self, "ahead", task))
        self._dispatch.fall_back(task)
        self._scheduler.work_soon()
