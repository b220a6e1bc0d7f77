"""What a provider's owner has said about each task, when a rule says `ask`.

An answer outlasts the dialogue that asked for it, since a task that falls short asks again from the queue:

- A **yes** covers so many units, which may come in several deliveries. It ends when they are booked, or
  when the task no longer waits here.
- A **no**, like the rest of a partial yes, holds for every request that we invite. A seeker that asks of
  its own accord, as after `--retry`, has the owner asked again.
- **Silence** is a no, but the question stays open while the task waits, and a late answer takes its place.

Each holds only for the terms that the owner saw. Whoever answered is told whenever something comes of it.
"""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.provider import approval_wording as wording
from sutler.agents.provider.allocation import Allocator, Assessment
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import REQUESTS, QueueEntry, RequestRecord
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.consulting import IN_TIME, ConsultOpener
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import Responder
from sutler.agents.runtime.journal import Schema
from sutler.protocols.consult import MAX_DEADLINE, Consult, Declined, Reply
from sutler.protocols.resourcing import Cause
from sutler.protocols.table import RELEASED
from sutler.protocols.tasks import URGENCY

RETURN_SECONDS = 10.0
"""How long the news of a late yes is held back for the invited seeker, so that it can name the booking."""

RequestDialogue = Dialogue[RequestRecord]


class Approval(Struct):
    """The latest question about one task, and what is left of its answer."""

    consult: str
    seeker: str
    terms: RequestRecord
    """The request as the owner saw it."""
    request: str = ""
    """The key of the dialogue that is being decided by it."""
    answer: Reply | None = None
    overdue: bool = False
    """Whether a late answer is awaited."""
    left: int = 0
    """The approved units that are not yet booked."""
    untold: bool = False
    """Whether the person has yet to hear what came of their answer."""

    @property
    def refuses(self) -> bool:
        """Whether it rules out whatever is asked for beyond `left`."""
        return not self.answer or self.answer.answer != "yes" or self.answer.quantity > 0

    def covers(self, request: RequestRecord) -> bool:
        terms = self.terms
        rise = URGENCY[terms.priority] - URGENCY[request.priority]
        return (
            (folded(terms.resource), terms.until) == (folded(request.resource), request.until)
            and all(request.facts.get(name, value) == value for name, value in terms.facts.items())
            and (rise >= 0 if self.left else rise <= 0)
            and (self.refuses or request.quantity <= self.left)
            and not request.moving
        )


APPROVALS = Schema("approvals", Approval)
"""By task. One is live while it may still give the task something."""


def task_of(dialogue: RequestDialogue) -> str:
    return task_key(dialogue.peer, dialogue.note.ticket or dialogue.id)


class Approvals:
    """Calls `resume` with a waiting dialogue once its record holds the owner's answer, or their silence."""

    def __init__(
        self,
        context: Context,
        allocator: Allocator,
        queue: WaitingQueue,
        resume: Callable[[RequestDialogue], None],
    ) -> None:
        self._context, self._allocator, self._queue, self._resume = context, allocator, queue, resume
        self._table, self._requests = context.journal.table(APPROVALS), context.journal.table(REQUESTS)
        self._in_use = context.journal.last_number(APPROVALS) > 0
        self.open: dict[str, RequestDialogue] = {}
        """The responder's open dialogues, by key."""
        self.consulter = ConsultOpener(context, self._answered, self._answered_late)
        queue.on_joining, queue.on_left = self._joining, self._left
        for task, approval in self._table.live().items():
            self._review_after(RETURN_SECONDS if approval.untold else self._time_to_join, task)

    def recall(self, dialogue: RequestDialogue) -> None:
        """Write into a request what the owner has said of its task."""
        if not self._in_use or not (approval := self._table.get(task := task_of(dialogue))):
            return
        record, key, entry = dialogue.note, Responder.key(dialogue), self._queue.entries.get(task)
        solicited = approval.request == key or record.press or (entry and entry.invited)
        holds = approval.covers(record) and bool(solicited or approval.left)
        _apply(approval if holds else None, record)
        if holds or approval.request == key:
            approval.request = key if holds else ""
            self._save(task, approval)

    def unconfirmed_fact(self, dialogue: RequestDialogue) -> str | None:
        """A fact that the owner saw, which this request must repeat before their yes counts for it."""
        record, attributes = dialogue.note, self._context.coalition.attributes
        approval = self._table.get(task_of(dialogue)) if record.approved else None
        seen = approval.terms.facts if approval else {}
        return next((name for name in seen if name not in record.facts and name in attributes), None)

    def allows(self, dialogue: RequestDialogue, found: Assessment) -> bool:
        """Whether a yes stands, given on all the facts that the rules now want the owner to see."""
        approval = self._table.get(task_of(dialogue)) if dialogue.note.approved else None
        shown = {name for rule in found.verdict.rules for name in rule.show}
        return dialogue.note.approved and (not approval or shown <= approval.terms.facts.keys())

    def ask(self, dialogue: RequestDialogue, found: Assessment) -> None:
        record, coalition, task = dialogue.note, self._context.coalition, task_of(dialogue)
        coordinator = self._allocator.config.coordinator
        assert coordinator, "the file is refused if a rule asks and no one can be asked"
        if earlier := self._table.get(task):
            self._forget(task, earlier, "needs a new approval, so a question follows")
        _apply(None, record)
        stock, whole = self._allocator.stock, self._allocator.assess_if_all_free(record).verdict
        reasons = (found.verdict.reason, whole.reason if whole.effect == "ask" else None)
        free = min(stock.free(record.resource, slot) for slot in found.slots)
        unasked = self._allocator.assess(replace(record, denied=True), record.resource)
        text = wording.question(
            self._name(dialogue.peer),
            record,
            " ".join(dict.fromkeys(filter(None, reasons))),
            free=free,
            may_press=free < record.quantity
            and bool(record.ticket)
            and any(not booking.firm for booking in stock.loose_bookings(record.resource)),
            permitted=unasked.units if unasked.outcome == "permit" else 0,
            rivals=self._rivals(task, record),
        )
        consult = Consult(
            text,
            ["yes", "no"],
            max((rule.value for rule in found.verdict.rules), default=100.0),
            IN_TIME * coalition.timeouts.wait,
            required=True,
            quantity=record.quantity,
            late=MAX_DEADLINE if record.ticket else 0,
        )
        record.consult = self.consulter.ask(coordinator, consult, about=Responder.key(dialogue))

    def time_out(self, dialogue: RequestDialogue) -> None:
        """The request can wait no longer, and not even the coordinator has replied."""
        if earlier := self._table.get(task_of(dialogue)):
            self._forget(task_of(dialogue), earlier, "has changed its request")
        record = dialogue.note
        approval = Approval(record.consult, dialogue.peer, _terms(record))
        if self.consulter.leave_open(record.consult):
            approval.overdue, record.consult = True, ""
        self._begin(dialogue, approval)

    def spend(self, dialogue: RequestDialogue, units: int) -> None:
        """The request is decided, and so many units are set aside for it."""
        if dialogue.note.approved and (approval := self._deciding(dialogue)):
            approval.left = max(0, approval.left - units)
            self._save(task_of(dialogue), approval)

    def closed(self, dialogue: RequestDialogue) -> None:
        """No more will be said in the dialogue, so its outcome is known."""
        record = dialogue.note
        if not (record.approved or record.denied) or not (approval := self._deciding(dialogue)):
            return
        task, name = task_of(dialogue), self._name(dialogue.peer)
        booking = self._allocator.stock.bookings[record.booking] if record.booking else None
        approval.request = ""
        if not record.ticket or dialogue.state == RELEASED:
            approval.left = 0
        if record.withheld and approval.left:
            self._forget(task, approval, f"would not repeat the {record.withheld}, so your yes has lapsed")
            return
        if approval.answer and (approval.untold or (booking and record.approved)):
            explain = self._allocator.config.explain
            self._tell(
                approval, wording.outcome(name, record, approval.answer, booking, approval.left, explain)
            )
        self._save(task, approval)
        if task in self._queue.entries or not (approval.left or approval.overdue):
            self._context.timers.cancel((self, task))
        else:
            self._review_after(self._time_to_join, task)

    @property
    def _time_to_join(self) -> float:
        """A task joins the queue only once it has tried everyone else, who may have owners to wait for."""
        return 2 * self._context.coalition.timeouts.wait

    def _answered(self, key: str, answer: Reply | Declined) -> None:
        dialogue = self.open[key]
        record = dialogue.note
        approval = Approval(record.consult, dialogue.peer, _terms(record))
        if isinstance(answer, Reply):
            _take(approval, answer)
        else:
            approval.overdue = self.consulter.awaits_late_answer(record.consult)
        record.consult = ""
        self._begin(dialogue, approval)
        self._resume(dialogue)

    def _begin(self, dialogue: RequestDialogue, approval: Approval) -> None:
        self._in_use, approval.request = True, Responder.key(dialogue)
        self._save(task_of(dialogue), approval)
        _apply(approval, dialogue.note)
        if not approval.left:
            dialogue.note.press = None

    def _answered_late(self, key: str, answer: Reply) -> None:
        task = task_of(self._requests[key])
        approval = self._table[task]
        _take(approval, answer)
        approval.request = ""  # an offer that is still open was made without it
        self._save(task, approval)
        if entry := self._queue.entries.get(task):
            self._queue.join(task, QueueEntry(entry.seeker, entry.since, entry.above, entry.request))
            self._queue.serve()
        invited = entry and approval.left and self._queue.entries[task].invited
        self._context.after(RETURN_SECONDS if invited else 0, (self, task), partial(self._review, task))

    def _joining(self, task: str, entry: QueueEntry) -> None:
        if self._in_use:
            approval = self._table.get(task)
            _apply(approval if approval and approval.covers(entry.request) else None, entry.request)

    def _left(self, task: str) -> None:
        """A task also leaves just before it joins again, so look once that is over."""
        if self._in_use and (approval := self._table.get(task)) and not approval.untold:
            self._review_after(0, task)

    def _review_after(self, seconds: float, task: str) -> None:
        self._context.after(seconds, (self, task), partial(self._review, task))

    def _review(self, task: str) -> None:
        """Give any news that is owed, and let go of what a task that doesn't wait here can't use."""
        approval = self._table.get(task)
        if not approval or approval.request:
            return
        waiting = task in self._queue.entries
        if approval.untold and approval.answer:
            self._tell(approval, wording.late_outcome(self._name(approval.seeker), approval.left, waiting))
            self._save(task, approval)
            if not waiting:
                self._review_after(self._time_to_join, task)
        elif not waiting and (approval.left or approval.overdue):
            self._forget(task, approval, "is no longer waiting here, so no more will be booked on your yes")

    def _forget(self, task: str, approval: Approval, news: str) -> None:
        if approval.overdue:
            self.consulter.release(approval.consult)
        elif approval.left or approval.untold:
            self._tell(approval, f"{self._name(approval.seeker)} {news}.")
        self._table.delete(task)

    def _tell(self, approval: Approval, news: str) -> None:
        approval.untold = False
        self.consulter.report(approval.consult, news)

    def _save(self, task: str, approval: Approval) -> None:
        self._table.put(task, approval, live=bool(approval.left or approval.overdue or approval.untold))

    def _deciding(self, dialogue: RequestDialogue) -> Approval | None:
        approval = self._table.get(task_of(dialogue))
        return approval if approval and approval.request == Responder.key(dialogue) else None

    def _rivals(self, task: str, request: RequestRecord) -> list[tuple[str, RequestRecord]]:
        """The other tasks that want the same units, whether they queue or wait for an approval."""
        level = self._allocator.stock.level(request.resource)
        per = level.per if level else None
        others = {key: (entry.seeker, entry.request) for key, entry in self._queue.entries.items()}
        others |= {task_of(each): (each.peer, each.note) for each in self.open.values() if each.note.consult}
        return [
            (self._name(seeker), other)
            for key, (seeker, other) in others.items()
            if key != task
            and folded(other.resource) == folded(request.resource)
            and (not per or _overlap(request, other, per))
        ]

    def _name(self, seeker: str) -> str:
        return self._context.coalition.by_address.get(seeker, seeker)


def _terms(record: RequestRecord) -> RequestRecord:
    facts = dict(record.facts)
    return RequestRecord(
        "", record.resource, record.quantity, facts, priority=record.priority, until=record.until
    )


def _take(approval: Approval, answer: Reply) -> None:
    approval.answer, approval.overdue, approval.untold = answer, False, True
    approval.left = (answer.quantity or approval.terms.quantity) if answer.answer == "yes" else 0


def _apply(approval: Approval | None, record: RequestRecord) -> None:
    record.allowed = approval.left if approval else 0
    record.approved, record.denied = bool(approval and approval.left), bool(approval and approval.refuses)
    if approval and approval.refuses:
        cause: Cause = "policy" if approval.answer else "unanswered"
        record.cause, record.reason = cause, (approval.answer and approval.answer.reason) or None


def _overlap(one: RequestRecord, other: RequestRecord, per: str) -> bool:
    """Whether two loans may be for the same slot. ISO dates compare as text."""
    if per not in one.facts or per not in other.facts:
        return True
    first, other_first = str(one.facts[per]), str(other.facts[per])
    return first <= str(other.until or other_first) and other_first <= str(one.until or first)
