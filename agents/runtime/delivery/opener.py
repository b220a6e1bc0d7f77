"""The opener's half of the delivery rule."""

from abc import abstractmethod
from functools import partial
from typing import Generic

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, DialogueSchema, Note, Turn
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.codec import Message
from sutler.protocols.moves import Move, NotUnderstood, Release, Wait, name_of

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 3.0
"""Seconds between repeats grow by half from the first pause to the longest."""


class Opener(Endpoint, Generic[Note]):
    """Numbers, journals and repeats messages, and gives up safely. A subclass only decides what to say."""

    opens = True

    def __init__(self, context: Context, schema: DialogueSchema[Note]) -> None:
        self.context = context
        self.protocol = schema.protocol
        self.table = context.journal.table(schema)
        self.open = self.table.live()
        """By id, the dialogues in which either party owes a move."""

    @abstractmethod
    def replied(self, dialogue: Dialogue[Note], reply: Move) -> None:
        """The final reply to the latest move has come, and the state has moved on."""

    @abstractmethod
    def abandoned(self, dialogue: Dialogue[Note], fault: str | None) -> None:
        """The peer broke the protocol, or with no `fault` it stayed silent. `release` is on its way."""

    def fault(self, dialogue: Dialogue[Note], reply: Move) -> str | None:
        """What is wrong with the content of a reply that is in turn, if anything."""
        return None

    def delayed(self, dialogue: Dialogue[Note], promised: bool) -> None:
        """The final reply is slow to come. `promised` says that the peer has sent `wait`."""

    def longest_wait(self, dialogue: Dialogue[Note]) -> float:
        """For how many seconds `wait` is believed."""
        return self.context.coalition.timeouts.wait

    def silence_limit(self) -> float:
        """After how many seconds of silence to give up."""
        return self.context.coalition.timeouts.reply

    def begin(self, peer: str, move: Move, note: Note) -> Dialogue[Note]:
        dialogue = Dialogue(self.protocol.name, peer, self.context.new_id(), self.context.clock(), note, [])
        self.say(dialogue, move)
        return dialogue

    def say(self, dialogue: Dialogue[Note], move: Move) -> None:
        dialogue.turns.append(Turn(len(dialogue.turns), move))
        dialogue.due = None
        self.save(dialogue)
        self._send(dialogue, FIRST_PAUSE, 0)

    def repeat_now(self, dialogue: Dialogue[Note]) -> None:
        """Send the latest move again, and count the peer's silence from now."""
        self._send(dialogue, FIRST_PAUSE, 0)

    def extend_wait(self, dialogue: Dialogue[Note]) -> None:
        """Don't give up on silence until the longest `wait` would have ended."""
        dialogue.due = self.context.clock() + self.longest_wait(dialogue) + self.silence_limit()
        self.save(dialogue)

    def release(self, id: str) -> None:
        dialogue = self.open.get(id) or self.table[id]
        if type(dialogue.turns[-1].move) is not Release:
            self.say(dialogue, Release())

    def forget(self, dialogue: Dialogue[Note]) -> None:
        """Stop repeating with no `release`, which is safe if the peer is gone or the move changes nothing."""
        self.context.timers.cancel(dialogue.id)
        self.open.pop(dialogue.id, None)
        self.table.put(dialogue.id, dialogue)

    def with_former_members(self) -> list[Dialogue[Note]]:
        members = self.context.coalition.by_address
        return [dialogue for dialogue in self.open.values() if dialogue.peer not in members]

    def save(self, dialogue: Dialogue[Note]) -> None:
        is_open = dialogue.waiting or dialogue.state in self.protocol.lapses
        self.table.put(dialogue.id, dialogue, is_open)
        if is_open:
            self.open[dialogue.id] = dialogue
        else:
            self.open.pop(dialogue.id, None)

    def connected(self) -> None:
        for dialogue in self.open.values():
            if dialogue.waiting:
                self.repeat_now(dialogue)

    def receive(self, sender: str, peer: str, message: Message) -> None:
        dialogue = self.open.get(message.dialogue)
        if not dialogue or dialogue.peer != peer or not dialogue.waiting:
            return
        turn, reply = dialogue.turns[-1], message.move
        if message.n != turn.n:
            return
        state = self.protocol.replies(dialogue.state, turn.move).get(type(reply))
        if state is not None:
            self._take(dialogue, reply, state)
        elif type(turn.move) is Release:
            return  # only `ack` will do
        elif type(reply) is Wait and type(turn.move) in self.protocol.slow:
            self._wait(dialogue)
        elif isinstance(reply, NotUnderstood):
            self._abandon(dialogue, f"did not understand: {reply.reason}")
        else:
            self._abandon(dialogue, f"replied {name_of(type(reply))} out of turn")

    def _take(self, dialogue: Dialogue[Note], reply: Move, state: str) -> None:
        if fault := self.fault(dialogue, reply):
            self._abandon(dialogue, fault)
            return
        self.context.timers.cancel(dialogue.id)
        dialogue.turns[-1].reply, dialogue.state, dialogue.due = reply, state, None
        self.save(dialogue)
        self.replied(dialogue, reply)

    def _wait(self, dialogue: Dialogue[Note]) -> None:
        if dialogue.due is None:
            self.extend_wait(dialogue)
        elif self.context.clock() > dialogue.due:
            self._abandon(dialogue, "said wait for too long")
            return
        self._repeat_after(dialogue, LONGEST_PAUSE, 0)
        self.delayed(dialogue, promised=True)

    def _send(self, dialogue: Dialogue[Note], pause: float, silence: float) -> None:
        if self.context.online:
            turn = dialogue.turns[-1]
            message = Message(self.protocol.name, dialogue.id, turn.n, turn.move)
            self.context.outbox.append((dialogue.peer, message))
            self._repeat_after(dialogue, pause, silence)

    def _repeat_after(self, dialogue: Dialogue[Note], pause: float, silence: float) -> None:
        self.context.after(pause, dialogue.id, partial(self._repeat, dialogue, pause, silence))

    def _repeat(self, dialogue: Dialogue[Note], pause: float, silence: float) -> None:
        """`silence` adds up pauses, not clock time, so that time for which we were down isn't the peer's."""
        if not self.context.online:
            return
        releasing = type(dialogue.turns[-1].move) is Release
        promised = dialogue.due is not None and self.context.clock() < dialogue.due  # a person may yet answer
        if silence and silence + pause > self.silence_limit() and not releasing and not promised:
            self._abandon(dialogue, None)
            return
        self._send(dialogue, min(pause * 1.5, LONGEST_PAUSE), silence + pause)
        if not releasing and (silence or dialogue.due is None):
            self.delayed(dialogue, promised=False)

    def _abandon(self, dialogue: Dialogue[Note], fault: str | None) -> None:
        self.say(dialogue, Release())
        self.abandoned(dialogue, fault)
