"""The way to a member's commands from within its own process."""

import asyncio
import sys
from collections.abc import Callable

from sutler.agents.xmpp.agent import SutlerAgent
from sutler.protocols.moves import Move


class LocalChannel:
    batch = sys.maxsize

    def __init__(self, agent: SutlerAgent) -> None:
        self._core, self._shell = agent.core, agent.shell

    async def call(self, command: Move) -> Move:
        commands = self._core.commands
        commands.execute(command)
        await self.until(lambda: commands.answerable(command))
        return commands.answer(command)

    async def until(self, condition: Callable[[], bool]) -> None:
        """Return once the condition holds of what is on the disk. Raises whatever stops the agent first."""
        met: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def check() -> None:
            if not met.done() and condition():
                met.set_result(None)

        self._shell.after_commit.append(check)
        try:
            self._shell.commit_and_send()
            await self._shell.wait(met)
            self._core.context.journal.sync()
        finally:
            self._shell.after_commit.remove(check)
