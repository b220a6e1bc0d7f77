"""Who sees whom online (RFC 6121, sections 3 and 4). Subscriptions last as long as the server runs."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement

from sutler.server.fallback.sessions import CLIENT, ClientSession

ROSTER = "{jabber:iq:roster}"
SUBSCRIPTION_TYPES = ("subscribe", "subscribed", "unsubscribe", "unsubscribed")
_STATES = {(True, True): "both", (True, False): "to", (False, True): "from", (False, False): "none"}


@dataclass
class Presences:
    domain: str
    sessions: dict[str, list[ClientSession]]
    asked: set[tuple[str, str]] = field(default_factory=set)
    """Requests that await an answer, as (watcher, watched)."""
    granted: set[tuple[str, str]] = field(default_factory=set)

    def broadcast(self, sender: ClientSession, stanza: Element) -> None:
        """An account's own sessions always see each other, which is how an agent finds a copy of itself."""
        account, arriving = sender.account, sender.presence is None and "type" not in stanza.attrib
        if arriving:
            for watched in {account, *(other for one, other in self.granted if one == account)}:
                for presence in self._presences(watched):
                    sender.send(_addressed(presence, sender.jid))
            for watcher in {one for one, other in self.asked if other == account}:
                sender.send(_presence(f"{watcher}@{self.domain}", "subscribe"))
        sender.presence = None if "type" in stanza.attrib else stanza
        for watcher in {account, *(one for one, other in self.granted if other == account)}:
            self._send(watcher, stanza)

    def leave(self, session: ClientSession) -> None:
        if session.presence is not None:
            self.broadcast(session, _presence(session.jid, "unavailable"))

    def forget(self, account: str) -> None:
        self.asked = {pair for pair in self.asked if account not in pair}
        self.granted = {pair for pair in self.granted if account not in pair}

    def subscription(self, sender: str, kind: str, contact: str) -> None:
        """Ask to see a contact, or stop; or let a contact who has asked see the sender, or no longer."""
        pair = watcher, watched = (contact, sender) if kind.endswith("subscribed") else (sender, contact)
        if kind == "subscribed" and pair not in self.asked:
            return
        if kind == "subscribe":
            if pair in self.granted:
                return
            self.asked.add(pair)
        else:
            self.asked.discard(pair)
        if kind == "subscribed":
            self.granted.add(pair)
        elif pair in self.granted:
            self.granted.remove(pair)
            for presence in self._presences(watched):
                self._send(watcher, _presence(presence.attrib["from"], "unavailable"))
        for one, other in (pair, pair[::-1]):
            push = Element(f"{CLIENT}iq", type="set", id="roster-push")
            SubElement(push, f"{ROSTER}query").append(self._item(one, other))
            self._send(one, push)
        self._send(contact, _presence(f"{sender}@{self.domain}", kind))
        if kind == "subscribed":
            for presence in self._presences(watched):
                self._send(watcher, presence)

    def roster(self, account: str) -> list[Element]:
        contacts = {name for pair in self.granted if account in pair for name in pair} - {account}
        return [self._item(account, contact) for contact in sorted(contacts)]

    def _item(self, account: str, contact: str) -> Element:
        state = _STATES[(account, contact) in self.granted, (contact, account) in self.granted]
        return Element(f"{ROSTER}item", jid=f"{contact}@{self.domain}", subscription=state)

    def _presences(self, account: str) -> Iterator[Element]:
        return (each.presence for each in self.sessions.get(account, []) if each.presence is not None)

    def _send(self, account: str, stanza: Element) -> None:
        for session in self.sessions.get(account, []):
            if session.presence is not None:
                session.send(_addressed(stanza, session.jid))


def _presence(sender: str, kind: str) -> Element:
    return Element(f"{CLIENT}presence", {"from": sender, "type": kind})


def _addressed(stanza: Element, to: str) -> Element:
    addressed = copy(stanza)
    addressed.attrib = {**stanza.attrib, "to": to}
    return addressed
