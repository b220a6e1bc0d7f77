"""A user's coalition, run in memory from fresh state."""

import dataclasses
import time
from functools import partial
from pathlib import Path

import msgspec

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.coordinator.core import Coordinator
from sutler.agents.files.spelling import fold
from sutler.agents.launcher.check import load_configs
from sutler.agents.launcher.results import Results
from sutler.agents.runtime.consulting import consult_of
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.dispatch import urgency
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.tasks import Task

OBSERVATIONS = 12
"""How many routine observations the coordinators make before the first task."""
LONGEST_INTERVAL = 60.0
MAX_ROUNDS = 200
"""A coordinator with a much shorter interval than another's doesn't run longer than this many of its own."""


def simulate(
    coalition: Coalition | str | Path,
    strategy: str | None = None,
    seed: int | None = None,
    approve: bool = True,
) -> Results:
    """Run a coalition, or the one in a folder, in memory and from fresh state.

    Tasks go one or one set at a time, most urgent first, with the seekers taking turns.
    Owners answer at once: they give approvals or deny them as `approve` says, and know no missing fact.
    """
    if not isinstance(coalition, Coalition):
        coalition = load_coalition(Path(coalition))
    if seed is not None:
        coalition = dataclasses.replace(coalition, seed=seed)
    files = load_configs(coalition, list(coalition.members), plans=True)
    for name, config in files.members.items():
        if isinstance(config, SeekerConfig):
            files.members[name] = msgspec.structs.replace(
                config, concurrency=1, strategy=strategy or config.strategy
            )
        elif isinstance(config, CoordinatorConfig):
            files.members[name] = msgspec.structs.replace(
                config, interval=min(config.interval, LONGEST_INTERVAL)
            )
    coordinators = [config for config in files.members.values() if isinstance(config, CoordinatorConfig)]
    intervals = [config.interval for config in coordinators if config.sensors] or [0]
    warm_up = min((OBSERVATIONS - 0.5) * max(intervals), MAX_ROUNDS * min(intervals))
    network = InMemoryNetwork(coalition, files.members, now=time.time() - warm_up)  # so that tasks start now
    network.outsiders = {
        config.owner: partial(_play_owner, network, approve) for config in coordinators if config.owner
    }
    network.run(seconds=warm_up)
    turns = [
        (urgency(task), place, name, task)
        for name, plan in files.plans.items()
        for place, task in enumerate(plan.tasks)
    ]
    batches: dict[object, tuple[str, list[Task]]] = {}
    for _, place, name, task in sorted(turns, key=lambda turn: turn[:2]):
        batch = name, fold(task.together) if task.together else place
        batches.setdefault(batch, (name, []))[1].append(task)
    for name, tasks in batches.values():
        network.resource(name, tasks)
    results = network.results()
    results.problems = [problem for plan in files.plans.values() for problem in plan.problems]
    results.refused_plans = [name for name, plan in files.plans.items() if not plan.readable]
    places = {(name, task.id): place for place, (_, _, name, task) in enumerate(turns)}
    results.tasks.sort(key=lambda result: places[result.seeker, result.id])
    return results


def _play_owner(network: InMemoryNetwork, approve: bool, sender: str, text: str) -> None:
    core = network.cores[network.coalition.by_address[sender]]
    assert isinstance(core, Coordinator) and core.config.owner
    for label, question in core.responder.asked().items():
        answer = ("yes" if approve else "no") if consult_of(question).required else "don't know"
        network.in_transit.append((core.config.owner, sender, f"#{label} {answer}"))
