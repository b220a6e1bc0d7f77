"""When a task's numbers changed. Its steps of each kind add up to the number that it has now."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from sutler.agents.seeker.records import TaskRecord

StepKind = Literal[
    "wanted", "released", "dropped", "held", "firm", "handed over", "received", "returned", "queued", "note"
]  # fmt: skip
NAMES_LISTED = 3


class TaskStep(Struct, array_like=True, gc=False):
    time: float
    kind: StepKind
    units: int
    """Negative if the number fell. A yes or no, such as "released", counts as one unit."""
    resource: str = ""
    provider: str = ""
    text: str = ""
    booking: int = 0
    """The provider's number, for units that were handed over, received or returned."""


def name_providers(providers: Sequence[str]) -> str:
    return ", ".join(providers) if len(providers) <= NAMES_LISTED else f"{len(providers)} providers"


def new_steps(record: "TaskRecord", now: float) -> list[TaskStep]:
    """Those after which the task's steps would add up to its numbers. It runs at every save."""
    task = record.task
    changes: dict[tuple[StepKind, str, str, int], int] = {
        ("released", "", "", 0): record.released,
        ("dropped", "", "", 0): record.plan == "dropped",
        ("wanted", task.resource, "", 0): 0 if record.released else task.quantity,
    }
    for each in record.holdings:
        held, booking = each.held, each.booking or 0
        numbers: tuple[tuple[StepKind, int, int], ...] = (
            ("held", held, 0),
            ("firm", held * each.firm, 0),
            ("handed over", each.handed_over, booking),
            ("received", each.received, booking),
            ("returned", each.returned, booking),
        )
        for kind, units, number in numbers:
            if units:
                total = kind, each.resource, each.provider, number
                changes[total] = changes.get(total, 0) + units
    if record.places:  # one step for all, since a short task queues at nearly every provider
        changes["queued", "", name_providers(sorted(record.places)), 0] = 1
    for step in record.steps:
        total = step.kind, step.resource, step.provider, step.booking
        changes[total] = changes.get(total, 0) - step.units
    return [
        TaskStep(now, kind, int(units), resource, provider, "", number)
        for (kind, resource, provider, number), units in changes.items()
        if units
    ]
