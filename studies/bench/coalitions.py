"""Whole coalitions under `sutler up`: how fast they start, how much they hold, and how fast they work."""

import asyncio
import time
from pathlib import Path

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import command
from sutler.agents.launcher.results import read_results
from sutler.agents.processes.hosting import Host
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.resourcing import Request
from sutler.studies.bench import processes
from sutler.studies.bench.figures import Figure, percentile
from sutler.studies.bench.load import Load
from sutler.studies.bench.provider import granted
from sutler.studies.scenario import Scenario

SEEKER_TASKS = 3000
SCALE_TASKS = 10_000
PROBE_SECONDS = 20


def seeker(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    figure = Figure("A learning seeker with four providers, from a fresh journal", "tasks a second")
    for round in range(rounds):
        scenario = Scenario(seekers=1, providers=4, coordinators=0, seed=seed + round)
        coalition, count = _written(scenario, folder / str(round)), int(SEEKER_TASKS * size)
        with processes.ours("up", coalition.folder):
            figure.ours.append(count / asyncio.run(_resource(scenario, coalition, count)))
    return [figure]


def start_up(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """The server is running already, and is counted on neither side. Our supervisor and its helpers are."""
    share = max(1, round(5 * size))
    scenario = Scenario(seekers=share, providers=2 * share, coordinators=2 * share, seed=seed)
    seconds, memory = (
        Figure(f"{5 * share} agents as processes, until ready", "s"),
        Figure("Their memory (PSS)", "MB"),
    )
    for number in range(rounds):
        coalition = _written(scenario, folder / str(number))
        with Host(coalition, coalition.folder / "state"):
            start = time.perf_counter()
            with processes.ours("up", coalition.folder) as up:
                seconds.ours.append(time.perf_counter() - start)
                memory.ours.append(processes.megabytes(processes.family(up)))
            start = time.perf_counter()
            with processes.stock(coalition, list(coalition.members)) as agents:
                seconds.stock.append(time.perf_counter() - start)
                memory.stock.append(processes.megabytes(agents))
    return [seconds, memory]


def scale(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """Ten times the papers' size, once. Each coordinator observes every second, and all catch up at first."""
    scenario = Scenario(max(1, int(10 * size)), max(1, int(40 * size)), int(200 * size), seed)
    coalition, count = _written(scenario, folder), int(SCALE_TASKS * size)
    start = time.perf_counter()
    with processes.ours("up", folder) as up:
        ready, everything = time.perf_counter() - start, processes.family(up)
        cpu = processes.cpu_seconds(everything)
        latencies = asyncio.run(_probe(coalition, granted(scenario, coalition), PROBE_SECONDS * size))
        cores = (processes.cpu_seconds(everything) - cpu) / (PROBE_SECONDS * size)
        seconds = asyncio.run(_resource(scenario, coalition, count))
        memory = processes.megabytes(everything)
    results = read_results(coalition, folder / "state")
    return [
        Figure(f"{len(coalition.members)} agents until ready", "s", [ready]),
        Figure(
            "Median request and grant, during the first burst of sharing",
            "ms",
            [1e3 * percentile(latencies, 50)],
        ),
        Figure("Its 99th percentile", "ms", [1e3 * percentile(latencies, 99)]),
        Figure("CPU of all agents and the server meanwhile", "cores", [cores]),
        Figure(f"{len(results.tasks):,} tasks, with sharing going on", "s", [seconds]),
        Figure(
            "Tasks that met a silent provider", "", [sum("no reply" in task.why for task in results.tasks)]
        ),
        Figure("Memory of all agents and the server (PSS)", "MB", [memory]),
    ]


def _written(scenario: Scenario, folder: Path) -> Coalition:
    scenario.write(folder)
    return load_coalition(folder)


async def _resource(scenario: Scenario, coalition: Coalition, count: int) -> float:
    """The seconds from logging in to submit the tasks until the last outcome is back."""
    plans = {name: scenario.tasks(name, count // scenario.seekers) for name in scenario.names("seeker")}
    state, start = coalition.folder / "state", time.perf_counter()

    async def request(seeker: str) -> None:
        async with command(coalition, state, seeker) as client:
            await calls.request(client, plans[seeker])

    await asyncio.gather(*map(request, plans))
    return time.perf_counter() - start


async def _probe(coalition: Coalition, requests: list[Request], seconds: float) -> list[float]:
    latencies: list[float] = []
    async with Load(find_credentials(coalition, coalition.folder / "state", "seeker-0")) as load:
        end = time.perf_counter() + seconds
        while time.perf_counter() < end or len(latencies) < 2:
            load.prepare(coalition.address("provider-0"), [requests[len(latencies) % len(requests)]])
            latencies += await load.run(1)
            await asyncio.sleep(0.02)
    return latencies
