"""Runs a role's cases, one at a time and within a budget, and gives each a verdict."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import get_args

from msgspec.structs import replace

from sutler.agents.conformance.case_io import COMMAND, QUIET, CaseIO
from sutler.agents.conformance.discovery import Discovery
from sutler.agents.conformance.session import Session
from sutler.agents.conformance.steps import StepPlayer
from sutler.agents.conformance.verdicts import (
    Breach,
    Miscount,
    NoReply,
    OffCourse,
    Result,
    RunReport,
    Skip,
    Verdict,
)
from sutler.protocols.cases import CASES
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.cases.script import Case
from sutler.protocols.errors import BadInput, Failure

BUDGET = 45.0
"""Seconds after which no further case begins, unless cases were picked."""
TRIES = 4
SILENCES = 2
"""After this many waits in vain over one requirement, its other cases are skipped."""
DISCOVERY = Case("R1", "a survey of what the provider asks, grants and refuses", ())


def pick(role: str, only: Sequence[str]) -> list[Case]:
    """The role's cases that cite one of these requirements or have one of these texts in their titles."""

    def named(case: Case, text: str) -> bool:
        return text.upper() == case.requirement if text.upper() in REQUIREMENTS else text in case.title

    for text in only:
        if not any(named(case, text) for case in CASES[role]):
            raise BadInput(f"no case for a {role} cites {text!r} or has it in its title")
    return [case for case in CASES[role] if not only or any(named(case, text) for text in only)]


class Runner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._discovery = Discovery()
        self._silences: Counter[str] = Counter()
        self._dead_ends: dict[int, str] = {}
        """By the identity of a step, why the agent can't be steered through it."""

    async def run(
        self, only: Sequence[str] = (), progress: Callable[[int], None] = lambda done: None
    ) -> RunReport:
        session, clock = self._session, asyncio.get_running_loop().time
        began, results = clock(), list[Result]()
        await self._greet()
        if session.role == "provider":
            results.append((await self._judge(CaseIO(session), DISCOVERY, self._explore))[0])
        for done, case in enumerate(pick(session.role, only), 1):
            late = not only and clock() - began > BUDGET
            obstacle = "out of time; pick it with --only" if late else self._obstacle(case)
            results.append(
                Result(case.title, case.requirement, "skipped", obstacle)
                if obstacle
                else await self._try(case)
            )
            progress(done)
        await CaseIO(session).until(lambda: False, QUIET)  # the last releases are still acknowledged
        voices = {str(part): voice.account for part, voice in session.voices.items()}
        counts = {kind: sum(result.verdict == kind for result in results) for kind in get_args(Verdict)}
        seconds = round(clock() - began, 1)
        return RunReport(session.name, session.role, session.fixture, voices, seconds, counts, results)

    async def _greet(self) -> None:
        """Commands are optional, except for a seeker, which can't be given work without them."""
        session, io = self._session, CaseIO(self._session)
        if "self" in session.voices:
            command = io.opening(COMMAND)
            await io.say(command, "report", tasks=[])
            said = await io.next(
                command, session.reply_timeout if session.role == "seeker" else session.reply_timeout / 2
            )
            io.retire(command)
            if not said or said.move not in ("outcomes", "rejected"):
                del session.voices["self"]
                session.absences["self"] = f"{session.name} doesn't speak {COMMAND.protocol.name}"
        if session.role == "seeker" and "self" not in session.voices:
            raise Failure(f"can't give {session.name} any work to test it with: {session.absences['self']}")

    def _obstacle(self, case: Case) -> str | None:
        if case.fixture and not self._session.fixture:
            return "needs the fixture coalition"
        if self._silences.total() >= SILENCES and not self._session.heard:
            return "the agent has answered nothing"
        if self._silences[case.requirement] >= SILENCES or self._silences[""] >= SILENCES:
            return "earlier cases got no reply where this one needs it too"
        return next((self._dead_ends[id(step)] for step in case.steps if id(step) in self._dead_ends), None)

    async def _try(self, case: Case) -> Result:
        """Again, if the agent chose another way, or if real bookings may have upset the count."""
        miscounted = None
        for _ in range(TRIES):
            io = CaseIO(self._session)
            result, trouble = await self._judge(io, case, self._perform)
            if isinstance(trouble, Miscount) and not self._session.fixture and not miscounted:
                miscounted = result
            elif not isinstance(trouble, OffCourse) or self._session.role != "provider":
                break
        cleared = result.verdict == "passed" and io.counted
        return miscounted if miscounted and not cleared else result

    async def _explore(self, io: CaseIO, case: Case) -> list[str]:
        await self._discovery.explore(io)
        return []

    async def _perform(self, io: CaseIO, case: Case) -> list[str]:
        player = StepPlayer(io, self._discovery, case)
        for step in case.steps:
            try:
                await player.play(step)
            except OffCourse as detour:
                if self._session.role != "provider" or getattr(step, "want", None):
                    self._dead_ends[id(step)] = str(detour)
                raise
        return player.warnings

    async def _judge(
        self, io: CaseIO, case: Case, action: Callable[[CaseIO, Case], Awaitable[list[str]]]
    ) -> tuple[Result, Exception | None]:
        warnings: list[str] = []
        trouble: Breach | Skip | None = None
        try:
            warnings = await action(io, case)
        except (Breach, Skip) as error:
            trouble = error
        finally:
            transcript = list(io.transcript)
            try:
                await io.close()
            except Breach as breach:
                if not isinstance(trouble, Breach) or _lenient(trouble, case):
                    trouble, transcript = breach, io.transcript
        result = Result(case.title, case.requirement, "passed")
        if isinstance(trouble, Breach):
            broken = trouble.requirement or case.requirement
            # A silence that no case set out to test would hold up every case.
            self._silences[broken if broken == case.requirement else ""] += isinstance(trouble, NoReply)
            verdict = "warning" if _lenient(trouble, case) else "failed"
            result = replace(
                result, verdict=verdict, detail=str(trouble), broken=broken, transcript=transcript
            )
        elif trouble:
            result = replace(result, verdict="skipped", detail=str(trouble))
        elif warnings:
            result = replace(
                result, verdict="warning", detail=warnings[0], broken=case.requirement, transcript=transcript
            )
        return result, trouble


def _lenient(breach: Breach, case: Case) -> bool:
    return REQUIREMENTS[breach.requirement or case.requirement].level == "should"
