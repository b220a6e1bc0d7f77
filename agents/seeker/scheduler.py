"""Keeps closing the gap between what each task wants and what it holds.

A task is *in motion* while it has something to do, and it does one thing at a time, in this order:

1. Have a booking decided again, because the task has changed.
2. Ask a provider that has invited it.
3. Ask the next provider of its round.
4. Press a provider to make room: all that might move a holder, and then all whose holders might give way.
5. Seek units elsewhere, so as to free those that a provider has asked for.

Then it comes to rest, and if it is still short it takes a place in each provider's queue. That costs nothing
until a provider's news, an edit or a command sets it in motion again. Steps 2 and 4 wait until all providers
have taken in the task's latest news, so that it can begin with the nearest.
"""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.seeker import transcript
from sutler.agents.seeker.choosing import Chooser
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.dispatch import DispatchQueue
from sutler.agents.seeker.holdings import Holdings
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.linked import LinkedSets
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.notifier import ProviderNotifier
from sutler.agents.seeker.records import Attempt, AttemptSummary, Holding, PlaceRecord, TaskRecord, shortlist
from sutler.agents.seeker.results import NOTHING_TO_GIVE
from sutler.agents.seeker.revisions import misfit
from sutler.agents.seeker.strategy import Choice, Need
from sutler.agents.seeker.tasks import TaskStore
from sutler.protocols.booking import STEPS, Step
from sutler.protocols.consult import Declined, Reply
from sutler.protocols.resourcing import Request
from sutler.protocols.tasks import URGENCY

STEPS_PER_TURN = 200
"""Tasks that end without a message, as skipped ones do, must not keep the agent from its link."""
PLACES_LINGER = 0.02
"""Seconds for which news of places waits for more. A short task has a place at nearly every provider."""
AHEAD_SECONDS = 4.0
"""The longest that a request for room holds up less urgent tasks. It may be waiting for a person."""
MAX_SILENCES = 3
"""A provider that is heard, and yet never answers a task's request, is given up after this many."""


class Scheduler:
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        self.context, self.config = context, config
        self.on_settled: Callable[[], None] = lambda: None
        """Called when some task may have become `settled`."""
        self.on_owner_answered: Callable[[str, Reply | Declined], None] = lambda about, answer: None
        self.on_regranted: Callable[[TaskRecord, Holding], None] = lambda record, holding: None
        """Called for a booking that was decided on terms that the task no longer has."""
        self.tasks = TaskStore(context)
        self.chooser = Chooser(context, config)
        self.negotiator = Negotiator(context, config, self, lambda *answer: self.on_owner_answered(*answer))
        self.notifier = ProviderNotifier(context, config, self.tasks)
        self.holdings = Holdings(context, self.negotiator, self.notifier)
        self.linked = LinkedSets(self)
        self._dispatch = DispatchQueue()
        self.paused = False
        """Whether no attempt may begin, since providers may have bookings that we have forgotten."""
        self.pending: dict[str, TaskRecord] = {}
        """The tasks that are in motion."""
        for record in self.tasks.live.values():
            self._watch_deadline(record)
            self.linked.review_soon(record.task.together)
            if record.dialogue:
                self.pending[record.task.id] = record
                self._dispatch.began(record, self.negotiator.open[record.dialogue].note.provider)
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
        before, negotiator = self.config, self.negotiator
        self.config = negotiator.config = self.notifier.config = self.chooser.config = config
        self._dispatch.concurrency = config.concurrency
        self._dispatch.open_limit = self.context.coalition.limits.open_dialogues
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
        for record in list(self.tasks.live.values()):
            if record.task.id not in self.pending:
                if _loosened(before, config, record) and record.wanted(self.context.clock()):
                    record.new_round(new_terms=True)
                self._renew_places(record)
                self.save(record)
                self.follow_up(record)
        self._dispatch.unpark()
        self.work_soon()
        self.on_settled()

    def forget_absences(self) -> None:
        """Ask everyone again, even those that were silent or had nothing."""
        self._dispatch.silent.clear()
        self.chooser.closed.clear()
        self._dispatch.unpark()

    def seek(self, record: TaskRecord) -> None:
        """The task or its holdings have changed. Give back what it doesn't need, and seek what it lacks."""
        self.holdings.give_back_surplus(record)
        self._watch_deadline(record)
        if not record.wanted(self.context.clock()) and record.shortfall:
            self.stop(record, self._why_unwanted(record))
        elif self._under_review(record) or (record.shortfall and not record.blocked):
            record.finished = None
            self._enlist(record)
            self.save(record)
        elif record.dialogue:
            self.save(record)
        else:
            self._continue(record)

    def follow_up(self, record: TaskRecord) -> None:
        """Set a task at rest in motion, if it has something to do."""
        if record.task.id in self.pending:
            return
        confirmed = not self.notifier.unconfirmed(record.task.id)
        if confirmed:
            self._fall_back(record.task.id)
        invited = (record.invited or record.presses) and confirmed
        if self._seeking(record) and (invited or (not record.abstained and self._reachable(record))):
            if record.had and record.invited:
                record.new_round()
            record.finished, record.remark = None, ""
        elif not (self._under_review(record) or self._to_move(record)):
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
            self._continue(record)

    def release(self, task: str) -> None:
        record = self.tasks.find(task)
        if not record.released:
            record.released, record.remark = True, ""
            record.plan = "pruned" if record.plan == "dropped" else record.plan
            for holding in record.holdings:
                self.answer_ask(record, holding)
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

    def answer_ask(self, record: TaskRecord, holding: Holding) -> None:
        if ask := holding.ask:
            if ask.consult:
                self.negotiator.consulter.release(ask.consult)
            holding.answered, holding.ask = ask.serial, None
            self.notifier.tell(record, holding.provider)

    def announce(self, record: TaskRecord, text: str) -> None:
        record.note(self.context.clock(), text)
        self.context.log.info("task %s: %s", record.task.id, text)

    def set_places(self, record: TaskRecord, places: dict[str, PlaceRecord]) -> None:
        before, record.places = record.places, places
        for provider in {**before, **places}:
            if before.get(provider) != places.get(provider):
                self.notifier.tell(record, provider, PLACES_LINGER)
        record.invited = [provider for provider in record.invited if provider in places]
        record.presses = [press for press in record.presses if press[1] in places]

    def come_to_rest(self, record: TaskRecord) -> None:
        task = record.task
        if record.finished is None:
            record.finished = self.context.clock()
        self.pending.pop(task.id, None)
        self._dispatch.remove(task.id)
        self._renew_places(record)
        if record.places and self.notifier.unconfirmed(task.id):
            self._keep_ahead(record)
        self.save(record)
        self.linked.review_soon(task.together)
        self.on_settled()

    def save(self, record: TaskRecord) -> None:
        waiting = self._seeking(record) and self.config.queue
        self.tasks.save(record, waiting)
        if record.task.deadline and record.task.id not in self.tasks.live:
            self.context.timers.cancel((self, record.task.id))

    def work_soon(self) -> None:
        if self not in self.context.timers:
            self.context.after(0, self, self._work)

    def ended(self, dialogue: Dialogue[Attempt], summary: AttemptSummary, holding: Holding | None) -> None:
        attempt, request = dialogue.note, transcript.request_of(dialogue)
        record, provider = self.pending[attempt.task], attempt.provider
        record.dialogue = ""
        self._dispatch.ended(attempt.task, provider)
        self._take_signs(record, dialogue, summary)
        current = attempt.revision == record.revision
        if request.press and not holding and (earlier := record.answers().get(provider)):
            summary.why = earlier.why
        record.attempts.append(summary if current else replace(summary, barred=False, for_move=True))
        if request.replaces and (replaced := self.holdings.find(record, request.replaces)):
            holding = self._replace(record, replaced, holding, request.quantity, current)
        elif holding:
            record.holdings.append(holding)
        if holding and attempt.moves:
            self._finish_move(record, holding, attempt.moves)
        if holding and (attempt.outdated or not current or request.replaces):
            self.notifier.tell(record, provider)
        if holding and not current:
            self.on_regranted(record, holding)
        if record.finished is None:
            record.remark = ""
        self._continue(record)
        self.work_soon()

    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        record = self.pending[attempt.task]
        if waiting_for is None:
            self._dispatch.quiet.add(attempt.provider)
        remark = f"waiting for {waiting_for or f'a reply from {attempt.provider}'}"
        if record.remark != remark and record.finished is None:
            record.remark = remark
            self.save(record)
            if waiting_for:
                self.context.log.info("task %s is %s", record.task.id, remark)
            if waiting_for and transcript.request_of(self.negotiator.open[record.dialogue]).press:
                self._keep_ahead(record)
        self._dispatch.stalled(attempt.task, attempt.provider, promised=waiting_for is not None)
        self.work_soon()

    def heard(self, provider: str) -> None:
        self._dispatch.quiet.discard(provider)
        if provider in self._dispatch.silent:
            self._dispatch.silent.remove(provider)
            self._dispatch.unpark()
            for record in list(self.tasks.live.values()):
                self.follow_up(record)
            self.work_soon()

    def returned(self, task: str, dialogue: str, kept: Holding | None) -> None:
        record = self.tasks.find(task)
        if self.holdings.released(record, dialogue, kept):
            if not record.released:
                self.holdings.give_back_surplus(record)
            if task in self.pending:
                self.save(record)
            else:
                self.come_to_rest(record)

    def _keep_ahead(self, record: TaskRecord) -> None:
        task = record.task
        self._dispatch.keep_ahead(task)
        self.context.after(AHEAD_SECONDS, (self, "ahead", task.id), partial(self._fall_back, task.id))

    def _fall_back(self, task: str) -> None:
        self.context.timers.cancel((self, "ahead", task))
        self._dispatch.fall_back(task)
        self.work_soon()

    def _seeking(self, record: TaskRecord) -> bool:
        return record.shortfall > 0 and not record.blocked and record.wanted(self.context.clock())

    def _why_unwanted(self, record: TaskRecord) -> str:
        deadline = record.task.deadline
        passed = deadline and deadline.timestamp() <= self.context.clock() and not record.released
        return "the deadline passed" if passed else record.remark

    def _under_review(self, record: TaskRecord) -> Holding | None:
        return next((holding for holding in record.holdings if holding.review), None)

    def _to_move(self, record: TaskRecord) -> Holding | None:
        return next((each for each in record.holdings if each.ask and each.ask.step == "move"), None)

    def _replacing(self, record: TaskRecord) -> bool:
        return bool(transcript.request_of(self.negotiator.open[record.dialogue]).replaces)

    def _untried(self, record: TaskRecord) -> list[str]:
        """The providers that the round has yet to hear from."""
        answers = record.answers()
        if len(answers) >= (self.config.attempts or len(answers) + 1):
            return []
        silences = (
            [each.provider for each in record.attempts[record.round :] if each.silent] if answers else []
        )
        return [
            provider
            for provider in self.chooser.carriers(record)
            if provider not in answers and silences.count(provider) < MAX_SILENCES
        ]

    def _reachable(self, record: TaskRecord) -> list[str]:
        if misfit(record.task, self.context.coalition):
            return []
        return [provider for provider in self._untried(record) if provider not in self._dispatch.silent]

    def _enlist(self, record: TaskRecord) -> None:
        self.pending[record.task.id] = record
        if not record.dialogue:
            self._dispatch.ready(record)
            self.work_soon()

    def _continue(self, record: TaskRecord) -> None:
        """After an attempt, or with none in flight: take the next turn, or come to rest."""
        if not record.released:
            self.holdings.give_back_surplus(record)
        if (
            self._under_review(record)
            or self._to_move(record)
            or (record.finished is None and record.shortfall)
        ):
            self._enlist(record)
            self.save(record)
        else:
            self.come_to_rest(record)

    def _watch_deadline(self, record: TaskRecord) -> None:
        key, deadline = (self, record.task.id), record.task.deadline
        if deadline and (record.places or record.wanted(self.context.clock())):
            self.context.timers.set(
                key, deadline.timestamp(), partial(self._expire, record.task.id), by_calendar=True
            )
        else:
            self.context.timers.cancel(key)

    def _expire(self, task: str) -> None:
        if (record := self.tasks.live.get(task)) and record.shortfall:
            self.stop(record, "the deadline passed")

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
            task = self._dispatch.next() if self.context.online and not self.paused else None
            if task is None:
                return
            self._advance(self.pending[task])
        self.context.after(0.001, self, self._work)

    def _advance(self, record: TaskRecord) -> None:
        """Make the task's next attempt, or bring it to rest."""
        if fault := misfit(record.task, self.context.coalition):
            for holding in record.holdings:
                holding.review = False
                self.answer_ask(record, holding)
            record.remark = fault
        elif reviewed := self._under_review(record):
            if reviewed.provider in self.config.setting.providers and reviewed.undecided > 0:
                return self._ask(record, reviewed.provider)
            reviewed.review = False
            return self._continue(record)
        elif self._seeking(record) and record.finished is None:
            if self._seek_more(record):
                return None
        elif record.shortfall and record.finished is None:
            record.remark = self._why_unwanted(record)
        if record.finished is None:
            record.finished = self.context.clock()
        while asked := self._to_move(record):
            if self._move(record, asked):
                return None
            self.answer_ask(record, asked)
        return self.come_to_rest(record)

    def _seek_more(self, record: TaskRecord) -> bool:
        """The result is whether the task is still in motion."""
        chooser, dispatch = self.chooser, self._dispatch
        if record.invited:
            self._ask(record, chooser.nearest_first(record, record.invited)[0])
            return True
        untried = self._untried(record)
        reachable = [
            name for name in untried if name not in dispatch.silent and not chooser.is_closed(record, name)
        ]
        if reachable and not record.abstained:
            left = (self.config.attempts or len(reachable) + len(record.answers())) - len(record.answers())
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
                "no provider offers it" if self.config.setting.providers else "the coalition has no provider"
            )
        return False

    def _pass_over(self, record: TaskRecord) -> bool:
        record.skipped = not record.attempts
        record.remark = "not worth asking" + (" anyone else" if record.attempts else "")
        return False

    def _move(self, record: TaskRecord, holding: Holding) -> bool:
        """Ask the next provider for units that could take the holding's place, if there is one."""
        ask, chooser = holding.ask, self.chooser
        assert ask
        units = min(ask.quantity, holding.loose)
        own = holding.counts and fold(holding.resource) == fold(record.task.resource)
        if not (units and own) or holding.firm or record.shortfall or not record.wanted(self.context.clock()):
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
        left = (self.config.attempts or len(others) + len(ask.tried)) - len(ask.tried)
        return bool(others) and left > 0 and self._ask_best(record, others, units, left, holding)

    def _finish_move(self, record: TaskRecord, new: Holding, moved: str) -> None:
        """The new units are booked, so the old ones can go."""
        old = self.holdings.find(record, moved)
        if (
            old
            and old.ask
            and not old.firm
            and (units := self.holdings.lower(record, old, new.held, "moved"))
        ):
            self.announce(
                record, f"moved {units} {old.resource} from {old.provider} to {new.provider}, to make room"
            )
            old.ask.quantity -= units
            if old.ask.quantity <= 0 or not old.loose:
                self.answer_ask(record, old)

    def _replace(
        self, record: TaskRecord, old: Holding, new: Holding | None, asked: int, current: bool
    ) -> Holding | None:
        """A provider has decided a booking again. If it kept the booking, the holding stays the same one."""
        if new and new.booking == old.booking and old.booking:
            old.quantity, old.dialogue, old.keep = (
                max(old.held - asked + new.quantity, old.fixed),
                new.dialogue,
                None,
            )
            old.worth, old.late, old.counts, old.review = new.worth, new.late, True, False
            return old
        if current:
            old.review = False
            if new or not self._only_extended(record, old):
                self.holdings.lower(record, old, old.loose)
        record.holdings += [new] if new else []
        return new

    def _only_extended(self, record: TaskRecord, holding: Holding) -> bool:
        """A loan whose extension is refused keeps its days, until the whole span is found."""
        dialogue = self.negotiator.dialogue(holding.dialogue)
        facts, until = record.facts, transcript.request_of(dialogue).until
        same_facts = all(facts.get(name) == value for name, value in transcript.told(dialogue).items())
        return (
            holding.lent
            and same_facts
            and record.task.until is not None
            and (not until or until < record.task.until)
        )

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
        choice = self.chooser.choose(self.negotiator.learner.strategy, record, need)
        if choice.pick is None:
            if not moving:
                record.passed_over, record.abstained = shortlist(choice), True
            return False
        if not moving and self._replaceable(record, choice.pick.provider):
            self._ask(record, choice.pick.provider)
            return True
        if moving and moving.ask:
            moving.ask.tried.append(choice.pick.provider)
        self._begin(record, need, choice, Request(need.resource, units, moving=bool(moving)), moving)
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
        choice = self.chooser.only(self.negotiator.learner.strategy, need)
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
        task, attributes = record.task, self.context.coalition.attributes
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
        attempt.moves, attempt.late = (
            moving.dialogue if moving else "",
            self.chooser.is_late(record, provider),
        )
        if provider in record.invited:
            record.invited.remove(provider)
        record.dialogue = self.negotiator.attempt(record, attempt, self.notifier.introduce(purpose, provider))
        self._dispatch.began(record, provider)
        self.tasks.save(record, summarised=False)

    def _take_signs(self, record: TaskRecord, dialogue: Dialogue[Attempt], summary: AttemptSummary) -> None:
        """What a dialogue shows of its provider, beyond this task."""
        provider, decision = summary.provider, transcript.decision(dialogue)
        if summary.silent and provider not in self._dispatch.silent:
            self.context.log.warning("%s does not reply, and is passed over until it does", provider)
            self._dispatch.silent.add(provider)
        if dialogue.turns[0].reply and self.config.queue and (summary.queues or not record.rehearsal):
            self.notifier.learn_level(dialogue.peer, transcript.shows_full_level(dialogue))
        key = provider, dialogue.note.need.resource
        if getattr(decision, "closed", False) and not record.rehearsal:
            explained = summary.why.startswith("refused by policy")
            self.chooser.closed[key] = summary.why if explained else NOTHING_TO_GIVE[1]
        elif decision:
            self.chooser.closed.pop(key, None)

    def _renew_places(self, record: TaskRecord) -> None:
        task, places = record.task, {}
        if self._seeking(record) and not misfit(task, self.context.coalition):
            carriers = self.chooser.carriers(record)
            places = {
                provider: PlaceRecord(
                    task.resource,
                    record.shortfall,
                    task.priority,
                    answer.dialogue,
                    record.had.get(provider, 0),
                )
                for provider, answer in record.answers().items()
                if answer.queues and provider in carriers
            }
        if places or record.places:
            self.set_places(record, places)


def _loosened(before: SeekerConfig, after: SeekerConfig, record: TaskRecord) -> bool:
    """Whether an edit lets the seeker tell a provider more, or take a substitute that it didn't."""
    old, new, resource = before.setting, after.setting, record.task.resource
    if old is new or not record.shortfall or record.blocked:
        return False
    lifted = any(
        cost == float("inf") and new.costs.get(provider, {}).get(name, cost) < cost
        for provider, costs in old.costs.items()
        for name, cost in costs.items()
    )
    return lifted or bool(new.substitutes.get(resource, {}).keys() - old.substitutes.get(resource, {}).keys())
