"""Who is logged in, and where each stanza goes (RFC 6121, section 8.5)."""

import hmac
from xml.etree.ElementTree import Element, SubElement

from sutler.server.fallback.presence import ROSTER, SUBSCRIPTION_TYPES, Presences
from sutler.server.fallback.sessions import CLIENT, ClientSession

# All that the server itself answers.
QUERIES = {("get", "{urn:xmpp:ping}ping"), ("get", f"{ROSTER}query"), ("set", f"{ROSTER}query")}


class StanzaRouter:
    def __init__(self, domain: str) -> None:
        self.domain = domain
        self.passwords: dict[str, str] = {}
        self.sessions: dict[str, list[ClientSession]] = {}
        self.presences = Presences(domain, self.sessions)

    def set_passwords(self, passwords: dict[str, str]) -> None:
        before, self.passwords = self.passwords, {name.lower(): word for name, word in passwords.items()}
        for account, password in before.items():
            if self.passwords.get(account) != password:
                for session in list(self.sessions.get(account, [])):
                    self.leave(session)
                    session.transport.abort()
            if account not in self.passwords:
                self.presences.forget(account)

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
            earlier.displace()
        session.jid = jid

    def leave(self, session: ClientSession) -> None:
        if session in self.sessions.get(session.account, []):
            self.sessions[session.account].remove(session)
            self.presences.leave(session)

    def route(self, sender: ClientSession, stanza: Element) -> None:
        stanza.set("from", sender.jid)  # whatever the sender claims
        bare, slash, resource = stanza.get("to", sender.jid.partition("/")[0]).partition("/")
        account, _, domain = bare.lower().partition("@")
        sessions = self.sessions.get(account, []) if domain == self.domain else []
        addressed = [session for session in sessions if session.jid == bare.lower() + slash + resource]
        available = [session for session in sessions if session.takes_mail]
        kind = stanza.tag.removeprefix(CLIENT)
        if kind == "presence" and "to" not in stanza.attrib:
            if stanza.get("type") in (None, "unavailable"):
                self.presences.broadcast(sender, stanza)
        elif kind == "presence" and stanza.get("type") in SUBSCRIPTION_TYPES:
            if domain == self.domain and account in self.passwords:
                self.presences.subscription(sender.account, stanza.attrib["type"], account)
        elif recipients := addressed or (available if kind != "iq" else []):
            for recipient in recipients:
                recipient.send(stanza)
        elif kind == "presence" or stanza.get("type") in ("error", "result"):
            return
        elif kind == "iq" and not slash and len(stanza) and (stanza.get("type"), stanza[0].tag) in QUERIES:
            answer = _reply(stanza, "result")
            if (stanza.get("type"), stanza[0].tag) == ("get", f"{ROSTER}query"):
                SubElement(answer, stanza[0].tag).extend(self.presences.roster(sender.account))
            sender.send(answer)
        elif stanza.find("{urn:xmpp:hints}no-store") is None:
            bounce = _reply(stanza, "error")
            error = SubElement(bounce, f"{CLIENT}error", type="cancel")
            SubElement(error, "{urn:ietf:params:xml:ns:xmpp-stanzas}service-unavailable")
            sender.send(bounce)


def _reply(stanza: Element, kind: str) -> Element:
    attributes = {"type": kind, "id": stanza.get("id"), "from": stanza.get("to"), "to": stanza.get("from")}
    return Element(stanza.tag, {name: value for name, value in attributes.items() if value})
