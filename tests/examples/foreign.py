"""Agents that share no code with ours."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE

import msgspec

from sutler.agents.coalition.public import load_coalition
from sutler.agents.xmpp.login import find_credentials

SPADE_PROVIDER = Path(__file__).parents[2] / "examples" / "spade_provider.py"


@asynccontextmanager
async def spade_provider(folder, name):
    """The example, as a process of its own."""
    process = await asyncio.create_subprocess_exec(
        sys.executable, SPADE_PROVIDER, folder, name, folder / "spade.sqlite", stdin=PIPE, stdout=PIPE
    )
    try:
        process.stdin.write(
            msgspec.json.encode(find_credentials(load_coalition(folder), folder / "state", name))
        )
        process.stdin.close()
        assert await asyncio.wait_for(process.stdout.readline(), 60) == b"ready\n"
        yield
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
