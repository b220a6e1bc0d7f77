"""Runs a role's cases, one at a time and within a budget, and gives each a verdict."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.conformance.case_io import COMMAND, QUIET, CaseIO
from sutler.agents.conformance.discovery import Discovery, check_stock
from sutler.agents.conformance.fixture import check_provider_file
from sutler.agents.conformance.generated import Actions, shrink
from sutler.agents.conformance.role_steps import player_for
from sutler.agents.conformance.session import Session
from sutler.agents.conformance.verdicts import (
    SURVEY,
    Breach,
    Level,
    Miscount,
    NoReply,
    OffCourse,
    Result,
    RunReport,
    Skip,
    Verdict,
)
from sutler.protocols.cases import PROBES, RUNS, cases_for
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.cases.script import Case, Feature, Generate
from sutler.protocols.errors import BadInput, Failure

TRIES = 4
SILENCES = 2
"""After this many waits in vain over one requirement, its other cases are not played."""
EVERY_REQUIREMENT = ""
"""A silence that no case set out to test would hold up every case, so it counts against them all."""
DISCOVERY = Case("R1", SURVEY, ())
_LACKING: dict[Feature, str] = {"full": "doesn't show the full level", "lessons": "doesn't speak lessons"}


class RunOptions(Struct, frozen=True):
    only: Sequence[str] = ()
    level: Level = "full"
    """The highest to test."""
    seed: int = 0
    runs: int = RUNS
    budget: float = 300
    """Seconds after which no further case begins."""
    shrinking: float = 30
    """Seconds for shrinking generated runs, in all."""
    fail_fast: bool = False

    @property
    def partial(self) -> bool:
        """Whether too few cases are played to show a level."""
        return bool(self.only) or self.runs < RUNS


def pick(role: str, options: RunOptions) -> list[Case]:
    """The role's cases that cite one of the picked requirements or have one of the texts in their titles."""

    def named(case: Case, text: str) -> bool:
        return text.upper() == case.requirement if text.upper() in REQUIREMENTS else text in case.title

    cases = [
        case
        for case in cases_for(role, options.seed, options.runs)
        if options.level == "full" or case.feature != "full"
    ]
    for text in options.only:
        if not any(named(case, text) for case in cases):
            cited = REQUIREMENTS.get(text.upper())
            why = (
                ": the kit can't test it from outside"
                if cited and not cited.tested
                else " or has it in its title"
            )
            raise BadInput(f"no case for a {role} cites {text!r}{why}")
    return [case for case in cases if not options.only or any(named(case, text) for text in options.only)]


def level_reached(results: Sequence[Result]) -> Level | None:
    if any(result.bars_a_pass and result.level == "core" for result in results):
        return None
    played = [result for result in results if result.level == "full" and result.verdict != "skipped"]
    return "full" if played and not any(result.bars_a_pass for result in played) else "core"


def unplayed(results: Sequence[Result], level: Level | None) -> list[str]:
    """The musts, up to the level reached, all of whose cases were skipped."""
    within = [each for each in results if level and each.level in ("core", level)]
    cited = {each.requirement for each in within}
    played = {each.requirement for each in within if each.verdict != "skipped"}
    return [id for id, each in REQUIREMENTS.items() if each.force == "must" and id in cited - played]


class Runner:
    def __init__(self, session: Session, options: RunOptions) -> None:
        self._session, self._options = session, options
        self._clock = asyncio.get_running_loop().time
        self._discovery = Discovery()
        self._silences: Counter[str] = Counter()
        self._dead_ends: dict[int, str] = {}
        """By the identity of a step, why the agent can't be steered through it."""
        self._probed: dict[Feature, Result] = {}
        self._shrunk: set[str | None] = set()
        self._shrinking_left = options.shrinking

    async def run(self, progress: Callable[[int], None] = lambda done: None) -> RunReport:
        """If it is cancelled, it tidies up and still reports, with the other cases unfinished."""
        session, options = self._session, self._options
        began, results = self._clock(), list[Result]()
        cases = [DISCOVERY] * (session.role == "provider") + pick(session.role, options)
        if session.role == "provider" and session.fixture:
            check_provider_file(session.coalition)
        await self._greet()
        with suppress(asyncio.CancelledError):
            for case in cases:
                started = self._clock()
                if case is DISCOVERY:
                    result, _ = await self._judge(CaseIO(session), case, self._explore)
                elif case.fixture and not session.fixture:
                    result = _result(case, "skipped", "needs the fixture coalition")
                elif started - began > options.budget:
                    result = _result(case, "unfinished", "out of time; raise --budget")
                elif options.fail_fast and any(each.verdict == "failed" for each in results):
                    result = _result(case, "unfinished", "an earlier case failed")
                else:
                    result = await self._obstacle(case) or await self._try(case)
                results.append(replace(result, seconds=round(self._clock() - started, 3)))
                progress(len(results))
        results += [_result(case, "unfinished", "the kit was stopped") for case in cases[len(results) :]]
        await CaseIO(session).until(lambda: False, QUIET)  # the last releases are still acknowledged
        voices = {str(part): voice.account for part, voice in session.voices.items()}
        counts = {kind: sum(result.verdict == kind for result in results) for kind in get_args(Verdict)}
        seconds = round(self._clock() - began, 1)
        level = None if options.partial else level_reached(results)
        return RunReport(
            session.name,
            session.role,
            session.fixture,
            voices,
            seconds,
            counts,
            results,
            level,
            unplayed(results, level),
        )

    async def _greet(self) -> None:
        """Commands are optional, except for a seeker, which can't be given work without them."""
        session, io = self._session, CaseIO(self._session)
        if "self" in session.voices:
            command = io.opening(COMMAND)
            await io.say(command, "report", tasks=[])
            said = await io.next(command, session.reply_timeout)
            if not said:  # it may only be busy, and then it answers before a later message
                await io.say(command, "report", tasks=[])
                await io.catch_up()
                said = await io.next(command, QUIET)
            io.retire(command)
            if not said or said.move not in ("outcomes", "rejected"):
                del session.voices["self"]
                session.absences["self"] = f"{session.name} doesn't speak {COMMAND.protocol.name}"
        if session.role == "seeker" and "self" not in session.voices:
            raise Failure(f"can't give {session.name} any work to test it with: {session.absences['self']}")

    async def _obstacle(self, case: Case) -> Result | None:
        """Why the case is not to be played."""
        silent = max(self._silences[case.requirement], self._silences[EVERY_REQUIREMENT]) >= SILENCES
        if silent or (self._silences.total() >= SILENCES and not self._session.heard):
            verdict: Verdict = "skipped" if REQUIREMENTS[case.requirement].force == "should" else "unfinished"
            return _result(case, verdict, "earlier cases got no reply where this one needs it too")
        if feature := case.feature:
            if feature not in self._probed:
                self._probed[feature] = await self._try(
                    replace(PROBES[self._session.role, feature], title=case.title)
                )
                if self._probed[feature].verdict == "failed":
                    return replace(self._probed[feature], level=_level(case))
            if self._probed[feature].verdict == "skipped":
                return _result(case, "skipped", f"{self._session.name} {_LACKING[feature]}")
        dead_end = next(
            (self._dead_ends[id(step)] for step in case.steps if id(step) in self._dead_ends), None
        )
        return _result(case, "skipped", dead_end) if dead_end else None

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
        if io.actions and result.broken:
            return await self._shrink(case, result, io.actions)
        recounted_well = result.verdict == "passed" and io.counted
        return miscounted if miscounted and not recounted_well else result

    async def _shrink(self, case: Case, result: Result, actions: Actions) -> Result:
        """Only the first run that breaks each requirement is shrunk."""
        (step,), shortest, end = case.steps, result, self._clock() + self._shrinking_left
        assert isinstance(step, Generate)

        async def replay(fewer: Actions) -> Actions | None:
            nonlocal shortest
            if self._clock() >= end:
                return None
            io, shorter = CaseIO(self._session), replace(case, steps=(replace(step, actions=tuple(fewer)),))
            again, _ = await self._judge(io, shorter, self._perform)
            if (again.verdict, again.broken) != (result.verdict, result.broken):
                return None
            shortest = again
            return io.actions

        if result.broken not in self._shrunk:
            self._shrunk.add(result.broken)
            silences = self._silences.copy()
            await shrink(actions, replay)
            self._silences, self._shrinking_left = silences, end - self._clock()
        return shortest

    async def _explore(self, io: CaseIO, case: Case) -> None:
        await self._discovery.explore(io)
        if self._session.fixture:
            await check_stock(io)

    async def _perform(self, io: CaseIO, case: Case) -> None:
        player = player_for(io, case, self._discovery)
        for step in case.steps:
            try:
                await player.play(step)
            except OffCourse as detour:
                if self._session.role != "provider" or getattr(step, "want", None):
                    self._dead_ends[id(step)] = str(detour)
                raise

    async def _clean_up(self, io: CaseIO, case: Case) -> Breach | None:
        try:
            await io.close()
        except Breach as breach:
            return breach
        finally:
            if case.tidy:
                await self._judge(CaseIO(self._session), Case(case.requirement, "", case.tidy), self._perform)
        return None

    async def _judge(
        self, io: CaseIO, case: Case, action: Callable[[CaseIO, Case], Awaitable[None]]
    ) -> tuple[Result, Exception | None]:
        """Play the case and clean up. A fault in cleaning up counts, unless a must was broken before it."""
        trouble: Breach | Skip | None = None
        try:
            await action(io, case)
        except (Breach, Skip) as error:
            trouble = error
        finally:
            transcript = list(io.transcript)
            cleaning = asyncio.create_task(self._clean_up(io, case))
            try:
                await asyncio.shield(cleaning)
            finally:
                breach = await cleaning  # even if the kit is stopped meanwhile
            if breach and (not isinstance(trouble, Breach) or _lenient(trouble, case)):
                trouble, transcript = breach, io.transcript
        if isinstance(trouble, Skip):
            return _result(case, "skipped", str(trouble)), trouble
        fault = trouble or next(iter(io.warnings), None)
        if not fault:
            return _result(case, "passed", ""), None
        broken, failed = fault.requirement or case.requirement, trouble and not _lenient(fault, case)
        if isinstance(fault, NoReply) and (failed or broken == case.requirement):
            self._silences[broken if broken == case.requirement else EVERY_REQUIREMENT] += 1
        result = _result(case, "failed" if failed else "warning", str(fault))
        return replace(result, broken=broken, transcript=transcript), trouble


def _result(case: Case, verdict: Verdict, detail: str) -> Result:
    seed = next((step.seed for step in case.steps if isinstance(step, Generate)), None)
    return Result(case.title, case.requirement, verdict, detail, level=_level(case), seed=seed)


def _level(case: Case) -> Level:
    return "full" if case.feature == "full" else "core"


def _lenient(breach: Breach, case: Case) -> bool:
    return REQUIREMENTS[breach.requirement or case.requirement].force == "should"
