"""A seeker's plan: one task a row."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, tzinfo
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.cells import name_reader, read_name
from sutler.agents.files.dates import in_zone, read_date, read_moment
from sutler.agents.files.headers import Columns
from sutler.agents.files.lookalikes import lookalikes
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY, Priority, Task

MAX_BENEFIT = 1e12
MAX_LOAN_DAYS = 366
REQUIRED = ("id", "resource")
OPTIONAL = ("quantity", "benefit", "priority", "deadline")
"""No attribute may have one of these names, or a required one."""
_UNRESERVED = ("until", "together")
"""Further columns, which give way to an attribute of the same name."""

_HXL_TAGS = {
    "resource": ("#item", "#item+name", "#item+type"),
    "quantity": ("#item+num", "#item+qty", "#qty"),
    "deadline": ("#date+due",),
}


class Plan(Struct):
    """As much of a plan as can be used."""

    tasks: list[Task] = []
    problems: list[str] = []
    unusable: set[str] = set()
    """The folded ids of the rows that were left out."""
    readable: bool = True
    """False if the file as a whole can't be read, so that nothing is known of any row."""
    open_ended: bool = False
    """Whether the last task's line has no end."""


def is_loan_span(first: date, last: date) -> bool:
    return 0 <= (last - first).days <= MAX_LOAN_DAYS


def column_names(attributes: Iterable[str]) -> list[str]:
    """Every column that a plan may have."""
    taken = set(map(fold, attributes))
    return [*REQUIRED, *OPTIONAL, *(name for name in _UNRESERVED if name not in taken), *attributes]


def read_plan(
    path: Path,
    resources: Sequence[str],
    attributes: Mapping[str, Attribute],
    zone: tzinfo | None = None,
    headings: Mapping[str, str] | None = None,
    abstains: bool = False,
) -> Plan:
    """The tasks in a CSV file or workbook, less the rows that can't be used and those linked to them.

    `headings` gives the column for each of the seeker's own headings. Only for a seeker that `abstains`
    does a benefit decide what is booked, so only then is its default guarded as the others are.
    """
    columns = Columns(REQUIRED, column_names(attributes)[len(REQUIRED) :], _HXL_TAGS, headings or {})
    try:
        with collector_paused():
            sheet = Sheet(path, columns)
            guarded = {*columns.optional} - {*attributes}
            if not abstains:
                guarded.discard("benefit")
            if not any(name in sheet.cells for name, each in attributes.items() if each.kind == "date"):
                guarded.discard("until")
            sheet.refuse(lookalikes(sheet, guarded))
            sheet.name_dropped()
            return _plan(sheet, resources, attributes, zone)
    except BadInput as error:
        return Plan(problems=list(error.problems), readable=False)


def _plan(
    sheet: Sheet, resources: Sequence[str], attributes: Mapping[str, Attribute], zone: tzinfo | None
) -> Plan:
    ids = sheet.column("id", read_name, required=True)
    keys = [name and fold(name) for name in ids]
    sheet.forbid_repeats("id", keys)
    quantities = sheet.numbers("quantity", 1, MAX_QUANTITY, whole=True)
    fields: dict[str, Sequence[Any]] = {
        "id": ids,
        "resource": sheet.choices("resource", resources, required=True),
        "quantity": [quantity and int(quantity) for quantity in quantities],
        "benefit": sheet.numbers("benefit", 0, MAX_BENEFIT),
        "priority": sheet.choices("priority", get_args(Priority)),
    }
    moments = sheet.dates("deadline", read_moment)
    place = cache(partial(in_zone, zone=zone))
    fields["deadline"] = [moment and (moment if moment.tzinfo else place(moment)) for moment in moments]
    if zone is None:
        fields["local_deadline"] = [moment and not moment.tzinfo for moment in moments]
    facts = {name: sheet.values(attribute) for name, attribute in attributes.items()}
    fields["facts"] = _by_row(facts, len(ids))
    if "until" in sheet.cells and "until" not in attributes:
        days = {name: facts[name] for name, attribute in attributes.items() if attribute.kind == "date"}
        fields["until"] = _last_days(sheet, days)
    if "together" in sheet.cells and "together" not in attributes:
        fields["together"] = sheet.column("together", name_reader())
    unusable, left_out = _left_out(sheet, keys, fields.get("together"))
    tasks = [Task(**row) for index, row in enumerate(_by_row(fields, len(ids))) if index not in left_out]
    open_ended = sheet.open_ended and bool(ids) and len(ids) - 1 not in left_out
    return Plan(tasks, sheet.problems(), unusable, open_ended=open_ended)


def _by_row(columns: Mapping[str, Sequence[Any]], count: int) -> list[dict[str, Any]]:
    """Each row's values by column, without the blanks."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column, strict=True):
            if value is not None:
                row[name] = value
    return rows


def _last_days(sheet: Sheet, days: Mapping[str, Sequence[Any]]) -> list[date | None]:
    """The column `until`. With several date attributes, only a provider knows on which one a loan starts."""
    lasts, faulty = sheet.dates("until", read_date), sheet.faulty
    where = " or ".join(map(quoted, days)) or "a column, but the coalition has no attribute of type date"
    for index, (last, *firsts) in enumerate(zip(lasts, *days.values(), strict=True)):
        if last and len(firsts) == 1 and firsts[0]:
            length = (last - date.fromisoformat(firsts[0])).days
            if not 0 <= length <= MAX_LOAN_DAYS:
                relation = "before" if length < 0 else f"more than {MAX_LOAN_DAYS} days after"
                sheet.complain(index, "until", f"{last} is {relation} the loan's first day, {firsts[0]}")
        elif last and not any(firsts) and index not in faulty:
            sheet.complain(index, "until", f"a loan needs its first day in {where}")
    return lasts


def _left_out(
    sheet: Sheet, keys: Sequence[str | None], sets: Sequence[str | None] | None
) -> tuple[set[str], set[int]]:
    """The folded ids and the indexes of the faulty rows, their namesakes, and the rest of their sets."""
    rows = sheet.faulty
    ids = {fold(text) for index in rows for text in sheet.candidates(index, "id")}
    rows |= {index for index, key in enumerate(keys) if key in ids}
    if sets is not None:
        broken: dict[str, int] = {}
        for index in sorted(rows):
            for text in sheet.candidates(index, "together"):
                broken.setdefault(fold(text), index)
        linked = {index: name for index, name in enumerate(sets) if name and fold(name) in broken}
        for name in dict.fromkeys(name for index, name in linked.items() if index not in rows):
            sheet.complain(broken[fold(name)], "together", f"so no row of {quoted(name)} can be used")
        ids.update(key for index in linked if (key := keys[index]))
        rows.update(linked)
    return ids, rows


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large plan is many objects and no cycles, and looking for cycles would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
