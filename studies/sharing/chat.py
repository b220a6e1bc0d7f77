"""What a coordinator with no sensors gains by learning from chat, over asking every question at once.

Owners share nothing with the model in `habits`. Each has three moods, with a true cost of interruption for
each, a presence that may or may not follow the mood, a log-normal time to respond, and a chance of knowing.
A question's net benefit is its value if the owner knows, less the true cost of the mood that it finds.
It is asked or declined on the spot, so waiting for a better presence, which a coordinator also does, is
left out. A fifth of the questions are approvals, which every policy asks and which aren't scored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from sutler.agents.coordinator.estimation import Floats, estimate
from sutler.agents.coordinator.habits import Habits
from sutler.agents.coordinator.interruption import communication_for, knowing
from sutler.agents.runtime.chat.events import Show
from sutler.studies.runs import mean_interval
from sutler.studies.sharing.batches import Labels
from sutler.studies.sharing.design import Design, Results
from sutler.studies.sharing.report import ResultTable, Row

OWNERS, QUESTIONS, APPROVALS = 6, 30, 0.2
DEADLINE = 540.0
SHOWS: tuple[Show, ...] = ("online", "away", "dnd")
POLICIES = ("no data", "learned alone", "learned with peers", "true figures")


@dataclass(frozen=True)
class Population:
    name: str
    candour: float = 0.7
    """The chance that presence shows the mood. Otherwise it shows "online"."""
    slowing: float = 1.0
    """How strongly a costly mood slows a response."""
    seconds: float = 40.0
    """The typical time to respond in an average mood."""
    highest_value: float = 100.0
    highest_cost: float = 100.0
    lowest_knowing: float = 0.1


POPULATIONS = (
    Population("Presence and speed follow the mood"),
    Population("Presence never changes", candour=0),
    Population("Speed says nothing", slowing=0),
    Population("Neither says anything", candour=0, slowing=0),
    Population("Everyone is slow", seconds=300),
    Population("Answers are worth twice as much", highest_value=200),
    Population("Cheap to interrupt, and well informed", highest_cost=20, lowest_knowing=0.8),
    Population("Cheap and well informed, but slow", seconds=300, highest_cost=20, lowest_knowing=0.8),
)


@dataclass(frozen=True)
class Occasion:
    """One question, with what would happen if it were asked."""

    required: bool
    value: float
    show: Show
    cost: float
    seconds: float
    chance: float
    knows: bool

    @property
    def benefit(self) -> float:
        return self.value * (self.knows and self.seconds < DEADLINE) - self.cost


class Learner:
    def __init__(self) -> None:
        self.habits = Habits()
        self.costs: list[float] = []
        self.communication: list[float] = []

    def asks(self, occasion: Occasion, peers: dict[str, "Learner"]) -> bool:
        costs = estimate(self.costs, {name: peer.costs for name, peer in peers.items()})
        talk = estimate(self.communication, {name: peer.communication for name, peer in peers.items()})
        chance = talk.mean(knowing) if talk.known else 1.0
        return chance * occasion.value > self.habits.cost(occasion.show, costs)

    def learn(self, occasion: Occasion) -> None:
        self.costs.append(self.habits.responded(occasion.show, min(occasion.seconds, DEADLINE)))
        if not occasion.required and occasion.seconds < DEADLINE:
            self.communication.append(communication_for(self.habits.answered(occasion.knows)))


def occasions(population: Population, rng: np.random.Generator) -> Iterator[Occasion]:
    """One owner's questions."""
    levels, shares = np.sort(rng.random(3)), rng.dirichlet([3, 2, 1])
    pace, chance = rng.normal(0, 0.5), rng.uniform(population.lowest_knowing, 1)
    for mood in rng.choice(3, QUESTIONS, p=shares):
        slowness = pace + 4 * population.slowing * (levels[mood] - 0.5) + rng.normal(0, 0.8)
        yield Occasion(
            required=rng.random() < APPROVALS,
            value=rng.uniform(0, population.highest_value),
            show=SHOWS[mood] if rng.random() < population.candour else "online",
            cost=population.highest_cost * levels[mood],
            seconds=population.seconds * float(np.exp(slowness)),
            chance=chance,
            knows=rng.random() < chance,
        )


def trial(population: Population, seed: int, run: int) -> Floats:
    """Each policy's mean net benefit, on the same owners and the same questions."""
    rng = np.random.default_rng([seed, run, 2])
    rounds = list(zip(*(list(occasions(population, rng)) for _ in range(OWNERS)), strict=True))
    scored = [occasion for each in rounds for occasion in each if not occasion.required]
    asked = (
        scored,
        _learned(rounds, sharing=False),
        _learned(rounds, sharing=True),
        [occasion for occasion in scored if occasion.chance * occasion.value > occasion.cost],
    )
    return np.array([sum(occasion.benefit for occasion in each) / len(scored) for each in asked])


def _learned(rounds: list[tuple[Occasion, ...]], sharing: bool) -> list[Occasion]:
    """The questions, other than approvals, that coordinators ask as they learn."""
    learners, asked = {str(number): Learner() for number in range(OWNERS)}, []
    for each in rounds:
        for learner, occasion in zip(learners.values(), each, strict=True):
            peers = {name: peer for name, peer in learners.items() if sharing and peer is not learner}
            if occasion.required or learner.asks(occasion, peers):
                learner.learn(occasion)
                asked.append(occasion)
    return [occasion for occasion in asked if not occasion.required]


def from_chat(design: Design) -> Results:
    runs = range(design.share(0.04))
    queued = [
        design.queue.add(
            Labels(f"from-chat: {each.name}", [QUESTIONS], POLICIES, ["net benefit"]),
            partial(trial, each, design.seed),
            runs,
            size=2,
        )
        for each in POPULATIONS
    ]

    def results() -> list[ResultTable]:
        rows: list[Row] = []
        for population, finished in zip(POPULATIONS, queued, strict=True):
            blind, *others = finished().T
            rows.append((population.name, mean_interval(blind), *(mean_interval(x - blind) for x in others)))
        header = ["owners", POLICIES[0], *(f"gain, {policy}" for policy in POLICIES[1:])]
        return [ResultTable("from-chat", "Net benefit for each question, with no sensors", header, rows)]

    return results
