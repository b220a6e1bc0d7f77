"""Plays the steps that make sense for only one role."""

import random
import re
from collections import Counter
from typing import Any

from sutler.agents.conformance.case_io import QUIET, CaseIO, new_id
from sutler.agents.conformance.checkers import (
    AnsweringChecker,
    Checker,
    OpeningChecker,
    Said,
)
from sutler.agents.conformance.discovery import Discovery, follow, free
from sutler.agents.conformance.flood import flood
from sutler.agents.conformance.steps import StepPlayer
from sutler.agents.conformance.verdicts import Breach, Miscount, NoReply, Skip
from sutler.protocols.cases import script
from sutler.protocols.cases.samples import BENEFIT
from sutler.protocols.cases.script import Case
from sutler.protocols.tasks import Facts


class ProviderPlayer(StepPlayer):
    """Steers a provider by the routes that the survey found, and counts its stock."""

    def __init__(self, io: CaseIO, case: Case, discovery: Discovery) -> None:
        super().__init__(io, case)
        self._discovery = discovery
        self._watched: tuple[str, Facts, int] | None = None
        """The resource that is counted, the facts with which to ask for it, and what was free at first."""

    async def _play_for_role(self, step: object) -> None:
        match step:
            case script.Choose():
                await self._choose(step)
            case script.Reach():
                await self._reach(step)
            case script.Gauge():
                await self._watch(step.resource)
            case script.Count():
                await self._count(step)
            case script.Flood():
                await flood(self.io, self._checkers[step.talk])
            case _:
                await super()._play_for_role(step)

    def _check_level(self, checker: Checker, said: Said) -> None:
        if isinstance(checker, OpeningChecker):
            checker.check_level(said)

    async def _choose(self, step: script.Choose) -> None:
        route = self._discovery.route(step.move, step.reply)
        self._known |= {"resource": route.resource, "quantity": route.quantity, "facts": route.facts}
        self._answers = route.answers
        if route.given and route.stock:
            await self._watch(route.given)

    async def _reach(self, step: script.Reach) -> None:
        checker = self._checkers[step.talk]
        assert isinstance(checker, OpeningChecker)
        if checker is next(iter(self._checkers.values())):
            await self._choose(script.Choose(step.move, step.reply))
        await follow(self.io, checker, self._discovery.route(step.move, step.reply), (step.move, step.reply))

    async def _watch(self, resource: str) -> None:
        if any(isinstance(step, script.Count) for step in self._case.steps):
            self._watched = resource, self._answers, await free(self.io, resource, self._answers)

    async def _count(self, step: script.Count) -> None:
        if not self._watched or not self._watched[2]:
            if step.needed:
                raise Skip("the provider's stock can't be counted by asking for too much")
            return
        resource, answers, before = self._watched
        held = sum(
            (each.held for each in self._checkers.values() if isinstance(each, OpeningChecker)),
            Counter[str](),
        )
        expected = before + step.added - held[resource]
        self.io.counted = expected > 0
        if (found := await free(self.io, resource, answers, expected)) != expected:
            raise Miscount(f"{before} {resource} were free, so {expected} should be now, but {found} are")


class SeekerPlayer(StepPlayer):
    """Gives a seeker tasks."""

    def __init__(self, io: CaseIO, case: Case) -> None:
        super().__init__(io, case)
        self._task: dict[str, Any] = {}

    async def _play_for_role(self, step: object) -> None:
        match step:
            case script.Work():
                await self._work(step)
            case script.Anticipate():
                self._anticipate(step)
            case _:
                await super()._play_for_role(step)

    def _check_level(self, checker: Checker, said: Said) -> None:
        if isinstance(checker, AnsweringChecker) and checker.task and said.move == "request":
            task, ticket, tickets = checker.task["id"], said.fields.get("ticket"), self.session.tickets
            if not isinstance(ticket, str):
                raise Breach("its request has no ticket", "B1")
            if tickets.setdefault(ticket, task) != task or list(tickets.values()).count(task) > 1:
                raise Breach("its tasks and its tickets are not one to one", "T1")

    async def _work(self, step: script.Work) -> None:
        checker, resources = self._checkers[step.talk], self.session.coalition.resources
        assert isinstance(checker, AnsweringChecker)
        quantity = random.randrange(100_000, 1_000_000)
        self._task = {
            "id": new_id(),
            "resource": resources[0],
            "quantity": quantity,
            "benefit": BENEFIT,
            "facts": self._answers if step.facts else {},
            "priority": step.priority,
        }
        self._known |= {
            "task": self._task["id"],
            "quantity": quantity,
            "fewer": quantity - 1,
            "more": quantity + 1,
        }
        self._known |= {"other resource": resources[-1]} if len(resources) > 1 else {}
        request = await self.io.give_task(checker, self._task)
        if step.secret in checker.known.get("told", ()):
            raise Breach(f"it volunteered the {step.secret}")
        if self._case.feature == "full":
            self._check_level(checker, request)

    def _anticipate(self, step: script.Anticipate) -> None:
        checker = self._checkers[step.talk]
        assert isinstance(checker, AnsweringChecker)
        quantity = self._resolve(step.quantity, checker)
        checker.task = {**self._task, "quantity": quantity, "facts": step.facts or self._task["facts"]}


class CoordinatorPlayer(StepPlayer):
    """Follows a coordinator's series, and plays its owner."""

    async def _play_for_role(self, step: object) -> None:
        match step:
            case script.Pushed():
                await self._pushed(step)
            case script.Asked():
                await self._asked(step)
            case script.Owner():
                self.io.post("owner", self.session.address, self._known["label"] + step.text)
            case _:
                await super()._play_for_role(step)

    async def _pushed(self, step: script.Pushed) -> None:
        checker = self._checkers[step.talk]
        series, end = checker.known["series"], checker.known["end"]
        # A coordinator may pace its pushes by the number of its followers.
        seconds = min(12.0, 2 + 0.5 * len(self.session.coalition.named("coordinator")))
        deadline = self.io.clock() + seconds
        while said := await self.io.next(checker, deadline - self.io.clock()):
            checker.judge(said)
            if checker.known["end"] > end:
                return
        await self.io.say(checker, "catch-up", series=series, start=end)
        await self._expect_among(checker, step.talk.agent("observations", series=series))
        if checker.known["end"] - end < 2:
            raise Skip(f"the coordinator observed too little in {seconds:g} s")
        raise Breach(f"it gained {checker.known['end'] - end} values in {seconds:g} s, and pushed none")

    async def _asked(self, step: script.Asked) -> None:
        def questions() -> list[str]:
            return [text for text in self.io.chat if self._known["question"] in text]

        if not step.again:
            if not await self.io.until(questions, self.session.reply_timeout):
                raise NoReply("the owner was not sent the question's text", "C3")
            label = re.search(r"#\d+", questions()[0])
            self._known["label"] = f"{label[0]} " if label else ""
            self.io.chat.clear()
            return
        await self.io.catch_up()
        if await self.io.until(questions, QUIET):
            raise Breach("the owner was interrupted for nothing")


def player_for(io: CaseIO, case: Case, discovery: Discovery) -> StepPlayer:
    if io.session.role == "provider":
        return ProviderPlayer(io, case, discovery)
    return (SeekerPlayer if io.session.role == "seeker" else CoordinatorPlayer)(io, case)
