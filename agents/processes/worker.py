"""A process that hosts one member or several, each on its own connection."""

import asyncio
import logging
import multiprocessing
import signal
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sutler.agents.launcher.member import open_member
from sutler.agents.launcher.memory import RestartNeeded
from sutler.agents.processes.events import WorkerEvent
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.xmpp.login import Displaced
from sutler.protocols.errors import BadInput, Failure


async def run_member(
    folder: Path,
    state: Path,
    name: str,
    once: bool,
    patience: float,
    tell: Callable[[WorkerEvent], None],
    follow_work: bool = False,
) -> None:
    """Run until cancelled or, with `once`, until it has no task left."""
    while True:
        try:
            async with open_member(folder, name, state=state, patience=patience) as member:
                tell(WorkerEvent(name, "ready"))
                while member.agent.core.status.role == "seeker":
                    await member.finished()
                    tell(WorkerEvent(name, "finished"))
                    if once or not follow_work:
                        break
                    await member.busy()
                    tell(WorkerEvent(name, "busy"))
                if not once:
                    await member.run_forever()
            return
        except RestartNeeded:
            logging.getLogger(f"sutler.{name}").info("starting again, to take up new names")


async def until_signalled(work: Coroutine[Any, Any, None], signals: Sequence[signal.Signals]) -> None:
    """Run the work, ending it cleanly at any of the signals."""
    task = asyncio.create_task(work)

    def stop() -> None:
        if not task.cancelling():
            task.cancel()

    loop = asyncio.get_running_loop()
    for number in signals:
        loop.add_signal_handler(number, stop)
    if parent := multiprocessing.parent_process():  # a supervisor that is killed can't signal us
        loop.add_reader(parent.sentinel, stop)
    with suppress(asyncio.CancelledError):
        await task


def host(folder: Path, state: Path, names: Sequence[str], log_level: int, supervisor: Connection) -> None:
    """A supervised process's whole life. If one member fails, the rest stop too, and all start again."""
    log_to_terminal(log_level)

    def tell(event: WorkerEvent) -> None:
        with suppress(OSError):
            supervisor.send(event)

    async def run(name: str) -> None:
        try:
            await run_member(folder, state, name, False, float("inf"), tell, follow_work=True)
        except Displaced as error:
            tell(WorkerEvent(name, "displaced", str(error)))
        except (BadInput, Failure) as error:
            tell(WorkerEvent(name, "bad-input" if isinstance(error, BadInput) else "failed", str(error)))
            raise

    async def run_all() -> None:
        async with asyncio.TaskGroup() as group:
            for name in names:
                group.create_task(run(name))

    try:
        asyncio.run(until_signalled(run_all(), [signal.SIGTERM]))
    except* (BadInput, Failure):
        sys.exit(1)
