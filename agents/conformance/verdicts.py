"""How a case can end, and the report of a run."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["passed", "warning", "failed", "skipped"]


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


class Result(Struct, frozen=True):
    case: str
    requirement: str
    verdict: Verdict
    detail: str = ""
    broken: str | None = None
    """The requirement that was broken, which may not be the one that the case set out to test."""
    transcript: list[TranscriptLine] = []


class RunReport(Struct, frozen=True):
    member: str
    role: str
    fixture: bool
    spoke_as: dict[str, str]
    seconds: float
    counts: dict[Verdict, int]
    cases: list[Result]
