"""The provider's core."""

from collections.abc import Mapping

from sutler.agents.common.commands import Commands
from sutler.agents.common.context import Context
from sutler.agents.common.core import Core, Endpoint
from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.files.spelling import match
from sutler.agents.provider.counter import Counter
from sutler.agents.provider.file import ProviderFile
from sutler.agents.provider.records import PETITIONS, Booking, Petition
from sutler.protocols.control import Cancel, Done, Issue, Restock
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move
from sutler.protocols.table import State


class Provider(Core[ProviderFile]):
    def __init__(self, context: Context, file: ProviderFile) -> None:
        super().__init__(context, file)
        self.counter = Counter(context, file)
        self.consulter = self.counter.consulter
        self.commands = _Storekeeping(context, self.counter)
        self.endpoints = [self.consulter]

    def adopt(self) -> None:
        self.counter.file = self.file
        self.counter.stock.adopt(self.file.stock)
        for dialogue in list(self.counter.open.values()):
            if dialogue.peer not in self.context.coalition.by_address:
                self.counter.close(dialogue)

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        return {
            **{coalition.address(name): self.counter for name in coalition.named("seeker")},
            **{coalition.address(name): self.consulter for name in coalition.named("coordinator")},
            coalition.address(self.context.name): self.commands,
        }


class _Storekeeping(Commands):
    def __init__(self, context: Context, counter: Counter) -> None:
        super().__init__(context)
        self._counter = counter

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
                self._counter.stock.restock(resource, command.quantity, adding=command.change == "add")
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
        self._counter.stock.issue(booking, quantity or left)
        self._counter.save(dialogue)

    def _cancel(self, number: int) -> None:
        dialogue, _ = self._granted(number)
        if seeker := self.context.coalition.by_address.get(dialogue.peer):
            raise BadInput(f"{seeker} is counting on booking {number}, and only it can release that")
        self._counter.close(dialogue)

    def _granted(self, number: int) -> tuple[Dialogue[Petition], Booking]:
        dialogue = next(self.context.journal.records(PETITIONS, "WHERE number = ?", number), None)
        if not dialogue or not dialogue.note.booking or dialogue.state is not State.GRANTED:
            raise BadInput(f"there is no granted booking number {number}; `sutler stock` lists them")
        return dialogue, dialogue.note.booking
