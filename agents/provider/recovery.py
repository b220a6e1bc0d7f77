"""The provider's side of comparing bookings. `runtime/recovery.py` describes the whole."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import BOOKINGS, LEDGER, Booking, Movement, in_slot
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.provider.restoring import Restorer
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.notices import COMPARING, TALLY, CompareStep
from sutler.agents.runtime.recovery import RECOVERY, Recovery, read_recovery
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.booking import Amend, Entry, tally
from sutler.protocols.codec import Malformed, Message
from sutler.protocols.resourcing import RESOURCING, Request

MAX_DEFERRED = 2000
"""Further messages are dropped, and their senders repeat them."""

_TALLIED = """
    SELECT number, json_extract(body, '$.request'), coalesce(json_extract(body, '$.revision'), 0),
        json_extract(body, '$.quantity'), coalesce(json_extract(body, '$.issued'), 0)
    FROM bookings
    WHERE instr(body, '"seeker":' || json_quote(?)) AND json_extract(body, '$.state') != 'offered'
        AND (json_extract(body, '$.quantity')
            OR json_extract(body, '$.cut') AND json_extract(body, '$.state') = 'granted')
"""


@dataclass
class _Unlisted:
    """What a seeker had with us when we asked for its list, and has yet to name."""

    bookings: dict[int, str]
    """By number, any earlier dialogue by which the seeker knows it."""
    places: set[str]


class ProviderRecovery(Recovery, Endpoint):
    """It also stands before the `RequestResponder`, whose mail it defers while a comparison is awaited."""

    protocol = RESOURCING
    peer_role = "seeker"
    grace = 2.0

    def __init__(
        self,
        context: Context,
        allocator: Allocator,
        queue: WaitingQueue,
        notifier: SeekerNotifier,
        requests: RequestResponder,
    ) -> None:
        super().__init__(context, notifier, requests.open)
        self._allocator, self._stock, self._queue = allocator, allocator.stock, queue
        self._requests, self._tell_booking = requests, notifier.tell_booking
        self._restorer = Restorer(self, allocator, requests)
        self._awaited: set[str] = set()
        self._deferred: dict[tuple[str, str, int], tuple[str, str, Message]] = {}
        self._runs: dict[str, str] = {}
        self._unlisted: dict[str, _Unlisted] = {}
        allocator.suspended = bool(self.record.cause)

    def receive(self, sender: str, peer: str, message: Message) -> None:
        request = message.move
        if type(request) is Request and (request.run or (request.met and not self.notifier.is_full(peer))):
            self._meet(peer, request)
        if self._awaited and type(request) is Request and not request.ticket:  # it can't compare
            self._awaited.discard(peer)
        if not (self._awaited or self.record.waiting):
            self._requests.receive(sender, peer, message)
        elif len(self._deferred) < MAX_DEFERRED:
            if (self, "deferred") not in self.context.timers:
                self.context.after(self.grace, (self, "deferred"), self._pass_on)
            self._deferred[peer, message.dialogue, message.n] = sender, peer, message

    def malformed(self, sender: str, error: Malformed) -> None:
        self._requests.malformed(sender, error)

    def agrees(self, seeker: str, theirs: int) -> bool:
        bookings = self.context.journal.query(BOOKINGS, _TALLIED, seeker)
        places = (entry.request for entry in self._queue.entries.values() if entry.seeker == seeker)
        return theirs == tally(
            ((request.partition(" ")[2], *rest) for _, request, *rest in bookings),
            ((request.ticket, request.quantity) for request in places),
        )

    def take_entries(self, seeker: str, news: Amend) -> None:
        if news.latest and news.latest != self.record.lacking.get(seeker):
            self._check_remembered(seeker, news.latest)
        if news.entries:
            self.expect(seeker)
        unlisted = self._unlisted.get(seeker) or _Unlisted({}, set())
        unlisted.places -= {task_key(seeker, place.ticket) for place in news.places}
        for entry in news.entries:
            booking = self._restorer.restore(seeker, entry)
            if booking and booking.request != f"{seeker} {entry.dialogue}":  # it has been decided again
                unlisted.bookings[booking.number] = entry.dialogue
            elif booking and not unlisted.bookings.get(booking.number):
                unlisted.bookings.pop(booking.number, None)

    def unheard_of(self, seeker: str) -> None:
        """The seeker speaks of a booking that we don't have."""
        if seeker not in self._unlisted:
            self.notifier.post(seeker, TALLY)

    def take_steps(self, seeker: str, news: Amend, agreed: bool) -> None:
        """Answer the seeker's moves in a comparison. `agreed` says that its tally is the same as ours."""
        post = self.notifier.post_last
        if "mended" in news.compare and seeker not in self._unlisted:
            self.compared(seeker)
        if "listed" in news.compare and (unlisted := self._unlisted.pop(seeker, None)):
            for key in unlisted.places:
                self._queue.leave(key)
            for number, replaced in unlisted.bookings.items():
                post(seeker, f"{COMPARING}entry {number} {replaced}")
                self._tell_booking(self._stock.bookings[number])
            post(seeker, f"{COMPARING}listed")
        if news.tally is not None:
            self.tallied(seeker)
        if agreed:
            self._unlisted.pop(seeker, None)
            post(seeker, f"{COMPARING}agreed")
            self.compared(seeker)
        elif news.tally is not None:
            numbers = (row[0] for row in self.context.journal.query(BOOKINGS, _TALLIED, seeker))
            places = {key for key, entry in self._queue.entries.items() if entry.seeker == seeker}
            self._unlisted[seeker] = _Unlisted(dict.fromkeys(numbers, ""), places)
            post(seeker, f"{COMPARING}list")

    def describe(self, peer: str, subject: str) -> Sequence[object]:
        if " " not in subject:
            return [CompareStep(subject.removeprefix(COMPARING))]
        _, number, replaced = subject.split(" ", 2)
        return [self._entry(self._stock.bookings[int(number)], replaced)]

    def doubt(self, peer: str, recount: bool = False) -> None:
        self._allocator.suspended = True
        self._mark_ledger()
        super().doubt(peer, recount or not (self.record.watermarked or peer in self.record.excused))

    def apply_config(self) -> None:
        if self.record.cause:
            self._mark_ledger()
        super().apply_config()

    def recounted(self, peer: str, resource: str) -> bool:
        since = self.record.excused.get(peer, self.record.since)
        return since is not None and self._stock.recounted_after(since, resource)

    def compared(self, peer: str) -> None:
        self._awaited.discard(peer)
        super().compared(peer)
        if self._deferred and not (self._awaited or self.record.waiting):
            self._pass_on()

    def wait_for(self, peers: Collection[str]) -> None:
        if peers:
            if not self._awaited:
                self.context.after(self.grace, (self, "awaited"), self._stop_waiting)
            self._awaited.update(peers)

    def advise(self, absent: str) -> str:
        folder, name = self.context.coalition.folder, self.context.name
        sentences = ["It promises nothing until that is settled."]
        if absent:
            sentences.append(
                f"It has yet to compare bookings with {absent}: start them, or what they were promised may "
                "be promised again."
            )
        if self.record.recount:
            sentences.append("A delivery, a recount or a cancellation may have been forgotten.")
        sentences.append(
            f"To go on{'' if self.record.recount else ' without them'}, record what is on hand with "
            f"`sutler stock {folder} {name} count RESOURCE N`, and then run `sutler resume {folder} {name}`."
        )
        return " ".join(sentences)

    def settled(self) -> None:
        """What was promised twice while we didn't know is cut, as by a recount."""
        self._allocator.suspended = False
        self._awaited.clear()
        for resource in self.context.coalition.resources:
            level = self._stock.level(resource)
            if level and level.on_hand is not None and in_slot(level.reserved, "") > level.on_hand:
                self.note(f"more {resource} were booked than the {level.on_hand} on hand, so some were cut")
                self._stock.cut_excess(resource)
        self._queue.apply_config()
        self.context.after(0, (self, "deferred"), self._pass_on)

    def caution(self) -> str:
        if self.record.watermarked:
            return ""
        return ". Any delivery or recount that it lacks must be recorded again"

    def newly_counted(self) -> bool:
        journal, since = self.context.journal, self.record.examined
        if (last := journal.last_number(LEDGER)) == since:
            return False
        stored = read_recovery(journal)  # at a stop, our own record may hold changes that were discarded
        stored.examined = self.record.examined = last
        journal.table(RECOVERY).put("", stored)
        kinds = "'add', 'count', 'cancel', 'issue', 'return'"
        moved = f"WHERE number > ? AND json_extract(body, '$.kind') IN ({kinds})"
        return not all(map(self._seeker_knows, journal.records(LEDGER, moved, since)))

    def _seeker_knows(self, entry: Movement) -> bool:
        """Whether a seeker's records could restore the movement. A reversal leaves no trace there."""
        if entry.kind not in ("issue", "return") or entry.reverses:
            return False
        booking = self.context.journal.find(BOOKINGS, entry.booking)
        assert booking, "a movement is stored with its booking"
        return self.notifier.is_full(booking.seeker) and not self.notifier.has_news(booking.seeker)

    def _check_remembered(self, seeker: str, dialogue: str) -> None:
        """A loss shows even if the seeker holds nothing, and so the tallies agree."""
        if not self._requests.find(f"{seeker} {dialogue}"):
            self.record.lacking[seeker] = dialogue
            self.doubt(seeker)

    def _mark_ledger(self) -> None:
        """Later recounts allow for whatever has been forgotten."""
        if self.record.since is None:
            self.record.since = self.context.journal.last_number(LEDGER)

    def _meet(self, seeker: str, request: Request) -> None:
        """Only one of us believes that we have dealt before."""
        if request.met and self.notifier.levels.get(seeker) != "core":
            if seeker not in self.notifier.levels:  # or else our greeting may be all that it has met
                self.doubt(seeker)
            self.ask([seeker])
        elif request.run and self._runs.get(seeker) != request.run:
            self._runs[seeker] = request.run
            if self.notifier.is_full(seeker):
                self.ask([seeker])

    def _stop_waiting(self) -> None:
        self._awaited.clear()
        if not self.record.waiting:
            self._pass_on()

    def _pass_on(self) -> None:
        self.context.timers.cancel((self, "deferred"))
        deferred, self._deferred = self._deferred, {}
        for sender, peer, message in deferred.values():
            if peer in self.context.coalition.by_address:
                self._requests.receive(sender, peer, message)
        # Their seekers may have forgotten them meanwhile.
        keys = (f"{peer} {dialogue}" for peer, dialogue, _ in deferred)
        self._watch({key: self._open[key] for key in keys if key in self._open})

    def _entry(self, booking: Booking, replaced: str) -> Entry:
        asked = self._requests.find(booking.request)
        assert asked, "a booking is stored with its request"
        return Entry(
            asked.id,
            booking.resource,
            booking.quantity,
            booking.number,
            booking.revision,
            booking.issued,
            booking.received,
            booking.returned,
            booking.cut,
            booking.firm,
            bool(booking.slot),
            booking.ticket or None,
            asked.note.facts,
            asked.note.until,
            replaced or None,
        )
