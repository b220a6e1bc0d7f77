"""Tasks and movements as CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple

from sutler.agents.files.text import printable, spreadsheet_cell
from sutler.dashboard.situation import Situation, TaskRow, by_provider


class CsvTable(StrEnum):
    TASKS = "tasks"
    MOVEMENTS = "movements"


_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = r"[\d(.$€£][\d.,:/% ()-]*(e[+-]?\d+|[ap]m)?"
_DATE = rf"\d+[ /-]?{_MONTH}[\d /-]*|{_MONTH}[ /-]?\d[\d ,/-]*"
_ERROR = "#(n/a|[a-z/0]+[!?])"
_MISREAD = re.compile(rf"(?![1-9]\d{{0,10}}$)({_NUMBER}|{_DATE}|{_ERROR}|true|false)", re.IGNORECASE)
"""Text such as 007, 1-2, 3e4, MAR1 or #N/A, which Excel would read as another number, a date or an error."""


class Column(NamedTuple):
    heading: str
    hxl: str
    read: Callable[[Any], object] | None = None
    """By default, the field that the heading names."""


def _grants(task: TaskRow) -> str:
    shares = by_provider(task.grants)
    return " + ".join(f"{share.quantity} {share.resource} from {share.provider}" for share in shares)


_COLUMNS: dict[CsvTable, list[Column]] = {
    CsvTable.TASKS: [
        Column("seeker", "#org+seeker"),
        Column("task", "#activity+id", attrgetter("id")),
        Column("priority", "#status+priority"),
        Column("resource", "#item+name"),
        Column("quantity", "#item+num"),
        Column("outcome", "#status"),
        Column("booked", "#indicator+booked+num"),
        Column("shortfall", "#indicator+shortfall+num"),
        Column("handed_over", "#indicator+handed_over+num"),
        Column("received", "#indicator+received+num"),
        Column("returned", "#indicator+returned+num"),
        Column("queued", "#status+queued"),
        Column("dropped", "#status+dropped"),
        Column("grants", "#description+grants", _grants),
        Column("submitted", "#date+submitted"),
    ],
    CsvTable.MOVEMENTS: [
        Column("movement", "#status"),
        Column("resource", "#item+name"),
        Column("units", "#item+num"),
        Column("provider", "#org+provider"),
        Column("booking", "#meta+booking+id"),
        Column("seeker", "#org+seeker"),
        Column("task", "#activity+id"),
        Column("time", "#date+occurred"),
    ],
}


def openings(table: CsvTable) -> list[bytes]:
    """How such an export can begin. Without the byte-order mark, Excel guesses at the encoding."""
    return [mark.join(column.heading for column in _COLUMNS[table]).encode("utf-8-sig") for mark in ",;"]


def export(situation: Situation, table: CsvTable, hxl: bool = False, separator: str = ",") -> bytes:
    *columns, time = _COLUMNS[table]

    def local(row: object) -> datetime:
        return datetime.fromtimestamp(getattr(row, time.heading), UTC).astimezone(
            situation.roster.coalition.zone
        )

    columns += [time._replace(read=local), Column("zone", "#meta+zone", lambda row: f"UTC{local(row):%z}")]
    if table == CsvTable.TASKS and situation.private:
        columns.append(Column("why", "#description+why"))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(column.heading for column in columns)
    if hxl:
        writer.writerow(column.hxl for column in columns)
    readers = [column.read or attrgetter(column.heading) for column in columns]
    writer.writerows([_cell(read(row)) for read in readers] for row in getattr(situation, table))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        text = spreadsheet_cell(printable(value))
        return f"'{text}" if _MISREAD.fullmatch(text) else text
    return value
