"""A seeker's travel times: the hours from each provider to each value of one attribute, such as a place."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from msgspec import Struct

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.headers import Columns
from sutler.agents.files.sheets import Sheet
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Value

MAX_HOURS = 24 * 366


class Travel(Struct, frozen=True):
    attribute: str
    hours: dict[tuple[str, Value], float]
    """By provider and the attribute's value. A pair that the file lacks or leaves blank is absent."""


def read_travel(path: Path | str, providers: Sequence[str], attributes: Mapping[str, Attribute]) -> Travel:
    """The table in a CSV file or workbook, or BadInput with every problem in it."""
    required = ("provider", "hours")
    others = [name for name in attributes if name not in required]
    sheet = Sheet(Path(path), Columns(required, others, {"provider": ("depot",)}))
    found = [name for name in others if name in sheet.cells]
    if len(found) != 1:
        has = f"it has {' and '.join(found)}" if found else f"the coalition has {', '.join(others) or 'none'}"
        raise BadInput(f"{path}: beside provider and hours, it needs a column for one attribute; {has}")
    [name] = found
    names = sheet.choices("provider", providers, required=True)
    values = sheet.values(attributes[name], required=True)
    sheet.forbid_repeats(name, names, values, remark=", for the same provider")
    rows = zip(names, values, sheet.numbers("hours", 0, MAX_HOURS), strict=True)
    sheet.check()
    sheet.name_dropped()
    hours = {(provider, value): time for provider, value, time in rows if time is not None}
    return Travel(name, cast(dict[tuple[str, Value], float], hours))
