"""Tasks and movements as CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Callable
from datetime import datetime, tzinfo
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sutler.agents.files.text import printable, spreadsheet_cell
from sutler.dashboard.situation import Situation, TaskRow

Table = Literal["tasks", "movements"]

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = r"[\d(.$€£][\d.,:/% ()-]*(e[+-]?\d+|[ap]m)?"
_DATE = rf"\d+[ /-]?{_MONTH}[\d /-]*|{_MONTH}[ /-]?\d+"
_MISREAD = re.compile(rf"(?![1-9]\d{{0,10}}$)({_NUMBER}|{_DATE}|true|false)", re.IGNORECASE)
"""Text such as 007, 1-2, 3e4 or MAR1, which Excel would turn into another number or a date."""


class Column(NamedTuple):
    heading: str
    hxl: str
    read: Callable[[Any], object] | None = None
    """By default, the field that the heading names."""


def _booked(task: TaskRow) -> int:
    return sum(share.quantity for share in task.grants)


def _grants(task: TaskRow) -> str:
    return " + ".join(f"{share.quantity} {share.resource} from {share.provider}" for share in task.grants)


_COLUMNS: dict[Table, list[Column]] = {
    "tasks": [
        Column("seeker", "#org+seeker"),
        Column("task", "#activity+id", attrgetter("id")),
        Column("priority", "#priority"),
        Column("resource", "#item+name"),
        Column("quantity", "#item+num"),
        Column("outcome", "#status"),
        Column("booked", "#indicator+booked+num", _booked),
        Column("shortfall", "#indicator+shortfall+num"),
        Column("handed_over", "#indicator+handed_over+num"),
        Column("received", "#indicator+received+num"),
        Column("returned", "#indicator+returned+num"),
        Column("queued", "#status+queued"),
        Column("grants", "#description+grants", _grants),
        Column("submitted", "#date+submitted"),
    ],
    "movements": [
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


def opening(table: Table, separator: str) -> bytes:
    """How every such export begins. Without the byte-order mark, Excel guesses at the encoding."""
    return separator.join(column.heading for column in _COLUMNS[table]).encode("utf-8-sig")


def export(situation: Situation, table: Table, hxl: bool = False, separator: str = ",") -> bytes:
    zone, time = situation.roster.coalition.zone, attrgetter(_COLUMNS[table][-1].heading)
    columns = [
        *_COLUMNS[table],
        Column("zone", "#meta+zone", lambda row: f"UTC{time(row).astimezone(zone):%z}"),
    ]
    if table == "tasks" and situation.private:
        columns.append(Column("why", "#description+why"))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(column.heading for column in columns)
    if hxl:
        writer.writerow(column.hxl for column in columns)
    readers = [column.read or attrgetter(column.heading) for column in columns]
    writer.writerows([_cell(read(row), zone) for read in readers] for row in getattr(situation, table))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object, zone: tzinfo | None) -> object:
    if isinstance(value, datetime):
        return f"{value.astimezone(zone):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        text = spreadsheet_cell(printable(value))
        return f"'{text}" if _MISREAD.fullmatch(text) else text
    return value
