"""What a seeker does with a provider's news: changes to bookings, invitations, and asks to make room."""

from collections.abc import Iterable

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.notices import TALLY, NoticeResponder
from sutler.agents.seeker.recovery import SeekerRecovery
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.booking import Statement, Update
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import Ack, Move


class UpdateResponder(NoticeResponder):
    def __init__(self, scheduler: Scheduler) -> None:
        super().__init__(scheduler.context)
        self._scheduler, self._tasks, self._holdings = scheduler, scheduler.tasks, scheduler.holdings
        self._negotiator, self._notifier = scheduler.negotiator, scheduler.notifier
        self.recovery = SeekerRecovery(scheduler)
        self._notifier.on_answered = self._answered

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
        self._scheduler.asks.follow(record, holding, statement.ask)
        if lost and record.shortfall and not record.released:
            self._scheduler.seek_elsewhere(record, holding, "could not keep its promise")
        elif record.held != before:
            self._scheduler.seek(record)
        else:
            if not record.released:
                self._holdings.give_back_surplus(record)
            self._scheduler.save(record)
            self._scheduler.follow_up(record)
