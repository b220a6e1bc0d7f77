"""One client's connection.

pyjabber's `Server` is never built: it would listen on the LAN and on an admin port, and sign its certificate
with a published key. Its SASL step, which lets anyone register, and its stanza handler, which passes on a
forged `from`, are replaced here.
"""

import asyncio
import secrets
from base64 import b64decode
from contextlib import suppress
from typing import Any, cast
from xml.etree.ElementTree import Element, SubElement
from xml.sax import SAXException, expatreader

from pyjabber.network.ConnectionManager import ConnectionManager
from pyjabber.network.parsers.XMLParser import XMLParser
from pyjabber.stream.negotiators.StreamNegotiator import StreamNegotiator
from pyjabber.stream.utils.Enums import Signal, Stage
from pyjabber.utils.Exceptions import NotAuthorizerStreamNegotiationException as NotAuthorized

from sutler.server import limits
from sutler.server.fallback.router import StanzaRouter
from sutler.server.fallback.sessions import CLIENT, ClientSession

SASL = "{urn:ietf:params:xml:ns:xmpp-sasl}"
BIND = "{urn:ietf:params:xml:ns:xmpp-bind}"
STREAM = ("http://etherx.jabber.org/streams", "stream")
NESTING = 100


class Connection(asyncio.Protocol):
    def __init__(self, router: StanzaRouter) -> None:
        self.router = router

    @property
    def transport(self) -> asyncio.Transport:
        return self.session.transport

    @transport.setter
    def transport(self, encrypted: asyncio.Transport) -> None:
        self.session.transport = encrypted

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.session = ClientSession(cast(asyncio.Transport, transport))
        self._peer = transport.get_extra_info("peername")
        ConnectionManager().connection(self._peer, transport)
        self._elements = Elements(transport, self, TlsNegotiator, lambda _: self)  # type: ignore[no-untyped-call]
        self.restart()

    def restart(self) -> None:
        """Expect a new XML document. Call it before the client is told to send one."""
        self._parser = expatreader.create_parser(namespaceHandling=1)
        self._parser.setContentHandler(self._elements)

    def data_received(self, data: bytes) -> None:
        self._elements.unfinished_bytes += len(data)
        try:
            self._parser.feed(data)
            if hasattr(self._parser, "flush"):  # from Expat 2.6 on, the end of a stanza may be held back
                self._parser.flush()
        except SAXException:
            self.transport.abort()
        if self._elements.unfinished_bytes > limits.STANZA_BYTES:
            self.transport.abort()

    async def feed(self, stanza: Element) -> None:
        self.router.route(self.session, stanza)

    def connection_lost(self, error: Exception | None) -> None:
        ConnectionManager()._peerList.pop(self._peer, None)
        # Stanzas that came with the client's goodbye are still queued, and are routed first.
        asyncio.get_running_loop().call_soon(self._elements.cancel_queue_bridge)
        asyncio.get_running_loop().call_soon(self.router.leave, self.session)


class Elements(XMLParser):
    """pyjabber's reader, with limits."""

    unfinished_bytes = 0

    def startDocument(self) -> None:
        self._stack.clear()

    def startElementNS(self, name: tuple[str | None, str], qname: str | None, attrs: Any) -> None:
        if len(self._stack) > NESTING or not (self._stack or name == STREAM):
            raise SAXException("not an XMPP stream")
        XMLParser.startElementNS(self, name, qname, attrs)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        XMLParser.endElementNS(self, name, qname)
        if len(self._stack) <= 1:
            self.unfinished_bytes = 0

    def characters(self, content: str) -> None:
        if len(self._stack) > 1:
            super().characters(content)

    def reset_stack(self) -> None:
        """pyjabber calls this after the TLS handshake, when the new stream may have begun already."""


class TlsNegotiator(StreamNegotiator):
    async def _handle_tls(self, element: Element) -> Any:
        self._protocol.restart()
        return await StreamNegotiator._handle_tls(self, element)

    async def _handle_ssl(self, element: Element) -> None:
        """The step after TLS: SASL PLAIN (RFC 4616), and nothing else."""
        if element.tag != f"{SASL}auth":
            raise NotAuthorized
        connection: Connection = self._protocol
        with suppress(ValueError):
            _, account, password = b64decode(element.text or "").split(b"\0")
            if connection.router.log_in(connection.session, account.decode().lower(), password):
                self._stage = Stage.AUTH
                connection.restart()
                connection.session.send(Element(f"{SASL}success"))
                return
        failure = Element(f"{SASL}failure")
        SubElement(failure, f"{SASL}not-authorized")
        connection.session.send(failure)

    async def _handle_resource_bind(self, element: Element) -> Signal:
        if element.find(f"{BIND}bind") is None:
            raise NotAuthorized
        connection: Connection = self._protocol
        resource = element.findtext(f"{BIND}bind/{BIND}resource") or secrets.token_hex(8)
        connection.router.bind(connection.session, resource)
        result = Element(f"{CLIENT}iq", type="result", id=element.get("id", ""))
        SubElement(SubElement(result, f"{BIND}bind"), f"{BIND}jid").text = connection.session.jid
        connection.session.send(result)
        return Signal.DONE
