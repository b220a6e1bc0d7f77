"""The seeker's core."""

from collections.abc import Iterable, Mapping

from sutler.agents.files.plans import Plan
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.routing import Endpoint
from sutler.agents.seeker.chat.operators import FieldChat
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.intake import Intake
from sutler.agents.seeker.lessons import LessonExchange
from sutler.agents.seeker.results import task_result
from sutler.agents.seeker.scheduler import Scheduler
from sutler.agents.seeker.updates import UpdateResponder
from sutler.protocols.control import Done, Firm, GiveBack, Outcomes, Receive, Report, Resume, Submit
from sutler.protocols.moves import Move
from sutler.protocols.tasks import TaskResult


class Seeker(Core[SeekerConfig]):
    def __init__(self, context: Context, config: SeekerConfig) -> None:
        super().__init__(context, config)
        self.scheduler = Scheduler(context, config)
        self.intake = Intake(self.scheduler)
        self.updates = UpdateResponder(self.scheduler)
        self.recovery = self.updates.recovery
        self.negotiator = self.scheduler.negotiator
        self.consulter = self.negotiator.consulter
        self.lessons = LessonExchange(context, self.status.created, self.negotiator.learner)
        self.commands = _SeekerCommands(self)
        self.chat = FieldChat(self.scheduler, self.commands)
        self.contacts, self.scheduler.tasks.on_saved = self.chat.contacts, self.chat.news.changed

    def apply_config(self) -> None:
        config = self.config
        self.status.method = config.strategy
        self.status.may_move = config.movable or config.give_way != "never"
        self.status.tells_priority = not config.hide_priority
        self.status.providers = list(self.context.coalition.named("provider"))
        self.chat.admit(config.operators)
        self.scheduler.apply_config(config)
        self.updates.recovery.apply_config()
        self.lessons.apply_config(config, self.negotiator.learner)

    def follow_plan(self, plan: Plan) -> None:
        problems = self.intake.follow_plan(plan)
        if problems != self.status.plan_problems:
            self.status.plan_problems, self.status.plan_refused = problems, not plan.readable
            self.report_problem(self.status.problem)
        if problems:
            what = "is followed, except for this" if plan.readable else "can't be followed"
            self.context.log.error("the plan %s:\n%s", what, "\n".join(problems))

    def result(self, task: str) -> TaskResult:
        status = self.status
        return task_result(
            self.scheduler.tasks.find(task), self.context.name, status.may_move, status.providers
        )

    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        coalition = self.context.coalition
        return {
            **dict.fromkeys(
                (self.negotiator, self.updates, self.scheduler.notifier), coalition.named("provider")
            ),
            self.consulter: coalition.named("coordinator"),
            self.lessons: self.lessons.peers,
            self.commands: [self.context.name],
        }

    def set_online(self, online: bool) -> None:
        super().set_online(online)
        self.scheduler.work_soon()

    def stop(self) -> None:
        self.negotiator.learner.publish()
        super().stop()


class _SeekerCommands(Commands):
    def __init__(self, seeker: Seeker) -> None:
        super().__init__(seeker.context)
        self._seeker, self._scheduler = seeker, seeker.scheduler
        seeker.scheduler.on_settled = self._settled

    def execute(self, command: Move) -> None:
        scheduler = self._scheduler
        match command:
            case Submit():
                self._seeker.intake.submit(command.tasks, command.retry, command.check, command.rehearse)
            case GiveBack():
                scheduler.release(command.task)
            case Firm():
                record = scheduler.tasks.find(command.task)
                scheduler.holdings.make_firm(record, command.firm)
                for holding in record.holdings if command.firm else ():
                    scheduler.asks.answer(record, holding)
                scheduler.save(record)
                scheduler.linked.review_soon(record.task.together)
            case Receive():
                record = scheduler.tasks.find(command.task)
                (scheduler.holdings.unreceive if command.undo else scheduler.holdings.receive)(
                    record, command.quantity
                )
                if not record.released:
                    scheduler.holdings.give_back_surplus(record)
                scheduler.save(record)
            case Report():
                for task in command.tasks:
                    scheduler.tasks.find(task)
            case Resume():
                self._seeker.updates.recovery.resume()
            case _:
                raise self.not_for_this_role()

    def answerable(self, command: Move) -> bool:
        tasks = _reported(command)
        if isinstance(command, Firm | Receive):
            return not self._scheduler.notifier.unconfirmed(self._scheduler.tasks.find(command.task).task.id)
        return self._scheduler.pending.keys().isdisjoint(tasks) and all(map(self._scheduler.settled, tasks))

    def answer(self, command: Move) -> Move:
        if isinstance(command, Submit | Resume):
            return Done()
        return Outcomes(list(map(self._seeker.result, _reported(command))))

    def _settled(self) -> None:
        if self.open and (self, "answer") not in self.context.timers:
            self.context.after(0, (self, "answer"), self.answer_waiting)


def _reported(command: Move) -> list[str]:
    """The tasks whose outcomes answer the command."""
    match command:
        case Report():
            return command.tasks
        case GiveBack() | Firm() | Receive():
            return [command.task]
    return []
