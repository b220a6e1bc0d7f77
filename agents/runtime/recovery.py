"""Notices that a journal is missing or behind, and mends it from what the peers remember.

Both sides keep every booking, so either can restore the other's. After each start the two *compare*, over
`sutler.booking/1`. Usually that is one checksum, the `tally`:

    seeker                           provider
                      ← tally        after the provider's start
    a tally, latest   →              a provider that lacks the `latest` dialogue has forgotten something
                      ← agreed       or, if the provider's own differs:
                      ← list
    entries, listed   →              the provider takes back what it had forgotten
                      ← entries, listed    the bookings that the seeker left out
    mended            →              the seeker has taken them back, or given them up

An agent is *in doubt* once it knows that it has forgotten something: from its watermark, from meeting a copy
of itself, or from a peer. The doubt is journalled, and lasts until every peer has compared or a person says
`resume`. An agent that has just started can't know yet, so a provider gives its peers a moment to tell it.

No peer knows a provider's counts. So a provider that has forgotten anything also waits for a person, unless
its watermark shows that no count changed in the time that it has lost.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from sutler.agents.coalition.public import Role
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.notices import TALLY, Notifier

NOTES_KEPT = 50
RECHECK_SECONDS = 1.0
STALLED_SECONDS = 30.0


class RecoveryRecord(Struct, omit_defaults=True):
    cause: str = ""
    """Why the agent is in doubt. Empty if it isn't."""
    waiting: list[str] | None = None
    """The addresses that have yet to compare. None is all."""
    recount: bool = False
    """Whether a change of stock may have been forgotten, which no peer can restore."""
    watermarked: bool = False
    """Whether a watermark has told if one was."""
    lacking: dict[str, str] = {}
    """By seeker, a `latest` dialogue that is known to be lost, and so is no sign of a further loss."""
    since: int | None = None
    """A provider's last ledger entry when the doubt began."""
    excused: dict[str, int] = {}
    """The addresses that a person chose to go on without, each with the `since` of that doubt."""
    examined: int = 0
    """A provider's last ledger entry that its watermark has allowed for."""
    advice: str = ""
    """While in doubt: what happened, and what a person can do."""
    notes: list[tuple[float, str]] = []
    """The latest things that were mended, or could not be."""


RECOVERY = Schema("recovery", RecoveryRecord)


def read_recovery(journal: Journal) -> RecoveryRecord:
    return journal.find(RECOVERY, "") or RecoveryRecord()


def record_doubt(journal: Journal, cause: str, recount: bool | None = False) -> None:
    """For the core that next starts on this journal. `recount` is None if nothing tells."""
    before = read_recovery(journal)
    record = RecoveryRecord(
        cause,
        recount=recount or before.recount,
        watermarked=recount is not None and (before.watermarked or not before.cause),
        lacking=before.lacking,
        excused=before.excused,
        examined=before.examined,
        notes=before.notes,
    )
    journal.table(RECOVERY).put("", record)
    journal.commit()


class Recovery(ABC):
    """What both sides of a comparison have in common."""

    peer_role: Role
    grace: float
    """For how many seconds work waits for peers that have yet to compare."""

    def __init__(
        self, context: Context, notifier: Notifier, open_dialogues: Mapping[str, Dialogue[Any]]
    ) -> None:
        self.context, self.notifier = context, notifier
        self._table = context.journal.table(RECOVERY)
        self.record = read_recovery(context.journal)
        self._compared: set[str] = set()
        self._open = open_dialogues
        self._watched: dict[str, Dialogue[Any]] = {}
        self._rechecked: set[str] = set()
        self._started = False
        notifier.describe_comparison, notifier.on_connected = self.describe, self._connected
        notifier.insists = lambda peer: peer in (self.record.waiting or ())

    @abstractmethod
    def describe(self, peer: str, subject: str) -> Sequence[object]:
        """As `Notifier.describe`, for the subjects of a comparison."""

    @abstractmethod
    def wait_for(self, peers: Collection[str]) -> None:
        """These peers have been asked to compare."""

    @abstractmethod
    def advise(self, absent: str) -> str:
        """What the doubt means, and what to do about it. `absent` names the peers that are awaited."""

    @abstractmethod
    def settled(self) -> None:
        """The doubt is over."""

    def caution(self) -> str:
        """What a person should still look to, once the doubt is over."""
        return ""

    def newly_counted(self) -> bool:
        """Whether the journal has gained anything that no peer could restore, since this was last asked."""
        return False

    def recounted(self, peer: str, resource: str) -> bool:
        """Whether a person has counted the resource since we forgot our dealings with the peer."""
        return False

    def apply_config(self) -> None:
        if self.record.cause:
            waiting = self.record.waiting
            self._await([peer for peer in self._peers() if waiting is None or peer in waiting])

    def doubt(self, peer: str, recount: bool = False) -> None:
        """The peer knows of something that we have forgotten."""
        record = self.record
        self._compared.discard(peer)
        if record.cause and peer in (record.waiting or ()) and (record.recount or not recount):
            return
        if record.cause:
            waiting = list(dict.fromkeys([*(record.waiting or ()), peer]))
        else:
            spared = {*self._compared, *record.excused} - {peer}
            waiting = [each for each in self._peers() if each not in spared]
            record.cause = f"{self.name(peer)} remembers dealings that its journal lacks"
            self.ask([each for each in waiting if each != peer])
        record.recount |= recount
        self._await(waiting)

    def tallied(self, peer: str) -> None:
        """The peer has sent its tally. Unless that was to check again, it may have just started."""
        if peer in self._rechecked:
            self._rechecked.remove(peer)
        else:
            self._watch({key: dialogue for key, dialogue in self._open.items() if dialogue.peer == peer})

    def compared(self, peer: str) -> None:
        self._compared.add(peer)
        if peer in self.record.excused:
            del self.record.excused[peer]
            self._table.put("", self.record)
        if peer in (waiting := self.record.waiting or []):
            self._await([each for each in waiting if each != peer])

    def resume(self) -> None:
        """A person's word that the journal is to count as it stands."""
        record = self.record
        if record.cause:
            if record.waiting:
                self.note(f"went on without comparing with {self._names(record.waiting)}")
            record.excused = dict.fromkeys(record.waiting or (), record.since or 0) | record.excused
            record.recount = False
            self._await([])

    def note(self, text: str) -> None:
        self.context.log.warning("%s", text)
        self.record.notes = [*self.record.notes[1 - NOTES_KEPT :], (self.context.clock(), text)]
        self._table.put("", self.record)

    def name(self, peer: str) -> str:
        return self.context.coalition.by_address[peer]

    def ask(self, peers: Sequence[str]) -> None:
        """Begin a comparison with each."""
        for peer in peers:
            self.notifier.post_last(peer, TALLY)
            self.notifier.greet(peer)
        self.wait_for(peers)

    def expect(self, peer: str) -> None:
        """Begin again if the comparison stalls. The peer may take a message for one from before the loss."""

        def begin_again() -> None:
            if peer in (self.record.waiting or ()):
                if not self.notifier.has_news(peer):
                    self.notifier.post_last(peer, TALLY)
                self.expect(peer)

        self.context.after(STALLED_SECONDS, (self, "stalled", peer), begin_again)

    def _peers(self) -> list[str]:
        coalition = self.context.coalition
        return list(map(coalition.address, coalition.named(self.peer_role)))

    def _names(self, peers: Sequence[str]) -> str:
        return ", ".join(map(self.name, peers))

    def _connected(self) -> None:
        """Only a start can lose memory, so a later connection needs no comparison."""
        if not self._started:
            self._started = True
            known = {peer for peer, level in self.notifier.levels.items() if level != "core"}
            known.update(self.record.waiting or ())
            self.ask([peer for peer in self._peers() if peer in known])
            self._watch(self._open)

    def _watch(self, dialogues: Mapping[str, Dialogue[Any]]) -> None:
        """One side may have forgotten a dialogue that is open, so compare again once it has ended."""
        self._watched.update(dialogues)
        if self._watched and (self, "recheck") not in self.context.timers:
            self.context.after(RECHECK_SECONDS, (self, "recheck"), self._recheck)

    def _recheck(self) -> None:
        ended = [self._watched.pop(key).peer for key in list(self._watched) if key not in self._open]
        for peer in filter(self.notifier.is_full, dict.fromkeys(ended)):
            self._rechecked.add(peer)
            self.notifier.post_last(peer, TALLY)
        self._watch({})

    def _await(self, waiting: list[str]) -> None:
        """Say what the doubt still waits for; or if that is nothing, end it."""
        record, first = self.record, not self.record.advice
        record.waiting = waiting
        for peer in waiting:
            self.expect(peer)
        if waiting or record.recount:
            record.advice = f"{self.context.name}: {record.cause}. {self.advise(self._names(waiting))}"
            if first:
                self.context.log.warning("%s", record.advice.removeprefix(f"{self.context.name}: "))
        else:
            self.note(f"{record.cause}, and that is now settled{self.caution()}")
            record.cause, record.advice, record.since, record.watermarked = "", "", None, False
            self.settled()
        self._table.put("", record)
