"""An agent's side of `sutler.control/1`."""

from abc import abstractmethod

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import Responder
from sutler.agents.runtime.journal import Schema
from sutler.protocols.control import CONTROL, Rejected
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move

COMMANDS = Schema("commands", Dialogue[None])
LONGEST_WAIT = 3.0


class Commands(Responder[None]):
    """Each role subclasses this for the commands that it takes."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, CONTROL, COMMANDS, lambda: None)

    @abstractmethod
    def carry_out(self, command: Move) -> Move | None:
        """The reply, or None if the command isn't for this role. Raises `BadInput` before any change."""

    def respond(self, dialogue: Dialogue[None], move: Move) -> Move:
        try:
            return self.carry_out(move) or Rejected([f"{self.context.name}'s role takes no such command"])
        except BadInput as error:
            return Rejected(list(error.problems))

    def lapse_seconds(self, dialogue: Dialogue[None]) -> float:
        return LONGEST_WAIT

    def lapsed(self, dialogue: Dialogue[None]) -> Move | None:
        return Rejected(["the command took too long"])
