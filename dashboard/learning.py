"""What a seeker has learned about providers, and what it has told them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from msgspec import Struct

from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker import queries
from sutler.agents.seeker.belief_rows import BeliefRow, policy_rows, stock_rows
from sutler.agents.seeker.disclosures import DisclosureTally, count_attempts
from sutler.agents.seeker.strategy import Beliefs
from sutler.dashboard.roster import Agent
from sutler.protocols.tasks import Value

RECENT = 2000
"""How many of the latest dialogues stand beside the beliefs as their evidence."""
LONG = 30_000
"""How many dialogues take long enough to count that a page should open without waiting."""


class Cell(Struct):
    """One provider and one resource."""

    believed: float | None = None
    granted: int = 0
    in_part: int = 0
    """How many of the `granted` were for fewer units than were asked for."""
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

    @property
    def policy(self) -> list[BeliefRow]:
        return list(policy_rows(self.beliefs))

    @property
    def stock(self) -> list[BeliefRow]:
        return list(stock_rows(self.beliefs))


def learned(journal: Journal) -> Learned:
    beliefs = queries.beliefs(journal)
    cells: dict[tuple[str, str], Cell] = defaultdict(Cell)
    for provider, held in beliefs.items():
        for resource, chance in held.chances.items():
            cells[provider, resource].believed = chance
    for encounter in queries.latest_encounters(journal, RECENT):
        cell = cells[encounter.provider, encounter.resource]
        cell.asked += 1
        cell.in_part += encounter.offered == encounter.resource
        cell.granted += encounter.ending == "grant" or encounter.offered == encounter.resource
    return Learned(beliefs, dict(cells))


@dataclass
class Disclosure:
    """All that one provider was told of one attribute."""

    values: Counter[Value] = field(default_factory=Counter)
    cost: float = 0.0


def disclosures(agent: Agent, hurry: bool = False) -> dict[tuple[str, str], Disclosure] | None:
    """By provider and attribute. In a `hurry`, a long journal's first count waits for the next call."""
    created = agent.status.created if agent.status else 0.0
    tally: DisclosureTally | None = agent.memory.tallies.get(agent.path)
    if tally is None or tally.created != created:
        tally = agent.memory.tallies[agent.path] = DisclosureTally(created)
        if hurry and (agent.read(count_attempts) or 0) > LONG:
            return None
    found: dict[tuple[str, str], Disclosure] = defaultdict(Disclosure)
    for (provider, attribute, value, cost), times in (agent.read(tally.total) or {}).items():
        found[provider, attribute].values[value] += times
        found[provider, attribute].cost += cost * times
    return dict(sorted(found.items()))
