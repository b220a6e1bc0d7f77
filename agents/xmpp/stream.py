"""One XMPP connection. Every reach into slixmpp's internals is in this file.

Chat messages bypass slixmpp's stanza objects and handlers, which would cost several times our own work.
"""

import asyncio
import hashlib
import re
import ssl
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from slixmpp import JID, ClientXMPP
from slixmpp.exceptions import IqError, IqTimeout
from slixmpp.util.sasl.mechanisms import SCRAM

from sutler.agents.runtime.core import ENCRYPTED
from sutler.agents.xmpp import people
from sutler.agents.xmpp.login import Displaced
from sutler.protocols.errors import Failure
from sutler.server.access import Credentials

CONNECT_SECONDS = 2.5
LOGIN_SECONDS = 20.0
IDLE_SECONDS = 4
"""After this long without a byte from the server, ping it."""
DEAD_SECONDS = 12
TICK_SECONDS = 2
MAX_XML_DEPTH = 32
MAX_OTHER_STANZAS = 200
"""From one peer in one tick. Presence, queries and errors go the slow way, so a flood of them is dropped."""
MAX_UNSENT_BYTES = 8 * 1024 * 1024

_OUTSIDE_ITS_DATES = (9, 10)  # OpenSSL's X509_V_ERR_CERT_NOT_YET_VALID and X509_V_ERR_CERT_HAS_EXPIRED
_MESSAGE, _BODY = "{jabber:client}message", "{jabber:client}body"
_PING = '<iq type="get" id="alive" to="{}"><ping xmlns="urn:xmpp:ping"/></iq>'
_METADATA = re.compile(
    rb"<x [^<>/]*+><title>spade:x:metadata</title>(?:<field [^<>/]*+><value>[^<]*+</value></field>)*+</x>"
)
"""SPADE's form: most of a stanza, and read only by behaviours. A match is always a whole element."""


class Unreachable(Failure):
    """The server is down or out of reach, and trying again may help."""


class Stream(ClientXMPP):
    def __init__(self, jid: str, on_chat: Callable[[str, str], object], on_batch: Callable[[], None]) -> None:
        """`on_chat` is given each message's sender and body. `on_batch` follows each read."""
        trust_no_one = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # spares loading the system's authorities
        super().__init__(JID(jid), "", ssl_context=trust_no_one, loop=asyncio.get_running_loop())
        self.enable_direct_tls = False
        self.auto_authorize, self.auto_subscribe = None, False
        self.register_plugin("xep_0199")
        self.listeners_want_all = False
        """Whether chat messages should reach slixmpp's "message" handlers as well."""
        self.took_from_person: Callable[[str, Element], bool] = lambda sender, stanza: False
        """Is offered each stanza that holds no protocol message, and says whether a person sent it."""
        self._on_chat, self._on_batch = on_chat, on_batch
        self._logged_in = asyncio.Event()
        self._closed = asyncio.Event()
        self._closed.set()
        self._trouble: Failure | None = None
        self._where = ""
        self._quiet_seconds = 0
        self._too_deep = False
        self._costly: Counter[str] = Counter()
        self._prefix, self._claimed = "", False
        self._twins: dict[str, bool] = {}
        """By full JID, whether each other copy of the agent takes mail."""
        self.add_event_handler("presence_available", self._see_twin)
        self.add_filter("in", self._quicken_scram)
        self.add_event_handler("session_start", lambda _: self._logged_in.set())
        self.add_event_handler("failed_all_auth", self._password_refused)
        self.add_event_handler("ssl_invalid_chain", self._certificate_refused)

    async def log_in(self, credentials: Credentials) -> None:
        """One try. Raises `Unreachable`, or another `Failure` if the server and we don't trust each other."""
        self._where = f"{credentials.host}:{credentials.port}"
        self.password, self.ssl_context = credentials.password, _trusting(credentials.ca)
        self._trouble, self._too_deep, self._quiet_seconds = None, False, 0
        self._claimed = False
        self._logged_in.clear()
        self.connect()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self.loop.create_connection(lambda: self, credentials.host, credentials.port)
        except OSError as error:
            cause = "it is not running there" if isinstance(error, ConnectionRefusedError) else str(error)
            raise Unreachable(
                f"can't reach the XMPP server at {self._where}: {cause or 'no answer'}"
            ) from None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._logged_in.wait(), LOGIN_SECONDS)
        if not self._logged_in.is_set() or self._closed.is_set():
            await self.hang_up()
            raise self._trouble or Unreachable(f"the server at {self._where} did not complete an XMPP login")

    async def become_available(self) -> None:
        """Take the account's mail, and show contacts which chat extensions we follow (XEP-0030, XEP-0115)."""
        disco: Any = self.plugin["xep_0030"]
        for node in (None, people.CAPABILITIES_NODE):
            await disco.add_identity(*people.IDENTITY, node=node)
            await disco.set_features(node=node, features=people.FEATURES)
        self.write(f'<presence type="unavailable"/>{people.AVAILABLE}')  # only a first presence fetches mail

    async def claim_account(self, prefix: str) -> None:
        """Make sure that no other session whose resource starts with `prefix` takes the account's mail.

        A negative priority takes no mail, yet sees the account's other sessions and is seen by them. Of two
        copies that log in at once at least one sees the other, and tries again later. A copy that doesn't
        answer is passed over: should it wake, it hears of us before any later mail, and stops.
        """
        self._prefix, self._twins = prefix, {}
        self.write("<presence><priority>-1</priority></presence>")
        await self.answers(self.boundjid.domain)
        living = [jid for jid in list(self._twins) if await self.answers(jid)]
        if any(self._twins[jid] for jid in living):
            raise Displaced(f"{self.boundjid.user} is already running elsewhere, with another journal")
        if living or self._closed.is_set():
            await self.hang_up()
            raise Unreachable(f"{self.boundjid.user} could not make sure that it is the only copy")
        self._claimed = True

    def _see_twin(self, presence: Any) -> None:
        jid, mine = presence["from"], self.boundjid
        if self._prefix and jid.bare == mine.bare and jid != mine and jid.resource.startswith(self._prefix):
            takes_mail = presence["priority"] >= 0
            if self._claimed and takes_mail and not self._twins.get(jid.full):
                self._refuse(self._displaced())
            self._twins[jid.full] = takes_mail

    def _displaced(self) -> Displaced:
        return Displaced(f"another copy of {self.boundjid.bare} has logged in, so this one stops")

    async def answers(self, address: str) -> bool:
        try:
            await self.plugin["xep_0199"].send_ping(JID(address), timeout=CONNECT_SECONDS)
        except (IqError, IqTimeout):
            return False
        return True

    async def until_lost(self) -> Failure | None:
        """Ping when idle, and return once the link is down, with the server's reason if it gave one.

        Quiet is counted in ticks, so that a process that was frozen doesn't take the link for dead.
        """
        while not self._closed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), TICK_SECONDS)
            self._costly.clear()
            self._quiet_seconds += TICK_SECONDS
            if self._quiet_seconds > DEAD_SECONDS:
                await self.hang_up()
            elif self._quiet_seconds > IDLE_SECONDS:
                self.write(_PING.format(self.boundjid.domain))
        return self._trouble

    def write(self, stanzas: str) -> None:
        """Send at once. What a dead or choked link can't take is dropped, as the delivery rule allows."""
        transport = self.transport
        if transport and not transport.is_closing() and transport.get_write_buffer_size() < MAX_UNSENT_BYTES:
            transport.write(stanzas.encode())

    async def hang_up(self, grace: float = 0.0) -> None:
        """Close the stream, giving the server `grace` seconds to take what was written."""
        if grace and self._logged_in.is_set():
            self.write(self.stream_footer)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), grace)
        self.abort()
        if self._run_out_filters:
            self._run_out_filters.cancel()
            self._run_out_filters = None
        await asyncio.sleep(0)  # the transport reports its loss on the next turn

    async def _connect_loop(self) -> None:
        """`log_in` makes the connection itself, to the host that it was given and only once."""

    def connection_made(self, transport: asyncio.BaseTransport, send_event: bool = True) -> None:
        self._closed.clear()
        super().connection_made(transport, send_event)

    def connection_lost(self, exception: BaseException | None) -> None:
        super().connection_lost(exception)
        self._closed.set()
        self._logged_in.set()  # wakes `log_in`, which then finds the stream closed

    def data_received(self, data: bytes) -> None:
        self._quiet_seconds = 0
        parser: Any = self.parser
        if parser is None:
            return
        try:
            parser.feed(data if self.listeners_want_all else _METADATA.sub(b"", data))
            if hasattr(parser, "flush"):  # Expat 2.6 otherwise holds a split tag back until more data comes
                parser.flush()
            self._read(parser)
        except ParseError:
            self.abort()
        self._on_batch()

    def _read(self, parser: Any) -> None:
        depth = self.xml_depth
        for event, element in parser.read_events():
            if event == "start":
                depth += 1
                if depth == 1:
                    self.xml_root = element
                    self.start_stream_handler(element)  # type: ignore[no-untyped-call]
                elif depth > MAX_XML_DEPTH:
                    self._too_deep = True
                continue
            depth -= 1
            if depth == 1:
                self._take(element)
                if self.parser is not parser:  # the stream was restarted
                    return
            elif depth == 0:
                self.abort()
        self.xml_depth = depth
        if self.xml_root is not None:
            self.xml_root.clear()

    def _take(self, stanza: Element) -> None:
        sender = stanza.get("from", "")
        if self._too_deep:
            self._too_deep = False
        elif stanza.tag == _MESSAGE and stanza.get("type", "normal") in ("chat", "normal"):
            body = stanza.findtext(_BODY)
            if not body or body[0] != "{":
                if self.took_from_person(sender, stanza):
                    body = None
                elif people.is_encrypted(stanza):
                    body = ENCRYPTED
            if body:
                self._on_chat(sender, body)
            if self.listeners_want_all:
                self._spawn_event(stanza)
        else:
            peer = sender.partition("/")[0]
            self._costly[peer] += 1
            if self._costly[peer] <= MAX_OTHER_STANZAS or peer in ("", self.boundjid.domain):
                self.took_from_person(sender, stanza)
                self._spawn_event(stanza)

    async def _handle_stream_features(self, features: Any) -> bool | None:
        if "starttls" not in self.features and "starttls" not in features["features"]:
            self._refuse(Failure(f"the server at {self._where} offers no TLS, so no password was sent"))
            return None
        return await super()._handle_stream_features(features)

    def _quicken_scram(self, stanza: Any) -> Any:
        """slixmpp picks the mechanism from a registry that all clients share, so change only our instance."""
        mechanism = self.plugin["feature_mechanisms"].mech  # type: ignore[typeddict-item]
        if type(mechanism) is SCRAM:
            mechanism.__class__ = _QuickScram
        return stanza

    def _handle_stream_error(self, error: Any) -> None:
        """slixmpp would follow a redirection, even one from before TLS, to a host that we didn't name."""
        if error["condition"] == "conflict":
            self._refuse(self._displaced())
        elif error["condition"] == "host-unknown":
            self._refuse(Failure(f"the server at {self._where} does not serve {self.boundjid.domain}"))

    def _password_refused(self, _: object) -> None:
        self._refuse(Failure(f"the server at {self._where} refused the password of {self.boundjid.bare}"))

    def _certificate_refused(self, error: ssl.SSLError) -> None:
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = "SUTLER_CA names the authority to trust"
            if error.verify_code in _OUTSIDE_ITS_DATES:
                advice = "Either a clock is wrong, here or on the server, or the server must renew it"
            self._trouble = Failure(
                f"the certificate of the server at {self._where} is not trusted ({error.verify_message}). "
                + advice
            )
        self.abort()
        self.connection_lost(error)  # after a failed handshake the transport doesn't report its own loss

    def _refuse(self, trouble: Failure) -> None:
        self._trouble = self._trouble or trouble
        self.abort()


def _trusting(ca: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca) if ca else _system_trust()
    except OSError as error:
        raise Failure(f"can't read the certificate authority {ca}: {error.strerror}") from None


_system_trust = cache(ssl.create_default_context)


class _QuickScram(SCRAM):
    def Hi(self, text: Any, salt: bytes, iterations: int) -> bytes:
        """This is PBKDF2 (RFC 5802, section 2.2). slixmpp's own loop costs 60 ms a login."""
        return hashlib.pbkdf2_hmac(self.hash().name, text, salt, iterations)  # type: ignore[misc]
