"""The coordinator's core."""

from collections.abc import Mapping

from sutler.agents.coordinator.chat.conversation import Chat
from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.responder import ConsultResponder
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.coordinator.sharing import Sharing
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core, Endpoint
from sutler.protocols.control import Done, Observe
from sutler.protocols.moves import Move


class Coordinator(Core[CoordinatorConfig]):
    def __init__(self, context: Context, config: CoordinatorConfig) -> None:
        super().__init__(context, config)
        self.model = OwnerModel(context, config, epoch=self.status.created)
        self.sampling = Sampling(context, self.model)
        self.sharing = Sharing(context, self.model)
        self.responder = ConsultResponder(context, self.model, self.sampling)
        self.chat = Chat(context, self.responder, self.sampling)
        self.commands = _CoordinatorCommands(context, self.sampling)
        self.endpoints = [self.sharing, self.chat]
        self.sampling.listeners.append(lambda *_: self.sharing.source.push_soon())

    def apply_config(self) -> None:
        new_owner = self.config.owner != self.model.config.owner
        self.status.method = self.config.method
        self.model.apply_config(self.config)
        self.sharing.following.apply_config()
        self.sampling.start()
        if new_owner:
            self.chat.repeat()

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        routes: dict[str, Endpoint] = {self.config.owner: self.chat} if self.config.owner else {}
        for member in coalition.members.values():
            if member.role == "coordinator":
                routes[member.jid] = self.sharing
            elif member.organisation in self.config.serves:
                routes[member.jid] = self.responder
        return {**routes, coalition.address(self.context.name): self.commands}

    def set_online(self, online: bool) -> None:
        if self.context.online and not online:
            self.chat.offline_since = self.context.clock()
        super().set_online(online)

    def stop(self) -> None:
        for sensor in self.config.sensors.values():
            sensor.stop()
        self.model.publish()
        super().stop()


class _CoordinatorCommands(Commands):
    def __init__(self, context: Context, sampling: Sampling) -> None:
        super().__init__(context)
        self._sampling = sampling

    def carry_out(self, command: Move) -> Move | None:
        if not isinstance(command, Observe):
            return None
        self._sampling.observe(command.series, command.value)
        return Done()
