"""Where a seeker keeps its tasks. Those that are in motion or waiting stay in memory."""

from collections.abc import Callable

from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.agents.runtime.context import Context
from sutler.agents.seeker.records import LINKED_SETS, RESULTS, SPELLINGS, TASKS, PlanRow, TaskRecord
from sutler.agents.seeker.results import summarise
from sutler.protocols.errors import BadInput

TICK = 1e-6
"""No two tasks are submitted at the same moment, so queues keep the order of the plan."""


class TaskStore:
    def __init__(self, context: Context) -> None:
        self._context = context
        journal = context.journal
        self._table, self._results = journal.table(TASKS), journal.table(RESULTS)
        self._spellings, self._sets = journal.table(SPELLINGS), journal.table(LINKED_SETS)
        self.live = self._table.live()
        for record in self.live.values():
            record.begin_steps()
        self.by_ticket = {record.ticket: record for record in self.live.values()}
        self.on_saved: Callable[[str], None] = lambda task: None
        self._last_ticket, self._last_moment = journal.last_number(TASKS), 0.0

    def get(self, task: str) -> TaskRecord | None:
        record = self.live.get(task) or self._table.get(task)
        if record:
            record.begin_steps()
        return record

    def find(self, task: str) -> TaskRecord:
        record = self.get(task) or self.find_alike(task)
        if record is None:
            raise BadInput(f"{self._context.name} has no task {quoted(task)}")
        return record

    def find_alike(self, task: str) -> TaskRecord | None:
        """In any letter case."""
        folded = fold(task)
        return self.get(self._spellings.get(folded) or folded)

    def create(self, row: PlanRow, rehearsal: str | None = None) -> TaskRecord:
        self._last_ticket += 1
        if fold(row.id) != row.id:
            self._spellings.put(fold(row.id), row.id)
        self.relink(row.id, None, row.together)
        return TaskRecord(row, self.next_moment(), str(self._last_ticket), rehearsal=rehearsal)

    def next_moment(self) -> float:
        self._last_moment = max(self._context.clock(), self._last_moment + TICK)
        return self._last_moment

    def save(self, record: TaskRecord, waiting: bool = False, summarised: bool = True) -> None:
        """`waiting` keeps a task in memory that has no other reason to be."""
        task = record.task.id
        busy = any(each.ask or each.review or (each.stuck and each.loose) for each in record.holdings)
        live = bool(
            waiting or busy or record.finished is None or record.dialogue or record.places or record.blocked
        )
        if summarised:
            record.record_steps(self._context.clock())
        self._table.put(task, record, live)
        if live:
            self.live[task] = self.by_ticket[record.ticket] = record
        elif self.live.pop(task, None):
            del self.by_ticket[record.ticket]
        if summarised and not record.rehearsal:
            self._results.put(task, summarise(record))
            self.on_saved(task)

    def linked(self, together: str | None) -> list[str]:
        return (self._sets.get(fold(together)) or []) if together else []

    def relink(self, task: str, old: str | None, new: str | None) -> None:
        if old:
            self._sets.put(fold(old), [other for other in self.linked(old) if other != task])
        if new:
            self._sets.put(fold(new), [*self.linked(new), task])
