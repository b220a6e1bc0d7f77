"""A seeker's plan: one task a row."""

import math
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.cells import read_name
from sutler.agents.files.dates import read_deadline
from sutler.agents.files.headers import Columns
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY, Priority, Task, Value

MAX_BENEFIT = 1e12
REQUIRED = ("id", "resource")
OPTIONAL = ("quantity", "benefit", "priority", "deadline")
"""No attribute may have one of these names, or a required one."""

_PRIORITY = Attribute("priority", "choice", get_args(Priority))
_SYNONYMS = {
    "id": ("task", "ref", "reference"),
    "resource": ("item", "commodity"),
    "quantity": ("qty", "qnty", "qte", "qté", "quant", "amount", "units", "how many", "cantidad"),
    "benefit": ("utility", "worth"),
    "priority": ("prio", "pri", "urgency", "prioridad"),
    "deadline": ("due", "date due", "date needed", "needed by", "required by"),
}


class Plan(Struct):
    """As much of a plan as can be used."""

    tasks: list[Task] = []
    problems: list[str] = []
    unusable: set[str] = set()
    """The folded ids of the rows that were left out."""
    readable: bool = True
    """False if the file as a whole can't be read, so that nothing is known of any row."""


def read_usable_rows(
    path: Path | str,
    resources: Sequence[str],
    attributes: Mapping[str, Attribute],
    zone: tzinfo | None = None,
) -> Plan:
    try:
        return Plan(read_plan(path, resources, attributes, zone))
    except BadInput as error:
        return Plan(problems=list(error.problems), readable=False)


def read_plan(
    path: Path | str,
    resources: Sequence[str],
    attributes: Mapping[str, Attribute],
    zone: tzinfo | None = None,
) -> list[Task]:
    """The tasks in a CSV file or workbook, or BadInput with every problem in it."""
    sheet = Sheet(Path(path), Columns(REQUIRED, (*OPTIONAL, *attributes), _SYNONYMS))
    ids = sheet.column("id", read_name, required=True)
    for index, first in sheet.repeats(name and fold(name) for name in ids):
        cause = f"{quoted(str(ids[index]))} is a duplicate of the id in row {first}"
        sheet.complain(sheet.row_numbers[index], "id", cause)
    quantities = sheet.numbers("quantity", 1, MAX_QUANTITY, whole=True)
    fields: dict[str, Sequence[Any]] = {
        "id": ids,
        "resource": sheet.column("resource", Attribute("resource", "choice", tuple(resources)).read, True),
        "quantity": [quantity and int(quantity) for quantity in quantities],
        "benefit": sheet.numbers("benefit", 0, MAX_BENEFIT),
        "priority": sheet.column("priority", _PRIORITY.read),
        "deadline": sheet.column("deadline", read_deadline),
    }
    facts = {name: _facts(sheet, name, attribute) for name, attribute in attributes.items()}
    sheet.check()
    return [Task(**_filled(fields, index), facts=_filled(facts, index)) for index in range(len(ids))]


def _facts(sheet: Sheet, name: str, attribute: Attribute) -> Sequence[Value | None]:
    if attribute.kind == "number":
        return sheet.numbers(name, -math.inf, math.inf)
    return sheet.column(name, attribute.read)


def _filled(columns: Mapping[str, Sequence[Any]], index: int) -> dict[str, Any]:
    """One row's values by column, without the blanks."""
    return {name: value for name, column in columns.items() if (value := column[index]) is not None}
