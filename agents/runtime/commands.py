"""An agent's commands. They come by `sutler.control/1`, or from a program in the agent's own process.

Either way a command is first executed, and then answered as soon as it is `answerable`.
"""

import math
from abc import abstractmethod

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue, dialogue_schema
from sutler.agents.runtime.delivery.responder import WAIT, Responder
from sutler.protocols.control import CONTROL, Done, Rejected, Report
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move

COMMANDS = dialogue_schema("commands", CONTROL, type(None))
LONGEST_WAIT = 3.0
"""After this many seconds, a command that came by wire is answered with how things stand."""
REPORTS_KEPT = 100


class Commands(Responder[None]):
    """Each role subclasses this for the commands that it takes."""

    def __init__(self, context: Context) -> None:
        self._reports: dict[str, Dialogue[None]] = {}
        super().__init__(context, COMMANDS, lambda: None)
        for key in self._reports:  # from a journal of format 1
            self.table.delete(key)

    @abstractmethod
    def execute(self, command: Move) -> None:
        """Raises `BadInput` before any change."""

    def answerable(self, command: Move) -> bool:
        return True

    def answer(self, command: Move) -> Move:
        return Done()

    def not_for_this_role(self) -> BadInput:
        return BadInput(f"{self.context.name}'s role takes no such command")

    def answer_waiting(self) -> None:
        """Reply to each command by wire that has become answerable."""
        for dialogue in list(self.open.values()):
            if self.answerable(command := dialogue.turns[0].move):
                self.conclude(dialogue, self.answer(command))

    def find(self, key: str) -> Dialogue[None] | None:
        return self._reports.get(key) or super().find(key)

    def store(self, key: str, dialogue: Dialogue[None]) -> None:
        """A report changes nothing, so the latest are kept in memory alone, and waiting stores nothing."""
        if not isinstance(dialogue.turns[0].move, Report):
            super().store(key, dialogue)
            return
        self._reports[key] = dialogue
        if len(self._reports) > REPORTS_KEPT:
            del self._reports[next(iter(self._reports))]

    def respond(self, dialogue: Dialogue[None], move: Move) -> Move:
        if (getattr(move, "expires", None) or math.inf) < self.context.clock():
            return Rejected(
                [f"the command came too late, by {self.context.name}'s clock, and changed nothing"]
            )
        try:
            self.execute(move)
        except BadInput as error:
            return Rejected(list(error.problems))
        return self.answer(move) if self.answerable(move) else WAIT

    def lapse_seconds(self, dialogue: Dialogue[None]) -> float:
        return LONGEST_WAIT

    def lapsed(self, dialogue: Dialogue[None]) -> Move:
        return self.answer(dialogue.turns[0].move)
