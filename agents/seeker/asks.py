"""What a holder does when a provider asks it to make room: move, give way, ask its owner, or decline.

An owner gets one question at a time, for all of a task's bookings that a provider asks for. Their no, or
their yes to only a part, holds for all that the task has there.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from sutler.agents.runtime.consulting import IN_TIME
from sutler.agents.seeker.records import Holding, RoomRequest, TaskRecord
from sutler.protocols.booking import Ask
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.moves import MAX_TEXT
from sutler.protocols.tasks import URGENCY, Priority

if TYPE_CHECKING:
    from sutler.agents.seeker.scheduler import Scheduler

GIVE_WAY = "give-way "
"""Starts what a consult is about, if that is a holding and no open dialogue."""

Asked = Sequence[tuple[Holding, RoomRequest]]
"""Some of a task's holdings at one provider, each with what is asked of it."""


class Asks:
    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler, self._context = scheduler, scheduler.context
        self._consulter = scheduler.negotiator.consulter

    def follow(self, record: TaskRecord, holding: Holding, ask: Ask | None) -> None:
        """`ask` is the one in the provider's latest statement."""
        if holding.ask and (not ask or ask.serial != holding.ask.serial):
            self.drop(record, holding)
        if ask and holding.ask:
            holding.ask.quantity = min(holding.ask.quantity, ask.quantity)
        if not ask or holding.ask or ask.serial == holding.answered or holding.review:
            return  # one under review is asked again with the new decision's statement
        config, task = self._scheduler.config, record.task
        holding.ask = RoomRequest(ask.serial, ask.step, min(ask.quantity, holding.loose), ask.priority)
        free = holding.loose > 0 and not holding.firm and record.plan != "dropped"
        outranked = URGENCY[ask.priority] < URGENCY[task.priority]
        if ask.step == "move" and free and config.movable and not record.shortfall:
            return  # the scheduler seeks the units elsewhere, which for a short task it has done in vain
        if ask.step == "move" or not (free and outranked) or task.together:
            self.answer(record, holding)
        elif config.give_way in URGENCY and URGENCY[task.priority] >= URGENCY[config.give_way]:
            self._give_way(record, [(holding, holding.ask)], holding.ask.quantity)
        else:
            self._ask_owner_soon(record, holding.provider)

    def rerank(self, record: TaskRecord, holding: Holding) -> None:
        """The task's priority has changed, so what the owner said, or is being asked, no longer fits."""
        holding.kept_from = None
        if (ask := holding.ask) and ask.step == "give-way":
            self.drop(record, holding)
            self.follow(record, holding, Ask(ask.serial, ask.step, ask.quantity, ask.priority))

    def answer(self, record: TaskRecord, holding: Holding) -> None:
        """Tell the provider that no more will come of its ask."""
        if ask := holding.ask:
            self.drop(record, holding)
            if ask.quantity > 0 and holding.loose and holding.stuck != "move":
                holding.stuck = ask.step
            holding.answered = ask.serial
            self._scheduler.notifier.tell(record, holding.provider)

    def drop(self, record: TaskRecord, holding: Holding) -> None:
        """Withdraw any question about the holding. It is put again for the others that it covered."""
        ask, holding.ask = holding.ask, None
        if ask and ask.consult:
            self._consulter.release(ask.consult)
            for _, other in _giving_way(record, holding.provider, ask.consult):
                other.consult = ""
            self._ask_owner_soon(record, holding.provider)

    def owner_answered(self, about: str, answer: Reply | Declined) -> None:
        scheduler = self._scheduler
        dialogue = scheduler.negotiator.dialogue(about.removeprefix(GIVE_WAY))
        record = scheduler.tasks.find(dialogue.note.task)
        first = scheduler.holdings.find(record, dialogue.id)
        if not first or not first.ask:
            return
        consult, before = first.ask.consult, _held_there(record, first)
        asked = _giving_way(record, first.provider, consult)
        units = _units(asked)
        for _, ask in asked:
            ask.consult = ""
        agreed = (answer.quantity or units) if isinstance(answer, Reply) and answer.answer == "yes" else 0
        for holding in _there(record, first) if agreed < units else ():
            holding.kept_from = _most_urgent(asked)
        if agreed and not first.firm:
            self._give_way(record, asked, agreed)
        else:
            self._decline(record, asked)
        self._ask_owner_soon(record, first.provider)
        if isinstance(answer, Reply):
            self._consulter.report(consult, _outcome(record, first, before, answer))

    def _ask_owner_soon(self, record: TaskRecord, provider: str) -> None:
        """Once all of the provider's news has been read."""
        task = record.task.id
        self._context.after(0, (self, task, provider), partial(self._ask_owner, task, provider))

    def _ask_owner(self, task: str, provider: str) -> None:
        config, record = self._scheduler.config, self._scheduler.tasks.find(task)
        if any(each.provider == provider and each.ask and each.ask.consult for each in record.holdings):
            return
        if not (asked := _giving_way(record, provider, consult="")):
            return
        may_ask = config.give_way == "ask" and config.coordinator and not record.rehearsal
        if refused := [(each, ask) for each, ask in asked if not may_ask or _has_refused(each, ask)]:
            self._decline(record, refused)
            self._ask_owner(task, provider)
            return
        assert config.coordinator
        first, units = asked[0][0], _units(asked)
        text = (
            f"A task of {_most_urgent(asked)} priority is waiting at {provider}. Will you give up "
            f"{units} of the {_held_there(record, first)} {first.resource} booked there for our "
            f"{record.task.priority} task {task}? It would then wait in the queue."
        )
        deadline = IN_TIME * self._context.coalition.timeouts.wait
        question = Consult(
            text[:MAX_TEXT], ["yes", "no"], record.task.benefit, deadline, True, quantity=units
        )
        consult = self._consulter.ask(config.coordinator, question, GIVE_WAY + first.dialogue)
        for _, ask in asked:
            ask.consult = consult
        self._scheduler.save(record)

    def _give_way(self, record: TaskRecord, asked: Asked, most: int) -> None:
        scheduler, first, given = self._scheduler, asked[0][0], 0
        for holding, ask in asked:
            units = scheduler.holdings.lower(record, holding, min(ask.quantity, most - given), "gave-way")
            ask.quantity, given = ask.quantity - units, given + units
            self.answer(record, holding)
        if given:
            what = f"{given} {first.resource} at {first.provider}"
            scheduler.announce(record, f"gave up {what} to a more urgent task")
            scheduler.seek_elsewhere(record, first, "gave the units to a more urgent task")
        else:
            scheduler.save(record)

    def _decline(self, record: TaskRecord, asked: Asked) -> None:
        provider = asked[0][0].provider
        self._scheduler.announce(
            record, f"did not give way to a task of {_most_urgent(asked)} priority at {provider}"
        )
        for holding, _ in asked:
            self.answer(record, holding)
        self._scheduler.save(record)


def _giving_way(record: TaskRecord, provider: str, consult: str) -> Asked:
    """Those of one resource that wait on this question, or with "" have yet to be put to the owner."""
    asked = [
        (each, ask)
        for each in record.holdings
        if each.provider == provider
        and (ask := each.ask)
        and ask.step == "give-way"
        and ask.consult == consult
    ]
    return [(each, ask) for each, ask in asked if each.resource == asked[0][0].resource]


def _has_refused(holding: Holding, ask: RoomRequest) -> bool:
    return holding.kept_from is not None and URGENCY[ask.priority] >= URGENCY[holding.kept_from]


def _units(asked: Asked) -> int:
    return sum(ask.quantity for _, ask in asked)


def _most_urgent(asked: Asked) -> Priority:
    return min((ask.priority for _, ask in asked), key=URGENCY.__getitem__)


def _there(record: TaskRecord, holding: Holding) -> list[Holding]:
    """The task's holdings of the same resource at the same provider."""
    where = holding.provider, holding.resource
    return [each for each in record.holdings if (each.provider, each.resource) == where and not each.former]


def _held_there(record: TaskRecord, holding: Holding) -> int:
    return sum(each.held for each in _there(record, holding))


def _outcome(record: TaskRecord, holding: Holding, before: int, answer: Reply) -> str:
    """What came of the owner's answer about giving way."""
    task, held = record.task.id, _held_there(record, holding)
    where = f"{holding.resource} at {holding.provider}"
    if given := before - held:
        return f"Task {task} gave up {given} {where}, keeps {held} there, and seeks the rest again."
    why = ", which can no longer move" if answer.answer == "yes" else ""
    return f"Task {task} keeps its {held} {where}{why}."
