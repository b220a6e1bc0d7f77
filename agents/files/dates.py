"""Dates and times as people write them. Nothing is guessed: not the year, the order or a zone's name."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from sutler.agents.files.cells import as_text
from sutler.agents.files.text import quoted

END_OF_DAY = time(23, 59, 59)
MAX_LENGTH = 80

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?|20\d{6}")
_ALL_DIGITS = re.compile(r"(?<![\d:])(\d{1,4}) ?([./-]) ?(\d\d?) ?\2 ?(\d{1,4})(?![\d:])\.?")
_YEAR_FIRST_IN_CJK = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_SPELLED_MONTH = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_DAY_THEN_CLOCK = re.compile(r"([^:]*\d{4}|\d{4}-\d\d-\d\d),? (\d\d?:\d\d(?::\d\d)?(?: ?[apAP][mM])?)")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class _AmbiguousDate(ValueError):
    """A cause in our own words, unlike those that the parsers raise."""


def read_date(raw: object) -> date:
    """The day that a value names, or a ValueError. A time of day beside it is dropped."""
    moment = _read(raw)
    return moment.date() if isinstance(moment, datetime) else moment


def read_deadline(raw: object, zone: tzinfo | None = None) -> datetime:
    """A moment with an offset, or a ValueError. A bare date means that day's end."""
    return in_zone(read_moment(raw), zone)


def read_moment(raw: object, bare: time = END_OF_DAY) -> datetime:
    """A moment that has a zone only if the value gives one. `bare` is the time of a date without one."""
    moment = _read(raw)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, bare)
    if not 1970 < moment.year < 9999:
        raise ValueError(f"the year {moment.year} is out of range")
    if (offset := moment.utcoffset()) and not -12 <= offset / timedelta(hours=1) <= 14:
        raise ValueError(f"{quoted(as_text(raw))} ends in no known zone; give one time, not a range")
    return moment


def in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    """The moment with its own offset, or else the zone's, or else this machine's.

    The offset is a fixed one, since a time in a zone's repeated hour would not equal itself once stored.
    """
    if moment.tzinfo:
        return moment
    if zone is None:
        return moment.astimezone()
    return datetime.combine(moment, moment.time(), timezone(zone.utcoffset(moment) or timedelta()))


def _read(raw: object) -> date:
    """A datetime if the value gives a time of day, and otherwise a date."""
    if isinstance(raw, date):
        return raw
    text = as_text(raw)
    try:
        return _iso(text) or _written(text)
    except _AmbiguousDate as cause:
        raise ValueError(f"{quoted(text)} {cause}") from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"{quoted(text)} is not a date; write it like 2027-04-23") from None


def _iso(text: str) -> date | None:
    if found := _ISO.fullmatch(text):
        return datetime.fromisoformat(text) if found[1] else date.fromisoformat(text)
    return None


def _written(text: str) -> date:
    if len(text) > MAX_LENGTH:
        raise ValueError("too long")
    text = _ALL_DIGITS.sub(_year_first, _YEAR_FIRST_IN_CJK.sub(r"\1-\2-\3 ", text)).strip()
    if not (_ISO.search(text) or _SPELLED_MONTH.search(text)):
        raise ValueError("no month")
    if parts := _DAY_THEN_CLOCK.fullmatch(text):  # parsing is slow, but days and times recur in a plan
        clock = _spelled_out(f"2000-01-01 {parts[2]}")
        if isinstance(clock, datetime):
            return datetime.combine(_spelled_out(parts[1]), clock.time())
    return _iso(text) or _spelled_out(text)


def _year_first(found: re.Match[str]) -> str:
    """An all-digit date in ISO order, provided that only one order is possible."""
    first, middle, last = int(found[1]), int(found[3]), int(found[4])
    if len(found[1]) == 4:
        return f"{first:04}-{middle:02}-{last:02}"
    if len(found[4]) != 4:
        raise _AmbiguousDate("is ambiguous; write the year in full, like 2027-04-23")
    day_first, month_first = f"{last:04}-{middle:02}-{first:02}", f"{last:04}-{first:02}-{middle:02}"
    if first != middle and 1 <= first <= 12 and 1 <= middle <= 12:
        raise _AmbiguousDate(f"is ambiguous; write {day_first} or {month_first}")
    return month_first if middle > 12 else day_first


@lru_cache(maxsize=4096)
def _spelled_out(text: str) -> date:
    """Parses against two defaults: whatever differs between the readings was not in the text."""
    from dateutil.parser import parse

    text = re.sub(r"(?i)(UTC|GMT) ?(?=[+-])", "", text)  # dateutil would take UTC+3 for three hours west
    one, other = (
        parse(text, default=default, tzinfos=_zone)
        for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 15, 1))
    )
    weekday = re.search(rf"\b({'|'.join(_WEEKDAYS)})", text.lower())
    if one.date() != other.date() or f"{one.year:04}" not in text:
        raise _AmbiguousDate("needs a day, a month and a four-digit year")
    if weekday and weekday[1] != _WEEKDAYS[one.weekday()]:
        raise _AmbiguousDate(f"names the wrong weekday: that day is a {one:%A}")
    if one.hour == other.hour:
        return one
    if one.tzinfo:
        raise _AmbiguousDate("has a zone but no time")
    return one.date()


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise _AmbiguousDate("names its zone, which can be ambiguous; write an offset such as +02:00")
    return None
