"""The seeker's core."""

from collections.abc import Iterable, Mapping

from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.routing import Endpoint
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.control import Done, GiveBack, Outcomes, Report, Submit
from sutler.protocols.moves import Move


class Seeker(Core[SeekerConfig]):
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        super().__init__(context, config)
        self.scheduler = Scheduler(context, config)
        self.negotiator = self.scheduler.negotiator
        self.consulter = self.negotiator.consulter
        self.commands = _SeekerCommands(context, self.scheduler)

    def apply_config(self) -> None:
        self.status.method = self.config.strategy
        self.scheduler.apply_config(self.config)

    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        coalition = self.context.coalition
        return {
            self.negotiator: coalition.named("provider"),
            self.consulter: coalition.named("coordinator"),
            self.commands: [self.context.name],
        }

    def set_online(self, online: bool) -> None:
        super().set_online(online)
        self.scheduler.work_soon()

    def stop(self) -> None:
        self.negotiator.learner.publish()
        super().stop()


class _SeekerCommands(Commands):
    def __init__(self, context: Context, scheduler: Scheduler) -> None:
        super().__init__(context)
        self._scheduler = scheduler
        scheduler.on_settled = self._settled

    def execute(self, command: Move) -> None:
        match command:
            case Submit():
                self._scheduler.submit(command.tasks, command.retry, command.check, command.rehearse)
            case GiveBack():
                self._scheduler.give_back(command.task)
            case Report():
                for task in command.tasks:
                    self._scheduler.find(task)
            case _:
                raise self.not_for_this_role()

    def answerable(self, command: Move) -> bool:
        tasks = _reported(command)
        return self._scheduler.pending.keys().isdisjoint(tasks) and all(map(self._scheduler.settled, tasks))

    def answer(self, command: Move) -> Move:
        if isinstance(command, Submit):
            return Done()
        return Outcomes([self._scheduler.find(task).result(self.context.name) for task in _reported(command)])

    def _settled(self) -> None:
        if self.open:
            self.context.after(0, (self, "answer"), self.answer_waiting)


def _reported(command: Move) -> list[str]:
    """The tasks whose outcomes answer the command."""
    match command:
        case Report():
            return command.tasks
        case GiveBack():
            return [command.task]
    return []
