"""The line on which each key and list item of a valid TOML text stands, which tomllib doesn't keep."""

import re
import tomllib
from collections.abc import Iterator

Keys = tuple[str | int, ...]
"""The way to a value: names of keys, and list indexes from 0."""

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*+"'''
    r"""|'''.*?'{3,5}|'[^']*'"""
    r"""|#[^\n]*|[\[\]{}=,\n]|[^\s\[\]{}=,#"']+(?: \d\d:[\w:.+-]+)?""",
    re.DOTALL,
)


class Lines:
    """An index from keys to line numbers."""

    def __init__(self, text: str) -> None:
        self._lines: dict[Keys, int] = {}
        self._line = 1
        self._tokens = self._scan(text)
        self._last_item: dict[Keys, int] = {}
        table: Keys = ()
        for token in self._tokens:
            if token == "[":
                table = self._heading()
            elif token != "\n":
                self._pair(table, token)

    def find(self, keys: Keys) -> int | None:
        """The line of the key, or of the closest thing around it that is in the file."""
        while keys and keys not in self._lines:
            keys = keys[:-1]
        return self._lines.get(keys)

    def _scan(self, text: str) -> Iterator[str]:
        for token in _TOKEN.findall(text):
            if not token.startswith("#"):
                yield token
            self._line += token.count("\n")

    def _note(self, keys: Keys) -> Keys:
        self._lines.setdefault(keys, self._line)
        return keys

    def _names(self, first: str, end: str) -> list[str]:
        """The parts of a dotted key, consuming the token that ends it."""
        written = first + "".join(iter(self._tokens.__next__, end))
        names, nested = [], tomllib.loads(f"{written} = 0")
        while isinstance(nested, dict):
            [(name, nested)] = nested.items()
            names.append(name)
        return names

    def _heading(self) -> Keys:
        first = next(self._tokens)
        is_item = first == "["
        *parents, last = self._names("" if is_item else first, "]")
        keys: Keys = ()
        for name in parents:
            keys = self._note((*keys, name))
            if keys in self._last_item:
                keys = (*keys, self._last_item[keys])
        keys = self._note((*keys, last))
        if not is_item:
            return keys
        next(self._tokens)
        self._last_item[keys] = self._last_item.get(keys, -1) + 1
        return self._note((*keys, self._last_item[keys]))

    def _pair(self, keys: Keys, first: str) -> None:
        for name in self._names(first, "="):
            keys = self._note((*keys, name))
        self._value(keys, next(self._tokens))

    def _value(self, keys: Keys, first: str) -> None:
        if first == "{":
            for token in iter(self._tokens.__next__, "}"):
                if token not in ",\n":
                    self._pair(keys, token)
        elif first == "[":
            index = 0
            for token in iter(self._tokens.__next__, "]"):
                if token == ",":
                    index += 1
                elif token != "\n":
                    self._value(self._note((*keys, index)), token)
