"""What sharing lessons gains, and what misleading peers cost.

One seeker does the same tasks alone, and then in each case hearing three peers, who do as many tasks of
their own. A lesson goes straight to its strategy, as soon as the peer's task is over.
"""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import msgspec

from sutler.agents.seeker.records import ENCOUNTERS
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.lessons import Lesson
from sutler.studies.resourcing.trial import OMNISCIENT, Figures, Trial, measure, run_trial, seeker_config
from sutler.studies.resourcing.worlds import SEEKER, World

PEERS = ("peer-1", "peer-2", "peer-3")
NEWCOMER_TASKS = 50


class Case(NamedTuple):
    colleagues: bool = True
    """Whether the peers are of our organisation."""
    different: float = 0.0
    """The share of providers that have an unrelated policy for the peers."""
    noise: bool = False
    """Whether the first peer reports a coin's toss for each decision. The others then say nothing."""
    veterans: bool = False
    """Whether the peers do all of their tasks first."""


CASES = {
    "colleagues": Case(),
    "newcomer": Case(veterans=True),
    "strangers": Case(colleagues=False),
    "half-different": Case(colleagues=False, different=0.5),
    "different": Case(colleagues=False, different=1.0),
    "noise": Case(noise=True),
}


@dataclass(frozen=True)
class SharedRun:
    """The seeker's regret on each task."""

    alone: Figures
    sharing: dict[str, Figures]
    """By case."""


def run_cases(trial: Trial) -> SharedRun:
    ideal = run_trial(replace(trial, strategy=OMNISCIENT, abstain=True)).utility
    alone = ideal - run_trial(trial).utility
    lessons = {share: _peers_lessons(trial, share) for share in {case.different for case in CASES.values()}}
    utilities = {name: _utility(trial, case, lessons[case.different]) for name, case in CASES.items()}
    return SharedRun(alone, {name: ideal[: len(own)] - own for name, own in utilities.items()})


def _peers_lessons(trial: Trial, different: float) -> list[dict[str, list[Lesson]]]:
    """For each turn, what each peer learned. Peers hear no one, so the cases can share their work."""
    world, other = (World(trial.recipe, seed, 0) for seed in (trial.seed, -1 - trial.seed))
    providers, rng = world.setting.providers, Random(f"peers/{trial.seed}")
    unrelated = {
        name: other.eras[0].policies[name] for name in providers[: round(different * len(providers))]
    }
    era = replace(world.eras[0], policies={**world.eras[0].policies, **unrelated})
    turns: list[dict[str, list[Lesson]]] = [{} for _ in range(trial.tasks)]
    for peer in PEERS:
        coalition = replace(world.coalition, seed=rng.getrandbits(32))
        files = {SEEKER: seeker_config(trial, world.setting), **world.provider_files(era)}
        network = InMemoryNetwork(coalition, files, now=0.0)
        journal = network.seeker(SEEKER).context.journal
        for number, turn in enumerate(turns):
            before = journal.last_number(ENCOUNTERS)
            network.resource(SEEKER, [world.task(number, rng)])
            turn[peer] = [seen.lesson() for seen in journal.records(ENCOUNTERS, "WHERE number > ?", before)]
    return turns


def _utility(trial: Trial, case: Case, turns: list[dict[str, list[Lesson]]]) -> Figures:
    world, rng = World(trial.recipe, trial.seed, trial.tasks), Random(f"noise/{trial.seed}")
    (era,) = world.eras
    files = {SEEKER: seeker_config(trial, world.setting), **world.provider_files(era)}
    network = InMemoryNetwork(world.coalition, files, now=0.0)
    strategy = network.seeker(SEEKER).negotiator.learner.strategy

    def hear(turn: dict[str, list[Lesson]]) -> None:
        if case.noise:
            turn = {PEERS[0]: [_garbled(lesson, rng) for lesson in turn[PEERS[0]]]}
        for peer, lessons in turn.items():
            strategy.hear(peer, case.colleagues, lessons)

    if case.veterans:
        for turn in turns:
            hear(turn)
        network.resource(SEEKER, era.tasks[:NEWCOMER_TASKS])
    else:
        for task, turn in zip(era.tasks, turns, strict=True):
            network.resource(SEEKER, [task])
            hear(turn)
    return measure(trial, network, 0.0).utility


def _garbled(lesson: Lesson, rng: Random) -> Lesson:
    told = Lesson(lesson.provider, lesson.resource, lesson.quantity, "grant", lesson.facts, lesson.questions)
    return told if rng.random() < 0.5 else msgspec.structs.replace(told, ending="refuse", cause="policy")
