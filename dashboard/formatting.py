"""Text, numbers and times as a page shows them."""

import re
from datetime import datetime, tzinfo

from markupsafe import Markup, escape

from sutler.agents.files.text import printable

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT = re.compile(rf"{_LETTER}(?:[ \d\u200c\u200d_-]*{_LETTER})*(?:[ _-]?\d+$)?")


def harmless(value: object) -> object:
    """Escaping leaves in the characters that would reverse the text around them.

    Right-to-left words would still draw the numbers beside them out of order, so each run is isolated.
    """
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    text = printable(value)
    return text if text.isascii() else _RIGHT_TO_LEFT.sub("\u2068\\g<0>\u2069", text)


def exact(text: str) -> Markup:
    """For an attribute whose value is sent back or compared."""
    return escape(printable(text))


def figure(number: float | None, places: int = 0) -> str:
    """None is a stock's way to say unlimited."""
    return "unlimited" if number is None else f"{number:z,.{places}f}".replace("-", "−")


def local_time(seconds: float, zone: tzinfo | None, form: str) -> str:
    text = datetime.fromtimestamp(seconds, zone).strftime(form)
    return text.removeprefix("0") if form.startswith("%d") else text
