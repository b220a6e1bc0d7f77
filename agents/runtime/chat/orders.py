"""What an operator's message asks for, and the pieces that every role's commands are read with."""

from collections.abc import Iterable

from msgspec import Struct

from sutler.agents.files.cells import notation
from sutler.agents.files.spelling import Names
from sutler.agents.files.text import quoted
from sutler.protocols.control import Cancel, Firm, GiveBack, Issue, Receive, Restock, Return, Submit
from sutler.protocols.tasks import MAX_QUANTITY

LINES_LISTED = 15

Command = Submit | GiveBack | Firm | Receive | Restock | Issue | Return | Cancel


class Order(Struct, frozen=True):
    """A change that an operator has asked for."""

    command: Command
    summary: str
    """What it would do, starting with a verb. Two orders with one summary are the same."""
    remark: str = ""


def read_quantity(text: str, least: int = 1) -> int:
    """A whole number, or a ValueError."""
    number = notation([text], ".", whole=True)(text)
    if not (number.is_integer() and least <= number <= MAX_QUANTITY):
        raise ValueError(f"{quoted(text)} is not a whole number from {least} to {MAX_QUANTITY:,}")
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
