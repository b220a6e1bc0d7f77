"""A TOML file whose problems are told by file, line, key and cause."""

import math
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sutler.agents.files.shapes import Fault, faults
from sutler.agents.files.source import MAX_PROBLEMS, MEGABYTE, capped, decode, read_bytes
from sutler.agents.files.text import printable, quoted
from sutler.agents.files.toml_lines import Keys, Lines
from sutler.protocols.errors import BadInput

MAX_BYTES = 2 * MEGABYTE
MAX_DEPTH = 32

Shape = TypeVar("Shape")

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_LONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}"""
)
"""tomllib's time and memory grow with the square of a key's length, so these are refused beforehand."""
_SYNTAX_ERROR = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", re.DOTALL)
_PLAINER = {
    "Invalid value": "the value is missing or malformed; text needs straight quotes, and true and false are "
    "in lower case",
    "Cannot overwrite a value": "this key is set twice",
    "Cannot declare": "this table appears twice",
    "Illegal character '\\n'": "a closing quote is missing",
    "Unescaped '\\'": "a backslash must be doubled, or the text put in single quotes",
    "Invalid hex value": "a backslash must be doubled, or the text put in single quotes",
    "Expected newline": "something follows the value; text needs quotes, and decimals take a point",
    "Expected '='": "a key must be followed by =, and needs quotes if it has spaces or accents",
    "Unclosed array": "a list lacks a comma or its closing bracket, here or just above",
}


class Document:
    """A parsed TOML file. Opening one raises BadInput if it can't be read."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._text = decode(read_bytes(self.path, MAX_BYTES), self.path, "line", "save it as UTF-8")
        self.data = self._parse()
        self._refuse(_unusable(self.data, ()))

    def convert(self, shape: type[Shape]) -> Shape:
        """The data as that type, or BadInput with everything that doesn't fit it."""
        try:
            return msgspec.convert(self.data, shape)
        except msgspec.ValidationError:
            self._refuse(faults(self.data, shape))
            raise

    def problem(self, keys: Sequence[str | int], cause: str) -> str:
        """A message about the value at `data[keys[0]][keys[1]]...`. It shows the index 0 as item [1]."""
        line = self._lines.find(tuple(keys))
        place = [str(self.path), f"line {line}" if line else "", "".join(map(_step, keys)).removeprefix(".")]
        return printable(f"{', '.join(filter(None, place))}: {cause}")

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._text)

    def _refuse(self, found: Iterator[Fault]) -> None:
        if problems := [self.problem(*fault) for fault in islice(found, MAX_PROBLEMS + 1)]:
            raise BadInput(*capped(problems, str(self.path)))

    def _parse(self) -> dict[str, Any]:
        if key := _LONG_DOTTED_KEY.search(self._text):
            line = self._text.count("\n", 0, key.start()) + 1
            raise BadInput(f"{self.path}, line {line}: {_TOO_DEEP}")
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise BadInput(f"{self.path}: {_TOO_DEEP}") from None
        except ValueError as error:
            raise BadInput(self._syntax_problem(str(error))) from None

    def _syntax_problem(self, message: str) -> str:
        found = _SYNTAX_ERROR.fullmatch(message)
        if not found:  # Python's own limit on the digits of an integer
            return f"{self.path}: a number is too large"
        lines = self._text.split("\n")
        line = int(found[2]) if found[2] else self._text.rstrip().count("\n") + 1
        plainer = (words for start, words in _PLAINER.items() if message.startswith(start))
        cause = next(plainer, printable(message[0].lower() + found[1][1:200]))
        if "\xa0" in lines[line - 1]:
            cause += "; the line has a no-break space, which counts as a space only inside quotes"
        return f"{self.path}, line {line}: can't read {quoted(lines[line - 1].strip())}: {cause}"


def _step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key + 1}]"
    return f".{key}" if re.fullmatch(r"[\w-]{1,60}", key) else f".{quoted(key)}"


def _unusable(value: object, keys: Keys) -> Iterator[Fault]:
    """Values that TOML's grammar allows but that no setting can use."""
    if len(keys) > MAX_DEPTH:
        yield keys[:1], _TOO_DEEP
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unusable(item, (*keys, key))
    elif isinstance(value, float) and not math.isfinite(value):
        yield keys, f"must be a finite number, not {value}"
    elif isinstance(value, int) and value.bit_length() > 63:
        yield keys, "the number is too large"
