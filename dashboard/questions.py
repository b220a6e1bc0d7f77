"""Questions for people: those that wait, and what came of each."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sutler.agents.coordinator.queries import (
    DECISIONS,
    find_consultations,
    find_questions,
    open_consultations,
)
from sutler.agents.coordinator.records import Consultation, Question
from sutler.agents.runtime.consult_queries import consults_about
from sutler.agents.runtime.consulting import open_consults
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.dashboard.roster import Agent, Presence, Roster
from sutler.dashboard.search import Page, list_page
from sutler.protocols.consult import Consult, Declined, Reply

_DECLINED = {"not-worth-it": "not asked", "unknown": "not known", "deadline": "unanswered"}


@dataclass(frozen=True)
class OwnerQuestion:
    asker: str
    coordinator: str
    presence: Presence
    """The coordinator's."""
    dialogue: Dialogue[Any]
    """The coordinator's record if there is one here, or else the asker's."""
    question: Question | None = None
    """Once it has been put to people."""

    @property
    def consult(self) -> Consult:
        move = self.dialogue.turns[0].move
        assert isinstance(move, Consult)
        return move

    @property
    def note(self) -> Consultation | None:
        return self.dialogue.note if isinstance(self.dialogue.note, Consultation) else None

    @property
    def reply(self) -> Reply | None:
        """A person's answer, even if it came late."""
        reply = (self.question and self.question.answer) or self.dialogue.turns[0].reply
        return reply if isinstance(reply, Reply) else None

    @property
    def is_open(self) -> bool:
        return len(self.dialogue.turns) == 1 and self.dialogue.waiting

    @property
    def state(self) -> str:
        reply, note = self.dialogue.turns[0].reply, self.note
        if self.reply:
            return "answered"
        if not self.is_open:
            if note and not note.label:
                return "not asked"
            return _DECLINED[reply.cause] if isinstance(reply, Declined) else "withdrawn"
        if self.presence in ("connecting", "not responding", "stopped"):
            return "held up"
        if note and note.label:
            return "asked" if self.question and self.question.reached else "on its way"
        return "waiting" if note else "sent"


def waiting(roster: Roster) -> list[OwnerQuestion]:
    """Oldest first, but those overdue last.

    The asker's journal speaks for a coordinator that has no record of the question here.
    """
    found = []
    for agent in roster.here("coordinator"):
        found += _recorded(roster, agent.name, agent.read(open_consultations) or [])
    known = {(question.asker, question.dialogue.id) for question in found}
    for agent in [*roster.here("seeker"), *roster.here("provider")]:
        others = [each for each in agent.read(open_consults) or () if (agent.name, each.id) not in known]
        found += [question for question in _sent(roster, agent.name, others) if not question.note]
    asking = [question for question in found if question.is_open and not question.consult.outcome]
    return sorted(asking, key=lambda question: (bool(question.consult.follows), question.dialogue.opened))


def asked_about(roster: Roster, asker: str, dialogues: Collection[str]) -> list[tuple[str, OwnerQuestion]]:
    """What a member had people asked in the course of these dialogues, each with the one that it was for."""
    agent = roster.agents.get(asker)
    consults = (agent and agent.recall(consults_about, dialogues)) or []
    found: dict[str, tuple[str, OwnerQuestion]] = {}
    for dialogue, question in zip(consults, _sent(roster, asker, consults), strict=True):
        first = question.consult.follows
        if not first or question.is_open or question.reply:  # a wait for a late answer takes its place
            found[first or dialogue.id] = dialogue.note.about, question
    return list(found.values())


def decisions(roster: Roster, agent: Agent, page: int, size: int) -> Page[OwnerQuestion]:
    found = list_page(agent, DECISIONS, page, size)
    return Page(_recorded(roster, agent.name, found.items), found.more, found.total)


def _sent(roster: Roster, asker: str, dialogues: list[Dialogue[Any]]) -> list[OwnerQuestion]:
    """Each as its coordinator has it, or failing that as the asker does."""
    names, ids = [roster.name_at(each.peer) for each in dialogues], [each.id for each in dialogues]
    recorded: dict[str, OwnerQuestion] = {}
    for name in set(names):
        records = roster.read(name, find_consultations, roster.address_of(asker), ids) or {}
        recorded |= {each.dialogue.id: each for each in _recorded(roster, name, list(records.values()))}
    return [
        recorded.get(dialogue.id) or OwnerQuestion(asker, name, roster.presence(name), dialogue)
        for dialogue, name in zip(dialogues, names, strict=True)
    ]


def _recorded(
    roster: Roster, coordinator: str, dialogues: list[Dialogue[Consultation]]
) -> list[OwnerQuestion]:
    put = roster.read(coordinator, find_questions, [dialogue.note.label for dialogue in dialogues]) or {}
    presence = roster.presence(coordinator)
    return [
        OwnerQuestion(roster.name_at(each.peer), coordinator, presence, each, put.get(each.note.label))
        for each in dialogues
        if each.turns and isinstance(each.turns[0].move, Consult)
    ]
