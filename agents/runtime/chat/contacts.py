"""The people whom an agent chats with: their messages, their devices, and the lines that they are owed."""

from collections import deque
from collections.abc import Callable, Collection
from functools import partial
from typing import Literal, get_args
from zlib import crc32

from msgspec import Struct

from sutler.agents.runtime.chat.events import Arrived, Event, Line, Presence, Said, Show, Signal, Subscribe
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Schema

FIRST_PAUSE = 15.0
"""Seconds before a line is repeated. Each further pause is twice as long."""
REMEMBERED = 200
"""How many of a person's messages are known again when they are repeated or corrected."""
REDELIVERY_TIME = 600.0
"""A message that comes again after more seconds than this may be a new one, from a client that reuses ids."""
STORED_TRIES = (0, 1, 4, 7)
"""The copies that a server may keep for someone whose presence is unseen. A dead link may swallow any."""
MAX_DEVICES = 20
NEWS_LIFETIME = 24 * 3600.0
SPARING_PER_MINUTE = 30

Proof = Literal["receipt", "ping"]


class Heard(Struct, array_like=True):
    checksum: int
    topic: str
    time: float = 0.0


class Contact(Struct):
    heard: dict[str, Heard] = {}
    """Their latest messages, by id."""
    device: str = ""
    """The full JID that was last heard from."""
    last_topic: str = ""
    """That of the last line that they were sent."""
    proof: Proof | None = None
    subscribed: bool = False


class OwedLine(Struct):
    """A line that isn't known to have arrived."""

    person: str
    text: str
    until: float
    tries: int = 0
    stored: bool = False
    """Whether a copy went out since the person was seen to go offline, and so waits at their server."""


class Utterance(Struct, frozen=True):
    """A message that wasn't heard before."""

    person: str
    sender: str
    """The full JID, to which a reply goes."""
    said: Said
    topic: str | None
    """None if it points at nothing, and empty if what it points at had no topic."""


CONTACTS = Schema("contacts", Contact)
OWED_LINES = Schema("owed_lines", OwedLine)


def _topic_of(line_id: str) -> str:
    return line_id.rpartition("~")[0]


class Contacts:
    """A core routes each of `people` to `receive`, and calls `connected` whenever its link comes up."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._contacts, self._lines = context.journal.table(CONTACTS), context.journal.table(OWED_LINES)
        self._known, self._owed = self._contacts.live(), self._lines.live()
        self._devices: dict[str, dict[str, Show]] = {}
        self._said_sparingly: dict[str, deque[float]] = {}
        self.people: Collection[str] = ()
        self.on_message: Callable[[Utterance], str] = lambda _: ""
        """Acts on a message, and returns the topic that it turned out to have, if any."""
        self.on_arrival: Callable[[str, str], None] = lambda person, topic: None
        self.on_presence: Callable[[str], None] = lambda person: None

    def admit(self, people: Collection[str]) -> None:
        """Chat with these bare JIDs from now on. Anyone else is forgotten, and no longer sees us online."""
        self.people = people
        for id in [id for id, line in self._owed.items() if line.person not in people]:
            self._stop_repeating(id)
        for person in self._known.keys() - people if self._context.online else ():
            if self._known.pop(person).subscribed:
                self._context.outbox += [(person, Signal("unsubscribed")), (person, Signal("unsubscribe"))]
            self._contacts.delete(person)
            self._devices.pop(person, None)

    def connected(self) -> None:
        self._devices.clear()
        self.admit(self.people)
        for id in list(self._owed):
            self._send(id)

    def say(self, address: str, text: str, topic: str = "") -> None:
        """Send a line once, to a person or to one of their devices."""
        self._edit(address.partition("/")[0]).last_topic = topic
        self._context.outbox.append((address, Line(text, self._new_id(topic))))

    def say_sparingly(self, address: str, text: str) -> None:
        """Reply to what wasn't understood, but not so often that two automatic responders talk for ever."""
        times = self._said_sparingly.setdefault(address.partition("/")[0], deque(maxlen=SPARING_PER_MINUTE))
        now = self._context.clock()
        if len(times) < SPARING_PER_MINUTE or abs(now - times[0]) >= 60:
            times.append(now)
            self.say(address, text)

    def deliver(
        self, person: str, text: str, topic: str = "", until: float | None = None, replying: bool = False
    ) -> None:
        """Send a line until it arrives, by default for a day. It replaces any that is owed on its topic.

        When `replying`, the device that the person last used comes first.
        """
        if topic:
            self.withdraw(person, topic)
        id = self._new_id(topic)
        self._owed[id] = OwedLine(
            person, text, until or self._context.clock() + NEWS_LIFETIME, tries=int(replying)
        )
        self._send(id)

    def withdraw(self, person: str, topic: str) -> None:
        for id in [id for id, line in self._owed.items() if line.person == person and _topic_of(id) == topic]:
            self._stop_repeating(id)

    def show(self, person: str) -> Show | None:
        """That of their most available device. None if they are offline or don't share their presence."""
        return min(self._devices.get(person, {}).values(), key=get_args(Show).index, default=None)

    def proof(self, person: str) -> Proof | None:
        """How a line was last shown to have reached them, if one ever was."""
        return self._contact(person).proof

    def last_topic(self, person: str) -> str:
        return self._contact(person).last_topic

    def receive(self, sender: str, person: str, event: Event) -> None:
        match event:
            case Said() if self._context.within_rate(person):
                self._hear(sender, person, event)
            case Arrived(id, by_receipt) if self._take_proof(person, id):
                self._edit(person).proof = "receipt" if by_receipt else "ping"
                self.on_arrival(person, _topic_of(id))
            case Presence(show):
                self._see(sender, person, show)
            case Subscribe():
                self._edit(person).subscribed = True
                self._context.outbox += [(person, Signal("subscribed")), (person, Signal("subscribe"))]

    def _hear(self, sender: str, person: str, said: Said) -> None:
        contact, checksum = self._edit(person), crc32(said.text.encode(errors="replace"))
        if said.wants_receipt and said.id:
            self._context.outbox.append((sender, Signal("received", said.id)))
        heard, now = contact.heard, self._context.clock()
        if said.id in heard and heard[said.id].checksum == checksum:
            if now - heard[said.id].time > REDELIVERY_TIME:
                self.say_sparingly(
                    sender, "I had that message before, and did nothing now. If it is new, say it again."
                )
            return
        contact.device = sender if sender != person else contact.device
        topic = None
        if said.points_at is not None:
            self._take_proof(person, said.points_at)
            topic = heard[said.points_at].topic if said.points_at in heard else _topic_of(said.points_at)
        if said.corrects and not topic:
            topic = heard[said.corrects].topic if said.corrects in heard else ""
        if not self._devices.get(person):  # this is the only sign that they are back
            self._repeat_soon(person, after_tries=2)
        topic = self.on_message(Utterance(person, sender, said, topic))
        if said.corrects in heard and topic:
            heard[said.corrects].topic = topic
        if said.id:
            heard[said.id] = Heard(checksum, topic, now)
        if len(heard) > REMEMBERED:
            del heard[next(iter(heard))]

    def _see(self, sender: str, person: str, show: Show | None) -> None:
        devices = self._devices.setdefault(person, {})
        if show is None:
            devices.pop(sender, None)
        elif sender in devices:
            devices[sender] = show
        elif len(devices) < MAX_DEVICES:
            devices[sender] = show
            self._edit(person).device = sender
            self._repeat_soon(person)
        self.on_presence(person)

    def _repeat_soon(self, person: str, after_tries: int = -1) -> None:
        """Soon, but after the receipt for any copy that the server kept."""
        for id, line in self._owed.items():
            if line.person == person and line.tries > after_tries:
                line.tries = 1
                self._context.after(2, (self, id), partial(self._send, id))

    def _take_proof(self, person: str, id: str) -> bool:
        if id not in self._owed or self._owed[id].person != person:
            return False
        self._stop_repeating(id)
        return True

    def _send(self, id: str) -> None:
        line = self._owed[id]
        if self._context.clock() >= line.until:
            self._stop_repeating(id)
            return
        self._lines.put(id, line, live=True)
        if not self._context.online:
            return
        devices = self._devices.get(line.person)  # None if their presence is unseen
        offline = devices == {}
        store = line.tries in STORED_TRIES if devices is None else not (offline and line.stored)
        self._context.outbox.append((self._address(line), Line(line.text, id, confirm=True, store=store)))
        self._context.after(FIRST_PAUSE * 2 ** min(line.tries, 10), (self, id), partial(self._send, id))
        line.tries, line.stored = line.tries + 1, offline
        self._edit(line.person).last_topic = _topic_of(id)

    def _address(self, line: OwedLine) -> str:
        """Tries go by turns to all of a person's devices, and to the last one, which can be pinged."""
        contact, devices = self._contact(line.person), self._devices.get(line.person, {})
        if len(devices) == 1:
            return next(iter(devices))
        needs_ping = line.tries == 0 and contact.proof != "receipt"
        return contact.device if contact.device and (line.tries % 2 or needs_ping) else line.person

    def _stop_repeating(self, id: str) -> None:
        del self._owed[id]
        self._lines.delete(id)
        self._context.timers.cancel((self, id))

    def _new_id(self, topic: str) -> str:
        return f"{topic}~{self._context.new_id()}"

    def _contact(self, person: str) -> Contact:
        return self._known.setdefault(person, Contact())

    def _edit(self, person: str) -> Contact:
        """Their record, which will be stored as it stands at the next commit."""
        self._contacts.put(person, self._contact(person), live=True)
        return self._contact(person)
