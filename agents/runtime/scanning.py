"""Reads a long table quickly: many rows to a fetch, and only the fields that are wanted."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from sutler.agents.runtime.journal import Journal, Schema, journal_errors

Part = TypeVar("Part")

BLOCK = 500


def blocks(journal: Journal, schema: Schema[Any], start: int = 0) -> range:
    """The row numbers at which blocks begin."""
    return range(start, (journal.last_number(schema) or -1) + 1, BLOCK)


def block(
    journal: Journal, schema: Schema[Any], first: int, decoder: msgspec.json.Decoder[Part]
) -> list[Part]:
    query = f"SELECT CAST(group_concat(body, ' ') AS BLOB) FROM {schema.name} WHERE number BETWEEN ? AND ?"
    ((bodies,),) = journal.query(schema, query, first, first + BLOCK - 1)
    with journal_errors(journal.name):
        return decoder.decode_lines(bodies or b"")


def scan(journal: Journal, schema: Schema[Any], decoder: msgspec.json.Decoder[Part]) -> Iterator[Part]:
    for first in blocks(journal, schema):
        yield from block(journal, schema, first, decoder)
