"""Questions for people: those that wait, and what came of each."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sutler.agents.coordinator.queries import DECISIONS, find_consultation, find_question, open_consultations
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
        return "sent" if not note else "asked" if note.label else "waiting"


def waiting(roster: Roster) -> list[OwnerQuestion]:
    """Oldest first, but those overdue last.

    The asker's journal speaks for a coordinator that has no record of the question here.
    """
    found = [
        _recorded(roster, agent.name, dialogue)
        for agent in roster.here("coordinator")
        for dialogue in agent.read(open_consultations) or ()
    ]
    for agent in [*roster.here("seeker"), *roster.here("provider")]:
        sent = (_sent(roster, agent.name, dialogue) for dialogue in agent.read(open_consults) or ())
        found += [question for question in sent if not question.note]
    asking = [question for question in found if question.is_open and not question.consult.outcome]
    return sorted(asking, key=lambda question: (bool(question.consult.follows), question.dialogue.opened))


def asked_about(roster: Roster, asker: str, dialogues: Collection[str]) -> list[tuple[str, OwnerQuestion]]:
    """What a member had people asked in the course of these dialogues, each with the one that it was for."""
    consults = roster.read(asker, consults_about, dialogues) or []
    found: dict[str, tuple[str, OwnerQuestion]] = {}
    for dialogue in consults:
        question = _sent(roster, asker, dialogue)
        first = question.consult.follows
        if not first or question.is_open or question.reply:  # a wait for a late answer takes its place
            found[first or dialogue.id] = dialogue.note.about, question
    return list(found.values())


def decisions(roster: Roster, agent: Agent, page: int, size: int) -> Page[OwnerQuestion]:
    found = list_page(agent, DECISIONS, page, size)
    found.items = [
        _recorded(roster, agent.name, dialogue)
        for dialogue in found.items
        if dialogue.turns and isinstance(dialogue.turns[0].move, Consult)
    ]
    return found


def _sent(roster: Roster, asker: str, dialogue: Dialogue[Any]) -> OwnerQuestion:
    coordinator = roster.name_at(dialogue.peer)
    record = roster.read(coordinator, find_consultation, roster.address_of(asker), dialogue.id)
    if record and record.turns and isinstance(record.turns[0].move, Consult):
        return _recorded(roster, coordinator, record)
    return OwnerQuestion(asker, coordinator, roster.presence(coordinator), dialogue)


def _recorded(roster: Roster, coordinator: str, dialogue: Dialogue[Consultation]) -> OwnerQuestion:
    label = dialogue.note.label
    question = roster.read(coordinator, find_question, label) if label else None
    asker = roster.name_at(dialogue.peer)
    return OwnerQuestion(asker, coordinator, roster.presence(coordinator), dialogue, question)
