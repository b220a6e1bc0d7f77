"""One strategy works through one world's tasks, one at a time, on the real seeker and provider cores."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.records import ATTEMPTS, RESULTS
from sutler.agents.seeker.strategy import Choice, Encounter, Need, Setting, Strategy
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.lessons import Lesson
from sutler.protocols.resourcing import Grant
from sutler.studies.resourcing.omniscient import Omniscient
from sutler.studies.resourcing.worlds import SEEKER, Recipe, World

OMNISCIENT = "omniscient"
Result = TypeVar("Result")
Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Trial:
    world: str
    """A name, or a coalition's folder."""
    recipe: Recipe
    strategy: str
    seed: int
    tasks: int
    attempts: int
    abstain: bool
    export: bool = False


@dataclass(frozen=True)
class Run:
    """The first three have an entry for each task, and the next two for each dialogue."""

    utility: Figures
    messages: Figures
    disclosure: Figures
    chances: Figures
    granted: Figures
    seconds: float
    """CPU time within the strategy."""
    dialogues: bytes
    """As JSON Lines, if the trial exports them."""
    order: Sequence[tuple[str, str]] = ()
    """Each task's seeker and id, in a coalition's folder."""


class Timed(Strategy):
    """Counts the CPU time that another strategy takes."""

    def __init__(self, inner: Strategy) -> None:
        self.inner, self.seconds = inner, 0.0

    def _timed(self, method: Callable[..., Result], *arguments: object) -> Result:
        start = time.process_time()
        result = method(*arguments)
        self.seconds += time.process_time() - start
        return result

    def choose(self, need: Need) -> Choice:
        return self._timed(self.inner.choose, need)

    def learn(self, encounter: Encounter) -> None:
        self._timed(self.inner.learn, encounter)

    def hear(self, peer: str, colleague: bool, lessons: Iterable[Lesson]) -> None:
        self._timed(self.inner.hear, peer, colleague, lessons)

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        return self._timed(self.inner.worth, need, provider, revealed, attribute)

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        return self._timed(self.inner.accept, need, provider, substitute, quantity)

    def ask_why(self, provider: str) -> bool:
        return self._timed(self.inner.ask_why, provider)


def seeker_config(trial: Trial, setting: Setting) -> SeekerConfig:
    setting = msgspec.structs.replace(setting, abstain=trial.abstain)
    # A file names its strategy, and no name can bring the world along, so that one is put in place later.
    strategy = "nl+dt" if trial.strategy == OMNISCIENT else trial.strategy
    return SeekerConfig(setting, strategy, trial.attempts, concurrency=1, queue=False)


def run_trial(trial: Trial) -> Run:
    world = World(trial.recipe, trial.seed, trial.tasks)
    config = seeker_config(trial, world.setting)
    network = InMemoryNetwork(
        world.coalition, {SEEKER: config, **world.provider_files(world.eras[0])}, now=0.0
    )
    learner = network.seeker(SEEKER).negotiator.learner
    learner.strategy = timed = Timed(learner.strategy)
    for era in world.eras:
        for name, provider_file in world.provider_files(era).items():
            network.cores[name].configure(world.coalition, provider_file)
        if trial.strategy == OMNISCIENT:
            timed.inner = Omniscient(config.setting, Random(0), world, era)
        network.resource(SEEKER, era.tasks)
    return measure(trial, network, timed.seconds)


def measure(
    trial: Trial, network: InMemoryNetwork, seconds: float, order: Sequence[tuple[str, str]] = ()
) -> Run:
    """Without an `order`, of all the tasks of a made-up world's one seeker."""
    seekers = dict.fromkeys(seeker for seeker, _ in order) or [SEEKER]
    journals = {seeker: network.seeker(seeker).context.journal for seeker in seekers}
    found = {
        (seeker, result.id): result for seeker in seekers for result in journals[seeker].records(RESULTS)
    }
    results = [found[key] for key in order or found]
    held = [(seeker, dialogue) for seeker in seekers for dialogue in journals[seeker].records(ATTEMPTS)]
    dialogues = [dialogue for _, dialogue in held]
    lines = [
        {
            "world": trial.world,
            "strategy": trial.strategy,
            "seed": trial.seed,
            "seeker": seeker,
            "task": dialogue.note.task,
            "provider": dialogue.note.provider,
            "benefit": dialogue.note.need.benefit,
            "facts": dialogue.note.need.facts,
            "chance": dialogue.note.options[0].chance,
            "moves": [move for turn in dialogue.turns for move in (turn.move, turn.reply)],
        }
        for seeker, dialogue in (held if trial.export else ())
    ]
    return Run(
        utility=np.array([result.utility for result in results]),
        messages=np.array([result.messages for result in results], dtype=float),
        disclosure=np.array([result.disclosure_cost for result in results]),
        chances=np.array([dialogue.note.options[0].chance for dialogue in dialogues]),
        granted=np.array(
            [isinstance(dialogue.turns[-1].reply, Grant) for dialogue in dialogues], dtype=float
        ),
        seconds=seconds,
        dialogues=msgspec.json.Encoder().encode_lines(lines),
        order=order,
    )
