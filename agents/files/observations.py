"""Recorded observations: one value a row, for an owner at a step."""

import math
from pathlib import Path
from typing import cast

from sutler.agents.files.cells import name_reader
from sutler.agents.files.headers import Columns
from sutler.agents.files.sheets import Sheet

MAX_STEP = 10**15


def read_observations(path: Path | str) -> dict[str, list[float]]:
    """Each owner's values in step order, under the first spelling of the name. Else BadInput."""
    sheet = Sheet(Path(path), Columns(("owner", "step", "value")))
    owners = sheet.column("owner", name_reader(), required=True)
    steps = sheet.numbers("step", 0, MAX_STEP, whole=True, required=True)
    values = sheet.numbers("value", 0, math.inf, required=True)
    sheet.forbid_repeats("step", owners, steps, remark=", for the same owner")
    sheet.check()
    sheet.name_dropped()
    series: dict[str, list[float]] = {name: [] for name in owners if name}
    rows = cast(list[tuple[float, str, float]], zip(steps, owners, values, strict=True))
    for _, owner, value in sorted(rows):
        series[owner].append(value)
    return series
