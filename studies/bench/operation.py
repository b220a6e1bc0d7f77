"""A large operation with scarce stock, through Prosody: queues, moves and giving way all at once."""

import asyncio
import time
from pathlib import Path

from sutler.agents.launcher.results import read_results
from sutler.studies.allocation.methods import allocation_of, request_waves, written
from sutler.studies.allocation.planner import Planner
from sutler.studies.allocation.worlds import Conditions, random_world
from sutler.studies.bench import processes
from sutler.studies.bench.figures import Figure

DEPOTS, SEEKERS, TASKS = 60, 10, 5000


def measure(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """A tenth of the tasks and then all of them, once each. The cost should grow no faster than they do."""
    depots, seekers = max(2, round(DEPOTS * min(1, 10 * size))), max(2, round(SEEKERS * min(1, 10 * size)))
    figures = []
    for tasks in (int(TASKS * size / 10), int(TASKS * size)):
        world = random_world(Conditions(1.4, True, 1, "routine", depots, seekers, tasks), seed)
        with written(world) as coalition:
            with processes.ours("up", coalition.folder) as up:
                everything, start = processes.family(up), time.perf_counter()
                cpu = processes.cpu_seconds(everything)
                asyncio.run(request_waves(world, coalition))
                seconds, cpu = time.perf_counter() - start, processes.cpu_seconds(everything) - cpu
            results = read_results(coalition, coalition.folder / "state").tasks
        worth, _, travel = Planner(world).compare(allocation_of(results))
        figures += [
            Figure(f"{depots} depots, {seekers} seekers and {tasks:,} tasks, until settled", "s", [seconds]),
            Figure("CPU of all agents and the server", "s", [cpu]),
            Figure("Worth, as a share of the best", "", [worth]),
            Figure("Travel, over the least", "", [travel]),
        ]
    return figures
