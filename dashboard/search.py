"""Finds one page of tasks or dialogues among all the journals, newest first, and decodes only that page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlencode

from msgspec import Meta, Struct, structs

from sutler.agents.common.journal import Journal, Kind
from sutler.dashboard.roster import Agent
from sutler.dashboard.scanning import fragment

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
    kind: Kind[Any]
    time: str
    """The JSON path of a field that grows with the rows' numbers."""
    _quick: list[tuple[str, Sequence[object]]] = field(default_factory=list)
    _exact: list[tuple[str, Sequence[object]]] = field(default_factory=list)

    def where(self, condition: str, *values: object) -> None:
        self._exact.append((condition, values))

    def holding(self, *texts: str) -> None:
        """Pass over, unparsed, each body that holds none of the texts."""
        self._quick.append((" OR ".join(["instr(body, ?)"] * len(texts)), texts))

    def having(self, path: str, *values: str) -> None:
        """Keep the rows whose field at `path` is one of the values."""
        self.holding(*(fragment(path.rpartition(".")[2], value) for value in values))
        self.where(f"json_extract(body, '{path}') IN ({', '.join('?' * len(values))})", *values)

    def newest(self, count: int, journal: Journal) -> Sequence[tuple[Any, int]]:
        """The time and number of each row."""
        conditions = self._quick + self._exact
        clause = " AND ".join(f"({condition})" for condition, _ in conditions) or "1"
        query = (
            f"SELECT json_extract(body, '{self.time}'), number FROM {self.kind.name} "
            f"WHERE {clause} ORDER BY number DESC LIMIT ?"
        )
        return journal.query(
            self.kind, query, *(value for _, values in conditions for value in values), count
        )


def find(queries: Sequence[Query], page: int, size: int) -> Page[tuple[Agent, Any]]:
    """Each record on the page, with the agent whose journal holds it."""
    end = page * size
    places = [
        (time, number, index)
        for index, query in enumerate(queries)
        for time, number in query.agent.read(partial(query.newest, end + 1), ())
    ]
    places.sort(reverse=True)
    wanted = places[end - size : end]
    records = {}
    for index in {index for _, _, index in wanted}:
        query, numbers = queries[index], [number for _, number, at in wanted if at == index]
        records[index] = query.agent.read(partial(_fetch, query.kind, numbers), {})
    items = [
        (queries[index].agent, records[index][number])
        for _, number, index in wanted
        if number in records[index]
    ]
    return Page(items, more=len(places) > end)


def _fetch(kind: Kind[Item], numbers: Iterable[int], journal: Journal) -> dict[int, Item]:
    rows = journal.rows(kind, f"WHERE number IN ({', '.join(map(str, numbers))})")
    return {number: record for number, _, record in rows}
