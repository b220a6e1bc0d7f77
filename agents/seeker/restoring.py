"""Finds a home for a booking that a provider has for us, and that no task holds.

It goes to the task that it was made for, if that still wants it. Otherwise it is given back. Units that are
firm or have left can't be, so they get a task of their own, which people can see and release.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.delivery.dialogue import Dialogue, Turn
from sutler.agents.runtime.notices import TALLY
from sutler.agents.runtime.recovery import Recovery
from sutler.agents.seeker.records import Attempt, Holding, PlanRow, TaskRecord
from sutler.agents.seeker.revisions import loosely
from sutler.agents.seeker.scheduler import Scheduler
from sutler.agents.seeker.strategy import Need
from sutler.protocols.booking import Entry
from sutler.protocols.moves import Release
from sutler.protocols.resourcing import RESOURCING, Grant, Request, ResourcingState
from sutler.protocols.tasks import Facts


class Restorer:
    def __init__(self, recovery: Recovery, scheduler: Scheduler) -> None:
        self._recovery, self._context, self._scheduler = recovery, scheduler.context, scheduler
        self._tasks, self._negotiator = scheduler.tasks, scheduler.negotiator
        self._started = self._context.clock()
        self._by_shortfall: dict[int, list[TaskRecord]] | None = None

    def restore(self, peer: str, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._restore(peer, entry)
        self._by_shortfall = None

    def _restore(self, peer: str, entry: Entry) -> None:
        provider = self._recovery.name(peer)
        holding = Holding(
            entry.dialogue,
            provider,
            entry.resource,
            entry.quantity,
            full=True,
            booking=entry.booking,
            revision=entry.revision,
            firm=entry.firm,
            handed_over=min(entry.handed_over, entry.quantity),
            received=min(entry.received, entry.quantity),
            returned=min(entry.returned, entry.handed_over, entry.quantity),
            cut=entry.cut,
            lent=entry.lent,
        )
        known = self._negotiator.table.get(entry.dialogue)
        if not known:
            self._recovery.doubt(peer)
            self._adopt(peer, entry, holding)
            self._recovery.notifier.post_last(peer, TALLY)  # to see that all now agrees
        elif known.peer == peer and entry.dialogue not in self._negotiator.open:
            record = self._tasks.find(known.note.task)
            if any(each.dialogue == entry.dialogue for each in record.holdings):
                if former := self._former_holder(peer, entry):  # we had it twice, by both dialogues
                    self._scheduler.seek(former)
            elif not self._scheduler.holdings.find(record, entry.dialogue, provider, entry.booking):
                holding.keep, holding.firm = 0, False  # we gave it up, and it is the provider that forgot
                self._hold(record, holding)

    def _adopt(self, peer: str, entry: Entry, holding: Holding) -> None:
        what = f"booking {entry.booking} at {holding.provider}, of {entry.quantity} {entry.resource},"
        if record := self._former_holder(peer, entry) or self._asker(entry):
            self._recovery.note(f"{what} was restored to the task {record.task.id}")
        else:
            record = self._own_task(entry, holding)
            fate = (
                "was given back"
                if record.released
                else f"is firm or has left: see the task {record.task.id}, and don't request it again"
            )
            self._recovery.note(f"{what} was for a forgotten task, and {fate}")
        self._transcribe(peer, entry, record)
        self._hold(record, holding)

    def _former_holder(self, peer: str, entry: Entry) -> TaskRecord | None:
        """The task that has the booking as it was before it was decided again. It has it no longer."""
        earlier = self._negotiator.table.get(entry.replaces) if entry.replaces else None
        if not earlier or earlier.peer != peer:
            return None
        record = self._tasks.find(earlier.note.task)
        record.holdings = [each for each in record.holdings if each.dialogue != earlier.id]
        return record

    def _asker(self, entry: Entry) -> TaskRecord | None:
        """Tickets count tasks, so they shift when a plan is edited. Quantity and facts are better signs."""
        if self._by_shortfall is None:
            self._by_shortfall = defaultdict(list)
            for record in self._tasks.live.values():
                self._by_shortfall[record.shortfall].append(record)
        ticketed = self._tasks.by_ticket.get(entry.ticket or "")
        for record in chain([ticketed] if ticketed else [], self._by_shortfall[entry.quantity]):
            if record.shortfall == entry.quantity and self._fits(record, entry, record.facts):
                return record
        supplied = entry.facts if self._scheduler.config.coordinator else {}  # its owner may have given some
        return ticketed if ticketed and self._fits(ticketed, entry, supplied | ticketed.facts) else None

    def _fits(self, record: TaskRecord, entry: Entry, facts: Facts) -> bool:
        """It must have all the facts on which the provider decided, and not be new since our start."""
        task = record.task
        substitutes = self._scheduler.config.setting.substitutes.get(task.resource, {})
        return (
            entry.quantity <= record.shortfall
            and not record.released
            and (record.plan == "listed" or record.submitted < self._started)
            and (fold(entry.resource) == fold(task.resource) or entry.resource in substitutes)
            and entry.until == task.until
            and all(loosely(facts.get(name)) == loosely(told) for name, told in entry.facts.items())
        )

    def _own_task(self, entry: Entry, holding: Holding) -> TaskRecord:
        name = f"recovered-{holding.provider}-{entry.booking}"
        while self._tasks.find_alike(name):
            name += "+"
        row = PlanRow(name, entry.resource, max(entry.quantity, 1), 0, entry.facts, until=entry.until)
        stays = holding.firm or holding.fixed > 0
        record = self._tasks.create(row, rehearsal=None if stays else holding.provider)
        record.standing, record.finished, record.released = False, self._context.clock(), not stays
        record.note(self._context.clock(), f"restored from {holding.provider}'s records")
        return record

    def _transcribe(self, peer: str, entry: Entry, record: TaskRecord) -> None:
        """A dialogue to stand for the one that was lost."""
        provider, quantity = self._recovery.name(peer), max(entry.quantity, 1)
        resource = entry.resource if entry.replaces else record.task.resource
        need = Need(resource, quantity, 0, entry.facts, (provider,), 1)
        attempt = Attempt(record.task.id, provider, need, (), dict.fromkeys(entry.facts, 0), revision=-1)
        request = Request(resource, quantity, entry.facts, until=entry.until, ticket=entry.ticket)
        turns = [Turn(0, request, Grant(entry.resource, quantity, entry.until, "full", entry.booking))]
        now, state = self._context.clock(), ResourcingState.GRANTED
        self._negotiator.save(Dialogue(RESOURCING.name, peer, entry.dialogue, now, attempt, turns, state))

    def _hold(self, record: TaskRecord, holding: Holding) -> None:
        scheduler, resource = self._scheduler, record.task.resource
        if fold(holding.resource) != fold(resource):
            holding.worth = scheduler.config.setting.substitutes.get(resource, {}).get(holding.resource, 0)
        record.holdings.append(holding)
        scheduler.notifier.tell(record, holding.provider)
        if record.released:
            holding.keep, holding.returning = 0, True
            self._negotiator.say(self._negotiator.dialogue(holding.dialogue), Release())  # perhaps again
            scheduler.save(record)
        else:
            scheduler.on_regranted(record, holding)
            scheduler.interrupt(record, new_terms=False)
            scheduler.seek(record)
