"""Dates and times as people write them. A text is read whole or refused, and nothing is guessed."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from sutler.agents.files.cells import as_text
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted

END_OF_DAY = time(23, 59, 59)
MAX_LENGTH = 80

_MONTHS, _WEEKDAYS = (
    {name[:end]: number for number, name in enumerate(names.split(), 1) for end in range(3, 10)}
    for names in (
        "january february march april may june july august september october november december",
        "monday tuesday wednesday thursday friday saturday sunday",
    )
)
"""The number of each name, and of its abbreviations."""
_ORDERS = {"Ynn": "ymd", "YMn": "ymd", "YnM": "ydm", "nMY": "dmy", "MnY": "mdy", "nnY": "dmy"}
"""What a date's parts mean, by its shape: Y is a year in full, M a month's name and n a short number."""
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?|20\d{6}(T\d{6}Z?)?")
_DAY_NUMBER = re.compile(r"4[5-9]\d{3}([.,]\d{4,})?")
_BARE_DAY = re.compile(r"\b(20\d\d)(\d\d)(\d\d)(?!\d)")
_BARE_CLOCK = re.compile(r"(\d{4}(?:-\d\d-\d\d)?[ t])(\d\d)(\d\d)(?= ?z?$)")
_YEAR_LAST = re.compile(r"(?<![\d:])(?<!\d[./-])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?\d{4}(?![\d:])")
_CLOCK = re.compile(
    r"(?P<iso>(?<=\d)t)?(?<!\d)(?P<hour>\d\d?)(?=[:h]\d|h\b| ?[ap]\.?m\b)"
    r"([:h](?P<minute>\d\d)(:(?P<second>\d\d([.,]\d+)?))?|h)?( ?(?P<half>[ap])\.?m\b\.?)?"
    r"( ?(?P<utc>(z|utc|gmt)\b))?( ?(?P<sign>[+-])(?P<east>\d\d?)(:?(?P<more>[0-5]\d))?(?![\d./-]))?"
)
_ANY_LANGUAGE = re.compile(r"(\w+,? )?\d\d?\w{0,2}\.? (de )?[^\W\d]+\.? (de )?20\d\d")
_WORD = re.compile(r"\d+|[^\W\d]+|[^\s,./-]")
_FILLERS = {"st", "nd", "rd", "th", "the", "of", "on", "at", *"年月日년월일"}


class _Doubtful(ValueError):
    """The text speaks of a date, but doesn't say which one."""


def read_date(raw: object, day_first: bool | None = None) -> date:
    """The day that a value names, or a ValueError. A time of day beside it is dropped."""
    moment = _read(raw, day_first)
    return moment.date() if isinstance(moment, datetime) else moment


def read_moment(raw: object, day_first: bool | None = None, bare: time = END_OF_DAY) -> datetime:
    """A moment that has a zone only if the value gives one. `bare` is the time of a date without one."""
    moment = _read(raw, day_first)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, bare)
    if not 1970 < moment.year < 9999:
        raise ValueError(f"the year {moment.year} is out of range")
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


def shown_order(column: Iterable[object]) -> bool | None:
    """Whether a column puts the day first, if its cells prove one order alone, as 23/04/2027 does."""
    texts = (raw for raw in set(column) if isinstance(raw, str))
    pairs = {(int(found[1]), int(found[3])) for found in map(_YEAR_LAST.search, texts) if found}
    orders = {first > 12 for first, middle in pairs if min(first, middle) <= 12 < max(first, middle) <= 31}
    return orders.pop() if len(orders) == 1 else None


def speaks_of_a_date(text: str) -> bool:
    """Even if it doesn't say which one, or names its month in a language that we don't read."""
    try:
        return bool(_ANY_LANGUAGE.fullmatch(text) or read_moment(text))
    except ValueError as error:
        return isinstance(error, _Doubtful)


def _read(raw: object, day_first: bool | None) -> date:
    """A datetime if the value gives a time of day, and otherwise a date."""
    if isinstance(raw, date):
        return raw
    text = as_text(raw)
    try:
        if found := _ISO.fullmatch(text):
            return datetime.fromisoformat(text) if found[1] or found[3] else date.fromisoformat(text)
        if _DAY_NUMBER.fullmatch(text):
            raise _Doubtful("may be a spreadsheet's day number; format the cell as a date")
        if len(text) > MAX_LENGTH:
            raise ValueError
        folded = _BARE_CLOCK.sub(r"\1\2:\3", _BARE_DAY.sub(r"\1-\2-\3", fold(text)))
        if clock := _CLOCK.search(folded):
            before, after = folded[: clock.start()], folded[clock.end() :]
            if _CLOCK.search(after) or _ends_a_window(clock):
                raise _Doubtful("is a range; give one time, a zone like UTC-10, and a last day in 'until'")
            if re.fullmatch(r" ?\(?[a-z]{2,5}\)?", after):
                raise _Doubtful("names its zone, which can be ambiguous; write an offset such as +02:00")
            return datetime.combine(_day(f"{before} {after}", day_first), _time(clock))
        return _day(folded, day_first)
    except _Doubtful as cause:
        raise _Doubtful(f"{quoted(text)} {cause}") from None
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(text)} is not a date; write it like 2027-04-23") from None


def _ends_a_window(clock: re.Match[str]) -> bool:
    """Whether what follows the time is likelier the end of 09:00-12:00 than a zone's offset."""
    if clock["sign"] != "-" or clock["utc"] or clock["iso"]:
        return False
    hour, east = int(clock["hour"]), int(clock["east"])
    if clock["second"]:  # as programs write it
        return east >= 12
    return len(clock["east"]) == 1 or east >= min(hour, 12) or hour >= 18


def _time(clock: re.Match[str]) -> time:
    hour, zone = int(clock["hour"]), None
    if clock["half"]:
        if hour > 12 and clock["half"] == "a":
            raise ValueError
        hour = max(hour, hour % 12 + 12) if clock["half"] == "p" else hour % 12
    if clock["utc"] or clock["sign"]:
        offset = timedelta(hours=int(clock["east"] or 0), minutes=int(clock["more"] or 0))
        if offset > timedelta(hours=12 if clock["sign"] == "-" else 14):
            raise _Doubtful("ends in no known zone")
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    written = f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}"
    return time.fromisoformat(written).replace(tzinfo=zone)


@lru_cache(maxsize=4096)
def _day(text: str, day_first: bool | None) -> date:
    words = [word for word in _WORD.findall(text) if word not in _FILLERS]
    parts = [word for word in words if word not in _WEEKDAYS]
    shape = "".join(map(_shape, parts))
    known = shape.replace("?", "")
    if "Y" in known and len(known) > 3:
        raise _Doubtful("is more than one date; a plan gives a loan's last day in the column 'until'")
    if shape in ("nnn", "nM", "Mn", "MY", "nMn", "Mnn", "nnM"):
        raise _Doubtful("needs a day, a month and a year in full, like 2027-04-23")
    if known in _ORDERS and shape.count("?") in (1, 2):
        raise _Doubtful("is not a date alone; write it like 2027-04-23")
    if shape not in _ORDERS:
        raise ValueError
    year, month, day = (parts[_ORDERS[shape].index(letter)] for letter in "ymd")
    if shape == "nnY":
        found = _either_order(int(year), int(day), int(month), day_first)
    else:
        found = date(int(year), _MONTHS.get(month) or int(month), int(day))
    if any(_WEEKDAYS[word] != found.isoweekday() for word in words if word in _WEEKDAYS):
        raise _Doubtful(f"names the wrong weekday: that day is a {found:%A}")
    return found


def _shape(word: str) -> str:
    """Its letter in `_ORDERS`, or a question mark."""
    if word.isdecimal():
        return {1: "n", 2: "n", 4: "Y"}.get(len(word), "?")
    return "M" if word in _MONTHS else "?"


def _either_order(year: int, first: int, second: int, day_first: bool | None) -> date:
    if first == second or max(first, second) > 12:
        day_first = first > 12
    if day_first is None:
        raise _Doubtful(f"is ambiguous; write {date(year, second, first)} or {date(year, first, second)}")
    return date(year, second, first) if day_first else date(year, first, second)
