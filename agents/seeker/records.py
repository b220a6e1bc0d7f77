"""What a seeker's journal holds."""

import math
from datetime import date, datetime, time, tzinfo
from itertools import takewhile
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import asdict

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.journal import Schema
from sutler.agents.seeker.steps import TaskStep, new_steps
from sutler.agents.seeker.strategy import Beliefs, Choice, Encounter, Need, Option
from sutler.protocols.booking import Lowering, Room, Step
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.tasks import URGENCY, Facts, Outcome, Priority, Task

OPTIONS_KEPT = 8
EVENTS_KEPT = 20


class Attempt(Struct, omit_defaults=True):
    """What the seeker knows of one dialogue."""

    task: str
    provider: str
    need: Need
    options: tuple[Option, ...]
    """The provider picked, then the best of those it was weighed against."""
    revealed: dict[str, float]
    """What each fact that was sent cost, by attribute. One that the provider knew already costs nothing."""
    consult: str = ""
    """The dialogue in which the owner is being asked for a fact."""
    waited: bool = False
    remark: str = ""
    """Why the seeker withheld."""
    revision: int = 0
    """The task's, when the attempt began."""
    moves: str = ""
    """The dialogue of the holding that this attempt would move."""
    late: bool = False
    outdated: bool = False
    """Whether the provider had more to say of the booking before its grant came."""


class AttemptSummary(Struct, omit_defaults=True):
    """How one dialogue ended, for its task. With no `messages`, it notes why a provider isn't asked."""

    provider: str
    dialogue: str
    messages: int
    cost: float
    why: str = ""
    silent: bool = False
    failed: bool = False
    """Whether it broke off, as when a question lapsed or the provider was too busy."""
    queues: bool = False
    """Whether the provider would keep the task in its queue."""
    barred: bool = False
    """Whether it gave nothing though it had something, so that only its invitation makes it worth asking."""
    could_give_way: int = 0
    for_move: bool = False


class RoomRequest(Struct, omit_defaults=True):
    """A provider's ask to free some of a holding, while it is being dealt with."""

    serial: int
    step: Step
    quantity: int
    """What is left to find."""
    priority: Priority
    tried: list[str] = []
    consult: str = ""


class Holding(Struct, omit_defaults=True):
    """The seeker's record of one booking."""

    dialogue: str
    """The one that last decided the booking."""
    provider: str
    resource: str
    quantity: int
    """As the provider last stated it."""
    worth: float = 1.0
    """The part of the task's benefit that a unit brings."""
    returning: bool = False
    """Whether it was released, and the provider has yet to confirm that."""
    full: bool = False
    """Whether its provider speaks `sutler.booking/1`."""
    booking: int | None = None
    revision: int = -1
    keep: int | None = None
    cause: Lowering = "lowered"
    firm: bool = False
    handed_over: int = 0
    received: int = 0
    returned: int = 0
    cut: int = 0
    lent: bool = False
    late: bool = False
    counts: bool = True
    """False if it is no longer of the resource, or for the days, that the task wants."""
    review: bool = False
    """Whether its provider must decide again, since the task has changed."""
    apart: bool = False
    """Whether it is out on loan, and due back before the task's days begin. Those need another booking."""
    former: bool = False
    """Whether it is left from before the task was released and started afresh."""
    ask: RoomRequest | None = None
    answered: int = 0
    stuck: Step | None = None
    """The step that it was asked to take, and didn't. A failure to move outlasts a refusal to give way."""
    kept_from: Priority | None = None
    """The priority to which our owner would not give it up."""
    moves: int = 0
    """How often its units have been moved to make room."""

    def may_be_asked_again(self) -> None:
        """An amendment that has answered no ask says so."""
        self.stuck, self.answered = None, 0

    @property
    def fixed(self) -> int:
        return max(self.handed_over, self.received)

    @property
    def held(self) -> int:
        return self.quantity if self.keep is None else max(self.fixed, min(self.quantity, self.keep))

    @property
    def loose(self) -> int:
        """The units that could still go back."""
        return 0 if self.returning else self.held - self.fixed

    @property
    def undecided(self) -> int:
        """What a change to the task puts in question: goods that haven't left, or a loan that isn't back."""
        return self.held - (self.returned if self.lent else self.handed_over)


class PlaceRecord(Struct, frozen=True, omit_defaults=True):
    """The task's place in one provider's queue."""

    resource: str
    quantity: int
    priority: Priority
    request: str = ""
    above: int = 0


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
    queued: bool = False
    dropped: bool = False


class TaskRecord(Struct, omit_defaults=True):
    """A task and all that has happened to it."""

    task: PlanRow
    submitted: float
    ticket: str
    """Its name to providers, who never learn its id."""
    attempts: list[AttemptSummary] = []
    holdings: list[Holding] = []
    round: int = 0
    """Where in `attempts` the latest round of asking begins."""
    terms: int = 0
    """Where in `attempts` those with today's resource, facts and span begin."""
    revision: int = 0
    """How often those have changed."""
    dialogue: str = ""
    """The dialogue in flight."""
    supplied: Facts = {}
    """Facts that the owner gave."""
    consulted: list[str] = []
    """Attributes that the owner was asked for under today's terms."""
    finished: float | None = None
    """When it last came to rest. None while more is being sought."""
    remark: str = ""
    """What the task is waiting for, or why the seeker itself stopped."""
    skipped: bool = False
    abstained: bool = False
    """Whether the strategy found the rest of the round not worth asking."""
    passed_over: tuple[Option, ...] = ()
    """The best of the providers that were not worth asking."""
    released: bool = False
    rehearsal: str | None = None
    """The only provider to ask, for a task that is no real need."""
    standing: bool = True
    """False for one that finished under journal format 1, until it is retried or changed."""
    plan: Literal["", "listed", "dropped", "pruned"] = ""
    """Whether the plan's file has the row; had it once; or lacked it when the task was released."""
    plan_row: PlanRow | None = None
    """The row as that file last had it, if `request` has changed the task since."""
    places: dict[str, PlaceRecord] = {}
    """By provider."""
    invited: list[str] = []
    presses: list[tuple[Step, str]] = []
    """The steps by which providers might make room."""
    had: dict[str, int] = {}
    """By provider, what its set held when it gave everything back."""
    blocked: bool = False
    """Whether it was whole, and gave everything back because another task of its set is short."""
    events: list[tuple[float, str]] = []
    """The latest changes that a person should know of."""
    steps: list[TaskStep] = []
    """Its whole history, but for what its dialogues tell."""
    loan_ends: float | None = None
    """The end of its `until`."""

    @property
    def facts(self) -> Facts:
        return self.supplied | self.task.facts

    @property
    def priority(self) -> Priority:
        """While it moves to make room for a more urgent task, that one's."""
        if self.shortfall:
            return self.task.priority
        served = (each.ask.priority for each in self.holdings if each.ask and each.ask.step == "move")
        return min([self.task.priority, *served], key=URGENCY.__getitem__)

    @property
    def held(self) -> int:
        return sum(holding.held for holding in self.holdings if holding.counts)

    @property
    def shortfall(self) -> int:
        return max(0, self.task.quantity - self.held)

    @property
    def under_review(self) -> Holding | None:
        return next((holding for holding in self.holdings if holding.review), None)

    @property
    def to_move(self) -> Holding | None:
        return next((each for each in self.holdings if each.ask and each.ask.step == "move"), None)

    @property
    def outcome(self) -> Outcome:
        if self.released:
            return "released"
        if self.finished is None:
            return "pending"
        if not self.shortfall:
            given = {fold(holding.resource) for holding in self.holdings if holding.counts and holding.held}
            return "granted" if given == {fold(self.task.resource)} else "alternative"
        if self.held:
            return "partial"
        return "skipped" if self.skipped else "unresourced"

    def wanted(self, now: float) -> bool:
        """Whether any shortfall is still to be sought."""
        in_time = self.expiry is None or now < self.expiry
        return self.standing and not self.released and self.plan != "dropped" and in_time

    @property
    def expiry(self) -> float | None:
        """When it stops seeking: at its deadline, or once the days of its loan have passed."""
        if not self.task.deadline:
            return self.loan_ends
        return min(self.task.deadline.timestamp(), self.loan_ends or math.inf)

    def end_with_loan(self, now: float, zone: tzinfo | None) -> None:
        """Days that were already past when they were asked for are a rehearsal's, and never run out."""
        until = self.task.until
        end = datetime.combine(until, time.max, zone).timestamp() if until and 1970 < until.year < 9999 else 0
        self.loan_ends = end if end > now else None

    def answers(self) -> dict[str, AttemptSummary]:
        """By provider, the latest word of each that need not be asked again in this round."""
        return {
            attempt.provider: attempt
            for index, attempt in enumerate(self.attempts[self.terms :], self.terms)
            if attempt.barred or (index >= self.round and not attempt.silent and not attempt.for_move)
        }

    def failures(self, provider: str) -> int:
        """How many of the latest attempts there broke off."""
        latest = (each for each in reversed(self.attempts) if each.provider == provider)
        return sum(1 for _ in takewhile(lambda each: each.failed, latest))

    def new_round(self, new_terms: bool = False) -> None:
        """Providers may be asked again: all of them on new terms, and otherwise all that aren't `barred`."""
        self.round, self.standing = len(self.attempts), True
        self.remark, self.skipped, self.passed_over, self.had, self.blocked = "", False, (), {}, False
        self.abstained = False
        if new_terms:
            self.terms, self.consulted, self.invited, self.presses = self.round, [], [], []

    def take_room(self, provider: str, room: Room) -> None:
        """A set that has given units back presses no more, or it would take and give back for ever."""
        steps = set() if self.had else set(room.steps)
        self.presses += [(step, provider) for step in steps if (step, provider) not in self.presses]
        if answer := self.answers().get(provider):
            answer.could_give_way = room.could_give_way

    def note(self, now: float, text: str) -> None:
        self.events = [*self.events[1 - EVENTS_KEPT :], (now, text)]
        self.steps.append(TaskStep(now, "note", 0, text=text))

    def begin_steps(self) -> None:
        """Journal format 1 kept none. What such a task held is dated to when it finished."""
        if not self.steps:
            self.steps = [TaskStep(self.submitted, "wanted", self.task.quantity, self.task.resource)]
            self.record_steps(self.finished or self.submitted)

    def record_steps(self, now: float) -> None:
        """Add to `steps` whatever has changed since this was last called."""
        self.steps += new_steps(self, now)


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


class Latitude(Struct, frozen=True):
    """What a seeker's file ruled out when it was last read. An edit that allows more revives tasks."""

    never: set[tuple[str, str]]
    """Providers, each with an attribute that it may not be told."""
    substitutes: set[tuple[str, str]]
    movable: bool
    give_way: str


LATITUDE = Schema("latitude", Latitude)
TASKS = Schema("tasks", TaskRecord)
SPELLINGS = Schema("spellings", str)
"""Each task id that isn't its own folded form, by that form."""
LINKED_SETS = Schema("linked_sets", list[str])
"""The ids of the tasks that have one `together`, by its folded form."""
RESULTS = Schema("results", TaskSummary)
"""Derived from the tasks, rehearsals apart."""
ATTEMPTS = dialogue_schema("attempts", RESOURCING, Attempt)
ENCOUNTERS = Schema("encounters", Encounter)
BELIEFS = Schema("beliefs", Beliefs)
"""By provider."""
