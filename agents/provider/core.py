"""The provider's core."""

from collections.abc import Iterable, Mapping

from sutler.agents.files.spelling import match
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.records import Booking
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.control import Cancel, Issue, Restock
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move


class Provider(Core[ProviderConfig]):
    def __init__(self, context: Context, config: ProviderConfig) -> None:
        super().__init__(context, config)
        self.responder = RequestResponder(context, config)
        self.consulter = self.responder.consulter
        self.commands = _ProviderCommands(context, self.responder)

    def apply_config(self) -> None:
        self.responder.config = self.config
        self.responder.stock.apply_config(self.config.stock)
        for dialogue in list(self.responder.open.values()):
            if dialogue.peer not in self.context.coalition.by_address:
                self.responder.close(dialogue)

    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        coalition = self.context.coalition
        return {
            self.responder: coalition.named("seeker"),
            self.consulter: coalition.named("coordinator"),
            self.commands: [self.context.name],
        }


class _ProviderCommands(Commands):
    def __init__(self, context: Context, responder: RequestResponder) -> None:
        super().__init__(context)
        self._responder = responder

    def execute(self, command: Move) -> None:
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
                raise self.not_for_this_role()

    def _issue(self, number: int, quantity: int | None) -> None:
        booking = self._granted(number)
        left = booking.quantity - booking.issued
        if not left or (quantity or left) > left:
            raise BadInput(f"booking {number} has {left} {booking.resource} left to hand over")
        self._responder.stock.issue(booking, quantity or left)

    def _cancel(self, number: int) -> None:
        booking = self._granted(number)
        if seeker := self.context.coalition.by_address.get(booking.seeker):
            raise BadInput(f"{seeker} is counting on booking {number}, and only it can release that")
        self._responder.close(self._responder.table[booking.request])

    def _granted(self, number: int) -> Booking:
        booking = self._responder.stock.bookings.get(number)
        if not booking or booking.state != "granted":
            raise BadInput(f"there is no granted booking number {number}; `sutler stock` lists them")
        return booking
