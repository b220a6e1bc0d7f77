"""Real parts for tests: Prosody, the `sutler` command, and a plain XMPP client of its own."""

import asyncio
import json
import ssl
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import slixmpp

from sutler.agents.coalition.public import load_coalition
from sutler.agents.processes.hosting import Host
from sutler.agents.xmpp.login import find_credentials

SUTLER = str(Path(sys.executable).with_name("sutler"))


def sutler(*arguments, status=0, **options):
    """Run the command, and check its exit status and that it printed no traceback."""
    done = subprocess.run(
        [SUTLER, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextmanager
def background(*arguments, log, **options):
    """The command as a process whose standard error goes to the file `log`. It is ended with the block."""
    with log.open("a") as errors:
        command = [SUTLER, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, **options)
    with process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.communicate(timeout=10)
            except ValueError:  # the test has read its output already
                process.wait(10)
            finally:
                process.kill()


@contextmanager
def serving(folder):
    """A real Prosody for the coalition in `folder`."""
    with Host(load_coalition(folder), folder / "state") as host:
        yield host.server


def wait_for(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "timed out"
        time.sleep(0.05)
    return result


async def eventually(condition, seconds=60):
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


class Plain(slixmpp.ClientXMPP):
    """Sends and receives bodies, as any chat client could."""

    def __init__(self, credentials):
        trust = ssl.create_default_context(cafile=credentials.ca)
        super().__init__(credentials.jid, credentials.password, ssl_context=trust)
        self.enable_direct_tls = False
        self.register_plugin("xep_0199")
        self.inbox = asyncio.Queue()
        self.add_event_handler("message", self.inbox.put_nowait)

    def say(self, name, body):
        text = body if isinstance(body, str) else json.dumps(body)
        self.send_message(name if "@" in name else f"{name}@localhost", text, mtype="chat")

    async def hear(self):
        return (await asyncio.wait_for(self.inbox.get(), 30))["body"]

    async def ask(self, name, dialogue, n, move, protocol="sutler.resourcing/1", **fields):
        """Send one move, and give the reply's own fields."""
        self.say(name, {"protocol": protocol, "dialogue": dialogue, "n": n, "move": move, **fields})
        while (reply := json.loads(await self.hear()))["move"] == "update":  # a provider's greeting
            pass
        assert (reply.pop("protocol"), reply.pop("dialogue"), reply.pop("n")) == (protocol, dialogue, n)
        return reply


@asynccontextmanager
async def plain(folder, account):
    credentials = find_credentials(load_coalition(folder), folder / "state", account)
    client = Plain(credentials)
    client.connect(credentials.host, credentials.port)
    await client.wait_until("session_start", 30)
    client.send_presence()
    await client.plugin["xep_0199"].send_ping(client.boundjid.domain)
    try:
        yield client
    finally:
        await client.disconnect(wait=0.2)
        client._run_out_filters.cancel()
