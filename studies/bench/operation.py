"""A large operation with scarce stock, through Prosody: queues, moves and giving way all at once."""

import asyncio
import time
from pathlib import Path

from sutler.agents.launcher.results import read_results
from sutler.studies.allocation.methods import allocation_of, request_waves, written
from sutler.studies.allocation.planner import Allocation, Planner
from sutler.studies.allocation.worlds import Conditions, World, random_world
from sutler.studies.bench import processes
from sutler.studies.bench.figures import Figure

DEPOTS, SEEKERS, TASKS = 60, 10, 5000


def measure(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """A tenth of the tasks and then all of them, once each. The cost should grow no faster than they do."""
    figures = []
    for tasks in (TASKS // 10, TASKS):
        world = _world(tasks, size, seed)
        costs, allocation = _settle(world)
        worth, _, travel = Planner(world).compare(allocation)
        figures += costs
        figures += [
            Figure("Worth, as a share of the best", "", [worth]),
            Figure("Travel, over the least", "", [travel]),
        ]
    return figures


def growth(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """Ten times the tasks, for which the planner would take too long."""
    return _settle(_world(10 * TASKS, size, seed))[0]


def _world(tasks: int, size: float, seed: int) -> World:
    depots, seekers = (max(2, round(members * min(1, 10 * size))) for members in (DEPOTS, SEEKERS))
    return random_world(Conditions(1.4, True, 1, "routine", depots, seekers, int(tasks * size)), seed)


def _settle(world: World) -> tuple[list[Figure], Allocation]:
    with written(world) as coalition:
        with processes.ours("up", coalition.folder) as up:
            everything, start = processes.family(up), time.perf_counter()
            cpu = processes.cpu_seconds(everything)
            asyncio.run(request_waves(world, coalition))
            seconds, cpu = time.perf_counter() - start, processes.cpu_seconds(everything) - cpu
        results = read_results(coalition, coalition.folder / "state").tasks
    name = (
        f"{len(world.depots)} depots, {len(world.seekers)} seekers and {len(results):,} tasks, until settled"
    )
    costs = [Figure(name, "s", [seconds]), Figure("CPU of all agents and the server", "s", [cpu])]
    return costs, allocation_of(results)
