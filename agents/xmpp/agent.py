"""The SPADE agent that every member is. It closes SPADE's traps, which the tests pin down one by one."""

import asyncio
from collections.abc import Callable
from typing import Any

from spade.agent import Agent
from spade.message import Message
from spade.presence import PresenceManager

from sutler.agents.runtime.core import Core
from sutler.agents.xmpp.shell import AGENT_RESOURCE, Shell
from sutler.server.access import Credentials
from sutler.server.litter import remove_upload_folder

remove_upload_folder()

MAILBOX_SIZE = 1000
PATIENCE = 20.0


class _Wire:
    """Takes the place of SPADE's container, which would hand a message to a neighbour without sending it."""

    async def send(self, message: Message, behaviour: Any) -> None:
        await behaviour._xmpp_send(message)


class SutlerAgent(Agent):
    """Runs a role's core. Ordinary behaviours can be added, and see the messages that they match."""

    def __init__(
        self, core: Core[Any], credentials: Callable[[], Credentials], patience: float = PATIENCE
    ) -> None:
        """`credentials` is asked before each login. `patience` is how long `start` waits for the server."""
        context = core.context
        policy = asyncio.get_event_loop_policy()
        super().__init__(context.coalition.address(context.name), "", verify_security=True)
        asyncio.set_event_loop_policy(policy)  # SPADE's container installs a policy and a loop of its own
        self.container.unregister(str(self.jid))
        self.set_container(_Wire())  # type: ignore[arg-type]
        self.set_loop(asyncio.get_running_loop())
        asyncio.set_event_loop(self.loop)
        self.core = core
        self._patience = patience
        # The resource names the journal's very file: a restart displaces its own stale session, and no other.
        resource = f"{AGENT_RESOURCE}{int(core.status.created * 1e6):x}-{context.journal.inode:x}"
        self.shell = Shell(core, resource, credentials)
        self.client = self.shell.stream  # type: ignore[assignment]
        self.presence = PresenceManager(agent=self, approve_all=False)
        self.shell.stream.add_event_handler("message", self._message_received)
        self.shell.stream.add_event_handler("message_error", self._bounce_received)

    async def start(self, auto_register: bool = False) -> None:
        """Behaviours are ready before the first message can come. There is no registration."""
        await self.setup()
        try:
            await self.shell.open(self._patience)
        except BaseException:
            await self.shell.close()
            raise
        self._alive.set()
        self.shell.ended.add_done_callback(lambda _: self._alive.clear())
        for behaviour in self.behaviours:
            behaviour.start()

    async def stop(self) -> None:
        for behaviour in self.behaviours:
            behaviour.kill()
        if self.web.runner:
            await self.web.runner.cleanup()
        self.core.context.timers.clear()  # so that nothing happens after the core's last word
        self.shell.commit_and_send(self.core.stop)
        await self.shell.close()

    def add_behaviour(self, behaviour: Any, template: Any = None) -> None:
        super().add_behaviour(behaviour, template)
        behaviour.queue = _Mailbox()
        self.shell.stream.listeners_want_all = True

    def remove_behaviour(self, behaviour: Any) -> None:
        """SPADE calls this when a behaviour ends, however it ends. One that raised stops the agent."""
        if self.has_behaviour(behaviour):
            super().remove_behaviour(behaviour)
        if isinstance(behaviour.exit_code, Exception):
            self.shell.end(behaviour.exit_code)

    def dispatch(self, msg: Message) -> list[asyncio.Task[Any]]:
        for behaviour in self.behaviours:
            if behaviour.match(msg):
                behaviour.queue.put_nowait(msg)
        return []

    def _bounce_received(self, stanza: Any) -> None:
        """A behaviour sees a bounce as a message whose metadata has `error`."""
        message: Any = Message.from_node(stanza)
        message.set_metadata("error", stanza["error"]["condition"])
        self.dispatch(message)

    def _message_received(self, msg: Any) -> list[asyncio.Task[Any]]:
        return [] if msg["type"] == "error" else super()._message_received(msg)


class _Mailbox(asyncio.Queue[Message]):
    """Drops its oldest message when full."""

    def put_nowait(self, item: Message) -> None:
        if self.qsize() >= MAILBOX_SIZE:
            self.get_nowait()
        super().put_nowait(item)
