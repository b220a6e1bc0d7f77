"""Dialogues as the seeker journalled them, or as the provider did if the seeker is on another machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.narration import narrate
from sutler.agents.provider.records import PETITIONS
from sutler.agents.seeker.records import ATTEMPTS, Attempt
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.scanning import fragment
from sutler.dashboard.search import Page, Query, Search, find
from sutler.protocols.resourcing import Grant, Refuse, Reject, Request, Withhold
from sutler.protocols.table import State


@dataclass(frozen=True)
class _Sign:
    """How to tell an ending. Its `text` is quick to look for, and its `condition` settles the matter."""

    text: str
    condition: str = "1"


def _in(*states: State) -> str:
    return f"coalesce(json_extract(body, '$.state'), 'new') IN ({', '.join(map(repr, map(str, states)))})"


_SETTLED = f"NOT live AND NOT {_in(State.GRANTED, State.RELEASED)}"
_GRANT, _REFUSE = '"reply":{"move":"grant"', '"reply":{"move":"refuse"'
_REJECT, _WITHHOLD = '"move":{"move":"reject"', '"move":{"move":"withhold"'
ENDINGS = {
    "granted": _Sign(_GRANT, f"NOT live AND {_in(State.GRANTED)}"),
    "alternative": _Sign('"move":{"move":"accept"', f"NOT live AND {_in(State.GRANTED)}"),
    "refused": _Sign(_REFUSE, _SETTLED),
    "declined": _Sign(_REJECT, _SETTLED),
    "withheld": _Sign(_WITHHOLD, _SETTLED),
    "released": _Sign('"state":"released"', f"NOT live AND {_in(State.RELEASED)}"),
    "open": _Sign("", "live = 1"),
}


@dataclass(frozen=True)
class Exchange:
    seeker: str
    provider: str
    dialogue: Dialogue[Any]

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
            sign = ENDINGS.get(search.outcome, _Sign("", "0"))
            query.holding(sign.text)
            query.where(sign.condition)
        if since:
            query.where("json_extract(body, '$.opened') >= ?", since.timestamp())
    page = find(queries, search.page, size)
    return Page([_exchange(roster, agent, dialogue) for agent, dialogue in page.items], page.more)


def _of_seekers(roster: Roster, search: Search) -> Iterator[Query]:
    for agent in roster.named("seeker"):
        if search.seeker in ("", agent.name):
            query = Query(agent, ATTEMPTS, "$.opened")
            if search.task:
                query.having("$.note.task", search.task.strip())
            if search.provider:
                query.holding(f",{fragment('provider', search.provider)}")  # not as one of the options
                query.where("json_extract(body, '$.note.provider') = ?", search.provider)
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
            query = Query(agent, PETITIONS, "$.opened")
            query.having("$.peer", *elsewhere)
            yield query


def _exchange(roster: Roster, agent: Agent, dialogue: Dialogue[Any]) -> Exchange:
    if isinstance(dialogue.note, Attempt):
        return Exchange(agent.name, dialogue.note.provider, dialogue)
    return Exchange(roster.name_at(dialogue.peer), agent.name, dialogue)
