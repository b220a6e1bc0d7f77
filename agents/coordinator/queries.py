"""What can be read from a coordinator's journal."""

from sutler.agents.coordinator.records import CONSULTATIONS, PROFILE, Consultation, Profile
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.selection import Selection

ALL_CONSULTATIONS = Selection(CONSULTATIONS, "$.opened")


def read_profile(journal: Journal) -> Profile | None:
    return journal.find(PROFILE, "")


def open_consultations(journal: Journal) -> list[Dialogue[Consultation]]:
    return journal.live(CONSULTATIONS)
