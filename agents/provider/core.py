"""The provider's core."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from sutler.agents.files.spelling import match
from sutler.agents.provider import storekeeping
from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.amendments import AmendmentResponder
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.notifier import SeekerNotifier
from sutler.agents.provider.operators import StoreChat
from sutler.agents.provider.queue import WaitingQueue, task_key
from sutler.agents.provider.records import Booking
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.provider.room import RoomMaker
from sutler.agents.provider.stock import Stock, folded
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.control import Cancel, Issue, Restock, Resume, Return, Undo
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move


class Provider(Core[ProviderConfig]):
    def __init__(self, context: Context, config: ProviderConfig) -> None:
        super().__init__(context, config)
        self.stock = Stock(context)
        self.allocator = allocator = Allocator(context, config, self.stock)
        self.queue = queue = WaitingQueue(context, allocator)
        self.stock.on_freed = queue.freed
        self.notifier = notifier = SeekerNotifier(context, allocator, queue)
        room = RoomMaker(context, allocator, queue, notifier)
        self.responder = RequestResponder(context, allocator, queue, room, notifier)
        self.amendments = AmendmentResponder(context, allocator, queue, room, notifier, self.responder)
        self.recovery = self.amendments.recovery
        self.consulter = self.responder.consulter
        self.commands = _ProviderCommands(self)
        self.chat = StoreChat(self.stock, self.commands)
        self.contacts = self.chat.contacts

    def apply_config(self) -> None:
        self.allocator.config = self.config
        self.queue.apply_config()
        self.stock.apply_config(self.config.stock)
        self.notifier.apply_config()
        self.chat.admit(self.config.operators)
        self.amendments.recovery.apply_config()
        for dialogue in list(self.responder.open.values()):
            if dialogue.peer not in self.context.coalition.by_address:
                self.responder.close(dialogue)

    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        coalition = self.context.coalition
        return {
            **dict.fromkeys(
                (self.amendments.recovery, self.amendments, self.notifier), coalition.named("seeker")
            ),
            self.consulter: coalition.named("coordinator"),
            self.commands: [self.context.name],
        }

    def pause(self, booking: Booking) -> None:
        """Units that we couldn't supply must not be offered to the same task again, until more arrive."""
        dialogue = self.responder.find(booking.request)
        assert dialogue, "a booking is stored with its request"
        dialogue.note.paused = self.stock.levels[folded(booking.resource)].arrivals
        self.responder.save(dialogue)
        self.queue.asked(task_key(booking.seeker, booking.ticket), dialogue.note, 0)

    def permits(self, booking: Booking, units: int) -> bool:
        """To undo a cut is to promise the units again, which a cap may no longer allow."""
        dialogue = self.responder.find(booking.request)
        assert dialogue, "a booking is stored with its request"
        organisation, resource = booking.organisation, booking.resource
        total = units + max(self.stock.taken(organisation, resource, slot) for slot in booking.slots)
        request = replace(dialogue.note, resource=resource)
        return (
            not self.allocator.still_valid(request)
            or self.config.policy.judge(organisation, resource, total, request.facts).effect != "forbid"
        )


class _ProviderCommands(Commands):
    def __init__(self, provider: Provider) -> None:
        super().__init__(provider.context)
        self._provider = provider

    def execute(self, command: Move) -> None:
        stock = self._provider.stock
        match command:
            case Restock():
                try:
                    resource = match(command.resource, self.context.coalition.resources)
                except ValueError as error:
                    raise BadInput(f"the resource {error}") from None
                storekeeping.restock(stock, resource, command.quantity, adding=command.change == "add")
            case Issue():
                storekeeping.issue(stock, command.booking, command.quantity)
            case Return():
                storekeeping.take_back(stock, command.booking, command.quantity)
            case Cancel():
                self._provider.pause(storekeeping.cancel(stock, command.booking, command.quantity))
            case Undo():
                storekeeping.undo(stock, command.entry, self._provider.permits)
            case Resume():
                self._provider.amendments.recovery.resume()
            case _:
                raise self.not_for_this_role()
