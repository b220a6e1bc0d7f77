"""What a seeker's journal holds."""

import math
from datetime import UTC, datetime

from msgspec import Struct

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Option
from sutler.protocols.tasks import Facts, Outcome, Share, Task, TaskResult

OPTIONS_KEPT = 8


class Attempt(Struct, omit_defaults=True):
    """What the seeker knows of one dialogue."""

    task: str
    provider: str
    need: Need
    options: tuple[Option, ...]
    """The provider picked, then the best of those it was weighed against."""
    revealed: dict[str, float]
    """What each fact that was sent cost, by attribute."""
    consult: str = ""
    """The dialogue in which the owner is being asked for a fact."""
    waited: bool = False
    remark: str = ""
    """Why the seeker withheld."""


class AttemptSummary(Struct, omit_defaults=True):
    """How one dialogue ended, for its task."""

    provider: str
    dialogue: str
    messages: int
    cost: float
    share: Share | None = None
    worth: float = 1.0
    """The part of the benefit that a unit of the share brings."""
    why: str = ""
    silent: bool = False
    returning: bool = False
    """Whether the share was released, and the provider has yet to confirm that."""


class TaskRecord(Struct, omit_defaults=True):
    """A task and all that has happened to it."""

    task: Task
    submitted: float
    blank: list[str] = []
    """The attributes that the plan could have given, but didn't."""
    tried: list[AttemptSummary] = []
    round: int = 0
    """Where in `tried` the latest try at the task begins."""
    dialogue: str = ""
    """The dialogue in flight."""
    supplied: Facts = {}
    """Facts that the owner gave."""
    consulted: list[str] = []
    """Attributes that the owner was asked for in this round."""
    finished: float | None = None
    remark: str = ""
    """What the task is waiting for, or why the seeker itself stopped."""
    skipped: bool = False
    passed_over: tuple[Option, ...] = ()
    """The best of the providers that were not worth asking."""
    released: bool = False
    rehearsal: str | None = None
    """The only provider to ask, for a task that is no real need."""

    @property
    def shortfall(self) -> int:
        return max(0, self.task.quantity - sum(tried.share.quantity for tried in self.tried if tried.share))

    @property
    def outcome(self) -> Outcome:
        if self.released:
            return "released"
        if self.finished is None:
            return "pending"
        if not self.shortfall:
            given = {tried.share.resource for tried in self.tried if tried.share}
            return "granted" if given == {self.task.resource} else "alternative"
        if self.shortfall < self.task.quantity:
            return "partial"
        return "skipped" if self.skipped else "unresourced"

    def reopen(self, task: Task) -> None:
        """Begin another round, in which every provider may be asked again, with the task as it now reads."""
        self.task = task
        self.round, self.finished, self.consulted = len(self.tried), None, []
        self.remark, self.skipped, self.passed_over = "", False, ()

    def result(self, seeker: str) -> TaskResult:
        task, outcome = self.task, self.outcome
        held = [(tried.share, tried.worth) for tried in self.tried if tried.share]
        cost = sum(tried.cost for tried in self.tried)
        gained = task.benefit * sum(share.quantity * worth for share, worth in held) / task.quantity
        return TaskResult(
            seeker=seeker,
            id=task.id,
            outcome=outcome,
            grants=[share for share, _ in held],
            messages=sum(tried.messages for tried in self.tried),
            disclosure_cost=float(cost),
            utility=gained - cost,
            resource=task.resource,
            quantity=task.quantity,
            shortfall=0 if self.released else self.shortfall,
            why="" if outcome == "granted" else "; ".join(self._reasons()),
            priority=task.priority,
            submitted=datetime.fromtimestamp(self.submitted, UTC),
            finished=None if self.finished is None else datetime.fromtimestamp(self.finished, UTC),
        )

    def _reasons(self) -> list[str]:
        if self.released:
            return [
                f"{tried.provider} has yet to confirm"
                if tried.returning
                else f"{tried.provider} had handed over {tried.share.quantity} {tried.share.resource}"
                for tried in self.tried
                if tried.share
            ]
        by_why: dict[str, list[str]] = {}
        for tried in self.tried[self.round :]:
            if tried.why:
                by_why.setdefault(tried.why, []).append(tried.provider)
        reasons = [f"{', '.join(providers)}: {why}" for why, providers in by_why.items()]
        return [*reasons, self.remark] if self.remark else reasons


def shortlist(choice: Choice) -> tuple[Option, ...]:
    """The pick, then its best rivals, in plain finite numbers: the journal takes no others."""
    picked = [choice.pick] if choice.pick else []
    rivals = [option for option in choice.options if not picked or option.provider != picked[0].provider]
    options = [*picked, *sorted(rivals, key=lambda option: -option.utility)][:OPTIONS_KEPT]
    return tuple(
        Option(
            option.provider,
            tuple(option.volunteer),
            *map(_finite, (option.chance, option.cost, option.utility)),
        )
        for option in options
    )


def _finite(number: float) -> float:
    return float(number) if math.isfinite(number) else 0.0


TASKS = Schema("jobs", TaskRecord)
SPELLINGS = Schema("spellings", str)
"""Each task id that isn't its own folded form, by that form."""
RESULTS = Schema("results", TaskResult)
"""Derived from the jobs, for readers that need no more."""
ATTEMPTS = Schema("attempts", Dialogue[Attempt])
ENCOUNTERS = Schema("encounters", Encounter)
BELIEFS = Schema("beliefs", Beliefs)
"""By provider."""
