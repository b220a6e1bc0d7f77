"""One member, run on the caller's own loop. `open_member` is the way in for Python programs."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sutler.agents.launcher.reloading import Reloader
from sutler.agents.launcher.roles import load_config, start_core
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.config import load_plan
from sutler.agents.seeker.core import Seeker
from sutler.agents.seeker.scheduler import Scheduler
from sutler.agents.xmpp.agent import PATIENCE, SutlerAgent
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.control import Observe
from sutler.protocols.errors import BadInput
from sutler.protocols.sharing import Series
from sutler.protocols.tasks import Task, TaskResult
from sutler.server.access import Access

Shape = TypeVar("Shape")
Location = str | Path


class Member:
    """A running member. `agent` is a SPADE agent, which takes ordinary behaviours."""

    def __init__(self, agent: SutlerAgent) -> None:
        self.agent = agent
        self._core: Any = agent.core
        self._context = agent.core.context
        self._shell = agent.shell

    async def request(self, tasks: Iterable[Task] | Location, retry: bool = False) -> list[TaskResult]:
        """Have a seeker resource tasks, or a plan's file, and wait for their outcomes."""
        scheduler = self._scheduler()
        if isinstance(tasks, str | Path):
            plan = load_plan(Path(tasks), self._context.coalition, scheduler.config)
        else:
            plan = _checked(list(tasks), list[Task])
        scheduler.submit(plan, retry)
        return await self._outcomes([task.id for task in plan])

    async def release(self, task: str) -> TaskResult:
        """Have a seeker return what a task holds."""
        self._scheduler().give_back(task)
        return (await self._outcomes([task]))[0]

    async def observe(self, series: Series, value: float) -> None:
        """Give a coordinator an observation of its owner."""
        self._context.coalition.find(self._context.name, "coordinator")
        observation = _checked(Observe(series, float(value)), Observe)
        self._core.senses.observe(observation.series, observation.value)
        await self._until(lambda: True)

    async def consult(
        self,
        text: str,
        options: Sequence[str] = (),
        *,
        value: float = 100,
        deadline: float = 600,
        required: bool = False,
    ) -> Reply | Declined:
        """Have the coordinator that a seeker's or provider's file names put a question to its owner."""
        coordinator = getattr(self._core.config, "coordinator", None)
        if not coordinator:
            raise BadInput(f"{self._context.name}'s file names no coordinator to consult")
        consult = _checked(Consult(text, list(options), value, deadline, required), Consult)
        consulter, answers = self._core.consulter, list[Reply | Declined]()
        dialogue = consulter.ask(coordinator, consult)
        consulter.listeners[dialogue] = answers.append
        try:
            await self._until(lambda: bool(answers))
        finally:
            if consulter.listeners.pop(dialogue, None):
                self._shell.commit_and_send(partial(consulter.release, dialogue))
        return answers[0]

    async def finished(self) -> None:
        """Wait until a seeker has no task pending, and briefly for its last releases to be confirmed."""
        scheduler = self._scheduler()
        await self._until(lambda: not scheduler.pending)
        try:
            await asyncio.wait_for(self._until(lambda: not scheduler.negotiator.open), 2)
        except TimeoutError:
            self._context.log.warning("some releases are unconfirmed, and will be repeated at the next start")

    async def run_forever(self) -> None:
        """Wait until cancelled, raising whatever stops the agent before that."""
        await self._until(lambda: False)

    def _scheduler(self) -> Scheduler:
        self._context.coalition.find(self._context.name, "seeker")
        scheduler: Scheduler = self._core.scheduler
        return scheduler

    async def _outcomes(self, tasks: list[str]) -> list[TaskResult]:
        scheduler = self._scheduler()
        waiting = {task for task in tasks if not scheduler.settled(task)}
        scheduler.watchers.append(waiting.discard)
        try:
            await self._until(lambda: not waiting)
        finally:
            scheduler.watchers.remove(waiting.discard)
        return [scheduler.find(task).result(self._context.name) for task in tasks]

    async def _until(self, condition: Callable[[], bool]) -> None:
        """Return once the condition holds of what the journal has committed."""
        met: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def check() -> None:
            if not met.done() and condition():
                met.set_result(None)

        self._shell.after_commit.append(check)
        try:
            self._shell.commit_and_send()
            await self._shell.wait(met)
            self._context.journal.sync()
        finally:
            self._shell.after_commit.remove(check)


@asynccontextmanager
async def open_member(
    folder: Location, name: str, *, state: Location | None = None, patience: float = PATIENCE
) -> AsyncIterator[Member]:
    """Run a member of the coalition in `folder` until the block ends. A seeker starts on its file's plan.

    It waits `patience` seconds for the server, and installs no signal handlers.
    """
    folder = Path(folder)
    state = folder / "state" if state is None else Path(state)
    reloader = Reloader(folder, name)
    coalition, name = reloader.coalition, reloader.name
    config = load_config(coalition, name)
    plan = load_plan(config.plan, coalition, config) if getattr(config, "plan", None) else []
    Access(state).make_folder()
    with Journal.open(journal_path(state, name)) as journal:
        core = start_core(Context(coalition, name, journal, time.time), config)
        _submit(core, plan)
        agent = SutlerAgent(core, partial(find_credentials, coalition, state, name), patience)
        try:
            await agent.start()
            agent.shell.supervise(reloader.watch(core, agent.shell))
            yield Member(agent)
        finally:
            await agent.stop()
        agent.shell.ended.result()


def _submit(core: Core[Any], plan: list[Task]) -> None:
    if isinstance(core, Seeker):
        try:
            core.scheduler.submit(plan)
        except BadInput as error:
            raise BadInput(*(f"{core.config.plan}: {problem}" for problem in error.problems)) from None


def _checked(value: object, shape: type[Shape]) -> Shape:
    """A program's own records are held to the limits of those that come by wire."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value), type=shape)
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise BadInput(str(error)) from None
