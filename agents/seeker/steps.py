"""When a task's numbers changed. Its steps of each kind add up to the number that it has now."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

StepKind = Literal[
    "wanted", "released", "dropped", "held", "firm", "handed over", "received", "returned", "queued", "note"
]  # fmt: skip
HOLDING_STEPS: tuple[StepKind, ...] = ("held", "firm", "handed over", "received", "returned")
Total = tuple[StepKind, str, str]
"""What a step adds to: its kind, resource and provider."""
NAMES_LISTED = 3


class TaskStep(Struct, array_like=True, gc=False):
    time: float
    kind: StepKind
    units: int
    """Negative if the number fell. A yes or no, such as "released", counts as one unit."""
    resource: str = ""
    provider: str = ""
    text: str = ""


def name_providers(providers: Sequence[str]) -> str:
    return ", ".join(providers) if len(providers) <= NAMES_LISTED else f"{len(providers)} providers"


def steps_to(totals: dict[Total, int], steps: list[TaskStep], now: float) -> list[TaskStep]:
    """The further steps after which all would add up to `totals`, which this uses up."""
    for step in steps:
        total = step.kind, step.resource, step.provider
        totals[total] = totals.get(total, 0) - step.units
    return [
        TaskStep(now, kind, int(units), resource, provider)
        for (kind, resource, provider), units in totals.items()
        if units
    ]
