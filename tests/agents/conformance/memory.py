"""The kit against a real core, with no server, on a loop whose clock jumps over every wait."""

import asyncio
import selectors
import tomllib
from functools import partial
from runpy import run_path
from types import SimpleNamespace

from spade.message import Message

from sutler.agents.coalition.public import load_coalition
from sutler.agents.conformance.accounts import approvals, candidates
from sutler.agents.conformance.fixture import FOLDER, is_fixture
from sutler.agents.conformance.runner import Runner, RunOptions
from sutler.agents.conformance.session import Letter, Session, Voice
from sutler.agents.launcher.roles import load_config, start_core
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal
from sutler.protocols.codec import encode
from tests.examples.foreign import SPADE_PROVIDER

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
        coalition, name = self.coalition, self.name
        self._loop = asyncio.get_running_loop()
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
        self._start()
        return await Runner(session, options).run()

    def _clock(self):
        return NEW_YEAR + self._loop.time()

    def _start(self):
        context = Context(self.coalition, self.name, Journal.in_memory(), self._clock)
        self.core, self._alarm = start_core(context, load_config(self.coalition, self.name)), None
        self.core.set_online(True)
        self._settle()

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


class SpadeBench(Bench):
    """The SPADE example's behaviour, or a copy's, with its mailbox and its clock replaced."""

    def __init__(self, path=SPADE_PROVIDER, folder=FOLDER):
        super().__init__("provider", folder)
        self._example = run_path(str(path))

    def _start(self):
        files = (self.coalition.folder / path for path in ("coalition.toml", "members/provider.toml"))
        desk = self._example["Desk"](*(tomllib.loads(path.read_text()) for path in files), ":memory:")
        serve, self._mailbox = self._example["Serve"](desk), asyncio.Queue()
        serve.run.__globals__["time"] = SimpleNamespace(time=self._clock)
        serve.receive, serve.send = lambda timeout: self._mailbox.get(), self._send

        async def for_ever():
            while True:
                await serve.run()

        self._serving = asyncio.create_task(for_ever())

    def _deliver(self, sender, address, body, metadata):
        fields = dict(metadata)
        self._mailbox.put_nowait(Message(address, sender, body, fields.pop("_thread_node", None), fields))

    async def _send(self, message):
        self.sent.append((str(message.to), message.body))
        self._route(str(message.to), message.body, {**message._metadata, "_thread_node": message.thread})
