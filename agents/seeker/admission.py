"""Why a seeker may refuse a task."""

from sutler.agents.common.files.coalition import Coalition
from sutler.agents.common.text import quoted
from sutler.agents.seeker.file import without_secrets
from sutler.agents.seeker.strategy import Setting
from sutler.protocols.tasks import Task


def misfit(task: Task, coalition: Coalition) -> str | None:
    """What the task names that the coalition doesn't."""
    if task.resource not in coalition.resources:
        return f"{quoted(task.resource)} is not one of the coalition's resources"
    for name, value in task.facts.items():
        if name not in coalition.attributes:
            return f"{quoted(name)} is not one of the coalition's attributes"
        if not coalition.attributes[name].admits(value):
            return f"its {name} is not a value that the coalition allows"
    return None


def changes(known: Task, task: Task, setting: Setting) -> str | None:
    """How a task differs from the one known by the same id, in what the coalition still speaks of."""
    if known == task:
        return None
    (known,) = without_secrets([known], setting)
    fields = [
        name
        for name in Task.__struct_fields__
        if name != "facts" and getattr(known, name) != getattr(task, name)
    ]
    fields += [name for name in setting.attributes if known.facts.get(name) != task.facts.get(name)]
    if not fields:
        return None
    return (
        f"this id is known already, with a different {' and '.join(fields)}; give the changed task a new id"
    )
