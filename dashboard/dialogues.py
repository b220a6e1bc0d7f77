"""Dialogues as the seeker journalled them, or as the provider did if the seeker is on another machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sutler.agents.provider.queries import select_requests
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.endings import ending, narrow
from sutler.agents.runtime.narration import narrate
from sutler.agents.seeker.queries import rehearsals, select_attempts
from sutler.agents.seeker.records import Attempt
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Page, Query, Search, find
from sutler.protocols.resourcing import Request


@dataclass(frozen=True)
class Exchange:
    seeker: str
    provider: str
    dialogue: Dialogue[Any]
    rehearsal: bool = False
    """Whether its task was a conformance test, and no real need."""

    @property
    def attempt(self) -> Attempt | None:
        """The seeker's own notes, if it is its journal that was read."""
        return self.dialogue.note if isinstance(self.dialogue.note, Attempt) else None

    @property
    def request(self) -> Request | None:
        """None if a provider was sent a release and nothing before it."""
        return next((turn.move for turn in self.dialogue.turns if isinstance(turn.move, Request)), None)

    @property
    def lines(self) -> list[tuple[bool, str]]:
        return list(narrate(self.dialogue))

    @property
    def ending(self) -> str:
        return ending(self.dialogue)


def find_dialogues(
    roster: Roster, search: Search, size: int, since: datetime | None = None
) -> Page[Exchange]:
    queries = [
        Query(agent, narrow(selection, search.resource, search.outcome, since))
        for agent, selection in [*_of_seekers(roster, search), *_of_providers(roster, search)]
    ]
    page = find(queries, search.page, size)
    rehearsed = {
        agent.name: agent.read(
            partial(rehearsals, dialogues=[dialogue for holder, dialogue in page.items if holder is agent])
        )
        for agent in roster.named("seeker")
    }
    exchanges = [
        Exchange(agent.name, dialogue.note.provider, dialogue, dialogue.id in (rehearsed[agent.name] or ()))
        if isinstance(dialogue.note, Attempt)
        else Exchange(roster.name_at(dialogue.peer), agent.name, dialogue)
        for agent, dialogue in page.items
    ]
    return Page(exchanges, page.more)


def _of_seekers(roster: Roster, search: Search) -> Iterator[Query]:
    for agent in roster.named("seeker"):
        if search.seeker in ("", agent.name):
            yield Query(agent, select_attempts(search.task.strip(), search.provider))


def _of_providers(roster: Roster, search: Search) -> Iterator[Query]:
    """A provider never learns a task's id."""
    elsewhere = [
        roster.coalition.address(agent.name)
        for agent in roster.named("seeker")
        if not agent.readable and search.seeker in ("", agent.name)
    ]
    for agent in roster.named("provider") if elsewhere and not search.task else ():
        if search.provider in ("", agent.name):
            yield Query(agent, select_requests(elsewhere))
