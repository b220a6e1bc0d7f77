"""Runs a supervisor beside an event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sutler.agents.processes.supervisor import Supervisor


@asynccontextmanager
async def supervising(members: Supervisor) -> AsyncIterator[None]:
    """Enters once every member is ready."""
    await asyncio.to_thread(members.start)
    stop = threading.Event()
    watching = asyncio.ensure_future(asyncio.to_thread(members.run_until, stop.is_set))
    try:
        yield
    finally:
        stop.set()
        await watching
