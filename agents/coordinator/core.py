"""The coordinator's core."""

from collections.abc import Mapping

from sutler.agents.common.commands import Commands
from sutler.agents.common.context import Context
from sutler.agents.common.core import Core, Endpoint
from sutler.agents.coordinator.chat import Chat
from sutler.agents.coordinator.desk import Desk
from sutler.agents.coordinator.file import CoordinatorFile
from sutler.agents.coordinator.knowledge import Knowledge
from sutler.agents.coordinator.senses import Senses
from sutler.agents.coordinator.sharing import Sharing
from sutler.protocols.control import Done, Observe
from sutler.protocols.moves import Move


class Coordinator(Core[CoordinatorFile]):
    def __init__(self, context: Context, file: CoordinatorFile) -> None:
        super().__init__(context, file)
        self.knowledge = Knowledge(context, file, epoch=self.status.created)
        self.senses = Senses(context, self.knowledge)
        self.sharing = Sharing(context, self.knowledge)
        self.desk = Desk(context, self.knowledge, self.senses)
        self.chat = Chat(context, self.desk, self.senses)
        self.commands = _Observing(context, self.senses)
        self.endpoints = [self.sharing, self.chat]
        self.senses.listeners.append(lambda *_: self.sharing.source.push_soon())

    def adopt(self) -> None:
        new_owner = self.file.owner != self.knowledge.file.owner
        self.status.method = self.file.method
        self.knowledge.adopt(self.file)
        self.sharing.following.adopt()
        self.senses.start()
        if new_owner:
            self.chat.repeat()

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        routes: dict[str, Endpoint] = {self.file.owner: self.chat} if self.file.owner else {}
        for member in coalition.members.values():
            if member.role == "coordinator":
                routes[member.jid] = self.sharing
            elif member.organisation in self.file.serves:
                routes[member.jid] = self.desk
        return {**routes, coalition.address(self.context.name): self.commands}

    def set_online(self, online: bool) -> None:
        if self.context.online and not online:
            self.chat.offline_since = self.context.clock()
        super().set_online(online)

    def stop(self) -> None:
        for sensor in self.file.sensors.values():
            sensor.stop()
        self.knowledge.publish()
        super().stop()


class _Observing(Commands):
    def __init__(self, context: Context, senses: Senses) -> None:
        super().__init__(context)
        self._senses = senses

    def carry_out(self, command: Move) -> Move | None:
        if not isinstance(command, Observe):
            return None
        self._senses.observe(command.series, command.value)
        return Done()
