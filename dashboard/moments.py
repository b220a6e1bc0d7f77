"""Reads the time from which a report starts."""

import re
from datetime import datetime, time, timedelta

from sutler.agents.files.dates import read_deadline
from sutler.protocols.errors import BadInput

_AGO = re.compile(r"(\d{1,5}) ?([mhd])")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_CLOCK = re.compile(r":|\d ?[ap]m", re.IGNORECASE)


def read_since(text: str) -> datetime:
    """A span back from now, or a time as a plan would write it. A bare date means that day's start."""
    if ago := _AGO.fullmatch(text.strip()):
        return datetime.now().astimezone() - int(ago[1]) * _UNITS[ago[2]]
    try:
        moment = read_deadline(text)
    except ValueError as error:
        raise BadInput(f"--since: {error}, or give a span such as 30m, 12h or 2d") from None
    return moment if _CLOCK.search(text) else datetime.combine(moment.date(), time()).astimezone()
