"""The public interface of a seeker's strategy: whom to ask, what to reveal, and what to learn from it.

The seeker's core holds the dialogues and keeps the promises: it never sends a fact whose cost is infinite,
takes part of the very resource that it asked for, and rejects substitutes that its file doesn't list.
A strategy is a class that is built as `Strategy(setting, rng)`, and then any parameters by keyword.
Several tasks may be in flight at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from random import Random
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import asdict

from sutler.protocols.lessons import Lesson
from sutler.protocols.tasks import Facts


class Setting(Struct, frozen=True):
    """All that a strategy knows before its first dialogue."""

    providers: tuple[str, ...]
    resources: tuple[str, ...]
    attributes: Mapping[str, tuple[str, ...]]
    """Each attribute's values, in the order in which providers ask. Dates and numbers list none."""
    costs: Mapping[str, Mapping[str, float]]
    """The cost of revealing a fact, by provider and attribute. Infinite means never."""
    substitutes: Mapping[str, Mapping[str, float]]
    """The share of the benefit that a substitute brings, by resource and substitute."""
    message_cost: float
    abstain: bool
    """Whether the seeker may skip a task or stop answering."""


class Need(Struct, frozen=True):
    """What a task still lacks, at the start of one attempt."""

    resource: str
    quantity: int
    benefit: float
    """The benefit of getting all of `quantity`."""
    facts: Facts
    """What the plan says. An attribute may be missing."""
    providers: tuple[str, ...]
    """Those that may still be asked. Never empty."""
    attempts: int
    """How many of them may still be asked, this attempt included."""


class Option(Struct, frozen=True):
    """One provider, as weighed for a need."""

    provider: str
    volunteer: tuple[str, ...]
    """The attributes whose facts would ride in the request."""
    chance: float
    """The chance of a grant, with no bonus for exploring."""
    cost: float
    """The expected cost of disclosure."""
    utility: float
    """The expected utility."""


class Choice(Struct, frozen=True):
    """Whom to ask, and what that was weighed against."""

    pick: Option | None
    """None skips the task, which only a seeker that may abstain does."""
    options: tuple[Option, ...] = ()


class Encounter(Struct, frozen=True):
    """What one finished dialogue showed."""

    provider: str
    resource: str
    quantity: int
    facts: Facts
    """All of the task's facts, revealed or not."""
    volunteered: tuple[str, ...]
    questions: tuple[str, ...]
    """The attributes asked for, in order. All were answered, except the last when `ending` is "withheld"."""
    ending: Literal["grant", "alternative", "refuse", "withheld"]
    offered: str | None = None
    """The resource of an alternative. If it is `resource` itself, stock was short or a cap was hit."""
    cause: Literal["policy", "unavailable", "unanswered", "none"] | None = None
    """The answer to why, if that was asked. "unanswered" says nothing about policy."""
    offered_quantity: int | None = None
    """The quantity of an alternative."""

    def lesson(self) -> Lesson:
        """Only what the provider was told, and what it said."""
        answered = self.questions[:-1] if self.ending == "withheld" else self.questions
        told = {name: self.facts[name] for name in (*self.volunteered, *answered) if name in self.facts}
        said = self.questions, self.offered, self.offered_quantity, self.cause
        return Lesson(self.provider, self.resource, self.quantity, self.ending, told, *said)

    @classmethod
    def from_lesson(cls, lesson: Lesson) -> Self:
        """A peer's dialogue, as if its task had had no other facts."""
        volunteered = tuple(name for name in lesson.facts if name not in lesson.questions)
        return cls(volunteered=volunteered, **asdict(lesson))


class Belief(Struct, frozen=True):
    """Something that the seeker thinks is so of a provider and one resource."""

    resource: str
    text: str
    """In plain words, such as "refuses when location is vik and day is friday or saturday"."""
    confidence: float
    """The chance that it is true. It means nothing if the kind is "unclear"."""
    kind: Literal["policy", "stock", "unclear"] = "policy"
    """What it is about. It is "unclear" when the dialogues can't tell stock, a quota and a rule apart."""
    agreeing: int = 0
    """How many of `dialogues` went as it says."""
    dialogues: int = 0
    """How many of the latest dialogues bear on it, or 0 if the strategy doesn't count them."""


class Beliefs(Struct, frozen=True):
    """What the seeker has learned about one provider."""

    rules: tuple[Belief, ...] = ()
    """A resource's rules are in order: one that starts with "otherwise" follows its exceptions."""
    chances: dict[str, float] = {}
    """The chance of a grant for a typical task, by resource."""
    asks: dict[str, tuple[str, ...]] = {}
    """The attributes that it has asked for, by resource."""


class Strategy(ABC):
    """Subclass this. Only `choose` and `learn` are required."""

    def __init__(self, setting: Setting, rng: Random) -> None:
        self.setting = setting
        self.rng = rng

    @abstractmethod
    def choose(self, need: Need) -> Choice:
        """Pick one of `need.providers`, and the facts to volunteer."""

    @abstractmethod
    def learn(self, encounter: Encounter) -> None:
        """Take in a finished dialogue."""

    def worth(self, need: Need, provider: str, revealed: Collection[str], attribute: str) -> float:
        """The expected utility that answering a question adds over withholding, net of its cost.

        A seeker that may abstain withholds at 0 or less. When `attribute` is missing from `need.facts`,
        this is the V that it takes to its coordinator.
        """
        return need.benefit / 2 - self.setting.costs[provider][attribute]

    def accept(self, need: Need, provider: str, substitute: str, quantity: int) -> bool:
        """Whether to take a listed substitute rather than try the other providers."""
        return True

    def ask_why(self, provider: str) -> bool:
        """Whether to spend two messages on the cause of a refusal."""
        return True

    def recall(self, encounters: Iterable[Encounter]) -> None:
        """Take in the journal's latest encounters after a restart, oldest first."""
        for encounter in encounters:
            self.learn(encounter)

    def hear(self, peer: str, colleague: bool, lessons: Iterable[Lesson]) -> None:  # noqa: B027 (optional)
        """Take in another seeker's dialogues, oldest first. A `colleague` is of our own organisation.

        Providers may treat a peer differently, and it may be wrong. After a restart, this follows `recall`.
        """

    def beliefs(self, provider: str) -> Beliefs:
        """What has been learned, for a person to read. Must not draw from `rng` or change a later choice."""
        return Beliefs()
