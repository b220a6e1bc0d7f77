"""Keeps each peer up to date, over `sutler.booking/1`. Seekers and providers both use it.

This is state synchronisation. A role only marks a *subject*, such as a booking, as changed. The mark is
journalled with the change, and stays until the peer has acknowledged a message that was written after it.
That is composed when it is sent, so many changes cost one record, and many subjects share one message.

Nothing is sent to a peer that hasn't shown that it speaks the protocol, except a greeting with no news.
"""

from abc import abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, dialogue_schema
from sutler.agents.runtime.delivery.opener import LONGEST_PAUSE, Opener
from sutler.agents.runtime.delivery.responder import Responder
from sutler.agents.runtime.journal import Journal, Schema
from sutler.protocols.booking import BOOKING
from sutler.protocols.codec import MAX_BODY, Malformed
from sutler.protocols.moves import Move, Release

PeerLevel = Literal["core", "full", "unknown"]
"""A peer is core until it shows more. It is unknown if our journal was of format 1, or may be lost."""

PEER_LEVELS: Schema[PeerLevel] = Schema("peers", PeerLevel)  # type: ignore[arg-type]
UNSENT = Schema("unsent", tuple[str, str])
"""A peer's address, and a subject."""
NOTICES_SENT = dialogue_schema("notices_sent", BOOKING, list[str])
NOTICES_HEARD = dialogue_schema("notices_heard", BOOKING, type(None))
HEARD_KEPT = 256
"""So many of a peer's latest dialogues are kept, by which to know a repeat."""

COMPARING = "\t"
"""Starts the subjects of a comparison: see `recovery`."""
TALLY = f"{COMPARING}tally"


class CompareStep(Struct, frozen=True):
    """The record of a subject that is one word of `compare`."""

    name: Any


def peer_levels(journal: Journal) -> dict[str, PeerLevel]:
    return {peer: level for _, peer, level in journal.rows(PEER_LEVELS)}


class Notifier(Opener[list[str]]):
    """A dialogue's note lists its subjects."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, NOTICES_SENT)
        self._level_table, self._unsent_table = (
            context.journal.table(PEER_LEVELS),
            context.journal.table(UNSENT),
        )
        self.levels = peer_levels(context.journal)
        self._unsent: dict[str, dict[str, bool]] = {}
        """By peer and subject, whether the dialogue in flight carries the latest change."""
        for peer, subject in self._unsent_table.live().values():
            self._unsent.setdefault(peer, {})[subject] = False
        self._in_flight = {dialogue.peer: dialogue for dialogue in self.open.values()}
        self.overdue: set[str] = set()
        """The peers whose reply is late. No one waits for them."""
        self.describe_comparison: Callable[[str, str], Sequence[object]] = lambda peer, subject: ()
        self.on_connected: Callable[[], None] = lambda: None
        self.insists: Callable[[str], bool] = lambda peer: False
        """Whether a silent peer is to be asked to compare until it does."""

    @abstractmethod
    def describe(self, peer: str, subject: str) -> Sequence[object]:
        """The records that say how a subject stands now."""

    @abstractmethod
    def compose(self, records: Sequence[object]) -> Move: ...

    def answered(self, peer: str, subjects: Iterable[str], reply: Move | None) -> None:
        """The peer has taken these subjects in; or with no reply, it is no longer waited for."""

    def is_full(self, peer: str) -> bool:
        return self.levels.get(peer) == "full"

    def learn_level(self, peer: str, full: bool) -> None:
        level: PeerLevel = "full" if full else "core"
        if self.levels.get(peer, "core") != level:
            self.levels[peer] = level
            self._level_table.put(peer, level)
            if not full:
                self._drop_dialogue(peer)
            self._send_soon(peer)

    def post(self, peer: str, subject: str, linger: float = 0) -> None:
        """News that may `linger` for some seconds can share its message with more."""
        subjects = self._unsent.setdefault(peer, {})
        if subject not in subjects:
            self._unsent_table.put(f"{peer} {subject}", (peer, subject), live=True)
        subjects[subject] = False
        if not linger:
            self._send_soon(peer)
        elif (self, peer, linger) not in self.context.timers:
            self.context.after(linger, (self, peer, linger), lambda: self._send_soon(peer))

    def post_last(self, peer: str, subject: str) -> None:
        """After all that is posted already."""
        self._unsent.get(peer, {}).pop(subject, None)
        self.post(peer, subject)

    def withdraw(self, peer: str, subject: str) -> None:
        if subject in self._unsent.get(peer, ()):
            self._clear(peer, subject)
        if peer in self._in_flight and self._in_flight[peer].note == [subject]:
            self._drop_dialogue(peer)

    def greet(self, peer: str) -> None:
        """Even a peer that hasn't shown that it speaks the protocol, since we may have forgotten that."""
        if not self.is_full(peer):
            self.levels[peer] = "unknown"
            self._level_table.put(peer, "unknown")
        self._send_news(peer, greeting=True)

    def unconfirmed(self, subject: str) -> bool:
        """Whether a peer that is expected to reply has yet to take the subject in."""
        return any(subject in subjects and self.expected(peer) for peer, subjects in self._unsent.items())

    def has_news(self, peer: str) -> bool:
        return bool(self._unsent.get(peer))

    @property
    def busy(self) -> bool:
        peers = [*self._in_flight, *(peer for peer, subjects in self._unsent.items() if subjects)]
        return any(map(self.expected, peers))

    def take(self, peer: str, even_in_flight: bool) -> list[object]:
        """The news, to ride in a reply. The responder's journal sees to its delivery."""
        subjects, records = self._gather(peer, even_in_flight)
        for subject in subjects:
            self._clear(peer, subject)
        return records

    def apply_config(self) -> None:
        for dialogue in self.with_former_members():
            self._drop_dialogue(dialogue.peer)
        for peer in self._unsent:
            self._send_soon(peer)

    def heard(self, peer: str) -> None:
        """The peer has opened a dialogue of this protocol, so it is there and speaks it."""
        self.learn_level(peer, True)
        if peer in self.overdue and peer in self._in_flight:
            self.repeat_now(self._in_flight[peer])
        self.overdue.discard(peer)
        if self._unsent.get(peer):
            self._send_soon(peer)

    def connected(self) -> None:
        """Greet each peer, so that it sends what it has for us now and not at its next repeat."""
        super().connected()
        self.on_connected()
        for peer, level in self.levels.items():
            if level != "core":
                self._send_news(peer, greeting=True)

    def replied(self, dialogue: Dialogue[list[str]], reply: Move) -> None:
        peer = dialogue.peer
        del self._in_flight[peer]
        self.table.delete(dialogue.id)
        self.overdue.discard(peer)
        if type(dialogue.turns[-1].move) is Release:  # it did not understand, perhaps for our rate
            self._unsent[peer] = dict.fromkeys(self._unsent.get(peer, ()), False)
            self.overdue.add(peer)
            self.context.after(LONGEST_PAUSE, (self, peer), lambda: self._send_news(peer))
            return
        self.learn_level(peer, True)
        for subject in dialogue.note:
            if self._unsent.get(peer, {}).get(subject):
                self._clear(peer, subject)
        self._send_soon(peer)
        self.answered(peer, dialogue.note, reply)

    def delayed(self, dialogue: Dialogue[list[str]], promised: bool) -> None:
        if dialogue.peer not in self.overdue:
            self.overdue.add(dialogue.peer)
            self.answered(dialogue.peer, list(self._unsent.get(dialogue.peer, ())), None)

    def _abandon(self, dialogue: Dialogue[list[str]], fault: str | None) -> None:
        """News is repeated for as long as the peer is silent. A greeting or a routine tally is not."""
        self.delayed(dialogue, promised=False)
        peer = dialogue.peer
        routine = set() if fault or self.insists(peer) else {TALLY}
        if not (self.is_full(peer) and self._unsent.get(peer, {}).keys() - routine):
            self._drop_dialogue(peer)
        elif fault:
            super()._abandon(dialogue, fault)
        else:
            self.repeat_now(dialogue)

    def abandoned(self, dialogue: Dialogue[list[str]], fault: str | None) -> None:
        self.context.log.warning("%s %s", dialogue.peer, fault)

    def expected(self, peer: str) -> bool:
        return self.is_full(peer) and peer not in self.overdue and peer in self.context.coalition.by_address

    def _send_soon(self, peer: str) -> None:
        if peer not in self._in_flight and (self, peer) not in self.context.timers:
            self.context.after(0, (self, peer), lambda: self._send_news(peer))

    def _send_news(self, peer: str, greeting: bool = False) -> None:
        if peer in self._in_flight or peer not in self.context.coalition.by_address:
            return
        subjects, records = list[str](), list[object]()
        if self.is_full(peer):
            subjects, records = self._gather(peer, False)
        elif greeting and TALLY in self._unsent.get(peer, ()):
            subjects, records = [TALLY], [*self._describe(peer, TALLY)]
        if subjects or greeting:
            self._unsent.setdefault(peer, {}).update(dict.fromkeys(subjects, True))
            self._in_flight[peer] = self.begin(peer, self.compose(records), subjects)

    def _gather(self, peer: str, even_in_flight: bool) -> tuple[list[str], list[object]]:
        """The oldest subjects that fit in one message, and their records."""
        subjects, records, size = list[str](), list[object](), 0
        for subject, in_flight in self._unsent.get(peer, {}).items():
            if even_in_flight or not in_flight:
                described = self._describe(peer, subject)
                size += len(msgspec.json.encode(described))
                if subjects and size > MAX_BODY // 2:
                    break
                subjects.append(subject)
                records += described
        return subjects, records

    def _describe(self, peer: str, subject: str) -> Sequence[object]:
        if not subject.startswith(COMPARING):
            return self.describe(peer, subject)
        return self.describe_comparison(peer, subject)

    def _clear(self, peer: str, subject: str) -> None:
        del self._unsent[peer][subject]
        self._unsent_table.delete(f"{peer} {subject}")

    def _drop_dialogue(self, peer: str) -> None:
        if dialogue := self._in_flight.pop(peer, None):
            self.forget(dialogue)
            self.table.delete(dialogue.id)
            self._unsent[peer] = dict.fromkeys(self._unsent.get(peer, ()), False)
            self.answered(peer, list(self._unsent[peer]), None)


class NoticeResponder(Responder[None]):
    """Hears a peer's news. Each reply is final at once, so no dialogue stays open."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, NOTICES_HEARD, lambda: None)
        self._heard: dict[str, deque[str]] = defaultdict(deque)
        for (key,) in context.journal.query(NOTICES_HEARD, "SELECT key FROM notices_heard ORDER BY number"):
            self._heard[key.partition(" ")[0]].append(key)

    def store(self, key: str, dialogue: Dialogue[None]) -> None:
        super().store(key, dialogue)
        if len(dialogue.turns) == 1:
            keys = self._heard[dialogue.peer]
            keys.append(key)
            if len(keys) > HEARD_KEPT:
                self.table.delete(keys.popleft())

    def as_stored(self, move: Move) -> Move:
        """Only the reply is ever needed again."""
        return type(move)()

    def malformed(self, sender: str, error: Malformed) -> None:
        """A peer at the core level must hear nothing of this protocol, not even a complaint."""
        if error.envelope.protocol.startswith("sutler.booking/"):
            super().malformed(sender, error)

    def lapse_seconds(self, dialogue: Dialogue[None]) -> float:
        return 0

    def lapsed(self, dialogue: Dialogue[None]) -> None:
        return None
