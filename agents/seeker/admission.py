"""Why a seeker may refuse a task."""

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.agents.seeker.config import without_secrets
from sutler.agents.seeker.records import PlanRow, TaskRecord
from sutler.agents.seeker.strategy import Setting


def misfit(task: PlanRow, coalition: Coalition) -> str | None:
    """What the task names that the coalition doesn't."""
    if task.resource not in coalition.resources:
        return f"{quoted(task.resource)} is not one of the coalition's resources"
    for name, value in task.facts.items():
        if name not in coalition.attributes:
            return f"{quoted(name)} is not one of the coalition's attributes"
        if not coalition.attributes[name].admits(value):
            return f"its {name} is not a value that the coalition allows"
    return None


def changes(record: TaskRecord, task: PlanRow, setting: Setting) -> str | None:
    """How a task differs from the record that has its id.

    A fact that the record could not have had, being secret or no attribute then, is no difference.
    """
    known = record.task
    if known == task:
        return None
    if known.id != task.id:
        return f"it differs only in spelling from the id {quoted(known.id)}; use that, or a new id"
    (known,) = without_secrets([known], setting)
    pairs = {
        name: (getattr(known, name), getattr(task, name))
        for name in PlanRow.__struct_fields__
        if name != "facts"
    }
    compared = (name for name in setting.attributes if name in known.facts or name in record.blank)
    pairs |= {name: (known.facts.get(name), task.facts.get(name)) for name in compared}
    fields = " and ".join(name for name, pair in pairs.items() if _key(pair[0]) != _key(pair[1]))
    return (
        f"this id is known already, with a different {fields}; give the changed task a new id"
        if fields
        else None
    )


def _key(value: object) -> object:
    return fold(value) if isinstance(value, str) else value
