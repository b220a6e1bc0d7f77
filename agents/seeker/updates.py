"""What a seeker does with a provider's news: changes to bookings, invitations, and asks to make room."""

from collections.abc import Iterable

from sutler.agents.runtime.consulting import IN_TIME
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.notices import TALLY, NoticeResponder
from sutler.agents.seeker.records import AttemptSummary, Holding, RoomRequest, TaskRecord
from sutler.agents.seeker.recovery import SeekerRecovery
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.booking import Ask, Statement, Update
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import MAX_TEXT, Ack, Move
from sutler.protocols.tasks import URGENCY

GIVE_WAY = "give-way "
"""Starts what a consult is about, if that is a holding and no open dialogue."""


class UpdateResponder(NoticeResponder):
    def __init__(self, scheduler: Scheduler) -> None:
        super().__init__(scheduler.context)
        self._scheduler, self._tasks, self._holdings = scheduler, scheduler.tasks, scheduler.holdings
        self._negotiator, self._notifier = scheduler.negotiator, scheduler.notifier
        self.recovery = SeekerRecovery(scheduler)
        self._notifier.on_answered = self._answered
        scheduler.on_owner_answered = self._owner_answered

    def respond(self, dialogue: Dialogue[None], move: Move) -> Move:
        if not isinstance(move, Update):
            raise NotUnderstandable("only a seeker sends amend")
        self._notifier.heard(dialogue.peer)
        self._answered(dialogue.peer, (), move)
        return Ack()

    def _answered(self, peer: str, tasks: Iterable[str], news: Move | None) -> None:
        touched = list(tasks)
        if isinstance(news, Update):
            provider = self.context.coalition.by_address[peer]
            self._scheduler.heard(provider)
            self.recovery.take_entries(peer, news)
            touched += self._take(provider, news)
            self.recovery.take_steps(peer, news)
        for task in dict.fromkeys(touched):
            if record := self._tasks.live.get(task):
                self._scheduler.follow_up(record)
        self._scheduler.on_settled()

    def _take(self, provider: str, news: Update) -> list[str]:
        """The result is the tasks that may now ask again."""
        for resource in news.reopened:
            if resource in self.context.coalition.resources:
                self._scheduler.chooser.reopen(provider, resource)
                self._scheduler.negotiator.learner.closures.note_reopened(provider, resource)
        for statement in news.statements:
            self._statement(provider, statement)
        touched = []
        for invitation in news.invitations:
            record = self._tasks.by_ticket.get(invitation.ticket)
            place = record.places.get(provider) if record else None
            if record and place:
                record.invited += [provider] * (provider not in record.invited)
                touched.append(record)
            elif record:
                self._notifier.tell(record, provider)
        for room in news.room:
            if (record := self._tasks.by_ticket.get(room.ticket)) and provider in record.places:
                record.take_room(provider, room)
                touched.append(record)
        for record in touched:
            self._scheduler.save(record)
        return [record.task.id for record in touched]

    def _statement(self, provider: str, statement: Statement) -> None:
        dialogue = self._negotiator.open.get(statement.dialogue) or self._negotiator.table.get(
            statement.dialogue
        )
        if not dialogue and statement.quantity:
            self._notifier.post(self.context.coalition.address(provider), TALLY)
        if not dialogue or dialogue.note.provider != provider:
            return
        record = self._tasks.find(dialogue.note.task)
        if record.dialogue == dialogue.id:  # it overtook the grant, so we shall ask for it again
            dialogue.note.outdated = True
            self._negotiator.save(dialogue)
            return
        holding = self._holdings.find(record, statement.dialogue, provider, statement.booking)
        if not holding or statement.revision < holding.revision:
            return
        if statement.revision == holding.revision and not statement.ask:  # an ask may be due an answer anew
            return
        before, undecided = record.held, holding.undecided
        if cut := self._holdings.take_statement(record, holding, statement):
            what = f"{abs(cut)} {holding.resource} (booking {statement.booking})"
            self._scheduler.announce(
                record,
                f"{provider} can no longer supply {what}"
                if cut > 0
                else f"{provider} can supply {what} after all",
            )
        if holding.undecided > undecided:  # a reversal has brought back units that an edit passed over
            self._scheduler.on_regranted(record, holding)
        lost = record.held < before  # by the provider's doing, unlike what the task now gives up
        self._follow_ask(record, holding, statement.ask)
        if lost and record.shortfall and not record.released:
            self._seek_elsewhere(record, holding, "could not keep its promise")
        elif record.held != before:
            self._scheduler.seek(record)
        else:
            if not record.released:
                self._holdings.give_back_surplus(record)
            self._scheduler.save(record)
            self._scheduler.follow_up(record)

    def _follow_ask(self, record: TaskRecord, holding: Holding, ask: Ask | None) -> None:
        if holding.ask and (not ask or ask.serial != holding.ask.serial):
            if holding.ask.consult:
                self._negotiator.consulter.release(holding.ask.consult)
            holding.ask = None
        if not ask or holding.ask or ask.serial == holding.answered:
            return
        config, task = self._scheduler.config, record.task
        holding.ask = RoomRequest(ask.serial, ask.step, min(ask.quantity, holding.loose), ask.priority)
        free = holding.loose > 0 and not holding.firm and not holding.review and record.plan != "dropped"
        if ask.step == "move" and free and config.movable and not record.shortfall:
            return  # the scheduler seeks the units elsewhere, which for a short task it has done in vain
        if (
            ask.step == "give-way"
            and free
            and URGENCY[ask.priority] < URGENCY[task.priority]
            and not task.together
        ):
            if config.give_way in URGENCY and URGENCY[task.priority] >= URGENCY[config.give_way]:
                self._give_way(record, holding)
                return
            if config.give_way == "ask" and config.coordinator and not record.rehearsal:
                about = GIVE_WAY + holding.dialogue
                holding.ask.consult = self._negotiator.consulter.ask(
                    config.coordinator, self._question(record, holding), about
                )
                return
            self._scheduler.announce(
                record, f"did not give way to a task of {ask.priority} priority at {holding.provider}"
            )
        self._scheduler.answer_ask(record, holding)

    def _question(self, record: TaskRecord, holding: Holding) -> Consult:
        assert holding.ask
        task, ask = record.task, holding.ask
        text = (
            f"A task of {ask.priority} priority is waiting at {holding.provider}. Will you give up "
            f"{ask.quantity} of the {holding.held} {holding.resource} booked there for our {task.priority} "
            f"task {task.id}? It would then wait in the queue."
        )
        deadline = IN_TIME * self.context.coalition.timeouts.wait
        return Consult(text[:MAX_TEXT], ["yes", "no"], task.benefit, deadline, True, quantity=ask.quantity)

    def _owner_answered(self, about: str, answer: Reply | Declined) -> None:
        if not about.startswith(GIVE_WAY):
            self._negotiator.owner_answered(about, answer)
            return
        dialogue = self._negotiator.dialogue(about.removeprefix(GIVE_WAY))
        record = self._tasks.find(dialogue.note.task)
        holding = self._holdings.find(record, dialogue.id)
        if not holding or not holding.ask:
            return
        consult, holding.ask.consult, before = holding.ask.consult, "", holding.held
        if isinstance(answer, Reply) and answer.answer == "yes" and not holding.firm:
            holding.ask.quantity = answer.quantity or holding.ask.quantity
            self._give_way(record, holding)
        else:
            self._scheduler.announce(
                record, f"did not give way to a task of {holding.ask.priority} priority at {holding.provider}"
            )
            self._scheduler.answer_ask(record, holding)
            self._scheduler.save(record)
        if isinstance(answer, Reply):
            self._negotiator.consulter.report(consult, _outcome(record, holding, before, answer))

    def _give_way(self, record: TaskRecord, holding: Holding) -> None:
        assert holding.ask
        units = self._holdings.lower(record, holding, holding.ask.quantity, "gave-way")
        holding.ask.quantity -= units
        self._scheduler.announce(
            record,
            f"gave up {units} {holding.resource} at {holding.provider} to a more urgent task",
        )
        self._scheduler.answer_ask(record, holding)
        self._seek_elsewhere(record, holding, "gave the units to a more urgent task")

    def _seek_elsewhere(self, record: TaskRecord, holding: Holding, why: str) -> None:
        record.new_round()
        record.attempts.append(AttemptSummary(holding.provider, holding.dialogue, 0, 0, why, queues=True))
        self._scheduler.seek(record)


def _outcome(record: TaskRecord, holding: Holding, before: int, answer: Reply) -> str:
    """What came of the owner's answer about giving way."""
    task, where = record.task.id, f"{holding.resource} at {holding.provider}"
    if given := before - holding.held:
        return f"Task {task} gave up {given} {where}, keeps {holding.held} there, and seeks the rest again."
    why = ", which can no longer move" if answer.answer == "yes" else ""
    return f"Task {task} keeps its {holding.held} {where}{why}."
