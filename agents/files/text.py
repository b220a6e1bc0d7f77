"""Other people's text, made harmless for a terminal, a stanza or a spreadsheet."""

import re
from typing import TypeVar

Cell = TypeVar("Cell")

_BREAKS = re.compile("[\t\n\v\f\r\x85\u2028\u2029]+")
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f"  # controls, with which every escape sequence starts
    "\u202a-\u202e\u2066-\u2069"  # bidirectional embeddings, overrides and isolates
    "\ud800-\udfff\ufffe\uffff]"  # not allowed in XML
)
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_FORMULA_AFTER_SEPARATOR = re.compile(r'([,;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])')


def printable(text: str) -> str:
    """The text on one line, with U+FFFD for whatever could steer a terminal or break XML."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("\ufffd", _BREAKS.sub(" ", text))


def quoted(text: str, limit: int = 60) -> str:
    """The text as an error message shows it: printable, short and in quotes."""
    return f"'{printable(text[:limit])}{'…' if len(text) > limit else ''}'"


def spreadsheet_cell(value: Cell) -> Cell | str:
    """A value for exported CSV. An apostrophe goes wherever a formula could start; numbers pass unchanged.

    That includes the place after a comma, semicolon or tab, where another locale's spreadsheet starts a cell.
    """
    if not isinstance(value, str):
        return value
    text = _FORMULA_AFTER_SEPARATOR.sub(r"\1'", value)
    return f"'{text}" if _FORMULA.match(value) else text
