"""Finds the endpoint for a message, by its sender, its protocol with the version, and its direction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

from sutler.agents.runtime.chat.events import Event, Said
from sutler.protocols.codec import PROTOCOLS, Malformed, Message, decode, read_envelope
from sutler.protocols.table import Protocol


class Endpoint(ABC):
    """Our side of one protocol."""

    protocol: Protocol
    opens: ClassVar[bool] = False
    """Whether we open the dialogues, and so receive replies."""

    @abstractmethod
    def receive(self, sender: str, peer: str, message: Message) -> None:
        """Take a message from the full JID `sender`, whose bare JID is `peer`."""

    def malformed(self, sender: str, error: Malformed) -> None:  # noqa: B027 (optional)
        """A body could not be read. Unless this replies, it is as good as lost."""

    def connected(self) -> None:  # noqa: B027 (optional)
        """The link is up, and anything sent earlier may have been lost."""


class Router:
    """Whoever has no route gets nothing, not even a complaint."""

    def __init__(self) -> None:
        self._peers: dict[str, dict[tuple[str, bool], Endpoint]] = {}
        self.people: dict[str, Callable[[str, str, Event], None]] = {}

    def add(self, endpoint: Endpoint, peers: Iterable[str]) -> None:
        for peer in peers:
            self._peers.setdefault(peer, {})[endpoint.protocol.name, endpoint.opens] = endpoint

    def add_person(self, address: str, hear: Callable[[str, str, Event], None]) -> None:
        """A person follows no protocol. `hear` is given their full JID, their bare JID and what they did."""
        self.people[address] = hear

    def remove(self, peers: Iterable[str]) -> None:
        for peer in peers:
            self._peers.pop(peer, None)

    def receive(self, sender: str, body: str) -> None:
        peer = sender.partition("/")[0]
        endpoints = self._peers.get(peer)
        if not endpoints:
            if hear := self.people.get(peer):
                hear(sender, peer, Said(body))
            return
        endpoint = None
        try:
            envelope = read_envelope(body)
            endpoint = endpoints.get((envelope.protocol, False))
            opener = endpoints.get((envelope.protocol, True))
            if opener and (not endpoint or envelope.move in opener.protocol.reply_names):
                endpoint = opener
            if not endpoint and envelope.protocol in PROTOCOLS:
                return  # one of ours, but not for this peer to speak
            endpoint = endpoint or _first_responder(endpoints.values())
            message = decode(endpoint.protocol, body, envelope)
        except Malformed as error:
            (endpoint or _first_responder(endpoints.values())).malformed(sender, error)
        else:
            endpoint.receive(sender, peer, message)


def _first_responder(endpoints: Iterable[Endpoint]) -> Endpoint:
    """Who deals with a body of no known protocol: a responder if the peer has one, which then complains."""
    return min(endpoints, key=lambda endpoint: endpoint.opens)
