"""Finds one page of tasks or dialogues among all the journals, newest first, and decodes only that page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlencode

from msgspec import Meta, Struct, structs

from sutler.agents.runtime.journal import Journal, Schema
from sutler.dashboard.roster import Agent

Item = TypeVar("Item")
Word = Annotated[str, Meta(max_length=500)]


class Search(Struct, frozen=True):
    """The filters in a page's address. An empty one lets everything through."""

    seeker: Word = ""
    provider: Word = ""
    resource: Word = ""
    outcome: Word = ""
    task: Word = ""
    page: Annotated[int, Meta(ge=1, le=10**9)] = 1

    @property
    def narrowed(self) -> bool:
        return self != Search()

    def link(self, page: int) -> str:
        fields = structs.asdict(self) | {"page": page}
        return "?" + urlencode({name: value for name, value in fields.items() if value})


@dataclass
class Page(Generic[Item]):
    items: list[Item]
    more: bool
    """Whether there are older ones."""


@dataclass
class Query:
    """The rows wanted from one table of one journal."""

    agent: Agent
    kind: Schema[Any]
    time: str
    """The JSON path of a field that grows with the rows' numbers."""
    _conditions: list[str] = field(default_factory=list)
    _values: list[object] = field(default_factory=list)

    def where(self, condition: str, *values: object) -> None:
        self._conditions.append(f"({condition})")
        self._values += values

    def having(self, path: str, *values: str) -> None:
        """Keep the rows whose field at `path` is one of the values."""
        self.where(f"json_extract(body, '{path}') IN ({', '.join('?' * len(values))})", *values)

    def newest(self, count: int) -> Sequence[tuple[Any, int]]:
        """The time and number of each row."""
        query = (
            f"SELECT json_extract(body, '{self.time}'), number FROM {self.kind.name} "
            f"WHERE {' AND '.join(self._conditions) or 1} ORDER BY number DESC LIMIT ?"
        )
        return self.agent.recall(Journal.query, self.kind, query, *self._values, count) or ()

    def fetch(self, numbers: Iterable[int]) -> dict[int, Any]:
        clause = f"WHERE number IN ({', '.join(map(str, numbers))})"
        rows = self.agent.read(lambda journal: list(journal.rows(self.kind, clause)))
        return {number: record for number, _, record in rows or ()}


def find(queries: Sequence[Query], page: int, size: int) -> Page[tuple[Agent, Any]]:
    """Each record on the page, with the agent whose journal holds it."""
    end = page * size
    places = [
        (time, number, index) for index, query in enumerate(queries) for time, number in query.newest(end + 1)
    ]
    wanted = sorted(places, reverse=True)[end - size : end]
    records = {
        index: queries[index].fetch(number for _, number, source in wanted if source == index)
        for index in {index for _, _, index in wanted}
    }
    items = [
        (queries[index].agent, records[index][number])
        for _, number, index in wanted
        if number in records[index]
    ]
    return Page(items, more=len(places) > end)
