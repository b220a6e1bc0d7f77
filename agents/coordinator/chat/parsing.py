"""What people's chat messages mean."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct

from sutler.agents.coalition.words import Words
from sutler.agents.files.attributes import Attribute
from sutler.agents.files.cells import read_number
from sutler.agents.files.spelling import fold, suggest, tidy
from sutler.agents.runtime.chat.orders import TypedNames, find_resource, read_quantity, spell_out_day
from sutler.agents.runtime.chat.words import mentions_yes, yes_or_no
from sutler.protocols.consult import Consult, Reply
from sutler.protocols.sharing import MAX_OBSERVATION
from sutler.protocols.tasks import MAX_NAME

MAX_LENGTH = 500
LONGEST_ABSENCE = 366 * 24 * 3600

Keyword = Literal["help", "status", "later", "unknown"]
_KEYWORDS: dict[str, Keyword] = {
    **dict.fromkeys(["help", "?"], "help"),
    "status": "status",
    **dict.fromkeys(["later", "not now"], "later"),
    **dict.fromkeys(
        ["don't know", "dont know", "do not know", "i don't know", "i dont know", "no idea"], "unknown"
    ),
}
_BUSYNESS = {"free": 5.0, "not busy": 5.0, "a bit busy": 40.0, "busy": 70.0, "very busy": 95.0}
_LEADING_LABEL = re.compile(r"(#?) ?([0-9]{1,9})[ :,.)-]+(.+)")
_TRAILING_LABEL = re.compile(r"(.+?)[ ,]+(#?)([0-9]{1,9})[.!]*")
_REASON = re.compile(r"(.+?)(?: ?[,:;.!] ?| [-–—] | (?=because ))(.*\w.*)", re.IGNORECASE)
_PART = re.compile(
    r"(.+?)[ ,:]+(?:(?:but )?only |for )?([0-9](?:[0-9 ,.]*[0-9])?)(?: (?!only\b)(\D+?))??(?: only)?[.!]*",
    re.IGNORECASE,
)
_ANOTHER_ANSWER = re.compile(r"#[0-9]+[ :]+(\w+)(?:[ ,.].*)?")
_DURATION = re.compile(
    r"([0-9]+(?:[.,][0-9]{1,2})?) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)"
)
_SECONDS = {"m": 60, "h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}


class NumberedAnswer(Struct, frozen=True):
    label: int
    rest: str
    marked: bool
    """Whether it had its #, and so can't be part of an answer."""
    trailing: bool = False


def split_label(text: str) -> list[NumberedAnswer]:
    """The ways to read the text as a question's number and an answer."""
    found = []
    if leading := _LEADING_LABEL.fullmatch(text):
        # A minus sign after the label belongs to the answer.
        rest = text[leading.end(2) :].lstrip(" :,.)").removeprefix("- ")
        found.append(NumberedAnswer(int(leading[2]), rest, bool(leading[1])))
    if trailing := _TRAILING_LABEL.fullmatch(text):
        found.append(NumberedAnswer(int(trailing[3]), trailing[1], bool(trailing[2]), trailing=True))
    return sorted(found, key=lambda labelled: not labelled.marked)


def _plain(text: str) -> str:
    return fold(text).strip(' .!"') or text


def _about_oneself(text: str) -> str:
    return _plain(text).removeprefix("i'm ").removeprefix("i am ")


def keyword(text: str) -> Keyword | None:
    return _KEYWORDS.get(_plain(text).rstrip("?") or "?")


def busyness(text: str) -> float | None:
    """The cost of interruption that the text reports, if it is such a report."""
    plain = _about_oneself(text)
    if not plain.startswith("busy "):
        return _BUSYNESS.get(plain)
    try:
        value = read_number(plain.removeprefix("busy ").removesuffix("%"))
    except ValueError:
        return None
    return value if 0 <= value <= MAX_OBSERVATION else None


def absence(text: str) -> float | None:
    """For how many seconds "away 2h" or "away for 1 day" says that its writer is away. "back" says 0."""
    plain = _about_oneself(text)
    if plain == "back":
        return 0
    if not re.match(r"away(?![a-z])", plain):
        return None
    span = re.sub(r"(h[0-5][0-9])$", r"\1m", plain.removeprefix("away").strip().removeprefix("for "))
    seconds = sum(float(n.replace(",", ".")) * _SECONDS[unit[0]] for n, unit in _DURATION.findall(span))
    if _DURATION.sub("", span).strip() or not 0 < seconds <= LONGEST_ABSENCE:
        raise ValueError("Say for how long, as in: away 30m, away 2h or away 3 days.")
    return seconds


def quoted_labels(quote: str) -> set[int]:
    """The numbers of the questions that a quote holds."""
    return {int(label) for label in re.findall(r"#([0-9]{1,9}) (?:from |is not open)", quote)}


def split_reason(text: str, words: Words) -> tuple[str, str] | None:
    """A no and its reason. Something must set them apart, or "no problem" would refuse."""
    found = _REASON.fullmatch(text)
    if not found or yes_or_no(found[1], words) != "no":
        return None
    reason, another = found[2], _ANOTHER_ANSWER.fullmatch(found[2])
    if yes_or_no(reason, words) == "yes" or mentions_yes(reason, words):
        return None
    return None if another and yes_or_no(another[1], words) else (found[1], reason)


def option(text: str, consult: Consult, words: Words) -> str | None:
    """The listed option that the text means."""
    names = TypedNames(consult.options)
    return names.find(text) or names.find(_plain(text)) or names.find(yes_or_no(text, words) or text)


def answer(text: str, consult: Consult, words: Words, today: date) -> Reply:
    """The answer that the text gives, or a ValueError to send back."""
    if found := option(text, consult, words):
        return Reply(found)
    if consult.options:
        if qualified := _refusal(text, consult, words) or _part(text, consult, words):
            return qualified
        if re.search(r"#[0-9]", text):
            raise ValueError("answer one question in each message")
        if "yes" in consult.options and any(yes_or_no(word, words) for word in text.split()[:1]):
            raise ValueError("I can't pass on a condition. Say yes, or no with a comma before any reason")
        raise ValueError(suggest(text, consult.options))
    if consult.kind != "choice":
        text = spell_out_day(text, today) if consult.kind == "date" else text
        return Reply(str(Attribute("answer", consult.kind).read(text)))
    if not 0 < len(tidy(text)) <= MAX_NAME:
        raise ValueError(f"an answer has 1 to {MAX_NAME} characters")
    return Reply(tidy(text))


def _refusal(text: str, consult: Consult, words: Words) -> Reply | None:
    found = split_reason(text, words)
    return Reply(no, reason=found[1]) if found and (no := option(found[0], consult, words)) else None


def _part(text: str, consult: Consult, words: Words) -> Reply | None:
    found = _PART.fullmatch(text)
    if not found or yes_or_no(found[1], words) != "yes" or not (yes := option(found[1], consult, words)):
        return None
    if found[3] and not _is_counted(found[3], consult):
        return None
    if not consult.quantity:
        raise ValueError("this one is all or nothing, so say yes or no")
    quantity = read_quantity(found[2], most=consult.quantity)
    return Reply(yes, quantity if quantity < consult.quantity else 0)


def _is_counted(noun: str, consult: Consult) -> bool:
    """Whether the noun is what the question's quantity counts, as in "yes, 60 pumps"."""
    length = len(noun.split())
    counted = re.findall(rf"\b{consult.quantity} ((?:[^ ,.?]+ ?){{1,{length}}})", consult.text)
    return bool(find_resource(noun, TypedNames(map(str.strip, counted))))
