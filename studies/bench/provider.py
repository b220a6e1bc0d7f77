"""A provider, with validation, policy and journal, beside a stock agent that only echoes."""

import asyncio
import time
from itertools import cycle, islice
from pathlib import Path

import psutil

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.processes.hosting import Host
from sutler.agents.provider.config import load_provider
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.resourcing import Request
from sutler.studies.bench import processes
from sutler.studies.bench.figures import Figure, percentile
from sutler.studies.bench.load import Load
from sutler.studies.scenario import Scenario

IN_FLIGHT = 64
BURST, SINGLES = 8000, 3000


def measure(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    scenario = Scenario(seekers=1, providers=2, coordinators=0, seed=seed, stock=10**9)
    scenario.write(folder)
    coalition = load_coalition(folder)
    with (
        Host(coalition, folder / "state"),
        processes.ours("run", folder, "provider-0") as ours,
        processes.stock(coalition, ["provider-1"]) as (stock,),
    ):
        return asyncio.run(_race(coalition, granted(scenario, coalition), ours, stock, rounds, size))


def granted(scenario: Scenario, coalition: Coalition) -> list[Request]:
    """Varied requests that the first provider's policy permits, as Sutler's seekers word them."""
    policy = load_provider(coalition, "provider-0").policy
    return [
        Request(task.resource, task.quantity, task.facts, task.priority, ticket=task.id, run="load")
        for task in scenario.tasks("load", 2000)
        if policy.judge("org-0", task.resource, task.quantity, task.facts).effect == "permit"
    ]


async def _race(
    coalition: Coalition,
    requests: list[Request],
    ours: psutil.Process,
    stock: psutil.Process,
    rounds: int,
    size: float,
) -> list[Figure]:
    figures = [
        Figure(f"CPU per request and grant, {IN_FLIGHT} in flight", "µs"),
        Figure(f"Dialogues, {IN_FLIGHT} in flight", "a second"),
        Figure("Median latency, one in flight", "µs"),
        Figure("99th-percentile latency, one in flight", "µs"),
    ]
    sides = [("ours", "provider-0", ours), ("stock", "provider-1", stock)]
    async with Load(find_credentials(coalition, coalition.folder / "state", "seeker-0")) as load:
        for round in range(rounds + 1):  # the first only warms up
            for side, name, process in sides if round % 2 else reversed(sides):
                load.prepare(coalition.address(name), list(islice(cycle(requests), int(BURST * size))))
                cpu, start = processes.cpu_seconds([process]), time.perf_counter()
                count = len(await load.run(IN_FLIGHT))
                seconds, cpu = time.perf_counter() - start, processes.cpu_seconds([process]) - cpu
                load.prepare(coalition.address(name), list(islice(cycle(requests), int(SINGLES * size))))
                singles = await load.run(1)
                values = [
                    1e6 * cpu / count,
                    count / seconds,
                    1e6 * percentile(singles, 50),
                    1e6 * percentile(singles, 99),
                ]
                for figure, value in zip(figures, values, strict=True) if round else ():
                    getattr(figure, side).append(value)
    return figures
