"""Questions for people: those that wait, and what a coordinator decided about each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sutler.agents.coordinator.queries import ALL_CONSULTATIONS, open_consultations
from sutler.agents.coordinator.records import Consultation
from sutler.agents.runtime.consulting import open_consults
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.search import Page, Query, find
from sutler.protocols.consult import Consult, Declined, Reply

_ENDS = {"not-worth-it": "", "unknown": "The owner doesn't know", "deadline": "No answer in time"}


@dataclass(frozen=True)
class OwnerQuestion:
    asker: str
    coordinator: str
    consult: Consult
    opened: float
    note: Consultation | None
    """None if the coordinator is on another machine."""
    end: str
    """What came of it, in words."""


def waiting(roster: Roster) -> list[OwnerQuestion]:
    """Oldest first. The asker's journal speaks for a coordinator whose own isn't here."""
    here = {agent.name for agent in roster.named("coordinator") if agent.readable}
    found = []
    for agent in roster.agents.values():
        read: Callable[[Journal], list[Dialogue[Any]]] = open_consults
        if agent.role == "coordinator":
            read = open_consultations
        for dialogue in agent.read(read) or []:
            question = _question(roster, agent, dialogue) if len(dialogue.turns) == 1 else None
            if question and (question.note or question.coordinator not in here):
                found.append(question)
    return sorted(found, key=lambda question: question.opened)


def decisions(roster: Roster, agent: Agent, page: int, size: int) -> Page[OwnerQuestion]:
    found = find([Query(agent, ALL_CONSULTATIONS)], page, size)
    questions = (_question(roster, agent, dialogue) for _, dialogue in found.items)
    return Page(list(filter(None, questions)), found.more)


def _question(roster: Roster, agent: Agent, dialogue: Dialogue[Any]) -> OwnerQuestion | None:
    if not dialogue.turns or not isinstance(consult := dialogue.turns[0].move, Consult):
        return None
    match dialogue.turns[0].reply:
        case Reply(answer):
            end = f"Answered: {answer}"
        case Declined(cause):
            end = _ENDS[cause]
        case _:
            end = "" if dialogue.waiting else "Withdrawn"
    peer = roster.name_at(dialogue.peer)
    if isinstance(dialogue.note, Consultation):
        return OwnerQuestion(peer, agent.name, consult, dialogue.opened, dialogue.note, end)
    return OwnerQuestion(agent.name, peer, consult, dialogue.opened, None, end)
