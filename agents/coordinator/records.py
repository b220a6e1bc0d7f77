"""What a coordinator's journal holds."""

from typing import Literal

from msgspec import Struct

from sutler.agents.runtime.chat.events import Show
from sutler.agents.runtime.delivery.dialogue import dialogue_schema
from sutler.agents.runtime.journal import Schema
from sutler.protocols.consult import CONSULT, Consult, Declined, Reply
from sutler.protocols.sharing import Series

KEPT = 200
"""How many values of each series are kept, so that an old coordinator is as small as a new one."""


class Window(Struct):
    """The latest values of one coordinator's series."""

    coordinator: str
    series: Series
    epoch: float
    first: int = 0
    """The index of `values[0]`."""
    values: list[float] = []
    readings: int = 0
    """For our own series, how many of all its values came from the sensor."""

    @property
    def end(self) -> int:
        return self.first + len(self.values)

    def extend(self, values: list[float]) -> None:
        self.values += values
        excess = max(0, len(self.values) - KEPT)
        self.first += excess
        del self.values[:excess]


class OwnerResult(Struct, frozen=True):
    """What a coordinator has learned. The counts are of interruption costs; None means unknown."""

    coordinator: str
    observations: int
    peer_observations: int
    reservation_value: float | None
    probability: float | None
    reservation_interval: tuple[float, float] | None
    probability_interval: tuple[float, float] | None


class Profile(Struct, frozen=True):
    """The result, with what lies behind its reservation value."""

    result: OwnerResult
    sensing_cost: float
    edges: list[float]
    histogram: list[float]
    """The estimated probability of an interruption cost between each two edges."""
    shares: dict[str, float]
    """How much each coordinator's observations weigh, our own included."""


class Consultation(Struct, omit_defaults=True):
    """What the coordinator did about one `consult`, and why."""

    probability: float = 1.0
    """P. V is the consult's value."""
    cost: float | None = None
    """C: the reading at which the owner was asked, or else the expected cost of asking."""
    decision: Literal["waiting", "asked", "declined"] = "waiting"
    why: str = ""
    readings: int = 0
    label: int = 0
    """The short id by which the owner knows the question."""
    asked: float | None = None
    """When it was first sent."""
    arrived: float | None = None
    """When it was first known to have reached someone."""


class Question(Struct):
    """A consult that was put to people. It may outlast its dialogue, if late answers count."""

    label: int
    dialogue: str
    """The key of the latest dialogue that waited for the answer."""
    asker: str
    consult: Consult
    due: float
    holders: dict[str, float] = {}
    """Those who may answer it, each with when it was first sent to them."""
    reached: set[str] = set()
    """Those at whom it is known to have arrived."""
    reached_at: float = 0.0
    """When it reached the latest of them."""
    unsure: set[str] = set()
    """Those who have said that they can't decide."""
    reminders: dict[str, float] = {}
    """By person who said "later", when to ask them again."""
    pass_at: float | None = None
    """When silence passes it to the next deputy."""
    overdue: bool = False
    answer: Reply | Declined | None = None
    answered_by: str = ""
    reported: bool = False
    """Whether they were told what came of their answer."""
    watched: tuple[float, Show] | None = None
    """When it reached the owner and what their presence showed, until they respond."""

    @property
    def topic(self) -> str:
        """It is in each line's id. The deadline tells it from a lost journal's question of that label."""
        return f"{self.label}@{self.due:.3f}"


def label_of(topic: str | None) -> int | None:
    label, mark, _ = (topic or "").partition("@")
    return int(label) if mark and label.isdecimal() and len(label) < 10 else None


class ChatState(Struct):
    """The state of the chat with the owner and the deputies."""

    labels: int = 0
    withdrawn: float = 0.0
    """When a question last closed without the owner's answer."""
    reported: tuple[float, float] | None = None
    """When the owner last said how busy they are, and what they said."""
    alone: dict[str, int] = {}
    """By person, the label of a question that has been their only one ever since it was put to them."""
    missed: set[str] = set()
    """Those who have answered nothing since a question closed without their answer."""
    last_answers: dict[str, tuple[int, float]] = {}
    """By person, the label of the question that they last answered, and when."""
    last_outcomes: dict[str, float] = {}
    """By person, when they were last told what came of an answer."""
    unconfirmed: set[int] = set()
    """The labels of late answers that their askers aren't known to have."""
    away: dict[str, float] = {}
    """By person, until when."""


WINDOWS = Schema("windows", Window)
PROFILE = Schema("profile", Profile)
CONSULTATIONS = dialogue_schema("consultations", CONSULT, Consultation)
QUESTIONS = Schema("questions", Question, numbered=True)
CHAT_STATE = Schema("chat", ChatState)
