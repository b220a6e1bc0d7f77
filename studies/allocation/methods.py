"""The ways to allocate a world: Sutler's cores, a step at a time, and a contract net."""

import asyncio
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.launcher import calls
from sutler.agents.launcher.check import load_configs
from sutler.agents.launcher.control_client import command
from sutler.agents.launcher.results import read_results
from sutler.agents.provider.core import Provider
from sutler.agents.seeker.config import UNLISTED_COST
from sutler.agents.seeker.dispatch import urgency
from sutler.agents.simulation.network import InMemoryNetwork, Letter
from sutler.protocols.tasks import Task, TaskResult
from sutler.studies.allocation.planner import Allocation
from sutler.studies.allocation.worlds import World
from sutler.studies.bench import processes

STEPS = ("first come", "nearest first", "offer the share", "queue", "make room", "Sutler")
"""Each adds to the one before, and the last, which adds giving way, is Sutler as it is."""
WITH_OFFERS, THROUGH_PROSODY = "with offers", "through Prosody"
CONTRACT_NET, NET_WITH_OFFERS = "contract net", "contract net with offers"


@dataclass(frozen=True)
class Outcome:
    """Totals over a world's tasks. What a method can't measure is NaN."""

    allocation: Allocation
    disclosure: float
    messages: float
    cpu_seconds: float = float("nan")


def allocate(world: World, method: str) -> Outcome:
    if method in (CONTRACT_NET, NET_WITH_OFFERS):
        return contract_net(world, offers=method == NET_WITH_OFFERS)
    return through_prosody(world) if method == THROUGH_PROSODY else in_memory(world, method)


class _CountingNetwork(InMemoryNetwork):
    messages = 0
    """All of them, acknowledgements and news of bookings included."""

    def deliver(self, letter: Letter) -> None:
        self.messages += 1
        super().deliver(letter)

    def advance(self, end: float) -> bool:
        """Every agent acts before any mail is delivered, so that no seeker has the depots to itself."""
        advanced = super().advance(end)
        for core in self.cores.values():
            core.context.timers.fire(self.now)
            self.collect(core)
        return advanced


def in_memory(world: World, method: str) -> Outcome:
    """All seekers work at once, each with as many tasks in flight as it has by default."""
    steps = STEPS[: STEPS.index(method) + 1] if method in STEPS else STEPS
    with written(world, steps, offers=method == WITH_OFFERS) as coalition:
        files: dict[str, Any] = load_configs(coalition, list(coalition.members)).members
    files |= {
        name: replace(files[name], queue="queue" in steps, movable="make room" in steps)
        for name in world.seekers
    }
    start = time.process_time()
    network = _CountingNetwork(coalition, files, now=0.0)
    for core in network.cores.values():
        if isinstance(core, Provider):
            core.allocator.offers_shares = "offer the share" in steps
    for wave in world.waves:
        for seeker, tasks in _by_seeker(wave).items():
            network.seeker(seeker).intake.submit(tasks)
        network.run(until=network.at_rest)
    for core in network.cores.values():
        core.stop()  # which words the seekers' beliefs, as they would a second later
    seconds = time.process_time() - start
    results = [network.seeker(seeker).result(task.id) for seeker, task in world.tasks]
    return _outcome(results, network.messages, seconds)


def through_prosody(world: World) -> Outcome:
    with written(world) as coalition:
        with processes.ours("up", coalition.folder):
            asyncio.run(request_waves(world, coalition))
        return _outcome(read_results(coalition, coalition.folder / "state").tasks)


async def request_waves(world: World, coalition: Coalition) -> None:
    """As `sutler request` would, for all seekers at once."""

    async def request(seeker: str, tasks: list[Task]) -> None:
        async with command(coalition, coalition.folder / "state", seeker) as client:
            await calls.request(client, tasks)

    for wave in world.waves:
        await asyncio.gather(*(request(*plan) for plan in _by_seeker(wave).items()))


def contract_net(world: World, offers: bool) -> Outcome:
    """Smith's protocol (1980): every depot is told every fact and bids what it may give; the nearest win.

    Within a wave the most urgent task goes first, whoever's it is. Each award is confirmed, and a bid that
    loses needs no message.
    """
    allocation, given = Allocation(), Counter[tuple[str, ...]]()
    for seeker, task in (
        each for wave in world.waves for each in sorted(wave, key=lambda it: urgency(it[1]))
    ):
        wanted, item = task.quantity, task.resource
        for name, depot in sorted(world.depots.items(), key=lambda each: each[1].hours_to(task)):
            if depot.permits(seeker, task):
                left = depot.stock[item] - given[name, item], depot.cap(item) - given[name, item, seeker]
                units = allocation[task.id, name] = min(wanted, *left)
                given.update({(name, item): units, (name, item, seeker): units})
                wanted -= units
    told = [
        task
        for _, task in world.tasks
        for depot in world.depots.values()
        if not offers or task.resource in depot.stock
    ]
    cost = UNLISTED_COST * sum(len(task.facts) for task in told)
    return Outcome(allocation, cost, 2 * (len(told) + len(+allocation)))


@contextmanager
def written(world: World, steps: Iterable[str] = STEPS, offers: bool = False) -> Iterator[Coalition]:
    lines = {"nearest first": 'travel = "hours.csv"', "Sutler": f'give_way = "{world.give_way}"'}
    with tempfile.TemporaryDirectory(prefix="sutler-allocation-") as folder:
        world.write(Path(folder), [lines.get(step, "") for step in steps], offers)
        yield load_coalition(Path(folder))


def _by_seeker(wave: Iterable[tuple[str, Task]]) -> dict[str, list[Task]]:
    plans: dict[str, list[Task]] = {}
    for seeker, task in wave:
        plans.setdefault(seeker, []).append(task)
    return plans


def _outcome(
    results: list[TaskResult], messages: float = float("nan"), seconds: float = float("nan")
) -> Outcome:
    return Outcome(
        allocation_of(results), sum(result.disclosure_cost for result in results), messages, seconds
    )


def allocation_of(results: Iterable[TaskResult]) -> Allocation:
    allocation = Allocation()
    for result in results:
        for share in result.grants:
            allocation[result.id, share.provider] += share.quantity
    return allocation
