"""A member's side of `sutler.consult/1`."""

from collections.abc import Callable

from msgspec import Struct

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, dialogue_schema
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.runtime.journal import Journal
from sutler.protocols.consult import CONSULT, Consult, Declined, Reply
from sutler.protocols.moves import Move

IN_TIME = 0.9
"""The share of a dialogue's time-out that a person gets, leaving the rest for the answer to travel."""


class ConsultRecord(Struct):
    about: str
    """The key of the dialogue that waits for the answer; empty for a program's own question."""
    deadline: float


CONSULTS = dialogue_schema("consults", CONSULT, ConsultRecord)


def open_consults(journal: Journal) -> list[Dialogue[ConsultRecord]]:
    return journal.live(CONSULTS)


class ConsultOpener(Opener[ConsultRecord]):
    """Calls `answered(about, verdict)` once for each consultation that wasn't released."""

    def __init__(self, context: Context, answered: Callable[[str, Reply | Declined], None]) -> None:
        super().__init__(context, CONSULTS)
        self._answered = answered
        self._warned = False
        self.listeners: dict[str, Callable[[Reply | Declined], None]] = {}
        """By dialogue id, the programs that wait for answers of their own."""

    def ask(self, coordinator: str, consult: Consult, about: str = "") -> str:
        address = self.context.coalition.members[coordinator].jid
        dialogue = self.begin(address, consult, ConsultRecord(about, consult.deadline))
        if consult.required:  # it must reach the owner even if the coordinator is down for now
            self.extend_wait(dialogue)
        return dialogue.id

    def delayed(self, dialogue: Dialogue[ConsultRecord], promised: bool) -> None:
        if not promised and not self._warned:
            self.context.log.warning(
                "%s is slow to reply: is it running, and does it serve us?", dialogue.peer
            )
        self._warned = not promised

    def longest_wait(self, dialogue: Dialogue[ConsultRecord]) -> float:
        return dialogue.note.deadline

    def fault(self, dialogue: Dialogue[ConsultRecord], reply: Move) -> str | None:
        consult = dialogue.turns[0].move
        if isinstance(reply, Reply) and isinstance(consult, Consult) and consult.options:
            return None if reply.answer in consult.options else "answered with none of the options"
        return None

    def replied(self, dialogue: Dialogue[ConsultRecord], reply: Move) -> None:
        if not isinstance(reply, Reply | Declined):
            return
        if dialogue.note.about:
            self._answered(dialogue.note.about, reply)
        elif listener := self.listeners.pop(dialogue.id, None):
            listener(reply)

    def abandoned(self, dialogue: Dialogue[ConsultRecord], fault: str | None) -> None:
        if fault:
            self.context.log.warning("%s %s", dialogue.peer, fault)
        self.replied(dialogue, Declined("deadline"))
