"""Some rows of one table. A role builds selections of its own records, and a reader pages through them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sutler.agents.runtime.journal import Journal, Schema


@dataclass(frozen=True)
class Selection:
    schema: Schema[Any]
    time: str
    """The JSON path of a field that grows with the rows' numbers."""
    condition: str = "1"
    values: tuple[object, ...] = ()
    order: str = "number DESC"
    """In which `listed` gives the rows."""

    def where(self, condition: str, *values: object) -> Self:
        return replace(self, condition=f"{self.condition} AND ({condition})", values=self.values + values)

    def having(self, path: str, *values: str) -> Self:
        """Keep the rows whose field at `path` is one of the values. With none but "", keep all."""
        marks = ", ".join("?" * len(values))
        return self.where(f"json_extract(body, '{path}') IN ({marks})", *values) if any(values) else self

    def records(self, journal: Journal) -> Iterator[Any]:
        """Oldest first."""
        return journal.records(self.schema, f"WHERE {self.condition} ORDER BY number", *self.values)


def newest(journal: Journal, selection: Selection, count: int) -> Sequence[tuple[Any, int]]:
    """The time and number of each row."""
    query = (
        f"SELECT json_extract(body, '{selection.time}'), number FROM {selection.schema.name} "
        f"WHERE {selection.condition} ORDER BY number DESC LIMIT ?"
    )
    return journal.query(selection.schema, query, *selection.values, count)


def listed(journal: Journal, selection: Selection, start: int, size: int) -> tuple[list[Any], int]:
    """So many records from the place `start` on, and how many there are in all."""
    query = (
        f"SELECT number FROM {selection.schema.name} WHERE {selection.condition} ORDER BY {selection.order}"
    )
    numbers = [number for (number,) in journal.query(selection.schema, query, *selection.values)]
    records = fetch(journal, selection, numbers[start : start + size])
    return [records[number] for number in numbers[start : start + size]], len(numbers)


def fetch(journal: Journal, selection: Selection, numbers: Iterable[int]) -> dict[int, Any]:
    rows = journal.rows(selection.schema, f"WHERE number IN ({', '.join(map(str, numbers))})")
    return {number: record for number, _, record in rows}
