"""What can be read from a coordinator's journal."""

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


def find_consultation(journal: Journal, asker: str, id: str) -> Dialogue[Consultation] | None:
    """`asker` is an address."""
    return journal.find(CONSULTATIONS, f"{asker} {id}")


def find_question(journal: Journal, label: int) -> Question | None:
    return journal.find(QUESTIONS, label)
