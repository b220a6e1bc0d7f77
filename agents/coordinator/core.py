"""The coordinator's core."""

from collections.abc import Iterable, Mapping

from sutler.agents.coordinator.chat.conversation import Chat
from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.coordinator.learning import Learning
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.questions import Questions
from sutler.agents.coordinator.responder import ConsultResponder
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.coordinator.sharing import Sharing
from sutler.agents.runtime.chat.contacts import Contacts
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.control import Observe
from sutler.protocols.moves import Move


class Coordinator(Core[CoordinatorConfig]):
    contacts: Contacts

    def __init__(self, context: Context, config: CoordinatorConfig) -> None:
        super().__init__(context, config)
        self.model = OwnerModel(context, config, epoch=self.status.created)
        self.sampling = Sampling(context, self.model)
        self.sharing = Sharing(context, self.model)
        self.contacts = Contacts(context)
        self.learning = Learning(context, self.model, self.sampling, self.contacts)
        self.questions = Questions(context, self.contacts, self.learning)
        if self.status.version:  # it has run before
            self.questions.skip_labels(age=context.clock() - self.status.created)
        self.responder = ConsultResponder(context, self.model, self.sampling, self.questions, self.learning)
        self.chat = Chat(context, self.model, self.sampling, self.contacts, self.questions)
        self.contacts.on_message = self.chat.hear
        self.contacts.on_arrival = self.responder.arrived
        self.contacts.on_presence = lambda _: self.responder.reconsider()
        self.commands = _CoordinatorCommands(context, self.sampling)
        self.sampling.listeners.append(lambda *_: self.sharing.source.push_soon())

    def apply_config(self) -> None:
        self.status.method = self.config.method
        self.model.apply_config(self.config)
        self.sharing.following.apply_config()
        self.sampling.start()
        self.contacts.admit(self.config.people)
        self.questions.apply_config(self.config.people)

    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        coalition = self.context.coalition
        served = [
            name
            for name, member in coalition.members.items()
            if member.role != "coordinator" and member.organisation in self.config.serves
        ]
        peers = [name for name in coalition.named("coordinator") if name != self.context.name]
        return {self.sharing: peers, self.responder: served, self.commands: [self.context.name]}

    def stop(self) -> None:
        for sensor in self.config.sensors.values():
            sensor.stop()
        self.model.publish()
        super().stop()


class _CoordinatorCommands(Commands):
    def __init__(self, context: Context, sampling: Sampling) -> None:
        super().__init__(context)
        self._sampling = sampling

    def execute(self, command: Move) -> None:
        if not isinstance(command, Observe):
            raise self.not_for_this_role()
        self._sampling.observe(command.series, command.value)
