"""Keeps closing the gap between what each task wants and what it holds.

A task is *in motion* while it has something to do; see `turns`. Then it comes to rest, and if it is still
short it takes a place in each provider's queue. That costs nothing until a provider's news, an edit or a
command sets it in motion again. Before it follows an invitation or presses for room, it waits until all
providers have taken in its latest news, so that it can begin with the nearest.
"""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.seeker import transcript
from sutler.agents.seeker.asks import GIVE_WAY, Asks
from sutler.agents.seeker.choosing import Chooser
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.dispatch import DispatchQueue
from sutler.agents.seeker.exchanges import Exchanges
from sutler.agents.seeker.holdings import Holdings
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.linked import LinkedSets
from sutler.agents.seeker.loosening import Loosening
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.notifier import ProviderNotifier
from sutler.agents.seeker.places import Places
from sutler.agents.seeker.records import Attempt, AttemptSummary, Holding, TaskRecord
from sutler.agents.seeker.results import NOTHING_TO_GIVE
from sutler.agents.seeker.revisions import misfit
from sutler.agents.seeker.tasks import TaskStore
from sutler.agents.seeker.turns import Turns
from sutler.protocols.consult import Declined, Reply

STEPS_PER_TURN = 200
"""Tasks that end without a message, as skipped ones do, must not keep the agent from its link."""
MAX_FAILURES = 8
"""A dialogue that breaks off is tried again so often, after a pause that doubles each time."""


class Scheduler:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self.context, self.config = context, config
        self.on_settled: Callable[[], None] = lambda: None
        """Called when some task may have become `settled`."""
        self.on_regranted: Callable[[TaskRecord, Holding], None] = lambda record, holding: None
        """Called for a booking that was decided on terms that the task no longer has."""
        self.tasks = TaskStore(context)
        self.chooser = Chooser(context, config)
        self.negotiator = Negotiator(context, config, self, self._owner_answered)
        self.notifier = ProviderNotifier(context, config, self.tasks)
        self.holdings = Holdings(context, self.negotiator, self.notifier)
        self.linked, self.asks = LinkedSets(self), Asks(self)
        self.dispatch = DispatchQueue()
        self.places, self._turns, self._exchanges = Places(self), Turns(self), Exchanges(self)
        self.paused = False
        """Whether no attempt may begin, since providers may have bookings that we have forgotten."""
        self.pending: dict[str, TaskRecord] = {}
        """The tasks that are in motion."""
        for record in self.tasks.live.values():
            self._watch_deadline(record)
            self.linked.review_soon(record.task.together)
            if record.dialogue:
                self.pending[record.task.id] = record
                attempt = self.negotiator.open[record.dialogue].note
                self.dispatch.began(record, attempt.provider)
                if attempt.consult:
                    self.dispatch.stalled(attempt.task, attempt.provider, promised=True)
            elif record.finished is None:
                self._enlist(record)

    @property
    def busy(self) -> bool:
        return bool(self.pending or self.linked.unsettled or self.notifier.busy)

    def settled(self, task: str) -> bool:
        """Whether nothing is in motion for it or for its set."""
        record = self.tasks.find(task)
        together = record.task.together
        if together and fold(together) in self.linked.unsettled:
            return False
        tasks = self.tasks.linked(together) or [record.task.id]
        moving = any(each in self.pending or self.notifier.unconfirmed(each) for each in tasks)
        return not moving and not any(holding.returning for holding in record.holdings)

    def apply_config(self, config: SeekerConfig) -> None:
        negotiator = self.negotiator
        self.config = negotiator.config = self.notifier.config = self.chooser.config = config
        self.dispatch.concurrency = config.concurrency
        self.dispatch.open_limit = self.context.coalition.limits.open_dialogues
        if (config.strategy, config.setting) != (negotiator.learner.name, negotiator.learner.setting):
            negotiator.learner = Learner(self.context, config)
        for record in [record for record in self.pending.values() if record.dialogue]:
            self._check_attempt(record, negotiator.open[record.dialogue].note)
        for dialogue in negotiator.with_former_members():
            negotiator.forget(dialogue)
            record = self.tasks.find(dialogue.note.task)
            if holding := self.holdings.find(record, dialogue.id):
                self.holdings.write_off(record, holding)
                self.save(record)
        self.notifier.apply_config()
        loosening = Loosening(self.context.journal, config)
        for record in list(self.tasks.live.values()):
            self.places.keep_to_carriers(record)
            if loosening.helps(record) and self.seeking(record):
                record.new_round(new_terms=True)
            if loosening.lets_make_room:
                self._exchanges.unstick(record, record.holdings)
            if record.task.id not in self.pending:
                self.places.renew(record)
                self.save(record)
                self.follow_up(record)
        self.dispatch.unpark()
        self.work_soon()
        self.on_settled()

    def forget_absences(self) -> None:
        """Ask everyone again, even those that were silent or had nothing."""
        self.dispatch.silent.clear()
        self.chooser.closed.clear()
        self.dispatch.unpark()

    def seek(self, record: TaskRecord) -> None:
        """The task or its holdings have changed. Give back what it doesn't need, and seek what it lacks."""
        self.holdings.give_back_surplus(record)
        self._watch_deadline(record)
        if not record.wanted(self.context.clock()) and record.shortfall:
            self.stop(record, self.why_unwanted(record))
        elif record.under_review or (record.shortfall and not record.blocked):
            record.finished = None
            self._enlist(record)
            self.save(record)
        elif record.dialogue:
            self.save(record)
        else:
            self.go_on(record)

    def seek_elsewhere(self, record: TaskRecord, lost: Holding, why: str) -> None:
        record.new_round()
        record.attempts.append(AttemptSummary(lost.provider, lost.dialogue, 0, 0, why, queues=True))
        self.seek(record)

    def follow_up(self, record: TaskRecord) -> None:
        """Set a task at rest in motion, if it has something to do."""
        if record.task.id in self.pending:
            if record.to_move:
                self._enlist(record)
            if record.dialogue and not self._replacing(record):  # it may be long, so keep the units claimed
                for provider in record.invited:
                    self.places.repeat(record, provider, self.context.coalition.timeouts.offer / 2)
            return
        confirmed = not self.notifier.unconfirmed(record.task.id)
        if confirmed:
            self.places.fall_back(record.task.id)
        invited = (record.invited or record.presses) and confirmed
        if self.seeking(record) and (invited or (not record.abstained and self._turns.reachable(record))):
            if record.had and record.invited:
                record.new_round()
            record.finished, record.remark = None, ""
        elif not (record.under_review or record.to_move):
            return
        self._enlist(record)
        self.save(record)

    def stop(self, record: TaskRecord, remark: str) -> None:
        """Seek no more. A booking that must be decided again still is."""
        record.remark, record.blocked = remark, False
        if record.finished is None:
            record.finished = self.context.clock()
        if record.dialogue and (record.released or not self._replacing(record)):
            self.negotiator.give_up(record.dialogue, "")
        elif record.dialogue:
            self.save(record)
        else:
            self.go_on(record)

    def release(self, task: str) -> None:
        record = self.tasks.find(task)
        if not record.released:
            record.released, record.remark = True, ""
            record.plan = "pruned" if record.plan == "dropped" else record.plan
            for holding in record.holdings:
                self.asks.answer(record, holding)
            self.holdings.release_all(record)
            self.stop(record, record.remark)

    def interrupt(self, record: TaskRecord, new_terms: bool) -> None:
        """Give up the attempt in flight if an edit has overtaken it.

        One that decides a booking again must run to its end, since releasing it would lose that booking.
        """
        if record.dialogue and not self._replacing(record):
            attempt = self.negotiator.open[record.dialogue].note
            if new_terms or (not attempt.moves and attempt.need.quantity > record.shortfall):
                self.negotiator.give_up(record.dialogue, "")

    def announce(self, record: TaskRecord, text: str) -> None:
        record.note(self.context.clock(), text)
        self.context.log.info("task %s: %s", record.task.id, text)

    def come_to_rest(self, record: TaskRecord) -> None:
        task = record.task
        if record.finished is None:
            record.finished = self.context.clock()
        self.pending.pop(task.id, None)
        self.dispatch.remove(task.id)
        self.places.renew(record)
        if record.blocked:
            self._watch_deadline(record)
        if record.places and self.notifier.unconfirmed(task.id):
            self.places.keep_ahead(record)
        self.save(record)
        self.linked.review_soon(task.together)
        self.on_settled()

    def save(self, record: TaskRecord) -> None:
        waiting = self.seeking(record) and self.config.queue
        self.tasks.save(record, waiting)
        if record.expiry is not None and record.task.id not in self.tasks.live:
            self.context.timers.cancel((self, record.task.id))

    def work_soon(self) -> None:
        if self not in self.context.timers:
            self.context.after(0, self, self._work)

    def ended(self, dialogue: Dialogue[Attempt], summary: AttemptSummary, holding: Holding | None) -> None:
        attempt, request = dialogue.note, transcript.request_of(dialogue)
        record, provider = self.pending[attempt.task], attempt.provider
        record.dialogue = ""
        self.dispatch.ended(attempt.task, provider)
        self._take_signs(record, dialogue, summary)
        current = attempt.revision == record.revision
        if request.press and not holding and (earlier := record.answers().get(provider)):
            summary.why = earlier.why
        elif not request.press:  # only a press or an offer of room renews the hint
            hints = (each.could_give_way for each in reversed(record.attempts) if each.provider == provider)
            summary.could_give_way = next(hints, 0)
        record.attempts.append(summary if current else replace(summary, barred=False, for_move=True))
        failures = record.failures(provider) if summary.failed else 0
        pause = 2.0**failures if summary.failed or summary.silent else 0
        if pause and failures <= MAX_FAILURES:
            self.places.repeat(record, provider, pause)
        if request.replaces and 0 < failures <= MAX_FAILURES and record.under_review:
            self.context.after(pause, (self, "review", attempt.task), partial(self._resume, record))
            self.save(record)
            self.work_soon()
            return
        number = holding.booking if holding else None  # a comparison may have given it another dialogue
        if request.replaces and (replaced := self.holdings.find(record, request.replaces, provider, number)):
            holding = self._exchanges.replace(record, replaced, holding, request.quantity, current)
        elif holding:
            record.holdings.append(holding)
        if holding and attempt.moves:
            self._exchanges.finish_move(record, holding, attempt.moves)
        reranked = request.priority not in (None, record.task.priority)
        if holding and (attempt.outdated or not current or request.replaces or reranked):
            self.notifier.tell(record, provider)
        if holding and not current:
            self.on_regranted(record, holding)
        if record.finished is None:
            record.remark = ""
        self.go_on(record)
        self.work_soon()

    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        record = self.pending[attempt.task]
        if waiting_for is None:
            self.dispatch.quiet.add(attempt.provider)
        remark = f"waiting for {waiting_for or f'a reply from {attempt.provider}'}"
        if record.remark != remark and record.finished is None:
            record.remark = remark
            self.save(record)
            if waiting_for and transcript.request_of(self.negotiator.open[record.dialogue]).press:
                self.places.keep_ahead(record)
            elif waiting_for:
                self.context.log.info("task %s is %s", record.task.id, remark)
        self.dispatch.stalled(attempt.task, attempt.provider, promised=waiting_for is not None)
        self.work_soon()

    def heard(self, provider: str) -> None:
        self.dispatch.quiet.discard(provider)
        if provider in self.dispatch.silent:
            self.dispatch.silent.remove(provider)
            self.dispatch.unpark()
            for record in list(self.tasks.live.values()):
                self.follow_up(record)
            self.work_soon()

    def returned(self, task: str, dialogue: str, kept: Holding | None) -> None:
        record = self.tasks.find(task)
        if kept and not record.standing:  # a forgotten task's units left before they could go back
            record.rehearsal = None
        if self.holdings.released(record, dialogue, kept):
            if not record.released:
                self.holdings.give_back_surplus(record)
            if task in self.pending:
                self.save(record)
            else:
                self.come_to_rest(record)

    def seeking(self, record: TaskRecord) -> bool:
        return record.shortfall > 0 and not record.blocked and record.wanted(self.context.clock())

    def why_unwanted(self, record: TaskRecord) -> str:
        if record.expiry is None or self.context.clock() < record.expiry or record.released:
            return record.remark
        return _lapse(record)

    def _owner_answered(self, about: str, answer: Reply | Declined) -> None:
        (self.asks if about.startswith(GIVE_WAY) else self.negotiator).owner_answered(about, answer)

    def _replacing(self, record: TaskRecord) -> bool:
        return bool(transcript.request_of(self.negotiator.open[record.dialogue]).replaces)

    def _enlist(self, record: TaskRecord) -> None:
        self.pending[record.task.id] = record
        if not record.dialogue:
            self.dispatch.ready(record)
            self.work_soon()

    def go_on(self, record: TaskRecord) -> None:
        """After an attempt, or with none in flight: take the next turn, or come to rest."""
        if not record.released:
            self.holdings.give_back_surplus(record)
        if record.places and not record.shortfall:
            self.places.renew(record)
        if record.under_review or record.to_move or (record.finished is None and record.shortfall):
            self._enlist(record)
            self.save(record)
        else:
            self.come_to_rest(record)

    def _resume(self, record: TaskRecord) -> None:
        if self.pending.get(record.task.id) is record:
            self._enlist(record)

    def _watch_deadline(self, record: TaskRecord) -> None:
        key, expiry = (self, record.task.id), record.expiry
        if expiry and (record.places or record.blocked or record.wanted(self.context.clock())):
            self.context.timers.set(key, expiry, partial(self._expire, record.task.id), by_calendar=True)
        else:
            self.context.timers.cancel(key)

    def _expire(self, task: str) -> None:
        if (record := self.tasks.live.get(task)) and record.shortfall:
            self.stop(record, _lapse(record))

    def _check_attempt(self, record: TaskRecord, attempt: Attempt) -> None:
        """Give up an attempt that an edit rules out. Its repeats would otherwise go on revealing a fact."""
        setting = self.config.setting
        costs = setting.costs.get(attempt.provider)
        if (
            costs is None
            or misfit(record.task, self.context.coalition)
            or any(costs.get(name) in (None, float("inf")) for name in attempt.revealed)
        ):
            self.negotiator.give_up(record.dialogue, "given up when our files were edited")
        else:
            others = tuple(name for name in attempt.need.providers if name in setting.providers)
            attempt.need = replace(
                attempt.need, providers=others, attempts=min(attempt.need.attempts, len(others))
            )

    def _work(self) -> None:
        for _ in range(STEPS_PER_TURN):
            task = self.dispatch.next() if self.context.online and not self.paused else None
            if task is None:
                return
            self._turns.take(self.pending[task])
        self.context.after(0.001, self, self._work)

    def _take_signs(self, record: TaskRecord, dialogue: Dialogue[Attempt], summary: AttemptSummary) -> None:
        """What a dialogue shows of its provider, beyond this task."""
        provider, decision = summary.provider, transcript.decision(dialogue)
        if summary.silent and provider not in self.dispatch.silent:
            self.context.log.warning("%s does not reply, and is passed over until it does", provider)
            self.dispatch.silent.add(provider)
        if self.config.queue and not transcript.request_of(dialogue).ticket:  # from before an upgrade
            summary.queues = self.notifier.levels.get(dialogue.peer, "core") != "core"
        elif dialogue.turns[0].reply and self.config.queue and (summary.queues or not record.rehearsal):
            self.notifier.learn_level(dialogue.peer, transcript.shows_full_level(dialogue))
        summary.queues |= summary.failed and self.notifier.is_full(dialogue.peer)
        key = provider, dialogue.note.need.resource
        if getattr(decision, "closed", False) and not record.rehearsal:
            explained = summary.why.startswith("refused by policy")
            self.chooser.closed[key] = summary.why if explained else NOTHING_TO_GIVE[1]
        elif decision:
            self.chooser.closed.pop(key, None)


def _lapse(record: TaskRecord) -> str:
    return "its days have passed" if record.expiry == record.loan_ends else "the deadline passed"
