"""Counts what a seeker has told each provider, without reading a long journal twice."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct

from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.scanning import BLOCK, block, blocks
from sutler.agents.seeker.records import ATTEMPTS
from sutler.protocols.tasks import Value


class _NeedFacts(Struct, gc=False):
    facts: dict[str, Value]


class _Note(Struct, gc=False):
    provider: str
    need: _NeedFacts
    revealed: dict[str, float]


class _Told(Struct, gc=False):
    """The parts of an attempt that say what it revealed."""

    note: _Note


_TOLD = msgspec.json.Decoder(_Told)
Telling = tuple[str, str, Value, float]
"""Provider, attribute, value and cost."""


@dataclass
class DisclosureTally:
    """A dialogue that has closed reveals no more, so each row before `end` is counted once and for all."""

    created: float
    end: int = 0
    tellings: Counter[Telling] = field(default_factory=Counter)

    def total(self, journal: Journal) -> Counter[Telling]:
        rows = journal.query(ATTEMPTS, f"SELECT min(number) FROM {ATTEMPTS.name} WHERE live = 1")
        oldest_open = rows[0][0] if rows else None
        starts = blocks(journal, ATTEMPTS, self.end)
        unsettled: Counter[Telling] = Counter()
        for first in starts:
            notes = [told.note for told in block(journal, ATTEMPTS, first, _TOLD)]
            tellings = [
                (note.provider, name, note.need.facts.get(name, ""), cost)
                for note in notes
                for name, cost in note.revealed.items()
            ]
            if first + BLOCK <= (oldest_open or starts.stop):
                self.tellings.update(tellings)
                self.end = first + BLOCK
            else:
                unsettled.update(tellings)
        return self.tellings + unsettled


def count_attempts(journal: Journal) -> int:
    return journal.last_number(ATTEMPTS)
