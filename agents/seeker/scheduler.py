"""A seeker's tasks, from submission through further attempts to an outcome and, perhaps, release."""

from collections.abc import Callable
from functools import partial

import msgspec

from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.agents.runtime.context import Context
from sutler.agents.seeker.admission import changes, misfit
from sutler.agents.seeker.config import SeekerConfig, secrets, without_secrets
from sutler.agents.seeker.dispatch import MAX_PER_PROVIDER, DispatchQueue
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.records import (
    RESULTS,
    SPELLINGS,
    TASKS,
    Attempt,
    AttemptSummary,
    Holding,
    PlanRow,
    TaskRecord,
    shortlist,
)
from sutler.agents.seeker.strategy import Need
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Task

STEPS_PER_TURN = 200
"""Tasks that end without a message, as skipped ones do, must not keep the agent from its link."""


class Scheduler:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self.context = context
        self.config = config
        self.on_settled: Callable[[], None] = lambda: None
        """Called when some task may have become `settled`."""
        self._table = context.journal.table(TASKS)
        self._results = context.journal.table(RESULTS)
        self._spellings = context.journal.table(SPELLINGS)
        self._queue = DispatchQueue()
        self.negotiator = Negotiator(context, config, self)
        self.pending: dict[str, TaskRecord] = {}
        """The tasks that are pending."""
        for record in self._table.live().values():
            self._enlist(record)

    def apply_config(self, config: SeekerConfig) -> None:
        self.config = self.negotiator.config = config
        self._queue.concurrency = config.concurrency
        self._queue.per_provider = min(MAX_PER_PROVIDER, self.context.coalition.limits.open_dialogues)
        if (config.strategy, config.setting) != (
            self.negotiator.learner.name,
            self.negotiator.learner.setting,
        ):
            self.negotiator.learner = Learner(self.context, config)
        for record in [record for record in self.pending.values() if record.dialogue]:
            attempt = self.negotiator.open[record.dialogue].note
            if self._outdated(record, attempt):
                self.negotiator.give_up(record.dialogue, "given up when our files were edited")
            else:
                others = tuple(name for name in attempt.need.providers if name in config.setting.providers)
                attempts = min(attempt.need.attempts, len(others))
                attempt.need = msgspec.structs.replace(attempt.need, providers=others, attempts=attempts)
        self._queue.unpark()
        self.work_soon()

    def find(self, task: str) -> TaskRecord:
        record = self.pending.get(task) or self._table.get(task)
        if record is None:
            raise BadInput(f"{self.context.name} has no task {quoted(task)}")
        return record

    def settled(self, task: str) -> bool:
        return task not in self.pending and not any(holding.returning for holding in self.find(task).holdings)

    def submit(
        self, tasks: list[Task], retry: bool = False, check: bool = False, rehearse: str | None = None
    ) -> None:
        """Take all of the tasks or, raising `BadInput`, none."""
        setting = self.config.setting
        if rehearse and rehearse not in setting.providers:
            raise BadInput(f"{quoted(rehearse)} is not a provider")
        admitted: dict[str, tuple[TaskRecord, PlanRow]] = {}
        problems, secret = [], secrets(setting)
        for task in map(PlanRow.of, without_secrets(tasks, setting)):
            key = fold(task.id)
            record = admitted[key][0] if key in admitted else self._find_alike(key)
            fault = changes(record, task, setting) if record else misfit(task, self.context.coalition)
            if fault:
                problems.append(f"task {quoted(task.id)}: {fault}")
            blank = [name for name in setting.attributes if name not in task.facts and name not in secret]
            admitted[key] = record or TaskRecord(task, self.context.clock(), blank, rehearsal=rehearse), task
        if problems:
            raise BadInput(*problems)
        for key, (record, task) in () if check else admitted.items():
            if retry and record.outcome in ("partial", "unresourced", "skipped"):
                record.reopen(task)
            if record.finished is None and task.id not in self.pending:
                self._enlist(record)
                self.save(record)
                if key != task.id:
                    self._spellings.put(key, task.id)
        if retry and not check:
            self._queue.silent.clear()
            self._queue.unpark()
        self.work_soon()

    def give_back(self, task: str) -> None:
        record = self.find(task)
        if record.released:
            return
        record.released = True
        for holding in record.holdings:
            holding.returning = True
            self.negotiator.release(holding.dialogue)
        self._stop(record, "")

    def work_soon(self) -> None:
        self.context.after(0, self, self._work)

    def save(self, record: TaskRecord) -> None:
        self._table.put(record.task.id, record, live=record.finished is None)
        if not record.rehearsal:
            self._results.put(record.task.id, record.summary())

    def ended(self, record: TaskRecord, summary: AttemptSummary, holding: Holding | None) -> None:
        record.attempts.append(summary)
        record.holdings += [holding] if holding else []
        record.dialogue = ""
        self._queue.ended(record.task.id, summary.provider)
        if record.finished is None:
            record.remark = ""
        if summary.silent and summary.provider not in self._queue.silent:
            self.context.log.warning("%s does not reply, and is passed over until it does", summary.provider)
            self._queue.silent.add(summary.provider)
        if record.shortfall and record.finished is None:
            self._queue.ready(record.task.id)
            self.save(record)
        else:
            self._finish(record)
        self.work_soon()

    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        record = self.pending[attempt.task]
        if waiting_for is None:
            self._queue.quiet.add(attempt.provider)
        remark = f"waiting for {waiting_for or f'a reply from {attempt.provider}'}"
        if record.remark != remark:
            record.remark = remark
            self.save(record)
            if waiting_for:
                self.context.log.info("task %s is %s", record.task.id, remark)
        self._queue.stalled(attempt.task)
        self.work_soon()

    def heard(self, provider: str) -> None:
        self._queue.quiet.discard(provider)
        if provider in self._queue.silent:
            self._queue.silent.remove(provider)
            self._queue.unpark()
            self.work_soon()

    def returned(self, task: str, dialogue: str, kept: Holding | None) -> None:
        record = self.find(task)
        holdings = {holding.dialogue: holding for holding in record.holdings}
        held = holdings.pop(dialogue, None)
        if kept:
            holdings[dialogue] = msgspec.structs.replace(kept, worth=held.worth) if held else kept
        if kept or held:
            order = (attempt.dialogue for attempt in record.attempts)
            record.holdings = [holdings[id] for id in order if id in holdings]
            if record.finished is None:
                self.save(record)
            else:
                self._finish(record)

    def _find_alike(self, folded: str) -> TaskRecord | None:
        task = self._spellings.get(folded) or folded
        return self.pending.get(task) or self._table.get(task)

    def _enlist(self, record: TaskRecord) -> None:
        task = record.task
        self.pending[task.id] = record
        self._queue.add(task)
        if record.dialogue:
            self._queue.began(task.id, self.negotiator.open[record.dialogue].note.provider)
        else:
            self._queue.ready(task.id)
        if task.deadline:
            self.context.timers.set((self, task.id), task.deadline.timestamp(), partial(self._expire, record))

    def _outdated(self, record: TaskRecord, attempt: Attempt) -> bool:
        """Whether an edit rules the attempt out. Its repeats would otherwise go on revealing a fact."""
        costs = self.config.setting.costs.get(attempt.provider)
        if costs is None or misfit(record.task, self.context.coalition):
            return True
        return any(costs.get(name) in (None, float("inf")) for name in attempt.revealed)

    def _work(self) -> None:
        for _ in range(STEPS_PER_TURN):
            task = self._queue.next() if self.context.online else None
            if task is None:
                return
            self._advance(self.pending[task])
        self.context.after(0.001, self, self._work)

    def _advance(self, record: TaskRecord) -> None:
        """Make the task's next attempt, or finish it."""
        task, queue = record.task, self._queue
        if not record.shortfall:
            return self._finish(record)
        if fault := misfit(task, self.context.coalition):
            return self._stop(record, fault)
        if task.deadline and task.deadline.timestamp() <= self.context.clock():
            return self._expire(record)
        providers = (
            [record.rehearsal]
            if record.rehearsal in self.config.setting.providers
            else self.config.setting.providers
        )
        answered = {summary.provider for summary in record.attempts[record.round :] if not summary.silent}
        asked = {summary.provider for summary in record.attempts[record.round :]} if answered else set()
        untried = [provider for provider in providers if provider not in asked]
        attempts = min(len(untried), (self.config.attempts or len(providers)) - len(answered))
        if attempts <= 0:
            return self._stop(record, "" if providers else "the coalition has no provider")
        reachable = [provider for provider in untried if provider not in queue.silent]
        if not reachable and answered:
            return self._stop(record, f"{', '.join(untried)}: not asked, being out of reach")
        if not reachable:  # no one has had a say, so this is no outcome yet
            return queue.park(task.id, None)
        fittest = queue.fittest(reachable)
        roomy = tuple(filter(queue.has_room, fittest))
        if not roomy:
            return queue.park(task.id, fittest[0])
        missing = record.shortfall
        attributes = self.context.coalition.attributes
        facts = task.facts | {
            name: value
            for name, value in record.supplied.items()
            if name in attributes and attributes[name].admits(value)
        }
        need = Need(
            task.resource,
            missing,
            task.benefit * missing / task.quantity,
            facts,
            roomy,
            min(attempts, len(roomy)),
        )
        return self._attempt(record, need)

    def _attempt(self, record: TaskRecord, need: Need) -> None:
        choice = self.negotiator.learner.strategy.choose(need)
        if choice.pick is None:
            record.skipped, record.passed_over = not record.attempts, shortlist(choice)
            self._stop(record, "not worth asking" + (" anyone else" if record.attempts else ""))
            return
        if choice.pick.provider not in need.providers:
            raise Failure(
                f"the strategy {self.config.strategy} picked {choice.pick.provider!r}, which was not on offer"
            )
        record.dialogue = self.negotiator.attempt(record, need, shortlist(choice))
        self._queue.began(record.task.id, choice.pick.provider)
        self._table.put(record.task.id, record, live=True)

    def _expire(self, record: TaskRecord) -> None:
        self._stop(record, "the deadline passed")

    def _stop(self, record: TaskRecord, remark: str) -> None:
        record.remark, record.finished = remark, self.context.clock()
        if record.dialogue:
            self.negotiator.give_up(record.dialogue, "")
        else:
            self._finish(record)

    def _finish(self, record: TaskRecord) -> None:
        task = record.task.id
        if record.finished is None:
            record.finished = self.context.clock()
        if self.pending.pop(task, None):
            self._queue.remove(task)
            self.context.timers.cancel((self, task))
        self.save(record)
        self.on_settled()
