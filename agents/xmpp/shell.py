"""The networked shell: gives a core its messages and timers, commits its journal, then sends what it said."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol, TypeVar
from xml.etree.ElementTree import Element

from sutler.agents.files.text import printable
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.xmpp.login import Displaced, NoServerYet
from sutler.agents.xmpp.people import read_events
from sutler.agents.xmpp.stanzas import stanza
from sutler.agents.xmpp.stream import Stream, Unreachable
from sutler.protocols.errors import Failure
from sutler.server.access import Credentials

Result = TypeVar("Result")

AGENT_RESOURCE = "sutler-agent-"
LONGEST_RETRY = 1.0
REFUSED_RETRY = 3.0


class Drivable(Protocol):
    """What a shell can drive: a role's core, or a command's client."""

    context: Context

    def receive(self, sender: str, body: str) -> object: ...
    def set_online(self, online: bool) -> None: ...


class Shell:
    """A resource that starts with `AGENT_RESOURCE` takes the account's mail. Any other sends no presence."""

    def __init__(self, core: Drivable, resource: str, credentials: Callable[[], Credentials]) -> None:
        self._core = core
        self._context = context = core.context
        self._credentials = credentials
        self._is_agent = resource.startswith(AGENT_RESOURCE)
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[None] = self._loop.create_future()
        """Done once the shell has stopped, with the exception that stopped it, if any."""
        self.after_commit: list[Callable[[], None]] = []
        self.stream = Stream(
            f"{context.coalition.address(context.name)}/{resource}", self._chat, self.commit_and_send
        )
        self.stream.add_event_handler("message_error", self._bounced)
        if isinstance(core, Core):
            self.stream.took_from_person = partial(self._take_from_person, core)
        self._tasks: set[asyncio.Future[Any]] = set()
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_due = math.inf
        self._warned = self._address = ""
        context.offload = self._offload

    async def open(self, patience: float) -> None:
        """Log in, trying for `patience` seconds while the server is down, and from then on stay logged in."""
        self.commit_and_send()
        end = self._loop.time() + patience
        while True:
            try:
                await self._log_in()
                break
            except (Unreachable, NoServerYet) as error:
                if self._loop.time() >= end:
                    raise
                self._warn(f"{error}; trying again" + (f" for {patience:g} s" if patience < math.inf else ""))
                await asyncio.sleep(random.uniform(0.2, 0.4))
        self.supervise(self._stay_connected())

    async def close(self) -> None:
        self.end()
        await self.stream.hang_up(grace=0.5)

    def end(self, error: BaseException | None = None) -> None:
        """Stop for good. After an error nothing more is committed or sent."""
        if self.ended.done():
            return
        if error:
            self.ended.set_exception(error)
            self.ended.exception()  # whoever awaits it is told; if no one does, the cause was raised already
            self.stream.abort()
        else:
            self.ended.set_result(None)
        for task in self._tasks:
            task.cancel()
        if self._alarm:
            self._alarm.cancel()

    def supervise(self, work: Awaitable[object]) -> None:
        """Run alongside, and stop the shell if it fails."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)

    async def wait(self, future: "asyncio.Future[Result]") -> Result:
        """The future's result, unless the shell stops first."""
        either: list[asyncio.Future[Any]] = [future, self.ended]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.ended.done():
            self.ended.result()
        if not future.done():
            raise Failure(f"{self._context.name} was stopped")
        return future.result()

    def commit_and_send(self, action: Callable[[], object] | None = None) -> None:
        """After the action and any timers that are due: one commit, then one write."""
        if self.ended.done():
            return
        context = self._context
        try:
            if action:
                action()
            context.timers.fire(context.clock())
            outgoing = context.drain()
            if outgoing and context.online:
                self.stream.write("".join([stanza(address, content) for address, content in outgoing]))
            for callback in self.after_commit:
                callback()
        except Exception as error:
            self.end(error)
            return
        due = context.timers.next()
        if due is not None and due < self._alarm_due:
            if self._alarm:
                self._alarm.cancel()
            # The loop's clock stops while a machine sleeps, unlike the wall clock, so wake every 5 s.
            self._alarm_due, self._alarm = (
                due,
                self._loop.call_later(min(due - context.clock(), 5), self._ring),
            )

    def _ring(self) -> None:
        self._alarm_due = math.inf
        self.commit_and_send()

    def _chat(self, sender: str, body: str) -> None:
        try:
            # A reply to a command that has since logged out is rerouted to us, and must not be answered.
            if not self.ended.done() and sender != self._address:
                self._core.receive(sender, body)
        except Exception as error:
            self.end(error)

    def _take_from_person(self, core: Core[Any], sender: str, element: Element) -> bool:
        person = sender.partition("/")[0]
        hear = core.router.people.get(person)
        try:
            if hear and not self.ended.done():
                for event in read_events(element):
                    hear(sender, person, event)
        except Exception as error:
            self.end(error)
        return hear is not None

    async def _log_in(self) -> None:
        await self.stream.log_in(self._credentials())
        self._address = self.stream.boundjid.full
        if self._is_agent:
            await self.stream.claim_account(AGENT_RESOURCE)
            await self.stream.become_available()
        self.commit_and_send(partial(self._core.set_online, True))
        if self._is_agent:
            await self.stream.answers(self.stream.boundjid.domain)  # by then the server routes mail to us

    async def _stay_connected(self) -> None:
        while True:
            trouble = await self.stream.until_lost()
            if isinstance(trouble, Displaced):
                raise trouble
            self.commit_and_send(partial(self._core.set_online, False))
            self._warn("lost the server; reconnecting")
            pause = 0.1
            while pause:
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = await self._reconnect(pause)
            self._warn("connected again")

    async def _reconnect(self, pause: float) -> float:
        """The pause before the next try; 0 on success."""
        try:
            await self._log_in()
        except Displaced:
            raise
        except Unreachable:
            return min(2 * pause, LONGEST_RETRY)
        except Failure as error:
            self._warn(f"{error}; still trying")
            return REFUSED_RETRY
        return 0

    def _offload(self, work: Callable[[], Result], then: Callable[[Result], None]) -> None:
        async def run() -> None:
            self.commit_and_send(partial(then, await asyncio.to_thread(work)))

        self.supervise(run())

    def _task_done(self, task: "asyncio.Future[Any]") -> None:
        self._tasks.remove(task)
        if not task.cancelled() and task.exception():
            self.end(task.exception())

    def _bounced(self, message: Any) -> None:
        """Members that are down are expected, and get repeats. A person's address may simply be wrong."""
        if message["from"].bare not in self._context.coalition.by_address:
            self._warn(f"a message to {message['from'].bare} came back: {message['error']['condition']}")

    def _warn(self, text: str) -> None:
        if text != self._warned:
            self._context.log.warning("%s", printable(text))
        self._warned = text
