"""Tasks with the same `together` are all granted in full, or hold nothing.

The members of a set are sought as any tasks are. If one ends short, the set keeps what it has for a moment,
and then gives it all back. Without that pause, two sets that each hold what the other lacks would both give
up and both try again, for ever. It is random, and longer for a more urgent set, so one yields first and the
other is completed from the queue.

A short member then waits for more than it had, and the rest are sought again only once it is whole.
"""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from sutler.agents.files.spelling import fold
from sutler.agents.seeker.records import TaskRecord
from sutler.protocols.tasks import URGENCY

if TYPE_CHECKING:
    from sutler.agents.seeker.scheduler import Scheduler

GRACE_SECONDS = 0.3
"""The moment is from one to two times this for a low priority, from two to three for routine, and so on."""


class LinkedSets:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        self._random = self._context.random("linked sets")
        self.unsettled: set[str] = set()
        """The sets with a review or a grace still to come."""

    def review_soon(self, together: str | None) -> None:
        if together:
            self.unsettled.add(fold(together))
            self._context.after(0, (self, fold(together)), partial(self._review, together, graced=False))

    def _review(self, together: str, graced: bool) -> None:
        scheduler = self._scheduler
        self.unsettled.discard(fold(together))
        ids = scheduler.tasks.linked(together)
        if scheduler.pending.keys().isdisjoint(ids):
            records = [
                record
                for record in map(scheduler.tasks.find, ids)
                if not record.released and record.plan != "dropped"
            ]
            holdings = [holding for record in records for holding in record.holdings if not holding.former]
            short = any(record.shortfall and not record.blocked for record in records)
            committed = any(each.fixed or (each.firm and each.held) for each in holdings)
            if not short:
                self._unblock(records)
            elif any(each.loose for each in holdings) and not committed:
                if graced:
                    self._give_back(records)
                else:
                    self._wait(together, min(URGENCY[record.task.priority] for record in records))
        scheduler.on_settled()

    def _wait(self, together: str, rank: int) -> None:
        self.unsettled.add(fold(together))
        seconds = GRACE_SECONDS * (len(URGENCY) - rank + self._random.random())
        self._context.after(seconds, (self, fold(together)), partial(self._review, together, graced=True))

    def _unblock(self, records: list[TaskRecord]) -> None:
        for record in records:
            if record.blocked:
                record.new_round()
                self._scheduler.seek(record)

    def _give_back(self, records: list[TaskRecord]) -> None:
        """The tasks share their `had`, or each would be invited by what another gave back."""
        scheduler, whole = self._scheduler, {record.task.id for record in records if not record.shortfall}
        had = Counter[str]()
        for record in records:
            had |= Counter(record.had)
        for record in records:
            for holding in list(record.holdings):
                had[holding.provider] += scheduler.holdings.lower(record, holding, holding.loose)
        for record in records:
            for provider in record.invited:
                scheduler.notifier.tell(record, provider)
            record.had, record.presses = dict(+had), []
            record.blocked, record.invited = record.blocked or record.task.id in whole, []
            scheduler.come_to_rest(record)
