"""The provider's core."""

from collections.abc import Mapping

from sutler.agents.files.spelling import match
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.records import REQUESTS, Booking, RequestRecord
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core, Endpoint
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.protocols.control import Cancel, Done, Issue, Restock
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move
from sutler.protocols.table import State


class Provider(Core[ProviderConfig]):
    def __init__(self, context: Context, config: ProviderConfig) -> None:
        super().__init__(context, config)
        self.responder = RequestResponder(context, config)
        self.consulter = self.responder.consulter
        self.commands = _ProviderCommands(context, self.responder)
        self.endpoints = [self.consulter]

    def apply_config(self) -> None:
        self.responder.config = self.config
        self.responder.stock.apply_config(self.config.stock)
        for dialogue in list(self.responder.open.values()):
            if dialogue.peer not in self.context.coalition.by_address:
                self.responder.close(dialogue)

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        return {
            **{coalition.address(name): self.responder for name in coalition.named("seeker")},
            **{coalition.address(name): self.consulter for name in coalition.named("coordinator")},
            coalition.address(self.context.name): self.commands,
        }


class _ProviderCommands(Commands):
    def __init__(self, context: Context, responder: RequestResponder) -> None:
        super().__init__(context)
        self._responder = responder

    def carry_out(self, command: Move) -> Move | None:
        match command:
            case Restock(expires=float(expires)) | Issue(expires=float(expires)) if (
                expires < self.context.clock()
            ):
                raise BadInput("the command came too late, by the provider's clock, and changed nothing")
            case Cancel():
                self._cancel(command.booking)
            case Restock():
                try:
                    resource = match(command.resource, self.context.coalition.resources)
                except ValueError as error:
                    raise BadInput(f"the resource {error}") from None
                self._responder.stock.restock(resource, command.quantity, adding=command.change == "add")
            case Issue():
                self._issue(command.booking, command.quantity)
            case _:
                return None
        return Done()

    def _issue(self, number: int, quantity: int | None) -> None:
        dialogue, booking = self._granted(number)
        left = booking.quantity - booking.issued
        if not left or (quantity or left) > left:
            raise BadInput(f"booking {number} has {left} {booking.resource} left to hand over")
        self._responder.stock.issue(booking, quantity or left)
        self._responder.save(dialogue)

    def _cancel(self, number: int) -> None:
        dialogue, _ = self._granted(number)
        if seeker := self.context.coalition.by_address.get(dialogue.peer):
            raise BadInput(f"{seeker} is counting on booking {number}, and only it can release that")
        self._responder.close(dialogue)

    def _granted(self, number: int) -> tuple[Dialogue[RequestRecord], Booking]:
        dialogue = next(self.context.journal.records(REQUESTS, "WHERE number = ?", number), None)
        if not dialogue or not dialogue.note.booking or dialogue.state is not State.GRANTED:
            raise BadInput(f"there is no granted booking number {number}; `sutler stock` lists them")
        return dialogue, dialogue.note.booking
