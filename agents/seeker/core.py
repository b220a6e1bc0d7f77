"""The seeker's core."""

from collections.abc import Mapping

from sutler.agents.common.commands import Commands
from sutler.agents.common.context import Context
from sutler.agents.common.core import Core, Endpoint
from sutler.agents.common.delivery.dialogue import Dialogue
from sutler.agents.common.delivery.responder import WAIT
from sutler.agents.seeker.agenda import Agenda
from sutler.agents.seeker.file import SeekerFile
from sutler.protocols.control import Done, GiveBack, Outcomes, Report, Submit
from sutler.protocols.moves import Move


class Seeker(Core[SeekerFile]):
    def __init__(self, context: Context, file: SeekerFile) -> None:
        super().__init__(context, file)
        self.agenda = Agenda(context, file)
        self.negotiator = self.agenda.negotiator
        self.consulter = self.negotiator.consulter
        self.commands = _Orders(context, self.agenda)
        self.endpoints = [self.negotiator, self.consulter]

    def adopt(self) -> None:
        self.status.method = self.file.strategy
        self.agenda.adopt(self.file)

    def routes(self) -> Mapping[str, Endpoint]:
        coalition = self.context.coalition
        return {
            **{coalition.address(name): self.negotiator for name in coalition.named("provider")},
            **{coalition.address(name): self.consulter for name in coalition.named("coordinator")},
            coalition.address(self.context.name): self.commands,
        }

    def set_online(self, online: bool) -> None:
        super().set_online(online)
        self.agenda.work_soon()

    def stop(self) -> None:
        self.negotiator.learner.publish()
        super().stop()


class _Orders(Commands):
    def __init__(self, context: Context, agenda: Agenda) -> None:
        super().__init__(context)
        self._agenda = agenda
        agenda.watchers.append(self._settled)

    def carry_out(self, command: Move) -> Move | None:
        match command:
            case Submit():
                self._agenda.submit(command.tasks, command.retry, command.check, command.rehearse)
                return Done()
            case GiveBack():
                self._agenda.give_back(command.task)
            case Report():
                pass
            case _:
                return None
        tasks = _tasks(command)
        waiting = [task for task in tasks if not self._agenda.settled(task)]
        return WAIT if waiting else self._outcomes(tasks)

    def lapsed(self, dialogue: Dialogue[None]) -> Move:
        return self._outcomes(_tasks(dialogue.turns[0].move))

    def _settled(self, task: str) -> None:
        for dialogue in list(self.open.values()):
            tasks = _tasks(dialogue.turns[0].move)
            if (
                task in tasks
                and self._agenda.jobs.keys().isdisjoint(tasks)
                and all(map(self._agenda.settled, tasks))
            ):
                self.conclude(dialogue, self._outcomes(tasks))

    def _outcomes(self, tasks: list[str]) -> Outcomes:
        return Outcomes([self._agenda.find(task).result(self.context.name) for task in tasks])


def _tasks(command: Move) -> list[str]:
    assert isinstance(command, Report | GiveBack)
    return command.tasks if isinstance(command, Report) else [command.task]
