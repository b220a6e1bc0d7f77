"""Reads the time from which a report starts."""

import re
from datetime import datetime, time, timedelta, tzinfo

from sutler.agents.files.dates import in_zone, read_moment
from sutler.protocols.errors import BadInput

_AGO = re.compile(r"(\d{1,5}) ?([mhd])")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}


def read_since(text: str, zone: tzinfo | None = None) -> datetime:
    """A span back from now, or a time as a plan would write it. A bare date means that day's start."""
    if ago := _AGO.fullmatch(text.strip()):
        return datetime.now().astimezone() - int(ago[1]) * _UNITS[ago[2]]
    try:
        return in_zone(read_moment(text, bare=time.min), zone)
    except ValueError as error:
        raise BadInput(f"--since: {error}, or give a span such as 30m, 12h or 2d") from None
