"""Sends commands to a running agent, over `sutler.control/1`."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition
from sutler.agents.launcher.calls import REPORT_BATCH
from sutler.agents.runtime.commands import COMMANDS
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.routing import Router
from sutler.agents.xmpp.login import find_credentials
from sutler.agents.xmpp.shell import Shell
from sutler.agents.xmpp.stream import Unreachable
from sutler.protocols.control import Receive, Rejected
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.moves import Move

Result = TypeVar("Result")

FIRST_SILENCE_LIMIT = 6.0
"""Seconds to wait for an agent that has yet to show that it is running."""


class ControlClient(Opener[None]):
    batch = REPORT_BATCH

    def __init__(self, coalition: Coalition, state: Path, name: str) -> None:
        context = Context(coalition, name, Journal.in_memory(), time.time)
        context.log = logging.getLogger("sutler")
        super().__init__(context, COMMANDS)
        self._address = coalition.address(name)
        self._replies: dict[str, asyncio.Future[Move]] = {}
        self._heard = False
        resource = f"sutler-command-{context.new_id()}"
        self.shell = Shell(_ClientCore(self), resource, partial(find_credentials, coalition, state, name))

    async def call(self, command: Move) -> Move:
        """The agent's reply. A rejection is raised as `BadInput`."""
        if "expires" in command.__struct_fields__:  # it must not take effect after we have given up on it
            command = replace(command, expires=time.time() + FIRST_SILENCE_LIMIT - 1)
        future = self._replies[self.begin(self._address, command, None).id] = (
            asyncio.get_running_loop().create_future()
        )
        self.shell.commit_and_send()
        reply: Move = await self.shell.wait(future)
        if isinstance(reply, Rejected):
            raise BadInput(*reply.problems)
        return reply

    def silence_limit(self) -> float:
        return max(FIRST_SILENCE_LIMIT, super().silence_limit()) if self._heard else FIRST_SILENCE_LIMIT

    def replied(self, dialogue: Dialogue[None], reply: Move) -> None:
        self._heard = True
        self.table.delete(dialogue.id)
        if (future := self._replies.pop(dialogue.id, None)) and not future.done():
            future.set_result(reply)

    def abandoned(self, dialogue: Dialogue[None], fault: str | None) -> None:
        name, folder = self.context.name, self.context.coalition.folder
        silent = (
            f"does not answer. Is it running? `sutler up {folder}` or `sutler run {folder} {name}` starts it."
        )
        if getattr(move := dialogue.turns[0].move, "expires", None):
            record = "why" if isinstance(move, Receive) else "stock"
            silent += f"\nIf it was running, look at `sutler {record}` before you record this again."
        if not (future := self._replies.pop(dialogue.id)).done():
            future.set_exception(Failure(f"{name} {fault or silent}"))


class _ClientCore:
    def __init__(self, client: ControlClient) -> None:
        self._client = client
        self.context = context = client.context
        self._router = Router()
        self._router.add(client, [context.coalition.address(context.name)])

    def receive(self, sender: str, body: str) -> None:
        self._router.receive(sender, body)

    def set_online(self, online: bool) -> None:
        self.context.online = online
        self._client.connected()


def call_running(
    coalition: Coalition, state: Path, name: str, call: Callable[[ControlClient], Awaitable[Result]]
) -> Result:
    """Log in beside the agent `name`, await `call` with the client, and log out."""

    async def run() -> Result:
        async with command(coalition, state, name) as client:
            return await call(client)

    return asyncio.run(run())


@asynccontextmanager
async def command(coalition: Coalition, state: Path, name: str) -> AsyncIterator[ControlClient]:
    """A client that is logged in beside the agent `name`."""
    client = ControlClient(coalition, state, name)
    try:
        try:
            await client.shell.open(patience=0)
        except Unreachable as error:
            raise Failure(f"{error}. Is {name} running? `sutler up {coalition.folder}` starts it.") from None
        yield client
    finally:
        await client.shell.close()
        client.context.journal.close()
