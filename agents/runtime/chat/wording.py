"""Phrases that every role's chat uses."""

from datetime import datetime, tzinfo

UNREADABLE = (
    "I can't read encrypted messages. Please turn off OMEMO, OTR or PGP in this chat and say that again."
)


def moment(when: float, now: float, zone: tzinfo | None) -> str:
    """A time of day, with seconds if it is close ahead, and with its day unless that is today."""
    then, today = (datetime.fromtimestamp(time).astimezone(zone) for time in (when, now))
    day = "" if then.date() == today.date() else f" on {then:%a} {then.day} {then:%b}"
    return then.strftime("%H:%M:%S %Z" if 0 < when - now < 180 else "%H:%M %Z") + day


def short_name(address: str) -> str:
    return address.partition("@")[0]
