"""What field staff can say to a seeker."""

from collections.abc import Sequence

from msgspec.structs import replace

from sutler.agents.runtime.chat.operators import OperatorChat
from sutler.agents.runtime.chat.orders import Order, listed, read_quantity
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.chat.needs import describe_need, read_need
from sutler.agents.seeker.chat.news import TaskNews, describe
from sutler.agents.seeker.config import without_secrets
from sutler.agents.seeker.holdings import to_receive
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.control import Firm, GiveBack, Receive, Submit

PREFIX = "chat"
"""Starts the id of a task that was asked for in chat, so that no plan's row takes it by chance."""
LAST_NUMBER = Schema("last_chat_task", int)


class FieldChat(OperatorChat):
    help = (
        "You can say:\n"
        "need 200 RESOURCE, with any of: urgent, low, a place or other fact, by tomorrow 14:00\n"
        "where, for all of your tasks, or: where TASK\n"
        "firm TASK, when you set out to collect it\n"
        "received TASK, or for part of it: received TASK 100\n"
        "cancel TASK"
    )

    def __init__(self, scheduler: Scheduler, commands: Commands) -> None:
        super().__init__(scheduler.context)
        self._scheduler, self._tasks, self._commands = scheduler, scheduler.tasks, commands
        self._numbers = self.context.journal.table(LAST_NUMBER)
        self.news = TaskNews(self.context, self._tasks, self.contacts)

    def read(self, person: str, verb: str, words: Sequence[str]) -> Order | str | None:
        match verb, words:
            case "need", _:
                return self._need(" ".join(words))
            case "where" | "status", []:
                lines = [describe(self._tasks.find(id)) for id in self.news.asked_by(person)]
                return listed(lines, "You have no task going on. For another, say: where TASK.")
            case "where" | "status", [first, *rest]:
                record = self._task(rest if rest and first.lower() in ("is", "are") else words)
                return describe(record, [text for _, text in record.events[-1:]])
            case "received" | "receive" | "cancel" | "release" | "firm", []:
                raise ValueError(f"name the task, as in: {verb} {PREFIX}1")
            case "received" | "receive", _:
                return self._receipt(words)
            case "cancel" | "release", _:
                record = self._task(words)
                if record.released:
                    raise ValueError(f"{record.task.id} was cancelled already")
                return _cancellation(record)
            case "firm", _:
                record = self._task(words)
                return Order(Firm(record.task.id), f"keep {_named(record)} where it is booked")
        return None

    def carry_out(self, person: str, order: Order) -> str:
        command = order.command
        if isinstance(command, GiveBack | Firm | Receive):
            self._commands.execute(command)
            return self.news.tell(person, self._tasks.find(command.task))
        assert isinstance(command, Submit)
        number = (self._numbers.get("") or 0) + 1
        while self._tasks.find_alike(f"{PREFIX}{number}"):
            number += 1
        task = replace(command.tasks[0], id=f"{PREFIX}{number}")
        self._commands.execute(Submit([task]))
        self._numbers.put("", number)
        self.news.watch(task.id, person)
        return f"It is task {task.id}, and I'll tell you what comes of it."

    def restated(self, order: Order) -> Order:
        if isinstance(order.command, GiveBack):
            return _cancellation(self._tasks.find(order.command.task))
        return order

    def _need(self, text: str) -> Order:
        written = read_need(text, self.context.coalition, self.context.clock())
        [task] = without_secrets([written], self._scheduler.config.setting)
        secret = " and ".join(name for name in written.facts if name not in task.facts)
        remark = f"I left out the {secret}, which we tell no one. " if secret else ""
        return Order(Submit([task]), f"ask for {describe_need(task)}", remark)

    def _receipt(self, words: Sequence[str]) -> Order:
        """The quantity is fixed now, so that what is done is what was confirmed."""
        counted = len(words) > 1 and not self._tasks.find_alike(" ".join(words))
        record = self._task(words[:-1] if counted else words)
        held, due, sent = to_receive(record)
        if due and not (counted or sent) and any(holding.handed_over for holding in held):
            raise ValueError(
                f"all that was handed over for {record.task.id} has arrived. If more has, say how many"
            )
        units = read_quantity(words[-1]) if counted else sent or due
        if not 0 < units <= due:
            raise ValueError(f"{record.task.id} has {due} left to receive")
        return Order(Receive(record.task.id, units), f"record that {units} arrived for {_named(record)}")

    def _task(self, words: Sequence[str]) -> TaskRecord:
        """By its id, or by the number alone of one that was asked for in chat."""
        text, find = " ".join(words), self._tasks.find_alike
        short = PREFIX + text.lower().removeprefix(PREFIX).strip(" #")
        return find(text) or find(short) or self._tasks.find(text)


def _cancellation(record: TaskRecord) -> Order:
    loose = sum(holding.loose for holding in record.holdings)
    remark = f"The {loose} that are booked would go back. " if loose else ""
    return Order(GiveBack(record.task.id), f"cancel {_named(record)}", remark)


def _named(record: TaskRecord) -> str:
    return f"{record.task.id} ({record.task.quantity} {record.task.resource})"
