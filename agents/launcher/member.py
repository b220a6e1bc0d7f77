"""One member, run on the caller's own loop. `open_member` is the way in for Python programs."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sutler.agents.coordinator.queries import read_profile
from sutler.agents.coordinator.records import OwnerResult
from sutler.agents.files.plans import Plan
from sutler.agents.launcher import calls
from sutler.agents.launcher.channel import LocalChannel
from sutler.agents.launcher.memory import open_journal
from sutler.agents.launcher.reloading import Reloader
from sutler.agents.launcher.roles import load_config, start_core
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.policy import Verdict
from sutler.agents.provider.policy_tests import read_sample, verdicts
from sutler.agents.provider.queries import Inventory, LedgerLine, inventory, ledger_lines, refuse_if_cut_short
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.heartbeat import keep_beating
from sutler.agents.runtime.journal import journal_path
from sutler.agents.seeker import queries as seeker_queries
from sutler.agents.seeker.advice import DryRun, advise, read_experience
from sutler.agents.seeker.config import load_plan, tellable, without_secrets
from sutler.agents.seeker.revisions import respelt
from sutler.agents.seeker.strategy import Beliefs
from sutler.agents.xmpp.agent import PATIENCE, SutlerAgent
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.consult import Consult, Declined, Reply
from sutler.protocols.control import (
    Cancel,
    Firm,
    GiveBack,
    Issue,
    Observe,
    Receive,
    Restock,
    Resume,
    Return,
    Submit,
    Undo,
)
from sutler.protocols.errors import BadInput
from sutler.protocols.sharing import Series
from sutler.protocols.tasks import Task, TaskResult
from sutler.server.access import Access

Location = str | Path


class Member:
    """A running member. `agent` is a SPADE agent, which takes ordinary behaviours."""

    def __init__(self, agent: SutlerAgent) -> None:
        self.agent = agent
        self._core: Any = agent.core
        self._context = agent.core.context
        self._channel = LocalChannel(agent)

    async def run_forever(self) -> None:
        """Wait until cancelled, raising whatever stops the agent before that."""
        await self._channel.until(lambda: False)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Another role's call is bad input, since the coalition's file decides the role."""
            if name.startswith("_") or not any(hasattr(role, name) for role in _BY_ROLE.values()):
                raise AttributeError(name)

            async def refuse(*_, **__):
                raise BadInput(f"{self._context.name} is a {self._core.status.role}, which has no `{name}`")

            return refuse


class _ConsultingMember(Member):
    async def consult(
        self,
        text: str,
        options: Sequence[str] = (),
        *,
        value: float = 100,
        deadline: float = 600,
        required: bool = False,
    ) -> Reply | Declined:
        """Have the coordinator that the member's file names put a question to its owner."""
        coordinator = self._core.config.coordinator
        if not coordinator:
            raise BadInput(f"{self._context.name}'s file names no coordinator to consult")
        consult = calls.checked(Consult(text, list(options), value, deadline, required), Consult)
        consulter, answers = self._core.consulter, list[Reply | Declined]()
        dialogue = consulter.ask(coordinator, consult)
        consulter.listeners[dialogue] = answers.append
        try:
            await self._channel.until(lambda: bool(answers))
        finally:
            if consulter.listeners.pop(dialogue, None):
                self.agent.shell.commit_and_send(partial(consulter.release, dialogue))
        return answers[0]

    async def resume(self) -> None:
        """Go on with a journal that was lost or old as it stands, as `sutler resume` does."""
        await calls.send(self._channel, Resume())


class SeekerMember(_ConsultingMember):
    async def request(
        self, tasks: Iterable[Task] | Location, retry: bool = False, prune: bool = False
    ) -> list[TaskResult]:
        """Add or amend tasks, or those of a plan's file, and wait until nothing is in motion for them.

        `prune` releases every other task.
        """
        plan, journal = self._rows(tasks), self._context.journal
        pruned = seeker_queries.absent_from(journal, plan) if prune else []
        sent = plan if retry else seeker_queries.worth_sending(journal, plan)
        results = await calls.request(self._channel, sent, retry, pruned)
        return results if sent is plan else seeker_queries.task_results(journal, [task.id for task in plan])

    async def dry_run(self, tasks: Iterable[Task] | Location, prune: bool = False) -> DryRun:
        """What `request` would change, and each row's likeliest providers. No provider is sent anything."""
        context, config = self._context, self._core.config
        plan = without_secrets(self._rows(tasks), config.setting)
        await self._channel.call(Submit(plan, check=True))
        changes = seeker_queries.plan_changes(
            context.journal, Plan(plan), tellable(config.setting), from_plan=False, prune=prune
        )
        experience = read_experience(context.journal)
        advice = await asyncio.to_thread(advise, context.coalition, context.name, config, experience, plan)
        return DryRun(changes, advice)

    async def firm(self, task: str, firm: bool = True) -> TaskResult:
        """Keep a task's bookings where they are, or let them move again."""
        return await calls.about_task(self._channel, Firm(calls.name(task), firm))

    async def receive(self, task: str, quantity: int | None = None, undo: bool = False) -> TaskResult:
        """Record that units have arrived, by default all on their way; or with `undo` that they haven't."""
        return await calls.about_task(self._channel, Receive(calls.name(task), quantity, undo))

    async def release(self, task: str) -> TaskResult:
        """Stop a task, and return what it holds."""
        return await calls.about_task(self._channel, GiveBack(calls.name(task)))

    async def finished(self) -> None:
        """Wait until nothing is in motion, and briefly for the last releases to be confirmed."""
        scheduler = self._core.scheduler
        await self._channel.until(lambda: not scheduler.busy)
        try:
            await asyncio.wait_for(self._channel.until(lambda: not scheduler.negotiator.open), 2)
        except TimeoutError:
            self._context.log.warning("some releases are unconfirmed, and will be repeated at the next start")

    async def busy(self) -> None:
        """Wait until something is in motion again."""
        await self._channel.until(lambda: self._core.scheduler.busy)

    async def results(self) -> list[TaskResult]:
        """Where every task stands."""
        return seeker_queries.task_results(self._context.journal)

    async def why(self, task: str) -> seeker_queries.TaskHistory:
        """Whom the seeker asked for a task, why, and what was said."""
        return seeker_queries.task_history(self._context.journal, calls.name(task))

    async def beliefs(self) -> dict[str, Beliefs]:
        """What the seeker has learned, by provider."""
        self._core.negotiator.learner.publish()
        return seeker_queries.beliefs(self._context.journal)

    def _rows(self, tasks: Iterable[Task] | Location) -> list[Task]:
        if isinstance(tasks, str | Path):
            return load_plan(Path(tasks), self._context.coalition, self._core.config)
        rows = calls.checked(list(tasks) if isinstance(tasks, Iterable) else tasks, list[Task])
        return respelt(rows, self._context.coalition)


class ProviderMember(_ConsultingMember):
    async def stock(self) -> Inventory:
        """Stock on hand, reserved and free, with the bookings."""
        return inventory(self._context.coalition, self._context.journal)

    async def add(self, resource: str, quantity: int) -> None:
        """Record a delivery."""
        await calls.send(self._channel, Restock("add", resource, quantity))

    async def count(self, resource: str, quantity: int) -> None:
        """Record a recount of all that is on hand."""
        await calls.send(self._channel, Restock("count", resource, quantity))

    async def issue(self, booking: int, quantity: int | None = None) -> None:
        """Record a hand-over, by default of all that the booking has left."""
        await calls.send(self._channel, Issue(booking, quantity))

    async def take_back(self, booking: int, quantity: int | None = None) -> None:
        """Record a return, by default of all that is out."""
        await calls.send(self._channel, Return(booking, quantity))

    async def cancel(self, booking: int, quantity: int | None = None) -> None:
        """Record that units can't be supplied, by default all that haven't left."""
        await calls.send(self._channel, Cancel(booking, quantity))

    async def ledger(self) -> list[LedgerLine]:
        """Every movement, oldest first."""
        return ledger_lines(self._context.coalition, self._context.journal)

    async def undo(self, entry: int) -> None:
        """Reverse an entry of the ledger."""
        await calls.send(self._channel, Undo(entry))

    async def policy(self, **facts: object) -> dict[str, Verdict]:
        """The policy's verdict for each organisation, given `resource` and any other facts."""
        coalition = self._context.coalition
        try:
            return verdicts(coalition, self._core.config.policy, read_sample(coalition, facts.items()))
        except ValueError as error:
            raise BadInput(str(error)) from None


class CoordinatorMember(Member):
    async def observe(self, series: Series, value: float) -> None:
        """Record an observation of the owner."""
        await calls.send(self._channel, Observe(series, float(value)))

    async def owner(self) -> OwnerResult:
        """What has been learned about the owner."""
        self._core.model.publish()
        profile = read_profile(self._context.journal)
        assert profile, "it has just been published"
        return profile.result


_BY_ROLE = {"seeker": SeekerMember, "provider": ProviderMember, "coordinator": CoordinatorMember}

if TYPE_CHECKING:

    class AnyMember(SeekerMember, ProviderMember, CoordinatorMember):
        """A type checker can't know the role that the coalition's file gives a name."""


@asynccontextmanager
async def open_member(
    folder: Location, name: str, *, state: Location | None = None, patience: float = PATIENCE
) -> "AsyncIterator[AnyMember]":
    """Run a member of the coalition in `folder` until the block ends. A seeker starts on its file's plan.

    It waits `patience` seconds for the server, and installs no signal handlers.
    """
    folder = Path(folder)
    state = folder / "state" if state is None else Path(state)
    reloader = Reloader(folder, name)
    coalition, name = reloader.coalition, reloader.name
    config = load_config(coalition, name)
    Access(state).make_folder()
    with open_journal(coalition, state, name) as (journal, watermark):
        if isinstance(config, ProviderConfig):
            refuse_if_cut_short(config, journal)
        core = start_core(Context(coalition, name, journal, time.time), config)
        watermark.recovery = core.recovery
        reloader.follow(core)
        agent = SutlerAgent(core, partial(find_credentials, coalition, state, name), patience)
        try:
            await agent.start()
            agent.shell.supervise(keep_beating(journal_path(state, name)))
            agent.shell.supervise(watermark.keep_updating())
            agent.shell.supervise(reloader.watch(core, agent.shell))
            yield cast("AnyMember", _BY_ROLE[core.status.role](agent))
        finally:
            await agent.stop()
        agent.shell.ended.result()
