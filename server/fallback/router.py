"""Who is logged in, and where each stanza goes (RFC 6121, section 8.5)."""

import asyncio
import hmac
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from sutler.server import limits

CLIENT = "{jabber:client}"
# All that the server itself answers, and whether its empty answer has the request's element.
QUERIES = {"{urn:xmpp:ping}ping": False, "{jabber:iq:roster}query": True}


@dataclass(eq=False)
class ClientSession:
    transport: asyncio.Transport
    account: str = ""
    jid: str = ""
    available: bool = False

    def send(self, stanza: Element) -> None:
        if not self.transport.is_closing() and self.transport.get_write_buffer_size() < limits.BACKLOG_BYTES:
            self.transport.write(tostring(_unprefixed(stanza, CLIENT), encoding="utf-8"))


@dataclass
class StanzaRouter:
    domain: str
    passwords: dict[str, str] = field(default_factory=dict)
    sessions: dict[str, list[ClientSession]] = field(default_factory=dict)

    def set_passwords(self, passwords: dict[str, str]) -> None:
        before, self.passwords = self.passwords, {name.lower(): word for name, word in passwords.items()}
        for account, password in before.items():
            if self.passwords.get(account) != password:
                for session in self.sessions.pop(account, []):
                    session.transport.abort()

    def log_in(self, session: ClientSession, account: str, password: bytes) -> bool:
        if account not in self.passwords or not hmac.compare_digest(
            self.passwords[account].encode(), password
        ):
            return False
        session.account = account
        self.sessions.setdefault(account, []).append(session)
        return True

    def bind(self, session: ClientSession, resource: str) -> None:
        """Give the session its full JID, which it takes over from any earlier one."""
        jid = f"{session.account}@{self.domain}/{resource}"
        for earlier in [other for other in self.sessions[session.account] if other.jid == jid]:
            self.leave(earlier)
            earlier.transport.close()
        session.jid = jid

    def leave(self, session: ClientSession) -> None:
        if session in self.sessions.get(session.account, []):
            self.sessions[session.account].remove(session)

    def route(self, sender: ClientSession, stanza: Element) -> None:
        stanza.set("from", sender.jid)  # whatever the sender claims
        bare, slash, resource = stanza.get("to", sender.jid.partition("/")[0]).partition("/")
        account, _, domain = bare.lower().partition("@")
        sessions = self.sessions.get(account, []) if domain == self.domain else []
        addressed = [session for session in sessions if session.jid == bare.lower() + slash + resource]
        available = [session for session in sessions if session.available]
        kind = stanza.tag.removeprefix(CLIENT)
        if kind == "presence" and "to" not in stanza.attrib:
            sender.available = "type" not in stanza.attrib
        elif recipients := addressed or (available if kind != "iq" else []):
            for recipient in recipients:
                recipient.send(stanza)
        elif kind == "presence" or stanza.get("type") in ("error", "result"):
            return
        elif (
            kind == "iq"
            and not slash
            and stanza.get("type") == "get"
            and len(stanza)
            and stanza[0].tag in QUERIES
        ):
            answer = _reply(stanza, "result")
            if QUERIES[stanza[0].tag]:
                SubElement(answer, stanza[0].tag)
            sender.send(answer)
        elif stanza.find("{urn:xmpp:hints}no-store") is None:
            bounce = _reply(stanza, "error")
            error = SubElement(bounce, f"{CLIENT}error", type="cancel")
            SubElement(error, "{urn:ietf:params:xml:ns:xmpp-stanzas}service-unavailable")
            sender.send(bounce)


def _reply(stanza: Element, kind: str) -> Element:
    attributes = {"type": kind, "id": stanza.get("id"), "from": stanza.get("to"), "to": stanza.get("from")}
    return Element(stanza.tag, {name: value for name, value in attributes.items() if value})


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
