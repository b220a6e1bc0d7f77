"""Keeps seekers competing for scarce stock while faults strike, then lets things settle and audits."""

import asyncio
import logging
import os
import signal
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from random import Random
from unittest import mock

from msgspec import Struct

from sutler.agents.coalition.public import load_coalition
from sutler.agents.files.observations import read_observations
from sutler.agents.launcher.control_client import ControlClient, command
from sutler.agents.processes.hosting import Host
from sutler.agents.processes.supervisor import Supervisor
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.status import STATUS
from sutler.agents.xmpp.login import find_credentials
from sutler.agents.xmpp.shell import AGENT_RESOURCE, Shell
from sutler.protocols.errors import Failure
from sutler.protocols.tasks import Task
from sutler.server.access import Access
from sutler.studies.faults import audit
from sutler.studies.faults.forgetting import Forgetting
from sutler.studies.faults.injector import FaultInjector
from sutler.studies.faults.relay import Relay
from sutler.studies.faults.workload import Phone, Workload
from sutler.studies.faults.world import STOCK, World
from sutler.studies.scenario import OWNER, RESOURCES
from sutler.studies.supervising import supervising

TIMEOUTS = "reply = 4\nquestion = 8\noffer = 3\nwait = 8"
"""Short, so that lapses and give-ups happen."""
FORGETFUL = ("seeker-2", "provider-2", "provider-3")
"""Only these lose journals, so that the others' stay whole for the audit."""
BACKUP_SHARE = 0.2
BATCHES_AHEAD = 6
"""So many of a seeker's batches may be under way. A slow machine then takes longer, and does the same."""
SECONDS_PER_FAULT = 0.8
SETTLE_SECONDS = 120
OUTAGE_SECONDS = 2.5


class FaultReport(Struct):
    tasks: int
    faults: dict[str, int]
    outcomes: dict[str, int]
    dialogues: int
    given_up: int
    """Dialogues that a seeker abandoned to silence."""
    approvals: int
    commands: dict[str, int]
    """Those that were carried out, by kind."""
    movements: dict[str, int]
    """The entries that the providers' ledgers have in the end, by kind."""
    chat_tasks: int
    recoveries: list[float]
    """Seconds from the server's return until all agents were online and each seeker had done a new task."""
    problems: list[str]


class FaultRun:
    def __init__(self, folder: Path, tasks: int, faults: int, seed: int, outages: int = 5) -> None:
        self._scenario = World(
            seekers=3,
            providers=4,
            coordinators=3,
            seed=seed,
            stock=STOCK,
            approvals=True,
            interval=SECONDS_PER_FAULT / 3,
            readings=3 * faults + 1,
            timeouts=TIMEOUTS,
        )
        self._scenario.write(folder)
        self._coalition, self._state = load_coalition(folder), folder / "state"
        self._faults, self._outages, self._rng = faults, outages, Random(seed)
        self._plans = {
            name: self._scenario.tasks(name, (tasks + number) // 3)
            for number, name in enumerate(self._scenario.names("seeker"))
        }
        self._clients: dict[str, ControlClient] = {}
        self._workload = Workload(self._coalition, self._state, self._clients, self._rng)
        self._crashes: list[str] = []
        self._forgetting = Forgetting(self._state, FORGETFUL)
        context = Context(self._coalition, OWNER, Journal.in_memory(), time.time)
        context.log = logging.getLogger("sutler")
        self._phone = Phone(context)

    async def run(self, progress: Callable[[int], None]) -> FaultReport:
        async with AsyncExitStack() as stack:
            server = stack.enter_context(Host(self._coalition, self._state)).server
            relay = Relay(server.port)
            listener = await relay.listen()
            stack.callback(listener.close)
            address = {"SUTLER_HOST": "127.0.0.1", "SUTLER_PORT": str(listener.sockets[0].getsockname()[1])}
            stack.enter_context(mock.patch.dict(os.environ, address, SUTLER_CA=str(Access(self._state).ca)))
            members = stack.enter_context(
                Supervisor(self._coalition, self._state, list(self._coalition.members), quiet=True)
            )
            injector = FaultInjector(server, members, relay, self._forgetting, self._rng)
            members.periodic.append(injector.poll)
            members.on_error = self._crashes.append
            await stack.enter_async_context(supervising(members))
            stack.callback(injector.thaw_all)
            await self._join(stack)
            try:
                await self._strike_while_working(injector, progress)
            except* Failure as failures:
                raise failures.exceptions[0] from None
            await self._settle()
            recoveries = [await self._outage(injector, server.pid, number) for number in range(self._outages)]
            await self._settle()
        return self._verdict(dict(injector.counts), recoveries)

    async def _join(self, stack: AsyncExitStack) -> None:
        credentials = partial(find_credentials, self._coalition, self._state, OWNER)
        self._phone_shell = Shell(self._phone, AGENT_RESOURCE, credentials)
        stack.push_async_callback(self._phone_shell.close)
        await self._phone_shell.open(10)
        for name in (*self._plans, *self._coalition.named("provider")):
            self._clients[name] = await stack.enter_async_context(command(self._coalition, self._state, name))

    async def _strike_while_working(self, injector: FaultInjector, progress: Callable[[int], None]) -> None:
        """Each fault follows hard on a batch of new tasks, so that it finds dialogues in flight."""
        workload, rng = self._workload, self._rng
        batches: list[asyncio.Task[None]] = []
        async with asyncio.TaskGroup() as group:
            operator = group.create_task(self._keep_watch())
            for number in range(self._faults):
                while sum(not batch.done() for batch in batches) >= BATCHES_AHEAD * len(self._plans):
                    await asyncio.sleep(0.1)
                for name, plan in self._plans.items():
                    first, last = (len(plan) * each // self._faults for each in (number, number + 1))
                    batches.append(group.create_task(workload.work(name, plan[first:last])))
                    group.create_task(workload.sweep(name))
                group.create_task(workload.restock(self._phone))
                await asyncio.sleep(rng.uniform(0.005, 0.1))
                self._phone_shell.commit_and_send()
                if rng.random() < BACKUP_SHARE:
                    with suppress(Failure):  # its journal may have just been deleted
                        self._forgetting.back_up(rng.choice(FORGETFUL))
                await injector.strike()
                progress(number + 1)
                await asyncio.sleep(rng.uniform(0.5, 1.5) * SECONDS_PER_FAULT)
            await asyncio.wait(batches)
            operator.cancel()

    async def _keep_watch(self) -> None:
        """A member that stops by itself ends the run, which would otherwise wait for it for ever."""
        resuming = None
        while not self._crashes:
            await asyncio.sleep(0.5)
            if not resuming or resuming.done():
                resuming = asyncio.create_task(self._workload.resume(FORGETFUL))
        raise Failure("\n".join([f"the journals are kept in {self._coalition.folder}", *self._crashes]))

    async def _outage(self, injector: FaultInjector, pid: int, number: int) -> float:
        injector.hold_server = True
        os.kill(pid, signal.SIGKILL)
        await asyncio.sleep(OUTAGE_SECONDS)
        returned = time.monotonic()
        injector.hold_server = False
        probe = Task(f"probe{number}", RESOURCES[1], facts=self._scenario.tasks("probe", 1)[0].facts)
        await asyncio.gather(*(self._workload.request(name, [probe]) for name in self._plans))
        while not all(map(self._online, self._coalition.members)):
            await asyncio.sleep(0.05)
        return time.monotonic() - returned

    def _online(self, name: str) -> bool:
        with Journal.read(journal_path(self._state, name)) as journal:
            return any(status.online for status in journal.records(STATUS))

    async def _settle(self) -> None:
        end = time.monotonic() + SETTLE_SECONDS
        while await asyncio.to_thread(self._audit) and time.monotonic() < end:
            await self._workload.resume(FORGETFUL)
            await asyncio.sleep(1)

    def _journals(self, stack: ExitStack) -> audit.Journals:
        paths = {name: journal_path(self._state, name).resolve().as_uri() for name in self._coalition.members}
        return {
            name: stack.enter_context(closing(sqlite3.connect(f"{uri}?mode=ro", uri=True)))
            for name, uri in paths.items()
        }

    def _audit(self) -> list[str]:
        readings = read_observations(self._coalition.folder / "readings.csv")
        opening = {name: dict.fromkeys(RESOURCES, STOCK) for name in self._scenario.names("provider")}
        if not all(journal_path(self._state, name).exists() for name in FORGETFUL):
            return ["a member whose journal was deleted has not started again"]
        with ExitStack() as stack:
            journals = self._journals(stack)
            return [
                *audit.audit_tasks(journals, self._workload.submitted, FORGETFUL),
                *audit.audit_chat(journals, self._phone.orders, self._phone.confirmed, FORGETFUL),
                *audit.audit_grants(journals, FORGETFUL),
                *audit.audit_queues(journals, self._plans),
                *audit.audit_stock(journals, opening),
                *audit.audit_history(journals, opening.keys() - FORGETFUL),
                *audit.audit_observations(
                    journals, {f"coordinator-{owner}": values for owner, values in readings.items()}
                ),
            ]

    def _verdict(self, faults: dict[str, int], recoveries: list[float]) -> FaultReport:
        with ExitStack() as stack:
            journals = self._journals(stack)
            rows = {
                table: [row for journal in journals.values() for row in audit.read(journal, table).values()]
                for table in ("results", "tasks", "requests", "ledger")
            }
        tried = [tried for task in rows["tasks"] for tried in task.get("attempts", [])]
        return FaultReport(
            tasks=sum(map(len, self._workload.submitted.values())),
            faults=faults,
            outcomes=Counter(result["outcome"] for result in rows["results"]),
            dialogues=len(tried),
            given_up=sum(attempt.get("silent", False) for attempt in tried),
            approvals=sum(request["note"].get("approved", False) for request in rows["requests"]),
            commands=self._workload.commands,
            movements=Counter(entry["kind"] for entry in rows["ledger"]),
            chat_tasks=sum(map(len, self._phone.confirmed.values())),
            recoveries=recoveries,
            problems=[*self._crashes, *self._audit()],
        )
