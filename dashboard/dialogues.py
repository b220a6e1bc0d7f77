"""Dialogues as the seeker journalled them, or as the provider did if the seeker is on another machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import unquote

from sutler.agents.provider.agenda import find_request
from sutler.agents.provider.queries import select_requests
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.endings import ending, narrow
from sutler.agents.runtime.narration import narrate
from sutler.agents.seeker.queries import find_task, rehearsals, select_attempts
from sutler.agents.seeker.records import Attempt
from sutler.agents.seeker.story import find_attempt
from sutler.agents.seeker.transcript import purpose
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.search import Page, Query, Search, find
from sutler.protocols.moves import Ack
from sutler.protocols.resourcing import Accept, Alternative, Grant, Request

KEPT = 100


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

    @property
    def offer(self) -> Alternative | None:
        return next((turn.reply for turn in self.dialogue.turns if isinstance(turn.reply, Alternative)), None)

    @property
    def result(self) -> str:
        """What it brought at the time, even if that was released later."""
        turns, request, offer = self.dialogue.turns, self.request, self.offer
        if request and offer and any(type(turn.move) is Accept and type(turn.reply) is Ack for turn in turns):
            return "partial" if offer.resource == request.resource else "alternative"
        return "granted" if any(isinstance(turn.reply, Grant) for turn in turns) else self.ending

    @property
    def purpose(self) -> str:
        return purpose(self.request) if self.request else ""


def find_dialogues(
    roster: Roster, search: Search, size: int, since: datetime | None = None
) -> Page[Exchange]:
    queries = [
        Query(agent, narrow(selection, search.resource, search.outcome, since))
        for agent, selection in [*_of_seekers(roster, search), *_of_providers(roster, search)]
    ]
    page = find(queries, search.page, size)
    page.items = _with_kept(roster, page.items, search.keep.split()[:KEPT])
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


def _with_kept(
    roster: Roster, found: list[tuple[Agent, Dialogue[Any]]], ids: list[str]
) -> list[tuple[Agent, Dialogue[Any]]]:
    """Each id is a seeker's name and a dialogue's own id, joined by a slash."""
    listed, kept = {dialogue.id for _, dialogue in found}, list[tuple[Agent, Dialogue[Any]]]()
    for key in dict.fromkeys(ids):
        seeker, _, id = key.partition("/")
        if unquote(id) not in listed:
            kept += _records_of(roster, seeker, unquote(id))
    return sorted([*found, *kept], key=lambda each: -each[1].opened) if kept else found


def _records_of(roster: Roster, seeker: str, id: str) -> Iterator[tuple[Agent, Dialogue[Any]]]:
    """The seeker's own, or if its journal isn't here, a provider's."""
    if seeker in (agent.name for agent in roster.here("seeker")):
        if attempt := roster.read(seeker, find_attempt, id):
            yield roster.agents[seeker], attempt
        return
    for agent in roster.here("provider"):
        if request := roster.read(agent.name, find_request, roster.address_of(seeker), id):
            yield agent, request


def _of_seekers(roster: Roster, search: Search) -> Iterator[Query]:
    for agent in roster.named("seeker"):
        if search.seeker in ("", agent.name):
            known = roster.read(agent.name, find_task, search.task) if search.task else None
            yield Query(agent, select_attempts(known.task.id if known else search.task, search.provider))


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
