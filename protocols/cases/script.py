"""The language of cases. A case is a list of steps, in which the kit speaks and the agent must answer."""

from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import count
from typing import Any, Literal

from msgspec import Struct

from sutler.protocols.table import Protocol

Part = Literal[
    "member", "twin", "rival", "colleague", "misfit", "peer", "outsider", "stranger", "owner", "self"
]
"""Whom the kit plays.

member    the agent's counterpart: a seeker, a provider, or a member that a coordinator serves
twin      the same account, on another resource
rival     a second such member
colleague a third, of the first one's organisation
misfit    a member that may not speak the counterpart's protocol to the agent
peer      a coordinator or seeker that the agent shares with, or a coordinator that it consults
outsider  one that the agent doesn't share with
stranger  an account that is no member
owner     a coordinator's person
self      the agent's own account
"""

Feature = Literal["full", "lessons"]
"""What an agent need not speak: the full level, or `sutler.lessons/1`."""

Fields = Mapping[str, Any]
SILENCE = "silence"
"""May stand among the expected or tolerated replies."""


class Known(Struct, frozen=True):
    """In place of a field's value: something that the kit learns while the case runs."""

    name: str
    talk: "Talk | None" = None
    """The dialogue in which it was learned, if not the step's own."""


class Absent(Enum):
    FIELD = "absent"


ABSENT = Absent.FIELD
"""In place of a field's value: leaves the field out."""


class Talk(Struct, frozen=True):
    """One dialogue of a case, which gets a fresh id each time that the case runs."""

    name: str
    protocol: Protocol
    part: Part = "member"
    agent_opens: bool = False

    @property
    def id(self) -> Known:
        return Known("id", self)

    def kit(self, move: str, /, *, by: Part | None = None, skip: int = 0, **fields: Any) -> "Send":
        return Send(self, move, fields, by, skip)

    def agent(
        self,
        /,
        *moves: str,
        want: str | None = None,
        tolerate: tuple[str, ...] = (),
        cites: str | None = None,
        **fields: Any,
    ) -> "Expect":
        return Expect(self, moves, fields, want, tolerate, cites)


_numbers = count()


def fresh(protocol: Protocol, part: Part) -> Talk:
    """A dialogue that is like no other."""
    return Talk(f"number {next(_numbers)}", protocol, part)


class Send(Struct, frozen=True):
    """The kit says a move, with the `n` that is due plus `skip`. Fields may overrule the envelope."""

    talk: Talk
    move: str
    fields: Fields
    by: Part | None = None
    skip: int = 0
    metadata: bool = True
    size: int = 0
    """Pads the body to just so many bytes."""


class Raw(Struct, frozen=True):
    """The kit sends a body that is no message."""

    talk: Talk
    body: str


class Repeat(Struct, frozen=True):
    """The kit sends its latest message again, or the one `back` before that."""

    talk: Talk
    by: Part | None = None
    back: int = 0


class Expect(Struct, frozen=True):
    """The agent says one of `moves`, with at least these fields. A tuple is a choice of values.

    A tolerated move earns a warning. If the move is legal but not the one in `want`, the case can't go on,
    and is tried again or skipped.
    """

    talk: Talk
    moves: tuple[str, ...]
    fields: Fields = {}
    want: str | None = None
    tolerate: tuple[str, ...] = ()
    cites: str | None = None
    """The requirement that another move breaks, if not the case's own."""


class Again(Struct, frozen=True):
    """The agent says just what it said before, or else one of `unless`."""

    talk: Talk
    unless: tuple[str, ...] = ()
    tolerate: tuple[str, ...] = ()


class Quiet(Struct, frozen=True):
    """The agent says nothing new in this dialogue."""

    talk: Talk
    tolerate: tuple[str, ...] = ()


class Finish(Struct, frozen=True):
    """A seeker has no more to say, except perhaps `why` or `release`, which the kit then answers."""

    talk: Talk


class Labelled(Struct, frozen=True):
    """The agent's latest message carried the metadata form."""

    talk: Talk


class Lapse(Struct, frozen=True):
    """The kit stays silent for longer than one of the coalition's time-outs."""

    timeout: Literal["question", "offer", "wait", "follow"]


class Choose(Struct, frozen=True):
    """Sets `resource`, `quantity` and `facts` to a request that leads this provider to such a reply."""

    move: str
    reply: str


class Reach(Struct, frozen=True):
    """The kit makes such a request, and answers questions until its `move` has got `reply`."""

    talk: Talk
    move: str
    reply: str


class Gauge(Struct, frozen=True):
    """Names the resource for `Count` to watch, where no `Choose` or `Reach` does."""

    resource: str


class Count(Struct, frozen=True):
    """Free stock is what it was, plus `added`, less what the case's dialogues should now hold.

    The kit counts by asking for too much, since the provider then offers what remains. Where that tells
    nothing, the case is skipped if the count is `needed`.
    """

    needed: bool = False
    added: int = 0


class Flood(Struct, frozen=True):
    """The kit repeats its latest message faster than the limit allows, until it gets `not-understood`."""

    talk: Talk


class Work(Struct, frozen=True):
    """The kit gives a seeker a task, and hears its request. The `secret` attribute must not be in it."""

    talk: Talk
    facts: bool = True
    secret: str | None = None
    priority: str = "routine"


class Anticipate(Struct, frozen=True):
    """The seeker's next request for this quantity is about the latest task, perhaps with new facts."""

    talk: Talk
    quantity: Known | int
    facts: Fields = {}


class Shows(Struct, frozen=True):
    """The agent's latest message, or else its next, has this field. If not, it lacks a `Feature`."""

    talk: Talk
    field: str
    value: object
    """The one that counts, or its type. A core agent may use the field's name for something else."""


class Told(Struct, frozen=True):
    """Since the kit last spoke, the agent's news has had such a record; or with `never`, none."""

    kind: str
    """The name of a list, such as "statements". With "anything", the record is a text in any message."""
    record: Any
    part: Part = "member"
    never: bool = False


class Deaf(Struct, frozen=True):
    """The kit answers no news until `Persists`."""


class Persists(Struct, frozen=True):
    """Well after `timeouts.reply`, the agent still repeats one message of news. The kit answers again."""


class Generate(Struct, frozen=True):
    """Random moves from this seed, judged by a model. With `actions`, just those are played."""

    seed: int
    actions: tuple[Any, ...] | None = None


class Pushed(Struct, frozen=True):
    """Values that a coordinator gains from now on arrive without another `catch-up`."""

    talk: Talk


class Asked(Struct, frozen=True):
    """The owner gets this case's question; or with `again`, doesn't get it a second time."""

    again: bool = False


class Owner(Struct, frozen=True):
    """The owner answers it."""

    text: str


Step = (
    Send | Raw | Repeat | Expect | Again | Quiet | Finish | Labelled | Lapse
    | Choose | Reach | Gauge | Count | Flood | Work | Pushed | Asked | Owner
    | Anticipate | Shows | Told | Deaf | Persists | Generate
)  # fmt: skip


class Case(Struct, frozen=True):
    requirement: str
    title: str
    steps: tuple[Step, ...]
    fixture: bool = False
    """Whether it relies on the fixture coalition, or would leave a mark on a real one."""
    feature: Feature | None = None
    tidy: tuple[Step, ...] = ()
    """Puts the agent back as it was, however the case ended."""


def case(
    requirement: str,
    title: str,
    *steps: Step | Iterable[Step],
    fixture: bool = False,
    feature: Feature | None = None,
    tidy: Iterable[Step] = (),
) -> Case:
    """Lists among the steps are spliced in."""
    lists = ([step] if isinstance(step, Step) else step for step in steps)
    spliced = tuple(step for listed in lists for step in listed)
    return Case(requirement, title, spliced, fixture or feature is not None, feature, tuple(tidy))
