"""Finds one page of records, in one journal or among all, and decodes only that page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

from msgspec import Meta, Struct, structs

from sutler.agents.runtime.selection import Selection, fetch, listed, newest
from sutler.dashboard.roster import Agent

Item = TypeVar("Item")
Word = Annotated[str, Meta(max_length=500)]


class Search(Struct, frozen=True):
    """The filters in a page's address. An empty one lets everything through."""

    seeker: Word = ""
    provider: Word = ""
    resource: Word = ""
    outcome: Word = ""
    priority: Word = ""
    task: Word = ""
    booking: Word = ""
    day: Word = ""
    keep: str = ""
    """The ids of the dialogues that the reader has open. They stay listed, whatever the filters."""
    page: Annotated[int, Meta(ge=1, le=10**9)] = 1

    @property
    def narrowed(self) -> bool:
        return structs.replace(self, keep="") != Search()

    def link(self, page: int = 1) -> str:
        fields = structs.asdict(self) | {"page": page if page > 1 else "", "keep": ""}
        return "?" + urlencode({name: value for name, value in fields.items() if value})


@dataclass
class Page(Generic[Item]):
    items: list[Item]
    more: bool
    """Whether further pages follow."""
    total: int | None = None
    """On all pages, if they were counted."""


def page_of(items: Sequence[Item], page: int, size: int) -> Page[Item]:
    return Page(list(items[(page - 1) * size : page * size]), len(items) > page * size, len(items))


def list_page(agent: Agent, selection: Selection, page: int, size: int) -> Page[Any]:
    """From one journal, in the selection's own order."""
    use = selection.schema.name, selection.order
    records, total = agent.recall(listed, selection, (page - 1) * size, size, use=use) or ([], 0)
    return Page(records, total > page * size, total)


class Query(NamedTuple):
    agent: Agent
    selection: Selection


def find(queries: Sequence[Query], page: int, size: int) -> Page[tuple[Agent, Any]]:
    """Newest first, each record on the page with the agent whose journal holds it."""
    end = page * size
    places = [
        (time, number, index)
        for index, query in enumerate(queries)
        for time, number in query.agent.recall(newest, query.selection, end + 1) or ()
    ]
    wanted = sorted(places, reverse=True)[end - size : end]
    records = {
        index: _fetch(queries[index], [number for _, number, source in wanted if source == index])
        for index in {index for _, _, index in wanted}
    }
    items = [
        (queries[index].agent, records[index][number])
        for _, number, index in wanted
        if number in records[index]
    ]
    return Page(items, more=len(places) > end)


def _fetch(query: Query, numbers: list[int]) -> dict[int, Any]:
    return query.agent.read(lambda journal: fetch(journal, query.selection, numbers)) or {}
