"""What a seeker has learned about providers, and what it has told them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import msgspec
from msgspec import Struct

from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.records import ATTEMPTS, BELIEFS, ENCOUNTERS
from sutler.agents.seeker.strategy import Beliefs
from sutler.dashboard.roster import Agent
from sutler.dashboard.scanning import BLOCK, block, blocks
from sutler.protocols.tasks import Value

RECENT = 2000
"""How many of the latest dialogues stand beside the beliefs as their evidence."""
LONG = 30_000
"""How many dialogues take long enough to count that a page should open without waiting."""


class Cell(Struct):
    """One provider and one resource."""

    believed: float | None = None
    granted: int = 0
    asked: int = 0

    @property
    def chance(self) -> float:
        """The strategy's belief, or if it states none, the share of requests that were granted."""
        return self.granted / self.asked if self.believed is None else self.believed


@dataclass
class Learned:
    beliefs: dict[str, Beliefs] = field(default_factory=dict)
    """By provider."""
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)
    """By provider and resource."""


def learned(journal: Journal) -> Learned:
    beliefs = {provider: held for _, provider, held in journal.rows(BELIEFS, "ORDER BY key")}
    cells: dict[tuple[str, str], Cell] = defaultdict(Cell)
    for provider, held in beliefs.items():
        for resource, chance in held.chances.items():
            cells[provider, resource].believed = chance
    for encounter in journal.records(ENCOUNTERS, "ORDER BY number DESC LIMIT ?", RECENT):
        cell = cells[encounter.provider, encounter.resource]
        cell.asked += 1
        cell.granted += encounter.ending == "grant"
    return Learned(beliefs, dict(cells))


class _Need(Struct, gc=False):
    facts: dict[str, Value]


class _Note(Struct, gc=False):
    provider: str
    need: _Need
    revealed: dict[str, float]


class _Told(Struct, gc=False):
    """The parts of an attempt that say what it revealed."""

    note: _Note


_TOLD = msgspec.json.Decoder(_Told)
Telling = tuple[str, str, Value, float]
"""Provider, attribute, value and cost."""


@dataclass
class _Tally:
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


@dataclass
class Disclosure:
    """All that one provider was told of one attribute."""

    values: Counter[Value] = field(default_factory=Counter)
    cost: float = 0.0


def disclosures(agent: Agent, hurry: bool = False) -> dict[tuple[str, str], Disclosure] | None:
    """By provider and attribute. In a `hurry`, a long journal's first count waits for the next call."""
    created = agent.status.created if agent.status else 0.0
    tally: _Tally | None = agent.memory.tallies.get(agent.path)
    if tally is None or tally.created != created:
        tally = agent.memory.tallies[agent.path] = _Tally(created)
        if hurry and (agent.read(lambda journal: blocks(journal, ATTEMPTS).stop) or 0) > LONG:
            return None
    found: dict[tuple[str, str], Disclosure] = defaultdict(Disclosure)
    for (provider, attribute, value, cost), times in (agent.read(tally.total) or {}).items():
        found[provider, attribute].values[value] += times
        found[provider, attribute].cost += cost * times
    return dict(sorted(found.items()))
