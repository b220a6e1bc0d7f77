"""What an owner's chat messages mean, and how questions are put to them."""

import re
from typing import Literal

from msgspec import Struct

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.cells import read_number
from sutler.agents.files.spelling import Names, fold, suggest, tidy
from sutler.protocols.consult import Consult
from sutler.protocols.sharing import MAX_OBSERVATION
from sutler.protocols.tasks import MAX_NAME

MAX_LENGTH = 500
OPTIONS_SHOWN = 12

HELP = (
    "Answer a question with yes, no or a value; with several open, add its number, as in: #3 yes. "
    "You can also say: later, don't know, status, help. "
    "Tell me how busy you are with: free, busy, very busy, or busy 0 to 100."
)
UNREADABLE = (
    "I can't read encrypted messages. Please turn off OMEMO, OTR or PGP in this chat and say that again."
)

Keyword = Literal["help", "status", "later", "unknown"]
_KEYWORDS: dict[str, Keyword] = {
    **dict.fromkeys(["help", "?"], "help"),
    "status": "status",
    **dict.fromkeys(["later", "not now"], "later"),
    **dict.fromkeys(
        ["don't know", "dont know", "do not know", "i don't know", "i dont know", "no idea"], "unknown"
    ),
}
_SYNONYMS = {
    **dict.fromkeys(["y", "yeah", "yep", "yes please", "approve", "approved"], "yes"),
    **dict.fromkeys(["n", "nope", "no thanks", "deny", "denied", "refuse"], "no"),
}
_BUSYNESS = {"free": 5.0, "not busy": 5.0, "a bit busy": 40.0, "busy": 70.0, "very busy": 95.0}
_LEADING_LABEL = re.compile(r"(#?) ?([0-9]{1,9})[ :,.)-]+(.+)")
_TRAILING_LABEL = re.compile(r"(.+?)[ ,]+(#?)([0-9]{1,9})[.!]*")


class NumberedAnswer(Struct, frozen=True):
    label: int
    rest: str
    marked: bool
    """Whether it had its #, and so can't be part of an answer."""


def split_label(text: str) -> list[NumberedAnswer]:
    """The ways to read the text as a question's number and an answer."""
    found = []
    if leading := _LEADING_LABEL.fullmatch(text):
        # A minus sign after the label belongs to the answer.
        rest = text[leading.end(2) :].lstrip(" :,.)").removeprefix("- ")
        found.append(NumberedAnswer(int(leading[2]), rest, bool(leading[1])))
    if trailing := _TRAILING_LABEL.fullmatch(text):
        found.append(NumberedAnswer(int(trailing[3]), trailing[1], bool(trailing[2])))
    return sorted(found, key=lambda labelled: not labelled.marked)


def _plain(text: str) -> str:
    return fold(text).strip(' .!"') or text


def keyword(text: str) -> Keyword | None:
    return _KEYWORDS.get(_plain(text).rstrip("?") or "?")


def busyness(text: str) -> float | None:
    """The cost of interruption that the text reports, if it is such a report."""
    plain = _plain(text).removeprefix("i'm ").removeprefix("i am ")
    if not plain.startswith("busy "):
        return _BUSYNESS.get(plain)
    try:
        value = read_number(plain.removeprefix("busy ").removesuffix("%"))
    except ValueError:
        return None
    return value if 0 <= value <= MAX_OBSERVATION else None


def option(text: str, consult: Consult) -> str | None:
    """The listed option that the text means."""
    names, plain = Names(consult.options), _plain(text)
    return names.find(text) or names.find(plain) or names.find(_SYNONYMS.get(plain, plain))


def answer(text: str, consult: Consult) -> str:
    """The answer that the text gives, or a ValueError to send back."""
    if consult.options:
        if found := option(text, consult):
            return found
        raise ValueError(suggest(text, consult.options))
    if consult.kind != "choice":
        return str(Attribute("answer", consult.kind).read(text))
    if not 0 < len(tidy(text)) <= MAX_NAME:
        raise ValueError(f"an answer has 1 to {MAX_NAME} characters")
    return tidy(text)


def question(label: int, asker: str, consult: Consult, seconds_left: float) -> str:
    shown = ", ".join(consult.options[:OPTIONS_SHOWN]) + (
        ", …" if len(consult.options) > OPTIONS_SHOWN else ""
    )
    free_form = {"choice": "your answer", "date": "a date, such as 2027-03-04", "number": "a number"}
    left = f"{seconds_left / 60:.0f} minutes" if seconds_left >= 90 else f"{seconds_left:.0f} seconds"
    return f"#{label} from {asker}: {consult.text} Reply within {left}: {shown or free_form[consult.kind]}."
