"""What a task in motion does next. It does one thing at a time, in this order:

1. Have a booking decided again, because the task has changed.
2. Ask a provider that has invited it.
3. Ask the next provider of its round.
4. Press a provider to make room: all that might move a holder, and then all whose holders might give way.
5. Seek units elsewhere, so as to free those that a provider has asked for.
"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sutler.agents.files.spelling import fold
from sutler.agents.seeker.records import Attempt, AttemptSummary, Holding, TaskRecord, shortlist
from sutler.agents.seeker.revisions import misfit
from sutler.agents.seeker.strategy import Choice, Need
from sutler.protocols.booking import STEPS, Step
from sutler.protocols.resourcing import Request
from sutler.protocols.tasks import URGENCY

if TYPE_CHECKING:
    from sutler.agents.seeker.scheduler import Scheduler

MAX_MOVES = 3
"""Units that have moved so often stay where they are. So moving ends, whatever providers ask."""
MAX_SILENCES = 3
"""A provider that is heard, and yet never answers a task's request, is given up after this many."""


class Turns:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._context, self._dispatch = scheduler, scheduler.context, scheduler.dispatch
        self._chooser, self._negotiator = scheduler.chooser, scheduler.negotiator

    def take(self, record: TaskRecord) -> None:
        """Make the task's next attempt, or bring it to rest."""
        if fault := misfit(record.task, self._context.coalition):
            for holding in record.holdings:
                holding.review = False
                self._scheduler.asks.answer(record, holding)
            record.remark = fault
        elif reviewed := record.under_review:
            if reviewed.provider in self._scheduler.config.setting.providers and reviewed.undecided > 0:
                return self._ask(record, reviewed.provider)
            reviewed.review = False
            return self._scheduler.go_on(record)
        elif self._scheduler.seeking(record) and record.finished is None:
            if self._seek_more(record):
                return None
        elif record.shortfall and record.finished is None:
            record.remark = self._scheduler.why_unwanted(record)
        if record.finished is None:
            record.finished = self._context.clock()
        while asked := record.to_move:
            if self._move(record, asked):
                return None
            self._scheduler.asks.answer(record, asked)
        return self._scheduler.come_to_rest(record)

    def _attempts_left(self, made: int) -> int:
        limit = self._scheduler.config.attempts
        return limit - made if limit else sys.maxsize

    def _untried(self, record: TaskRecord) -> list[str]:
        """The providers that the round has yet to hear from."""
        answers = record.answers()
        if self._attempts_left(len(answers)) <= 0:
            return []
        silences = (
            [each.provider for each in record.attempts[record.round :] if each.silent] if answers else []
        )
        return [
            provider
            for provider in self._chooser.carriers(record)
            if provider not in answers and silences.count(provider) < MAX_SILENCES
        ]

    def reachable(self, record: TaskRecord) -> list[str]:
        if misfit(record.task, self._context.coalition):
            return []
        return [provider for provider in self._untried(record) if provider not in self._dispatch.silent]

    def _seek_more(self, record: TaskRecord) -> bool:
        """The result is whether the task is still in motion."""
        chooser, dispatch = self._chooser, self._dispatch
        if record.invited:
            self._ask(record, chooser.nearest_first(record, record.invited)[0])
            return True
        untried = self._untried(record)
        reachable = [
            name for name in untried if name not in dispatch.silent and not chooser.is_closed(record, name)
        ]
        if reachable and not record.abstained:
            left = self._attempts_left(len(record.answers()))
            return self._ask_best(record, reachable, record.shortfall, left) or self._pass_over(record)
        for provider in untried:
            if chooser.is_closed(record, provider):
                why = chooser.closed[provider, record.task.resource]
                record.attempts.append(AttemptSummary(provider, "", 0, 0, why, queues=True))
        answers = record.answers()
        if untried and not answers:  # no one has had a say, so this is no outcome yet
            dispatch.park(record, None)
            return True
        for step in STEPS:
            if providers := [provider for each, provider in record.presses if each == step]:
                self._ask(record, chooser.nearest_first(record, providers)[0], step)
                return True
        asked = {attempt.provider for attempt in record.attempts[record.round :]}
        if unasked := [
            provider for provider in untried if provider not in asked and provider in dispatch.silent
        ]:
            record.remark = f"{', '.join(unasked)}: not asked, being out of reach"
        elif not chooser.carriers(record):
            record.remark = (
                "no provider offers it"
                if self._scheduler.config.setting.providers
                else "the coalition has no provider"
            )
        return False

    def _pass_over(self, record: TaskRecord) -> bool:
        record.skipped = not record.attempts
        record.remark = "not worth asking" + (" anyone else" if record.attempts else "")
        return False

    def _move(self, record: TaskRecord, holding: Holding) -> bool:
        """Ask the next provider for units that could take the holding's place, if there is one."""
        ask, chooser = holding.ask, self._chooser
        assert ask
        units = min(ask.quantity, holding.loose) if holding.moves < MAX_MOVES else 0
        own = holding.counts and fold(holding.resource) == fold(record.task.resource)
        if (
            not (units and own)
            or holding.firm
            or record.shortfall
            or not record.wanted(self._context.clock())
        ):
            return False
        passed = {
            holding.provider,
            *ask.tried,
            *(name for name, each in record.answers().items() if each.barred),
        }
        passed |= self._dispatch.silent | self._dispatch.quiet
        others = [
            name
            for name in chooser.carriers(record)
            if name not in passed
            and (name, record.task.resource) not in chooser.closed
            and not chooser.is_late(record, name)
        ]
        left = self._attempts_left(len(ask.tried))
        return bool(others) and left > 0 and self._ask_best(record, others, units, left, holding)

    def _ask_best(
        self,
        record: TaskRecord,
        providers: Sequence[str],
        units: int,
        attempts: int,
        moving: Holding | None = None,
    ) -> bool:
        """The result is False if the strategy finds none of them worth asking."""
        fittest, rank = self._dispatch.fittest(providers), URGENCY[record.task.priority]
        roomy = tuple(name for name in fittest if self._dispatch.has_room(name, rank))
        if not roomy:
            self._dispatch.park(record, fittest[0])
            return True
        need = self._need(record, units, roomy, attempts)
        choice = self._chooser.choose(self._negotiator.learner.strategy, record, need)
        if choice.pick is None:
            if not moving:
                record.passed_over, record.abstained = shortlist(choice), True
            return False
        if not moving and self._replaceable(record, choice.pick.provider):
            self._ask(record, choice.pick.provider)
            return True
        purpose = Request(need.resource, units)
        if moving and moving.ask:
            moving.ask.tried.append(choice.pick.provider)
            purpose = Request(need.resource, units, moving=moving.ask.priority)
        self._begin(record, need, choice, purpose, moving)
        return True

    def _ask(self, record: TaskRecord, provider: str, press: Step | None = None) -> None:
        """Ask this very provider: for the shortfall, or to decide a booking again."""
        if not self._dispatch.has_room(provider, URGENCY[record.task.priority]):
            self._dispatch.park(record, provider)
            return
        if press:
            record.presses.remove((press, provider))
        old = self._replaceable(record, provider)
        units = old.undecided if old and old.review else record.shortfall
        need = self._need(record, units, (provider,), 1)
        choice = self._chooser.only(self._negotiator.learner.strategy, need)
        self._begin(
            record,
            need,
            choice,
            Request(need.resource, units, replaces=old.dialogue if old else None, press=press),
        )

    def _replaceable(self, record: TaskRecord, provider: str) -> Holding | None:
        """A booking there that is under review, or a loan that is still to be extended."""
        there = [
            each
            for each in record.holdings
            if each.provider == provider and not (each.former or each.returning or each.apart)
        ]
        resource = fold(record.task.resource)
        loans = (
            each
            for each in there
            if each.lent and not each.counts and each.undecided and fold(each.resource) == resource
        )
        return next((each for each in there if each.review), None) or next(loans, None)

    def _need(self, record: TaskRecord, units: int, providers: tuple[str, ...], attempts: int) -> Need:
        task, attributes = record.task, self._context.coalition.attributes
        supplied = {
            name: value
            for name, value in record.supplied.items()
            if name in attributes and attributes[name].admits(value)
        }
        benefit = task.benefit * units / task.quantity
        return Need(
            task.resource, units, benefit, supplied | task.facts, providers, min(attempts, len(providers))
        )

    def _begin(
        self, record: TaskRecord, need: Need, choice: Choice, purpose: Request, moving: Holding | None = None
    ) -> None:
        assert choice.pick
        provider = choice.pick.provider
        attempt = Attempt(record.task.id, provider, need, shortlist(choice), {}, revision=record.revision)
        attempt.moves = moving.dialogue if moving else ""
        attempt.late = self._chooser.is_late(record, provider)
        if provider in record.invited:
            record.invited.remove(provider)
        record.dialogue = self._negotiator.attempt(
            record, attempt, self._scheduler.notifier.introduce(purpose, provider)
        )
        self._dispatch.began(record, provider)
        self._scheduler.tasks.save(record, summarised=False)
