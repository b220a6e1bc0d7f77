"""How a case can end, and the report of a run."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["passed", "warning", "failed", "skipped", "unfinished"]
"""A skipped case doesn't apply. An unfinished one does, and was not played."""
Level = Literal["core", "full"]
SURVEY = "a survey of what the provider asks, grants and refuses"
"""The title of the case that comes before any that were picked."""


class Breach(Exception):
    """The agent broke a requirement: by default, the one that the case cites."""

    def __init__(self, text: str, requirement: str | None = None) -> None:
        super().__init__(text)
        self.requirement = requirement


class NoReply(Breach):
    """A breach that cost the kit its whole time-out."""


class Miscount(Breach):
    """Free stock is not what it should be. In a live coalition, another seeker may be the cause."""


class Skip(Exception):
    """The case can't be played here."""


class OffCourse(Skip):
    """The agent made a legal choice that leads away from the case. It may choose otherwise next time."""


class TranscriptLine(Struct, frozen=True):
    """One message of a transcript, `seconds` into its case."""

    seconds: float
    sender: str
    recipient: str
    body: str

    def __str__(self) -> str:
        return f"{self.seconds:6.2f}  {self.sender}: {self.body}"


class Result(Struct, frozen=True):
    case: str
    requirement: str
    verdict: Verdict
    detail: str = ""
    broken: str | None = None
    """The requirement that was broken, which may not be the one that the case set out to test."""
    transcript: list[TranscriptLine] = []
    level: Level = "core"
    seed: int | None = None
    """Of a generated run."""
    seconds: float = 0

    @property
    def bars_a_pass(self) -> bool:
        return self.verdict in ("failed", "unfinished")


class RunReport(Struct, frozen=True):
    member: str
    role: str
    fixture: bool
    spoke_as: dict[str, str]
    seconds: float
    counts: dict[Verdict, int]
    cases: list[Result]
    level: Level | None
    """The highest that the agent reached. A run of picked cases shows none."""
    unplayed: list[str] = []
    """The musts of that level which no case could test."""

    def shortcoming(self, strict: bool = False, level: Level | None = None) -> str | None:
        """Why the run is no pass, if it isn't. `level` is one that it must have reached."""
        counts = self.counts
        if counts["failed"]:
            return "a requirement was broken"
        if counts["unfinished"]:
            return "the run was cut short"
        if all(each.verdict == "skipped" or each.case == SURVEY for each in self.cases):
            return "no case could be played"
        if strict and counts["warning"]:
            return "there were warnings"
        if level and self.level not in (level, "full"):
            return f"the {level} level was not shown"
        return None
