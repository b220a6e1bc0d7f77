"""A client that has connected, and how stanzas are written to it."""

import asyncio
from dataclasses import dataclass
from xml.etree.ElementTree import Element, tostring

from sutler.server import limits

CLIENT = "{jabber:client}"
_CONFLICT = (
    b"<stream:error><conflict xmlns='urn:ietf:params:xml:ns:xmpp-streams'/></stream:error></stream:stream>"
)


@dataclass(eq=False)
class ClientSession:
    transport: asyncio.Transport
    account: str = ""
    jid: str = ""
    presence: Element | None = None
    """What it last broadcast, while it is available."""

    @property
    def takes_mail(self) -> bool:
        """A negative priority gets nothing that was sent to the bare JID (RFC 6121, section 8.5.2.1.1)."""
        return self.presence is not None and "-" not in self.presence.findtext(f"{CLIENT}priority", "")

    def send(self, stanza: Element) -> None:
        if not self.transport.is_closing() and self.transport.get_write_buffer_size() < limits.BACKLOG_BYTES:
            self.transport.write(tostring(_unprefixed(stanza, CLIENT), encoding="utf-8"))

    def displace(self) -> None:
        """Say that another session has its JID, so that it doesn't come back (RFC 6120, section 7.7.2.2)."""
        if not self.transport.is_closing():
            self.transport.write(_CONFLICT)
            self.transport.close()


def _unprefixed(element: Element, inherited: str) -> Element:
    """A copy that is written with default namespaces, as XMPP clients expect, and not as `ns0:message`."""
    name = element.tag.rpartition("}")[2]
    namespace = element.tag.removesuffix(name)
    copy = Element(name, element.attrib)
    if namespace != inherited:
        copy.set("xmlns", namespace[1:-1])
    copy.text, copy.tail = element.text, element.tail
    copy.extend([_unprefixed(child, namespace) for child in element])
    return copy
