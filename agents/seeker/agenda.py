"""A seeker's tasks, from submission through further attempts to an outcome and, perhaps, release."""

from collections.abc import Callable
from functools import partial

import msgspec

from sutler.agents.common.context import Context
from sutler.agents.common.files.spelling import fold
from sutler.agents.common.text import quoted
from sutler.agents.seeker.admission import changes, misfit
from sutler.agents.seeker.file import SeekerFile, secrets, without_secrets
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.queue import MAX_PER_PROVIDER, Queue
from sutler.agents.seeker.records import JOBS, RESULTS, SPELLINGS, Attempt, Job, Tried, shortlist
from sutler.agents.seeker.strategy import Need
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Share, Task

STEPS_PER_TURN = 200
"""Tasks that end without a message, as skipped ones do, must not keep the agent from its link."""


class Agenda:
    def __init__(self, context: Context, file: SeekerFile) -> None:
        self.context = context
        self.file = file
        self.watchers: list[Callable[[str], None]] = []
        """Each is told the id of any task that has become `settled`."""
        self._table = context.journal.table(JOBS)
        self._results = context.journal.table(RESULTS)
        self._spellings = context.journal.table(SPELLINGS)
        self._queue = Queue()
        self.negotiator = Negotiator(context, file, self)
        self.jobs: dict[str, Job] = {}
        """The tasks that are pending."""
        for job in self._table.live().values():
            self._enlist(job)

    def adopt(self, file: SeekerFile) -> None:
        self.file = self.negotiator.file = file
        self._queue.concurrency = file.concurrency
        self._queue.per_provider = min(MAX_PER_PROVIDER, self.context.coalition.limits.open_dialogues)
        if (file.strategy, file.setting) != (self.negotiator.learner.name, self.negotiator.learner.setting):
            self.negotiator.learner = Learner(self.context, file)
        for job in [job for job in self.jobs.values() if job.dialogue]:
            attempt = self.negotiator.open[job.dialogue].note
            if self._outdated(job, attempt):
                self.negotiator.give_up(job.dialogue, "given up when our files were edited")
            else:
                others = tuple(name for name in attempt.need.providers if name in file.setting.providers)
                attempts = min(attempt.need.attempts, len(others))
                attempt.need = msgspec.structs.replace(attempt.need, providers=others, attempts=attempts)
        self._queue.unpark()
        self.work_soon()

    def find(self, task: str) -> Job:
        job = self.jobs.get(task) or self._table.get(task)
        if job is None:
            raise BadInput(f"{self.context.name} has no task {quoted(task)}")
        return job

    def settled(self, task: str) -> bool:
        return task not in self.jobs and not any(tried.returning for tried in self.find(task).tried)

    def submit(
        self, tasks: list[Task], retry: bool = False, check: bool = False, rehearse: str | None = None
    ) -> None:
        """Take all of the tasks or, raising `BadInput`, none."""
        setting = self.file.setting
        if rehearse and rehearse not in setting.providers:
            raise BadInput(f"{quoted(rehearse)} is not a provider")
        admitted: dict[str, tuple[Job, Task]] = {}
        problems, secret = [], secrets(setting)
        for task in without_secrets(tasks, setting):
            key = fold(task.id)
            job = admitted[key][0] if key in admitted else self._find_alike(key)
            fault = changes(job, task, setting) if job else misfit(task, self.context.coalition)
            if fault:
                problems.append(f"task {quoted(task.id)}: {fault}")
            blank = [name for name in setting.attributes if name not in task.facts and name not in secret]
            admitted[key] = job or Job(task, self.context.clock(), blank, rehearsal=rehearse), task
        if problems:
            raise BadInput(*problems)
        for key, (job, task) in () if check else admitted.items():
            if retry and job.outcome in ("partial", "unresourced", "skipped"):
                job.reopen(task)
            if job.finished is None and task.id not in self.jobs:
                self._enlist(job)
                self.save(job)
                if key != task.id:
                    self._spellings.put(key, task.id)
        if retry and not check:
            self._queue.silent.clear()
            self._queue.unpark()
        self.work_soon()

    def give_back(self, task: str) -> None:
        job = self.find(task)
        if job.released:
            return
        job.released = True
        for tried in job.tried:
            if tried.share:
                tried.returning = True
                self.negotiator.release(tried.dialogue)
        self._stop(job, "")

    def work_soon(self) -> None:
        self.context.after(0, self, self._work)

    def save(self, job: Job) -> None:
        self._table.put(job.task.id, job, live=job.finished is None)
        if not job.rehearsal:
            self._results.put(job.task.id, job.result(self.context.name))

    def ended(self, job: Job, tried: Tried) -> None:
        job.tried.append(tried)
        job.dialogue = ""
        self._queue.ended(job.task.id, tried.provider)
        if job.finished is None:
            job.remark = ""
        if tried.silent and tried.provider not in self._queue.silent:
            self.context.log.warning("%s does not reply, and is passed over until it does", tried.provider)
            self._queue.silent.add(tried.provider)
        if job.shortfall and job.finished is None:
            self._queue.ready(job.task.id)
            self.save(job)
        else:
            self._finish(job)
        self.work_soon()

    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        job = self.jobs[attempt.task]
        if waiting_for is None:
            self._queue.quiet.add(attempt.provider)
        remark = f"waiting for {waiting_for or f'a reply from {attempt.provider}'}"
        if job.remark != remark:
            job.remark = remark
            self.save(job)
            if waiting_for:
                self.context.log.info("task %s is %s", job.task.id, remark)
        self._queue.stalled(attempt.task)
        self.work_soon()

    def heard(self, provider: str) -> None:
        self._queue.quiet.discard(provider)
        if provider in self._queue.silent:
            self._queue.silent.remove(provider)
            self._queue.unpark()
            self.work_soon()

    def returned(self, task: str, dialogue: str, kept: Share | None) -> None:
        job = self.find(task)
        for tried in job.tried:
            if tried.dialogue == dialogue and (tried.share or kept):
                tried.share, tried.returning = kept, False
                if job.finished is None:
                    self.save(job)
                else:
                    self._finish(job)

    def _find_alike(self, folded: str) -> Job | None:
        task = self._spellings.get(folded) or folded
        return self.jobs.get(task) or self._table.get(task)

    def _enlist(self, job: Job) -> None:
        task = job.task
        self.jobs[task.id] = job
        self._queue.add(task)
        if job.dialogue:
            self._queue.began(task.id, self.negotiator.open[job.dialogue].note.provider)
        else:
            self._queue.ready(task.id)
        if task.deadline:
            self.context.timers.set((self, task.id), task.deadline.timestamp(), partial(self._expire, job))

    def _outdated(self, job: Job, attempt: Attempt) -> bool:
        """Whether an edit rules the attempt out. Its repeats would otherwise go on revealing a fact."""
        costs = self.file.setting.costs.get(attempt.provider)
        if costs is None or misfit(job.task, self.context.coalition):
            return True
        return any(costs.get(name) in (None, float("inf")) for name in attempt.revealed)

    def _work(self) -> None:
        for _ in range(STEPS_PER_TURN):
            task = self._queue.next() if self.context.online else None
            if task is None:
                return
            self._advance(self.jobs[task])
        self.context.after(0.001, self, self._work)

    def _advance(self, job: Job) -> None:
        """Make the task's next attempt, or finish it."""
        task, queue = job.task, self._queue
        if not job.shortfall:
            return self._finish(job)
        if fault := misfit(task, self.context.coalition):
            return self._stop(job, fault)
        if task.deadline and task.deadline.timestamp() <= self.context.clock():
            return self._expire(job)
        providers = (
            [job.rehearsal] if job.rehearsal in self.file.setting.providers else self.file.setting.providers
        )
        answered = {tried.provider for tried in job.tried[job.round :] if not tried.silent}
        asked = {tried.provider for tried in job.tried[job.round :]} if answered else set()
        untried = [provider for provider in providers if provider not in asked]
        attempts = min(len(untried), (self.file.attempts or len(providers)) - len(answered))
        if attempts <= 0:
            return self._stop(job, "" if providers else "the coalition has no provider")
        reachable = [provider for provider in untried if provider not in queue.silent]
        if not reachable and answered:
            return self._stop(job, f"{', '.join(untried)}: not asked, being out of reach")
        if not reachable:  # no one has had a say, so this is no outcome yet
            return queue.park(task.id, None)
        fittest = queue.fittest(reachable)
        roomy = tuple(filter(queue.has_room, fittest))
        if not roomy:
            return queue.park(task.id, fittest[0])
        missing = job.shortfall
        attributes = self.context.coalition.attributes
        facts = task.facts | {
            name: value
            for name, value in job.supplied.items()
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
        return self._attempt(job, need)

    def _attempt(self, job: Job, need: Need) -> None:
        choice = self.negotiator.learner.strategy.choose(need)
        if choice.pick is None:
            job.skipped, job.passed_over = not job.tried, shortlist(choice)
            self._stop(job, "not worth asking" + (" anyone else" if job.tried else ""))
            return
        if choice.pick.provider not in need.providers:
            raise Failure(
                f"the strategy {self.file.strategy} picked {choice.pick.provider!r}, which was not on offer"
            )
        job.dialogue = self.negotiator.attempt(job, need, shortlist(choice))
        self._queue.began(job.task.id, choice.pick.provider)
        self._table.put(job.task.id, job, live=True)

    def _expire(self, job: Job) -> None:
        self._stop(job, "the deadline passed")

    def _stop(self, job: Job, remark: str) -> None:
        job.remark, job.finished = remark, self.context.clock()
        if job.dialogue:
            self.negotiator.give_up(job.dialogue, "")
        else:
            self._finish(job)

    def _finish(self, job: Job) -> None:
        task = job.task.id
        if job.finished is None:
            job.finished = self.context.clock()
        if self.jobs.pop(task, None):
            self._queue.remove(task)
            self.context.timers.cancel((self, task))
        self.save(job)
        if self.settled(task):
            for watcher in list(self.watchers):
                watcher(task)
