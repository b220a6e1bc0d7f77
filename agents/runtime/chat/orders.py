"""What an operator's message asks for, and the pieces that every role's commands are read with."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from msgspec import Struct

from sutler.agents.files.cells import notation
from sutler.agents.files.spelling import Names, fold, unaccented
from sutler.agents.files.text import quoted
from sutler.protocols.control import Cancel, Firm, GiveBack, Issue, Receive, Restock, Return, Submit
from sutler.protocols.tasks import MAX_QUANTITY

LINES_LISTED = 15
_DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

Command = Submit | GiveBack | Firm | Receive | Restock | Issue | Return | Cancel


class Order(Struct, frozen=True):
    """A change that an operator has asked for."""

    command: Command
    summary: str
    """What it would do, starting with a verb. Two orders with one summary are the same."""
    remark: str = ""


class TypedNames(Names):
    """Finds a name that was typed on a phone: without its accents, or with a space for its hyphen."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(names)
        self._by_letters: dict[str, str | None] = {}
        for name in self.exact:
            letters = _letters(name)
            self._by_letters[letters] = None if letters in self._by_letters else name

    def find(self, text: str) -> str | None:
        return super().find(text) or self._by_letters.get(_letters(text))


def _letters(text: str) -> str:
    return re.sub(r"(?<=\w)[-_](?=\w)", " ", unaccented(text))


def spell_out_day(text: str, today: date) -> str:
    """The text with a date in place of a leading "today", "tomorrow" or weekday, which is the next such."""
    first, _, rest = text.partition(" ")
    ahead = _DAYS_AHEAD | {name: (day - today.weekday() - 1) % 7 + 1 for day, name in enumerate(_WEEKDAYS)}
    if fold(first) not in ahead or re.search(r"[0-9]{4}", rest):  # as in "Friday 5 March 2027"
        return text
    return f"{today + timedelta(ahead[fold(first)])} {rest}".strip()


def read_quantity(text: str, least: int = 1, most: int = MAX_QUANTITY) -> int:
    """A whole number, or a ValueError."""
    number = notation([text], ".", whole=True)(text)
    if not (number.is_integer() and least <= number <= most):
        raise ValueError(f"{quoted(text)} is not a whole number from {least} to {most:,}")
    return int(number)


def find_resource(text: str, resources: Names) -> str | None:
    """People ask for "2 boats" and "1 blanket", whichever way the coalition spells them."""
    lower = text.lower()
    forms = (text, lower.removesuffix("s"), lower.removesuffix("es"), f"{text}s", f"{text}es")
    return next(filter(None, map(resources.find, forms)), None)


def listed(lines: Iterable[str], nothing: str) -> str:
    """As many lines as suit a phone."""
    shown = list(lines)
    if len(shown) > LINES_LISTED + 1:
        shown[LINES_LISTED:] = [f"… and {len(shown) - LINES_LISTED} more."]
    return "\n".join(shown) or nothing
