"""Text and numbers from a spreadsheet cell, a TOML value or a typed answer.

Each reader raises a ValueError that names the cause, and refuses whatever could be read in two ways.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from sutler.agents.common.files.spelling import tidy
from sutler.agents.common.text import printable, quoted
from sutler.protocols.tasks import MAX_NAME

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0_]+[!?])")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NOTATIONS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other} '’])(\d{{2,3}}\2)*\d{{3}})([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
"""How numbers look with each decimal mark. The other mark, a space or an apostrophe may group the digits."""


def as_text(raw: object) -> str:
    """The value as its author saw it. A spreadsheet stores a typed 7 as 7.0 and a typed day as midnight."""
    match raw:
        case str():
            return tidy(raw)
        case bool():
            return str(raw).lower()
        case float() if raw.is_integer() and abs(raw) < 1e16:
            return str(int(raw))
        case datetime() if raw.time() == time.min:
            return raw.date().isoformat()
        case int() | float() | date() | time() | timedelta():
            return str(raw)
    raise ValueError("needs a single value")


def read_name(raw: object) -> str:
    """A name that the file's author chose, such as a task's id."""
    text = as_text(raw)
    if not text:
        raise ValueError("is blank")
    if len(text) > MAX_NAME:
        raise ValueError(f"{quoted(text)} is longer than {MAX_NAME} characters")
    if printable(text) != text:
        raise ValueError(f"{quoted(text)} holds a control character")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise ValueError(f"{quoted(text)} is a spreadsheet error")
    return text


def read_number(raw: object, decimal_mark: str | None = ".", grouping_mark: str | None = None) -> float:
    """A finite number. The marks matter only for the likes of 1,234, which is refused unless they tell."""
    text = _numeral(raw)
    marks = _possible_marks(text)
    if isinstance(raw, str) and (doubt := _EITHER_WAY.fullmatch(text)):
        if doubt[1] not in (decimal_mark, grouping_mark):
            whole, fraction = text.split(doubt[1])
            raise ValueError(
                f"{quoted(text)} is ambiguous; write {whole}{fraction} for thousands, "
                f"or {text}0 for a decimal"
            )
        return float(text.replace(doubt[1], "." if doubt[1] == decimal_mark else ""))
    if not marks:
        raise ValueError(f"{quoted(text)} is not a number")
    number = float(re.sub(rf"[^\deE+\-{marks[0]}]", "", text).replace(",", "."))
    if not math.isfinite(number):
        raise ValueError(f"{quoted(text)} is too large")
    return number + 0.0  # turns -0.0 into 0.0


def shown_decimal_marks(column: Iterable[object]) -> set[str]:
    """The decimal marks that a column's cells prove to be in use, as 0,5 does and 1,234 doesn't."""
    texts = {raw for raw in column if isinstance(raw, str) and ("," in raw or "." in raw)}
    return {marks for text in texts if len(marks := _possible_marks(_numeral(text))) == 1}


def _numeral(raw: object) -> str:
    text = as_text(raw)
    if text.isascii():
        return text
    # Full-width signs become plain ones, but a superscript must not become a digit.
    signs = (sign if sign.isnumeric() else unicodedata.normalize("NFKC", sign) for sign in text)
    return "".join(signs).replace("−", "-").replace("٫", ".").replace("٬", " ")


def _possible_marks(text: str) -> str:
    return "".join(mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(text))
