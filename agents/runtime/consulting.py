"""A member's side of `sutler.consult/1`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, dialogue_schema
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.runtime.journal import Journal
from sutler.protocols.consult import CONSULT, MAX_DEADLINE, Consult, Declined, Reply
from sutler.protocols.moves import MAX_TEXT, Move, Release

IN_TIME = 0.9
"""The share of a dialogue's time-out that a person gets, leaving the rest for the answer to travel."""
LATE_PAUSE = 600.0
"""Seconds between repeats while a late answer is awaited. The coordinator repeats that answer itself."""
DOWN_PAUSE = 30.0
"""The same, while the coordinator doesn't reply at all."""


class ConsultRecord(Struct):
    about: str
    """The key of the dialogue that waits for the answer; empty for a program's own question."""
    deadline: float
    sequel: str = ""
    """The id of the dialogue that waits for a late answer to this one."""
    overdue: bool = False
    """Whether it was left open past its deadline, so that any answer is late."""


CONSULTS = dialogue_schema("consults", CONSULT, ConsultRecord)


def open_consults(journal: Journal) -> list[Dialogue[ConsultRecord]]:
    return journal.live(CONSULTS)


class ConsultOpener(Opener[ConsultRecord]):
    """Calls `answered(about, verdict)` once for each consultation that wasn't released.

    If the verdict is that the deadline passed, and the consult allows for `late` answers, then
    `answered_late(about, reply)` may follow, once. What follows a consult is worth nothing and isn't
    required, so a coordinator that knows no such thing declines it and disturbs no one.
    """

    def __init__(
        self,
        context: Context,
        answered: Callable[[str, Reply | Declined], None],
        answered_late: Callable[[str, Reply], None] = lambda about, reply: None,
    ) -> None:
        super().__init__(context, CONSULTS)
        self._answered, self._answered_late = answered, answered_late
        self._warned = False
        self.listeners: dict[str, Callable[[Reply | Declined], None]] = {}
        """By dialogue id, the programs that wait for answers of their own."""

    def ask(self, coordinator: str, consult: Consult, about: str = "") -> str:
        address = self.context.coalition.members[coordinator].jid
        dialogue = self.begin(address, consult, ConsultRecord(about, consult.deadline))
        if consult.required:  # it must reach the owner even if the coordinator is down for now
            self.extend_wait(dialogue)
        return dialogue.id

    def report(self, id: str, outcome: str) -> None:
        """Tell whoever answered the consultation what came of it."""
        news = Consult(outcome[:MAX_TEXT], [], 0, MAX_DEADLINE, follows=id, outcome=True)
        self.extend_wait(self.begin(self.table[id].peer, news, ConsultRecord("", news.deadline)))

    def awaits_late_answer(self, id: str) -> bool:
        note = self.table[id].note
        return note.sequel in self.open or (note.overdue and id in self.open)

    def leave_open(self, id: str) -> bool:
        """Stop waiting for a coordinator that hasn't replied. The result is whether a late answer may come.

        If so the consult is still repeated, and reaches the owner whenever the coordinator is back.
        """
        dialogue = self.open.get(id)
        if not dialogue or not consult_of(dialogue).late or dialogue.note.overdue:
            return False
        dialogue.note.overdue, dialogue.note.deadline = True, consult_of(dialogue).late
        self.extend_wait(dialogue)
        self.repeat_now(dialogue)
        return True

    def release(self, id: str) -> None:
        """Withdraw the question, whether or not its deadline has passed."""
        super().release(self.table[id].note.sequel or id)

    def delayed(self, dialogue: Dialogue[ConsultRecord], promised: bool) -> None:
        consult = consult_of(dialogue)
        if promised and consult.follows:
            self.context.after(LATE_PAUSE, dialogue.id, self.connected)  # in place of the usual repeat
        elif not promised and (dialogue.note.overdue or (consult.follows and not consult.outcome)):
            self._repeat_after(dialogue, DOWN_PAUSE, DOWN_PAUSE)
        if not promised and not self._warned:
            self.context.log.warning(
                "%s is slow to reply: is it running, and does it serve us?", dialogue.peer
            )
        self._warned = not promised

    def longest_wait(self, dialogue: Dialogue[ConsultRecord]) -> float:
        return dialogue.note.deadline

    def fault(self, dialogue: Dialogue[ConsultRecord], reply: Move) -> str | None:
        consult = consult_of(dialogue)
        if not isinstance(reply, Reply):
            return None
        if consult.options and reply.answer not in consult.options:
            return "answered with none of the options"
        return "approved more than was asked for" if reply.quantity > consult.quantity else None

    def replied(self, dialogue: Dialogue[ConsultRecord], reply: Move) -> None:
        if not isinstance(reply, Reply | Declined):
            return
        consult = consult_of(dialogue)
        if consult.follows:
            if isinstance(reply, Reply) and not consult.outcome:
                self._answered_late(dialogue.note.about, reply)
        elif dialogue.note.about:
            if consult.late and reply == Declined("deadline") and dialogue.turns[-1].move != Release():
                self._await_late_answer(dialogue)
            if not dialogue.note.overdue:
                self._answered(dialogue.note.about, reply)
            elif isinstance(reply, Reply):
                self._answered_late(dialogue.note.about, reply)
        elif listener := self.listeners.pop(dialogue.id, None):
            listener(reply)

    def abandoned(self, dialogue: Dialogue[ConsultRecord], fault: str | None) -> None:
        if fault:
            self.context.log.warning("%s %s", dialogue.peer, fault)
        self.replied(dialogue, Declined("deadline"))

    def _abandon(self, dialogue: Dialogue[ConsultRecord], fault: str | None) -> None:
        out_of_time = dialogue.due is not None and self.context.clock() >= dialogue.due
        if out_of_time and dialogue.note.about and self.leave_open(dialogue.id):
            self._answered(dialogue.note.about, Declined("deadline"))
        else:
            super()._abandon(dialogue, fault)

    def _send(self, dialogue: Dialogue[ConsultRecord], pause: float, silence: float) -> None:
        if dialogue.peer in self.context.coalition.by_address:
            super()._send(dialogue, pause, silence)
        else:
            self.context.after(0, dialogue.id, partial(self._drop, dialogue))

    def _drop(self, dialogue: Dialogue[ConsultRecord]) -> None:
        """The coordinator has left the coalition, so nothing more is said to it."""
        self.forget(dialogue)
        if dialogue.turns[-1].move != Release():
            self.replied(dialogue, Declined("unknown"))

    def _await_late_answer(self, dialogue: Dialogue[ConsultRecord]) -> None:
        first = consult_of(dialogue)
        consult = replace(first, value=0, required=False, deadline=first.late, late=0, follows=dialogue.id)
        sequel = self.begin(dialogue.peer, consult, ConsultRecord(dialogue.note.about, consult.deadline))
        self.extend_wait(sequel)
        dialogue.note.sequel = sequel.id
        self.save(dialogue)


def consult_of(dialogue: Dialogue[Any]) -> Consult:
    move = dialogue.turns[0].move
    assert isinstance(move, Consult)
    return move
