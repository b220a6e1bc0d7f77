"""What people do while the faults strike: planners, storekeepers, and one person with a phone."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition
from sutler.agents.launcher.control_client import ControlClient
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.recovery import read_recovery
from sutler.agents.seeker.records import RESULTS
from sutler.protocols import control
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.moves import Move, name_of
from sutler.protocols.tasks import URGENCY, BookingResult, Task, TaskResult
from sutler.studies.faults.world import LENT, STOCK
from sutler.studies.scenario import ATTRIBUTES, RESOURCES

AMENDED_SHARE = 0.2
FOLLOWED_SHARE = 0.1
"""Of the tasks that hold something, those that are made firm, handed over, received or cancelled."""
KEPT_SHARE = 0.1
"""The tasks that outlive their batch. The rest are released, so that stock keeps coming back."""
SWEPT_SHARE = 0.3
"""Of those, how many are released with each later batch."""


class Phone:
    """Says yes to whatever it is asked, and notes the tasks that it is told it has made."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.orders: Counter[str] = Counter()
        self.confirmed: dict[str, set[str]] = defaultdict(set)

    def order(self, member: str, text: str) -> None:
        self.orders[member] += 1
        self.context.outbox.append((self.context.coalition.address(member), text))

    def receive(self, sender: str, body: str) -> None:
        if question := re.match(r"(#\d+) from", body):
            self.context.outbox.append((sender, f"{question[1]} yes"))
        elif body.endswith(("Reply yes or no.", "reply: again.")):
            self.context.outbox.append((sender, "again" if body.endswith("again.") else "yes"))
        elif made := re.match(r"Done\. It is task (\w+)", body):
            self.confirmed[sender.partition("@")[0]].add(made[1])

    def set_online(self, online: bool) -> None:
        self.context.online = online


class Workload:
    def __init__(
        self, coalition: Coalition, state: Path, clients: Mapping[str, ControlClient], rng: Random
    ) -> None:
        self._coalition, self._state, self._clients, self._rng = coalition, state, clients, rng
        self.submitted: dict[str, set[str]] = {name: set() for name in coalition.named("seeker")}
        self.commands: Counter[str] = Counter()
        self._busy: set[tuple[str, str]] = set()

    async def work(self, seeker: str, tasks: Sequence[Task]) -> None:
        """One batch's life: it is requested, partly amended and collected, and mostly released."""
        rng, ids = self._rng, [task.id for task in tasks]
        self._busy.update((seeker, id) for id in ids)
        await self.request(seeker, tasks)
        amended = [self._amended(task) for task in tasks if rng.random() < AMENDED_SHARE]
        self.commands["amend"] += len(amended)
        await self.request(seeker, amended)
        holding = [result for result in await self._outcomes(seeker, ids) if result.bookings]
        followed = (result for result in holding if rng.random() < FOLLOWED_SHARE)
        await asyncio.gather(*(self._follow(result, rng.choice(result.bookings)) for result in followed))
        await self._release(seeker, [id for id in ids if rng.random() > KEPT_SHARE])
        self._busy.difference_update((seeker, id) for id in ids)

    async def request(self, seeker: str, tasks: Sequence[Task]) -> None:
        await self._insist(seeker, control.Submit(list(tasks)))
        self.submitted[seeker].update(task.id for task in tasks)
        await self._outcomes(seeker, [task.id for task in tasks])

    async def sweep(self, seeker: str) -> None:
        """Release some old tasks, whether they were kept, made in chat, or brought back by a backup."""
        with suppress(Failure):
            with Journal.read(journal_path(self._state, seeker)) as journal:
                rows = journal.records(RESULTS, "WHERE json_extract(body, '$.outcome') != 'released'")
                old = [row.id for row in rows if (seeker, row.id) not in self._busy]
            await self._release(seeker, [id for id in old if self._rng.random() < SWEPT_SHARE])

    async def restock(self, phone: Phone) -> None:
        """A recount by command, and an order by phone."""
        rng, providers = self._rng, self._coalition.named("provider")
        goods = rng.choice([resource for resource in RESOURCES if resource != LENT])
        if rng.random() < 0.5:
            phone.order(rng.choice(providers), f"add {goods} {rng.randint(1, 5)}")
        else:
            facts = " ".join(rng.choice(values) for values in ATTRIBUTES.values())
            phone.order(rng.choice(list(self.submitted)), f"need {rng.randint(1, 6)} {goods} {facts}")
        recount = control.Restock("count", rng.choice(RESOURCES), rng.randint(STOCK // 3, STOCK * 3 // 2))
        await self._insist(rng.choice(providers), recount)

    async def resume(self, forgetful: Collection[str]) -> None:
        """As an operator would. A provider that has lost nothing must never need it."""
        for provider in filter(forgetful.__contains__, self._coalition.named("provider")):
            with suppress(Failure):
                with Journal.read(journal_path(self._state, provider)) as journal:
                    record = read_recovery(journal)
                if record.cause and record.waiting == []:
                    await self._insist(provider, control.Resume())

    def _amended(self, task: Task) -> Task:
        rng = self._rng
        return rng.choice(
            [
                replace(task, quantity=rng.randint(1, 8)),
                replace(task, priority=rng.choice(list(URGENCY))),
                replace(task, facts={**task.facts, "location": rng.choice(ATTRIBUTES["location"])}),
            ]
        )

    async def _follow(self, result: TaskResult, booking: BookingResult) -> None:
        seeker, provider, number = result.seeker, booking.provider, booking.booking or 0
        collect = [(seeker, control.Firm(result.id)), (provider, control.Issue(number))]
        stories: list[Sequence[tuple[str, Move]]] = [
            collect[:1],
            [(provider, control.Cancel(number, 1))],
            [*collect, (seeker, control.Receive(result.id)), (provider, control.Return(number))],
        ]
        for member, command in self._rng.choice(stories):
            await self._insist(member, command)

    async def _release(self, seeker: str, tasks: Sequence[str]) -> None:
        await asyncio.gather(*(self._insist(seeker, control.GiveBack(task)) for task in tasks))

    async def _outcomes(self, seeker: str, tasks: list[str]) -> list[TaskResult]:
        """Once none is pending. The list is empty if the seeker has forgotten them."""
        while isinstance(reply := await self._insist(seeker, control.Report(tasks)), control.Outcomes):
            if all(result.outcome != "pending" for result in reply.tasks):
                return reply.tasks
        return []

    async def _insist(self, member: str, command: Move) -> Move | None:
        """Give the command again if the member was out of reach, as a user would. None if it is rejected."""
        client = self._clients[member]
        while not client.shell.ended.done():
            try:
                reply = await client.call(command)
            except BadInput:
                if isinstance(command, control.Submit):
                    raise
                return None
            except Failure:
                continue
            if not isinstance(command, control.Submit | control.Report):
                self.commands[name_of(type(command))] += 1
            return reply
        raise Failure(f"the run lost its connection beside {member}")
