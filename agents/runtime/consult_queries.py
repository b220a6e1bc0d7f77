"""The questions that a seeker or a provider has had put to people."""

from collections.abc import Collection

import msgspec

from sutler.agents.runtime.consulting import CONSULTS, ConsultRecord
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal


def consults_about(journal: Journal, dialogues: Collection[str]) -> list[Dialogue[ConsultRecord]]:
    """Those whose `about` is one of these, oldest first."""
    clause = "WHERE json_extract(body, '$.note.about') IN (SELECT value FROM json_each(?)) ORDER BY number"
    return list(journal.records(CONSULTS, clause, msgspec.json.encode(list(dialogues)).decode()))
