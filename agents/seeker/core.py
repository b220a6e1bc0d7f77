"""The seeker's core."""

from collections.abc import Mapping

from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core, Endpoint
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.responder import WAIT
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
        self.endpoints = [self.negotiator, self.consulter]

    def apply_config(self) -> None:
        self.status.method = self.config.strategy
        self.scheduler.apply_config(self.config)

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        return {
            **{coalition.address(name): self.negotiator for name in coalition.named("provider")},
            **{coalition.address(name): self.consulter for name in coalition.named("coordinator")},
            coalition.address(self.context.name): self.commands,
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
        scheduler.watchers.append(self._settled)

    def carry_out(self, command: Move) -> Move | None:
        match command:
            case Submit():
                self._scheduler.submit(command.tasks, command.retry, command.check, command.rehearse)
                return Done()
            case GiveBack():
                self._scheduler.give_back(command.task)
            case Report():
                pass
            case _:
                return None
        tasks = _tasks(command)
        waiting = [task for task in tasks if not self._scheduler.settled(task)]
        return WAIT if waiting else self._outcomes(tasks)

    def lapsed(self, dialogue: Dialogue[None]) -> Move:
        return self._outcomes(_tasks(dialogue.turns[0].move))

    def _settled(self, task: str) -> None:
        for dialogue in list(self.open.values()):
            tasks = _tasks(dialogue.turns[0].move)
            if (
                task in tasks
                and self._scheduler.pending.keys().isdisjoint(tasks)
                and all(map(self._scheduler.settled, tasks))
            ):
                self.conclude(dialogue, self._outcomes(tasks))

    def _outcomes(self, tasks: list[str]) -> Outcomes:
        return Outcomes([self._scheduler.find(task).result(self.context.name) for task in tasks])


def _tasks(command: Move) -> list[str]:
    assert isinstance(command, Report | GiveBack)
    return command.tasks if isinstance(command, Report) else [command.task]
