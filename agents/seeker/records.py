"""What a seeker's journal holds."""

import math
from datetime import UTC, date, datetime
from typing import Self

from msgspec import Struct
from msgspec.structs import asdict

from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Option
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.tasks import Facts, Outcome, Priority, Share, Task, TaskResult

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
    why: str = ""
    silent: bool = False


class Holding(Struct, omit_defaults=True):
    """The seeker's record of one booking."""

    dialogue: str
    """The id of the dialogue that made the booking."""
    provider: str
    resource: str
    quantity: int
    worth: float = 1.0
    """The part of the task's benefit that a unit brings."""
    returning: bool = False
    """Whether it was released, and the provider has yet to confirm that."""


class PlanRow(Struct, frozen=True):
    """A `Task` as it is stored. The wire's limits may change, and this must still be read."""

    id: str
    resource: str
    quantity: int = 1
    benefit: float = 100.0
    facts: dict[str, str | float] = {}
    priority: Priority = "routine"
    deadline: datetime | None = None
    until: date | None = None
    together: str | None = None
    local_deadline: bool = False

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(**asdict(task))


class TaskSummary(Struct, gc=False):
    """What lists and totals need of a task, kept apart so that they need not read its whole record."""

    id: str
    outcome: Outcome
    resource: str
    quantity: int
    shortfall: int
    priority: Priority
    messages: int
    disclosure_cost: float
    utility: float
    submitted: datetime
    finished: datetime | None


class TaskRecord(Struct, omit_defaults=True):
    """A task and all that has happened to it."""

    task: PlanRow
    submitted: float
    blank: list[str] = []
    """The attributes that the plan could have given, but didn't."""
    attempts: list[AttemptSummary] = []
    holdings: list[Holding] = []
    round: int = 0
    """Where in `attempts` the latest round of asking begins."""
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
        return max(0, self.task.quantity - sum(holding.quantity for holding in self.holdings))

    @property
    def outcome(self) -> Outcome:
        if self.released:
            return "released"
        if self.finished is None:
            return "pending"
        if not self.shortfall:
            given = {holding.resource for holding in self.holdings}
            return "granted" if given == {self.task.resource} else "alternative"
        if self.shortfall < self.task.quantity:
            return "partial"
        return "skipped" if self.skipped else "unresourced"

    def reopen(self, task: PlanRow) -> None:
        """Begin another round, in which every provider may be asked again, with the task as it now reads."""
        self.task = task
        self.round, self.finished, self.consulted = len(self.attempts), None, []
        self.remark, self.skipped, self.passed_over = "", False, ()

    def summary(self) -> TaskSummary:
        task = self.task
        cost = sum(attempt.cost for attempt in self.attempts)
        gained = (
            task.benefit * sum(holding.quantity * holding.worth for holding in self.holdings) / task.quantity
        )
        return TaskSummary(
            id=task.id,
            outcome=self.outcome,
            resource=task.resource,
            quantity=task.quantity,
            shortfall=0 if self.released else self.shortfall,
            priority=task.priority,
            messages=sum(attempt.messages for attempt in self.attempts),
            disclosure_cost=float(cost),
            utility=gained - cost,
            submitted=datetime.fromtimestamp(self.submitted, UTC),
            finished=None if self.finished is None else datetime.fromtimestamp(self.finished, UTC),
        )

    def result(self, seeker: str) -> TaskResult:
        summary = self.summary()
        grants = [Share(holding.provider, holding.resource, holding.quantity) for holding in self.holdings]
        why = "" if summary.outcome == "granted" else "; ".join(self._reasons())
        return TaskResult(seeker=seeker, grants=grants, why=why, **asdict(summary))

    def _reasons(self) -> list[str]:
        if self.released:
            return [
                f"{holding.provider} has yet to confirm"
                if holding.returning
                else f"{holding.provider} had handed over {holding.quantity} {holding.resource}"
                for holding in self.holdings
            ]
        by_why: dict[str, list[str]] = {}
        for attempt in self.attempts[self.round :]:
            if attempt.why:
                by_why.setdefault(attempt.why, []).append(attempt.provider)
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


TASKS = Schema("tasks", TaskRecord)
SPELLINGS = Schema("spellings", str)
"""Each task id that isn't its own folded form, by that form."""
RESULTS = Schema("results", TaskSummary)
"""Derived from the tasks, rehearsals apart."""
ATTEMPTS = dialogue_schema("attempts", RESOURCING, Attempt)
ENCOUNTERS = Schema("encounters", Encounter)
BELIEFS = Schema("beliefs", Beliefs)
"""By provider."""
