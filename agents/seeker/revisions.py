"""How a row differs from the task that has its id, and what taking it up would do."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.plans import MAX_LOAN_DAYS, Plan, is_loan_span
from sutler.agents.files.spelling import Names, fold
from sutler.agents.files.text import quoted
from sutler.agents.runtime.narration import spell
from sutler.agents.seeker.records import PlanRow, TaskRecord
from sutler.protocols.tasks import Facts, Task, Value

_FIELDS = ("resource", "quantity", "benefit", "priority", "deadline", "until", "together")

Action = Literal["add", "amend", "restart", "resume", "drop", "release"]


class Change(Struct, frozen=True):
    """What would happen to one task."""

    id: str
    action: Action
    detail: str


def date_attributes(coalition: Coalition) -> list[str]:
    """Those by which something may be lent for a span of days."""
    return [name for name, attribute in coalition.attributes.items() if attribute.kind == "date"]


def misfit(task: PlanRow, coalition: Coalition) -> str | None:
    """What the task names that the coalition doesn't."""
    if task.resource not in coalition.resources:
        return f"{quoted(task.resource)} is not one of the coalition's resources"
    for name, value in task.facts.items():
        if name not in coalition.attributes:
            return f"{quoted(name)} is not one of the coalition's attributes"
        if not coalition.attributes[name].admits(value):
            return f"its {name} is not a value that the coalition allows"
    if task.until:
        dates = date_attributes(coalition)
        days = [date.fromisoformat(str(task.facts[name])) for name in dates if name in task.facts]
        if not dates or (days and not any(is_loan_span(day, task.until) for day in days)):
            return f"`until` needs a first day among its facts, at most {MAX_LOAN_DAYS} days earlier"
    return None


def respelt(tasks: list[Task], coalition: Coalition) -> list[Task]:
    """With the coalition's own spellings, as in a plan's file. What is unknown is left to `misfit`."""
    resources, attributes = Names(coalition.resources), Names(coalition.attributes)

    def fact(written: str, value: Value, facts: Facts) -> tuple[str, Value]:
        name = attributes.find(written)
        if name is None or (name != written and name in facts):
            return written, value
        with suppress(ValueError):
            if coalition.attributes[name].kind == "choice":
                return name, coalition.attributes[name].read(value)
        return name, value

    return [
        replace(
            task,
            resource=resources.find(task.resource) or task.resource,
            facts=dict(fact(name, value, task.facts) for name, value in task.facts.items()),
        )
        for task in tasks
    ]


def misspelt(record: TaskRecord, row: PlanRow) -> str | None:
    if record.task.id == row.id:
        return None
    return f"it differs only in spelling from the id {quoted(record.task.id)}; use that, or a new id"


def differences(old: PlanRow, new: PlanRow, attributes: Collection[str]) -> dict[str, tuple[object, object]]:
    """By field or attribute, the old value and the new. Respelling is no difference."""
    if old == new:
        return {}
    pairs = {name: (getattr(old, name), getattr(new, name)) for name in _FIELDS}
    pairs |= {name: (old.facts.get(name), new.facts.get(name)) for name in attributes}
    if same_wall_time(old, new):
        del pairs["deadline"]
    return {name: pair for name, pair in pairs.items() if loosely(pair[0]) != loosely(pair[1])}


def same_wall_time(old: PlanRow, new: PlanRow) -> bool:
    """A deadline with no zone is the same on a machine in another one."""
    if not (new.local_deadline and old.deadline and new.deadline):
        return False
    return old.deadline.replace(tzinfo=None) == new.deadline.replace(tzinfo=None)


def within(first: object, last: date | None, inner_first: object, inner_last: date | None) -> bool:
    """Whether the inner span lies within the other. ISO dates compare as text."""
    return (
        None not in (first, inner_first)
        and str(first) <= str(inner_first)
        and str(inner_last or inner_first) <= str(last or first)
    )


def loosely(value: object) -> object:
    return fold(value) if isinstance(value, str) else value


def action_for(
    record: TaskRecord | None, row: PlanRow, attributes: Collection[str], from_plan: bool
) -> Action | None:
    """The plan's file acts only when its own row changes, so it never undoes a `request` or a `release`."""
    if record is None:
        return "add"
    if not from_plan:
        if record.released:
            return "restart"
        if differences(record.task, row, attributes):
            return "amend"
        return "resume" if record.plan == "dropped" else None
    before = record.plan_row or record.task
    if record.released:
        shared = before.facts.keys() & row.facts.keys()  # a new column is no edit of the row
        edited = record.plan and differences(before, row, shared)
        return "restart" if edited or record.plan == "pruned" else None
    if differences(before, row, attributes) and differences(record.task, row, attributes):
        return "amend"
    return "resume" if record.plan == "dropped" else None


def cut_short(
    plan: Plan, listed: Sequence[str], find: Callable[[str], TaskRecord], attributes: Collection[str]
) -> str | None:
    """A file that stops within a row may read 300 as 30, and must not give the difference back.

    The signs are that the last row has changed, and has lost a cell or the rows that followed it. `listed`
    has the ids that the file last had, in order. The result is the problem to report.
    """
    if not plan.open_ended or (last := PlanRow.of(plan.tasks[-1])).id not in listed:
        return None
    record = find(last.id)
    before = record.plan_row or record.task
    changed = differences(before, last, attributes)
    if last.quantity > 1 and not str(before.quantity).startswith(str(last.quantity)):
        return None
    lost_rows = changed and set(listed[listed.index(last.id) :]) - {task.id for task in plan.tasks}
    if not lost_rows and all(new is not None for _, new in changed.values()):
        return None
    cause = "the file seems cut short in this row, so it isn't followed; end it with a line break"
    return f"task {quoted(last.id)}: {cause}"


def describe(record: TaskRecord | None, row: PlanRow, action: Action, attributes: Collection[str]) -> Change:
    if record and action == "amend":
        return Change(row.id, action, describe_differences(differences(record.task, row, attributes)))
    if record and action in ("drop", "release"):
        return Change(row.id, action, f"holds {record.held} {row.resource}")
    return Change(row.id, action, f"{row.quantity} {row.resource}")


def describe_differences(found: dict[str, tuple[object, object]]) -> str:
    return ", ".join(f"{name} {_shown(old)} → {_shown(new)}" for name, (old, new) in found.items())


def _shown(value: object) -> str:
    return "blank" if value is None else spell(value) if isinstance(value, float) else str(value)
