"""Dialogues as the seeker journalled them, or as the provider did if the seeker is on another machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sutler.agents.provider.records import REQUESTS
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.narration import narrate
from sutler.agents.seeker.records import ATTEMPTS, TASKS, Attempt
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Page, Query, Search, find
from sutler.protocols.resourcing import Grant, Refuse, Reject, Request, Withhold
from sutler.protocols.table import State


def _made(side: str, move: str) -> str:
    """Only a turn can hold this text, for quotes in anyone's own words are escaped."""
    return f"""body GLOB '*{side}":{{"move":"{move}"*'"""


_STATE = "json_extract(body, '$.state')"
_FAILED = f"NOT live AND {_STATE} NOT IN ('granted', 'released')"
ENDINGS = {
    "granted": f"{_made('reply', 'grant')} AND NOT live AND {_STATE} = 'granted'",
    "alternative": f"{_made('move', 'accept')} AND NOT live AND {_STATE} = 'granted'",
    "refused": f"{_made('reply', 'refuse')} AND {_FAILED}",
    "declined": f"{_made('move', 'reject')} AND {_FAILED}",
    "withheld": f"{_made('move', 'withhold')} AND {_FAILED}",
    "released": f"NOT live AND {_STATE} = 'released'",
    "open": "live = 1",
}
"""`Exchange.ending` as SQL, so that a filter decodes only the rows that it keeps."""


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
        """One of `ENDINGS`, or "lapsed" if the seeker fell silent."""
        dialogue = self.dialogue
        moves = {type(move) for turn in dialogue.turns for move in (turn.move, turn.reply)}
        if dialogue.waiting or dialogue.state in (State.QUESTIONED, State.OFFERED):
            return "open"
        if dialogue.state is State.RELEASED:
            return "released"
        if dialogue.state is State.GRANTED:
            return "granted" if Grant in moves else "alternative"
        named = ((Refuse, "refused"), (Reject, "declined"), (Withhold, "withheld"))
        return next((ending for move, ending in named if move in moves), "lapsed")


def find_dialogues(
    roster: Roster, search: Search, size: int, since: datetime | None = None
) -> Page[Exchange]:
    queries = [*_of_seekers(roster, search), *_of_providers(roster, search)]
    for query in queries:
        if search.resource:
            query.having("$.turns[0].move.resource", search.resource)
        if search.outcome:
            query.where(ENDINGS.get(search.outcome, "0"))
        if since:
            query.where("json_extract(body, '$.opened') >= ?", since.timestamp())
    page = find(queries, search.page, size)
    rehearsed = {
        agent.name: agent.read(
            partial(_rehearsed, [dialogue for holder, dialogue in page.items if holder is agent])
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
            query = Query(agent, ATTEMPTS, "$.opened")
            if search.task:
                query.having("$.note.task", search.task.strip())
            if search.provider:
                query.having("$.note.provider", search.provider)
            yield query


def _of_providers(roster: Roster, search: Search) -> Iterator[Query]:
    """A provider never learns a task's id."""
    elsewhere = [
        roster.coalition.address(agent.name)
        for agent in roster.named("seeker")
        if not agent.readable and search.seeker in ("", agent.name)
    ]
    for agent in roster.named("provider") if elsewhere and not search.task else ():
        if search.provider in ("", agent.name):
            query = Query(agent, REQUESTS, "$.opened")
            query.having("$.peer", *elsewhere)
            yield query


def _rehearsed(dialogues: list[Dialogue[Attempt]], journal: Journal) -> set[str]:
    jobs = ((dialogue.id, journal.find(TASKS, dialogue.note.task)) for dialogue in dialogues)
    return {id for id, job in jobs if job and job.rehearsal}
