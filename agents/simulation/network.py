"""Drives the real cores with no server, no disk and a clock that jumps to whatever is due next."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sutler.agents.coalition.public import Coalition
from sutler.agents.launcher.results import Results, gather
from sutler.agents.launcher.roles import start_core
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.core import Seeker
from sutler.protocols.codec import encode
from sutler.protocols.tasks import Task

Letter = tuple[str, str, str]
"""Sender, recipient and body."""


class InMemoryNetwork:
    """`files` holds the private file of each member that takes part."""

    def __init__(self, coalition: Coalition, files: Mapping[str, Any], now: float | None = None) -> None:
        self.coalition = coalition
        self.now = time.time() if now is None else now
        self.in_transit: deque[Letter] = deque()
        self.outsiders: dict[str, Callable[[str, str], None]] = {}
        """By address, whoever else takes mail, such as an owner. Each is given the sender and the body."""
        self.cores: dict[str, Core[Any]] = {}
        for name, config in files.items():
            self.start(name, config, Journal.in_memory())

    def start(self, name: str, config: Any, journal: Journal) -> None:
        core = self.cores[name] = start_core(Context(self.coalition, name, journal, lambda: self.now), config)
        core.set_online(True)
        self.collect(core)

    def seeker(self, name: str) -> Seeker:
        core = self.cores[name]
        assert isinstance(core, Seeker)
        return core

    def resource(self, seeker: str, tasks: Iterable[Task]) -> None:
        """Give a seeker tasks, and run until nothing is in motion."""
        self.seeker(seeker).intake.submit(list(tasks))
        self.run(until=self.at_rest)

    def at_rest(self) -> bool:
        return not any(isinstance(core, Seeker) and core.scheduler.busy for core in self.cores.values())

    def run(self, until: Callable[[], bool] = lambda: False, seconds: float = float("inf")) -> None:
        """Deliver mail and fire timers until the condition holds, the time is up or nothing is left to do."""
        end = self.now + seconds
        for core in self.cores.values():
            self.collect(core)
        while True:
            while self.in_transit:
                self.deliver(self.in_transit.popleft())
            if until() or not self.advance(end):
                return

    def deliver(self, letter: Letter) -> None:
        sender, recipient, body = letter
        address = recipient.partition("/")[0]
        if outsider := self.outsiders.get(address):
            outsider(sender, body)
        elif core := self.cores.get(self.coalition.by_address.get(address, "")):
            core.receive(sender, body)
            core.context.timers.fire(self.now)
            self.collect(core)

    def advance(self, end: float) -> bool:
        """Jump to the next timer and fire it, unless none is due by `end`."""
        timers = [
            (due, core) for core in self.cores.values() if (due := core.context.timers.next()) is not None
        ]
        due, core = min(timers, key=lambda timer: timer[0], default=(end, None))
        if core is None or due > end:
            self.now = end if end < float("inf") else self.now
            return False
        self.now = max(self.now, due)
        core.context.timers.fire(self.now)
        self.collect(core)
        return True

    def collect(self, core: Core[Any]) -> None:
        """Post what a core has said. Nothing here can crash, so its journal need not commit first."""
        context = core.context
        if context.outbox:
            sender = self.coalition.address(context.name)
            for recipient, message in context.outbox:
                self.in_transit.append(
                    (sender, recipient, message if isinstance(message, str) else encode(message))
                )
            context.outbox.clear()

    def results(self) -> Results:
        for core in self.cores.values():
            core.stop()
        return gather((core.context.journal for core in self.cores.values()), self.coalition.seed)
