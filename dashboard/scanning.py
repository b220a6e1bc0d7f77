"""Reads a long table quickly: many rows to a fetch, and only the fields that are wanted."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from sutler.agents.runtime.journal import Journal, Schema

Part = TypeVar("Part")

BLOCK = 500


def blocks(journal: Journal, kind: Schema[Any], start: int = 0) -> range:
    """The row numbers at which blocks begin."""
    rows = journal.query(kind, f"SELECT max(number) FROM {kind.name}")
    return range(start, ((rows and rows[0][0]) or -1) + 1, BLOCK)


def block(journal: Journal, kind: Schema[Any], first: int, decoder: msgspec.json.Decoder[Part]) -> list[Part]:
    query = f"SELECT CAST(group_concat(body, ' ') AS BLOB) FROM {kind.name} WHERE number BETWEEN ? AND ?"
    ((bodies,),) = journal.query(kind, query, first, first + BLOCK - 1)
    return decoder.decode_lines(bodies or b"")


def scan(journal: Journal, kind: Schema[Any], decoder: msgspec.json.Decoder[Part]) -> Iterator[Part]:
    for first in blocks(journal, kind):
        yield from block(journal, kind, first, decoder)
