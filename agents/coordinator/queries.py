"""What can be read from a coordinator's journal."""

from collections.abc import Iterable

from sutler.agents.coordinator.records import (
    CONSULTATIONS,
    PROFILE,
    QUESTIONS,
    Consultation,
    Profile,
    Question,
)
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.selection import Selection

DECISIONS = Selection(CONSULTATIONS, "$.opened").where(
    "coalesce(json_extract(body, '$.turns[0].move.follows'), '') = ''"
)
"""A consult that follows another asks nothing new."""


def read_profile(journal: Journal) -> Profile | None:
    return journal.find(PROFILE, "")


def open_consultations(journal: Journal) -> list[Dialogue[Consultation]]:
    return journal.live(CONSULTATIONS)


def find_consultations(journal: Journal, asker: str, ids: Iterable[str]) -> dict[str, Dialogue[Consultation]]:
    """By id, those that it has a record of. `asker` is an address."""
    return {id: found for id in ids if (found := journal.find(CONSULTATIONS, f"{asker} {id}"))}


def find_questions(journal: Journal, labels: Iterable[int]) -> dict[int, Question]:
    return {label: found for label in labels if (found := journal.find(QUESTIONS, label))}
