"""The responder's half of the delivery rule."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Generic

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, DialogueSchema, Note, Turn
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.codec import Malformed, Message
from sutler.protocols.errors import NotUnderstandable
from sutler.protocols.moves import Ack, Move, NotUnderstood, Release, Wait, name_of
from sutler.protocols.table import RELEASED

WAIT = Wait()


class Responder(Endpoint, Generic[Note]):
    """Keeps turn order, repeats, limits and lapses. A subclass only decides what to reply."""

    def __init__(self, context: Context, schema: DialogueSchema[Note], blank: Callable[[], Note]) -> None:
        self.context = context
        self.protocol = schema.protocol
        self.table = context.journal.table(schema)
        self._blank = blank
        self.open: dict[str, Dialogue[Note]] = {}
        self._open_by_peer: Counter[str] = Counter()
        for dialogue in self.table.live().values():
            if dialogue.due:  # the clock may have been set back since
                dialogue.due = min(dialogue.due, context.clock() + self.lapse_seconds(dialogue))
            self.save(dialogue)

    @abstractmethod
    def respond(self, dialogue: Dialogue[Note], move: Move) -> Move:
        """The reply to a move that is in turn, or `WAIT` and later `conclude`.

        May raise `NotUnderstandable`, but only before changing anything.
        """

    @abstractmethod
    def lapse_seconds(self, dialogue: Dialogue[Note]) -> float:
        """How many seconds the question, offer or wait that has just begun may last."""

    @abstractmethod
    def lapsed(self, dialogue: Dialogue[Note]) -> Move | None:
        """Let go of what the open dialogue held. If it was a wait, give the final reply."""

    def released(self, dialogue: Dialogue[Note]) -> Ack:
        """Let go of all that the dialogue holds or waits for."""
        return Ack()

    def as_stored(self, move: Move) -> Move:
        """The move, less whatever was ignored."""
        return move

    def malformed(self, sender: str, error: Malformed) -> None:
        envelope = error.envelope
        if envelope.move != name_of(NotUnderstood):
            self._send(sender, envelope.dialogue, envelope.n or 0, NotUnderstood(str(error)))

    def receive(self, sender: str, peer: str, message: Message) -> None:
        if type(message.move) is NotUnderstood:
            return
        try:
            reply = self._reply(sender, peer, message)
        except NotUnderstandable as error:
            reply = NotUnderstood(str(error))
        self._send(sender, message.dialogue, message.n, reply)

    def conclude(self, dialogue: Dialogue[Note], reply: Move) -> None:
        """End a wait with its final reply."""
        address = dialogue.address
        self._advance(dialogue, reply)
        self._send(address, dialogue.id, dialogue.turns[-1].n, reply)

    def close(self, dialogue: Dialogue[Note]) -> None:
        """Release on behalf of an opener that no longer can."""
        self._release(dialogue, len(dialogue.turns))

    @staticmethod
    def key(dialogue: Dialogue[Note]) -> str:
        return f"{dialogue.peer} {dialogue.id}"

    def find(self, key: str) -> Dialogue[Note] | None:
        return self.open.get(key) or self.table.get(key)

    def store(self, key: str, dialogue: Dialogue[Note]) -> None:
        self.table.put(key, dialogue, dialogue.due is not None)

    def save(self, dialogue: Dialogue[Note]) -> None:
        """Journal a dialogue, and keep it at hand for as long as it is open."""
        key = self.key(dialogue)
        self.store(key, dialogue)
        if dialogue.due is not None:
            self._open_by_peer[dialogue.peer] += key not in self.open
            self.open[key] = dialogue
            self.context.timers.set((self, key), dialogue.due, partial(self._lapse, dialogue))
        elif self.open.pop(key, None):
            self._open_by_peer[dialogue.peer] -= 1
            self.context.timers.cancel((self, key))

    def _reply(self, sender: str, peer: str, message: Message) -> Move:
        move = message.move
        releasing = type(move) is Release
        if not releasing and not self.context.within_rate(peer):
            raise NotUnderstandable(f"more than {self.context.coalition.limits.rate:g} messages a second")
        dialogue = self.find(f"{peer} {message.dialogue}")
        if dialogue is None:
            dialogue = Dialogue(
                self.protocol.name, peer, message.dialogue, self.context.clock(), self._blank(), []
            )
        if releasing:
            return self._release(dialogue, message.n)
        if message.n < len(dialogue.turns):
            return self._repeat(dialogue, message.n, sender)
        self._check_turn(dialogue, message)
        reply = self.respond(dialogue, move)
        dialogue.turns.append(Turn(message.n, self.as_stored(move)))
        dialogue.address = sender
        self._advance(dialogue, reply)
        return reply

    def _repeat(self, dialogue: Dialogue[Note], n: int, sender: str) -> Move:
        turn = dialogue.turns[n]
        if turn.reply is not None and type(turn.move) is not Release:
            return turn.reply
        if dialogue.state == RELEASED:
            raise NotUnderstandable("the dialogue was released")
        if dialogue.address != sender:
            dialogue.address = sender
            self.save(dialogue)
        return WAIT

    def _check_turn(self, dialogue: Dialogue[Note], message: Message) -> None:
        if not self.protocol.replies(dialogue.state, message.move):
            move = name_of(type(message.move))
            raise NotUnderstandable(f"{move} is out of turn: the dialogue is {dialogue.state}")
        if message.n != len(dialogue.turns) or dialogue.waiting:
            expected = len(dialogue.turns) - dialogue.waiting
            raise NotUnderstandable(f"n = {message.n} is out of turn: expected {expected}")
        limit = self.context.coalition.limits.open_dialogues
        if message.n == 0 and self._open_by_peer.get(dialogue.peer, 0) >= limit:
            raise NotUnderstandable(f"more than {limit} open dialogues")

    def _release(self, dialogue: Dialogue[Note], n: int) -> Move:
        if dialogue.state == RELEASED:
            return dialogue.turns[-1].reply or Ack()
        ack = self.released(dialogue)
        dialogue.turns.append(Turn(n, Release()))
        self._advance(dialogue, ack)
        return ack

    def _advance(self, dialogue: Dialogue[Note], reply: Move) -> None:
        if reply is not WAIT:
            turn = dialogue.turns[-1]
            dialogue.state = self.protocol.replies(dialogue.state, turn.move)[type(reply)]
            turn.reply, dialogue.address = reply, ""
        is_open = reply is WAIT or dialogue.state in self.protocol.lapses
        dialogue.due = self.context.clock() + self.lapse_seconds(dialogue) if is_open else None
        self.save(dialogue)

    def _lapse(self, dialogue: Dialogue[Note]) -> None:
        if reply := self.lapsed(dialogue):
            self.conclude(dialogue, reply)
        else:
            dialogue.state, dialogue.due = self.protocol.lapses[dialogue.state], None
            self.save(dialogue)

    def _send(self, address: str, dialogue: str, n: int, move: Move) -> None:
        self.context.outbox.append((address, Message(self.protocol.name, dialogue, n, move)))
