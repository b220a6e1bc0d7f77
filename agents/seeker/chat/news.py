"""Tells whoever asked for a task when it is filled, moved, cut or handed over.

A change only marks its task. When a person's news is next due, each marked task is compared with what they
were last told. So many changes make one message, and a restart loses no news and repeats none.
"""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from sutler.agents.files.text import printable
from sutler.agents.runtime.chat.contacts import Contacts
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.results import task_result
from sutler.agents.seeker.tasks import TaskStore
from sutler.protocols.tasks import BookingResult, TaskResult

SETTLING = 2.0
"""Seconds for which news waits for more."""
PAUSE = 60.0
"""The least time between two messages of news to one person, unless they have just asked for a task."""
TASKS_PER_MESSAGE = 15


class Told(Struct, frozen=True):
    """All of a task whose change is news."""

    state: str = ""
    bookings: list[tuple[str, str, int, int]] = []
    """Provider, resource, units held and units handed over."""
    event: tuple[float, str] | None = None


class Watch(Struct):
    person: str
    told: Told = Told()


WATCHES = Schema("watches", Watch)
"""By task. One is live until its task has been released, or has all arrived."""


class TaskNews:
    def __init__(self, context: Context, tasks: TaskStore, contacts: Contacts) -> None:
        self._context, self._tasks, self._contacts = context, tasks, contacts
        self._table = context.journal.table(WATCHES)
        self._watches = self._table.live()
        self._marked: dict[str, dict[str, None]] = {}
        """By person, the tasks that may have news."""
        self._last_sent: dict[str, float] = {}
        for task in self._watches:
            self.changed(task)

    def watch(self, task: str, person: str) -> None:
        self._watches[task] = Watch(person)
        self._table.put(task, self._watches[task], live=True)
        self._last_sent.pop(person, None)  # they are waiting for this
        self._marked.setdefault(person, {})[task] = None
        self._context.after(SETTLING, (self, person), partial(self._send, person))

    def asked_by(self, person: str) -> list[str]:
        """Their tasks that are still going on, newest first."""
        return [task for task, watch in reversed(self._watches.items()) if watch.person == person]

    def changed(self, task: str) -> None:
        if watch := self._watches.get(task):
            self._marked.setdefault(watch.person, {})[task] = None
            if (self, watch.person) not in self._context.timers:
                since = self._context.clock() - self._last_sent.get(watch.person, -PAUSE)
                delay = min(PAUSE, max(SETTLING, PAUSE - since))
                self._context.after(delay, (self, watch.person), partial(self._send, watch.person))

    def tell(self, person: str, record: TaskRecord) -> str:
        """How the task stands, for a reply. If it is the person's own, that is then no longer news."""
        watch = self._watches.get(record.task.id)
        if not watch or watch.person != person:
            return describe(record)
        events = [text for _, text in _after(watch.told.event, record.events)]
        watch.told = _told(record)
        self._table.put(record.task.id, watch, live=True)
        if _is_over(record):
            self._end(record.task.id)
        return describe(record, events)

    def _end(self, task: str) -> None:
        self._table.put(task, self._watches.pop(task), live=False)

    def _send(self, person: str) -> None:
        marked = [task for task in self._marked.pop(person, {}) if task in self._watches]
        records = []
        for record in map(self._tasks.find, marked):
            told_all = _is_over(record) and _told(record) == self._watches[record.task.id].told
            if told_all or person not in self._contacts.people:
                self._end(record.task.id)
            else:
                records.append(record)
        # A task that is asking round will soon be at rest, or have someone to wait for.
        quiet = [record for record in records if record.finished is not None or record.remark]
        due = [record for record in quiet if _told(record) != self._watches[record.task.id].told]
        if any(record.finished is not None for record in due):  # "waiting" must not hold up the outcome
            self._last_sent[person] = self._context.clock()
        if due:
            lines = [self.tell(person, record) for record in due[:TASKS_PER_MESSAGE]]
            self._contacts.deliver(person, "\n".join(lines), replying=True)
        for record in due[TASKS_PER_MESSAGE:]:
            self.changed(record.task.id)


def describe(record: TaskRecord, events: Sequence[str] = ()) -> str:
    result = task_result(record, "", may_move=False)
    sentences = [f"{result.id} ({result.quantity} {result.resource}): {_state(result)}"]
    for booking in result.bookings:
        kept = booking.handed_over if record.released else booking.quantity  # the rest is on its way back
        if kept:
            sentences.append(_booking(booking, kept))
    sentences += [*events, *([result.why] if result.shortfall else [])]
    return printable("; ".join(filter(None, sentences)).rstrip(".") + ".")


def _is_over(record: TaskRecord) -> bool:
    return bool(record.released) or sum(each.received for each in record.holdings) >= record.task.quantity


def _state(result: TaskResult) -> str:
    if result.outcome == "released":
        return "cancelled"
    if not result.shortfall:
        return "all booked"
    return f"{result.shortfall} {'being sought' if result.outcome == 'pending' else 'short'}"


def _booking(booking: BookingResult, kept: int) -> str:
    counts = {"handed over": booking.handed_over, "received": booking.received, "returned": booking.returned}
    return (
        f"{kept} {booking.resource} at {booking.provider}"
        + (f", booking {booking.booking}" if booking.booking else "")
        + "".join(f", {units} {what}" for what, units in counts.items() if units)
        + ", firm" * (booking.stage == "firm")
        + ", too far to arrive by the deadline" * booking.late
    )


def _told(record: TaskRecord) -> Told:
    held = [each for each in record.holdings if each.held and not each.former and not each.returning]
    return Told(
        record.outcome + " queued" * bool(record.places),
        [(each.provider, each.resource, each.held, each.handed_over) for each in held],
        record.events[-1] if record.events else None,
    )


def _after(last: tuple[float, str] | None, events: list[tuple[float, str]]) -> list[tuple[float, str]]:
    return events[events.index(last) + 1 :] if last and last in events else events
