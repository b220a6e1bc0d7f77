"""A plain slixmpp client for the server's tests."""

import asyncio
import ssl
from pathlib import Path

import slixmpp

from sutler.server.health import secure_stream, stream_header

DOMAIN = "relief.test"
PATIENCE = 20


class Refused(Exception):
    """The server did not accept the login."""


class Client(slixmpp.ClientXMPP):
    def __init__(self, server, account, resource="test", password=None, plugins=()):
        password = password or server.access.ensure_password(account)
        context = ssl.create_default_context(cafile=server.access.ca)
        super().__init__(f"{account}@{server.site.domain}/{resource}", password, ssl_context=context)
        self.enable_direct_tls = False
        for plugin in ("xep_0199", *plugins):
            self.register_plugin(plugin)
        self.address = ("127.0.0.1", server.port)
        self.inbox = asyncio.Queue()
        self.gone = asyncio.Event()
        self.add_event_handler("message", self._receive)
        self.add_event_handler("message_error", self.inbox.put_nowait)
        self.add_event_handler("disconnected", lambda _: self.gone.set())

    def _receive(self, message):
        if message["type"] != "error":
            self.inbox.put_nowait(message)

    async def log_in(self, present=True):
        outcome = asyncio.Queue()
        self.add_event_handler("session_start", lambda _: outcome.put_nowait(True))
        self.add_event_handler("failed_all_auth", lambda _: outcome.put_nowait(False))
        self.connect(*self.address)
        if not await asyncio.wait_for(outcome.get(), PATIENCE):
            raise Refused
        if present:
            self.send_presence()
        await self.round_trip()
        return self

    async def round_trip(self):
        """Return once the server has dealt with everything sent so far."""
        await self.plugin["xep_0199"].send_ping(self.boundjid.domain, timeout=PATIENCE)

    def say(self, to, body):
        self.send_message(to, body, mtype="chat")

    async def hear(self):
        return await asyncio.wait_for(self.inbox.get(), PATIENCE)

    async def dropped(self):
        await asyncio.wait_for(self.gone.wait(), PATIENCE)


def read_until(connection, *markers):
    """Read until one of the markers, or the end of the connection."""
    received = b""
    while not any(marker in received for marker in markers) and (chunk := connection.recv(4096)):
        received += chunk
    return received


def secured(server):
    """A raw connection just past STARTTLS, and the features that the server offers on it."""
    connection = secure_stream("127.0.0.1", server.port, server.site.domain, server.access.ca, PATIENCE)
    connection.sendall(stream_header(server.site.domain))
    return connection, read_until(connection, b"</stream:features>")


def listening(pid):
    """The addresses on which a process listens, as Linux writes them."""
    process = Path("/proc", str(pid))
    sockets = {str(descriptor.readlink()) for descriptor in (process / "fd").iterdir()}
    rows = [line.split() for table in process.glob("net/tcp*") for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
