"""Text and numbers from a spreadsheet cell, a TOML value or a typed answer.

Each reader raises a ValueError that names the cause, and refuses whatever could be read in two ways.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from functools import partial

from sutler.agents.files.spelling import fold, tidy
from sutler.agents.files.text import printable, quoted
from sutler.protocols.tasks import MAX_NAME

_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0_]+[!?])")
_PLAIN_NAME = re.compile(rf"[\w./-]{{1,{MAX_NAME}}}", re.ASCII)
_PLAIN = re.compile(r"\d{1,20}(\.(\d\d?|\d{4,20}))?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NOTATIONS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)"
        rf"(\d*|[1-9]\d{{0,2}}([{other} '’])(\d{{2,3}}\2)*\d{{3}})"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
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
    if isinstance(raw, str) and _PLAIN_NAME.fullmatch(raw):
        return raw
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


def name_reader() -> Callable[[object], str]:
    """Reads names, and gives each in the spelling that it met first."""
    spellings: dict[str, str] = {}

    def read(raw: object) -> str:
        name = read_name(raw)
        return spellings.setdefault(fold(name), name)

    return read


def read_number(raw: object, decimal_mark: str | None = ".", grouping_marks: str = "") -> float:
    """A finite number. The marks matter only for the likes of 1,234, which is refused unless they tell."""
    if (isinstance(raw, float) and math.isfinite(raw)) or (isinstance(raw, str) and _PLAIN.fullmatch(raw)):
        return float(raw) + 0.0  # adding turns -0.0 into 0.0
    text = _numeral(raw)
    if doubt := _EITHER_WAY.fullmatch(text):
        if doubt[1] not in (decimal_mark, *grouping_marks):
            whole, fraction = text.split(doubt[1])
            decimal = f"{whole}.{fraction}0" if fraction[-1] != "0" else f"{float(f'{whole}.{fraction}'):g}"
            raise ValueError(f"{quoted(text)} is ambiguous; write {whole}{fraction} or {decimal}")
        return float(text.replace(doubt[1], "." if doubt[1] == decimal_mark else ""))
    for mark, notation in _NOTATIONS.items():
        if found := notation.fullmatch(text):
            number = float((text.replace(found[2], "") if found[2] else text).replace(mark, "."))
            if not math.isfinite(number):
                raise ValueError(f"{quoted(text)} is too large")
            return number + 0.0
    raise ValueError(f"{quoted(text)} is not a number")


def notation(column: Iterable[object], usual: str, whole: bool) -> Callable[[object], float]:
    """Reads numbers as a column writes them. `usual` is the decimal mark to expect in its file.

    A cell may prove a mark to be decimal, as 0,5 does. Among whole numbers, 1,200 proves that it isn't.
    """
    texts = {raw for raw in set(column) if isinstance(raw, str)}
    other = "." if usual == "," else ","
    shown = {mark for mark, rival in (".,", ",.") if any(_proves(text, mark, rival) for text in texts)}
    if shown == {usual}:
        return partial(read_number, decimal_mark=usual, grouping_marks=other)
    if shown == {other}:
        return partial(read_number, decimal_mark=other, grouping_marks=usual * whole)
    if shown or not whole:
        return partial(read_number, decimal_mark=None if shown else usual)
    doubts = (_EITHER_WAY.fullmatch(_numeral(text)) for text in texts if usual in text)
    grouped = any(doubt and not doubt[0].endswith("000") for doubt in doubts)
    return partial(read_number, decimal_mark=None, grouping_marks=other + usual * grouped)


def _proves(text: str, mark: str, other: str) -> bool:
    if mark not in text and text.count(other) < 2:
        return False
    numeral = _numeral(text)
    return bool(_NOTATIONS[mark].fullmatch(numeral)) and not _NOTATIONS[other].fullmatch(numeral)


def _numeral(raw: object) -> str:
    text = as_text(raw)
    return text if text.isascii() else "".join(map(_plain_sign, text))


def _plain_sign(sign: str) -> str:
    """Other scripts' digits and signs become ours, but a superscript or a fraction stays what it is."""
    if sign.isnumeric():
        return str(unicodedata.decimal(sign, sign))
    return {"−": "-", "٫": ".", "٬": " "}.get(sign) or unicodedata.normalize("NFKC", sign)
