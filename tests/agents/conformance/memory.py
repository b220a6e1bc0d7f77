"""The kit against a real core, with no server, on a loop whose clock jumps over every wait."""

import asyncio
import selectors
from functools import partial

from sutler.agents.coalition.public import load_coalition
from sutler.agents.conformance.accounts import approvals, candidates
from sutler.agents.conformance.fixture import FOLDER, is_fixture
from sutler.agents.conformance.runner import Runner, RunOptions
from sutler.agents.conformance.session import Letter, Session, Voice
from sutler.agents.launcher.roles import load_config, start_core
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal
from sutler.protocols.codec import encode

NEW_YEAR = 1.8e9


class _Hasty(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._hasty = _Hasty()
        super().__init__(self._hasty)

    def time(self):
        return self._hasty.now


class Bench:
    """`tamper(address, body)` gives the bodies that leave the core in place of each that it sends."""

    def __init__(self, name, folder=FOLDER, tamper=lambda address, body: [body], without=()):
        self.name, self.coalition = name, load_coalition(folder)
        self._tamper, self._without = tamper, without
        self.sent, self.received = [], []

    def run(self, *only, **options):
        with asyncio.Runner(loop_factory=_Loop) as runner:
            return runner.run(self._run(RunOptions(only, **options)))

    async def _run(self, options):
        coalition, name, loop = self.coalition, self.name, asyncio.get_running_loop()
        self._loop, self._alarm = loop, None
        context = Context(coalition, name, Journal.in_memory(), lambda: NEW_YEAR + loop.time())
        self.core = start_core(context, load_config(coalition, name))
        self.core.set_online(True)
        session = self._session = Session(coalition, name, is_fixture(coalition, name))
        cast = {"self": name}
        for part, accounts in candidates(coalition, name).items():
            if free := [account for account in accounts if account not in cast.values()]:
                cast[part] = free[0]
        cast["twin"] = cast["member"]
        for part in cast.keys() - set(self._without):
            sender = f"{coalition.address(cast[part])}/{part}"
            session.voices[part] = Voice(cast[part], partial(self._deliver, sender))
        if session.role == "provider":
            session.risk = approvals(coalition, name, cast["member"])
        self._settle()
        return await Runner(session, options).run()

    def _deliver(self, sender, address, body, metadata):
        self.received.append(body)
        self.core.receive(sender, body)
        self._settle()

    def _settle(self):
        context = self.core.context
        context.timers.fire(context.clock())
        for address, message in context.drain():
            body, metadata = message, {}
            if not isinstance(message, str):
                body, performative = encode(message), message.move.performative
                metadata = {
                    "performative": performative,
                    "protocol": message.protocol,
                    "_thread_node": message.dialogue,
                }
            self.sent.append((address, body))
            for each in self._tamper(address, body):
                self._route(address, each, metadata)
        if self._alarm:
            self._alarm.cancel()
        if (due := context.timers.next()) is not None:
            self._alarm = self._loop.call_later(due - context.clock() + 1e-5, self._settle)

    def _route(self, address, body, metadata):
        bare, _, resource = address.partition("/")
        for part, voice in self._session.voices.items():
            present = self._session.is_present(part)
            if self.coalition.address(voice.account) == bare and (
                part == resource or (present and not resource)
            ):
                self._session.mail.put_nowait(Letter(part, f"{self._session.address}/agent", body, metadata))
