"""The three kinds of trouble that are not our own bug. Each message is written for a person."""


class SutlerError(Exception):
    """The base of Sutler's own errors."""


class BadInput(SutlerError):
    """The user's file or argument is wrong. Commands exit with 2."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class Failure(SutlerError):
    """The input was fine but the job could not be done, as when the server is down. Commands exit with 1."""


class NotUnderstandable(SutlerError):
    """A peer's message is malformed, out of turn or over a limit."""
