"""Cases for any responder, since the wire format and the delivery rule are the same in every protocol."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.samples import move_names, sample
from sutler.protocols.cases.script import (
    ABSENT,
    SILENCE,
    Again,
    Case,
    Count,
    Known,
    Labelled,
    Quiet,
    Raw,
    Repeat,
    Step,
    Talk,
    case,
)
from sutler.protocols.codec import MAX_BODY, MAX_DEPTH, MAX_DIALOGUE_ID
from sutler.protocols.control import CONTROL
from sutler.protocols.moves import name_of
from sutler.protocols.schemas import short_name
from sutler.protocols.table import NEW

NOT_MESSAGES = {
    "plain text": "Hello, is anyone there?",
    "JSON that is cut short": '{"protocol": "sutler.resourcing/1", "dialogue": "d',
    "a JSON array": "[1, 2, 3]",
    "JSON's null": "null",
    "an empty object": "{}",
    "20,000 open brackets": "[" * 20_000,
}
BAD_ENVELOPES: dict[str, dict[str, Any]] = {
    "no dialogue": {"dialogue": ABSENT},
    "a dialogue that is a list": {"dialogue": ["d"]},
    "no n": {"n": ABSENT},
    "an n that is text": {"n": "zero"},
    "a negative n": {"n": -1},
    "a fractional n": {"n": 0.5},
    "an n that is false": {"n": False},
    "no protocol": {"protocol": ABSENT},
}
"""A complaint about these is hard to address, so silence earns only a warning."""


def nested(depth: int) -> Any:
    return [nested(depth - 1)] if depth else 0


def out_of_turn(talk: Talk, state: str) -> list[str]:
    """The moves that the table doesn't allow an opener in this state, less those that get no answer."""
    legal = [name_of(move) for move in talk.protocol.transitions.get(state, ())]
    unanswered = talk.protocol.reply_names if talk.protocol is BOOKING else ["not-understood"]
    return [move for move in move_names(talk.protocol) if move not in (*legal, "release", *unanswered)]


class Responding:
    """The cases for a responder to which `move`, with its sample fields, is a harmless way to open."""

    def __init__(self, talk: Talk, move: str, prelude: Sequence[Step] = ()) -> None:
        self.talk, self.move, self.prelude = talk, move, prelude
        openings = {name_of(kind): replies for kind, replies in talk.protocol.transitions[NEW].items()}
        self.ended = next(iter(openings[move].values()))
        self.opening = sample(talk, move)
        self.served = talk.agent(*map(name_of, openings[move]))
        self.refused = talk.agent("not-understood")
        self.dropped = talk.agent("not-understood", tolerate=(SILENCE,))
        self.release: list[Step] = [talk.kit("release"), talk.agent("ack")]

    def cases(self) -> list[Case]:
        return [*self.addressed(), *self._garbled(), *self._limits()]

    def addressed(self) -> list[Case]:
        """Those in which every message names this protocol."""
        return [*self._wire(), *self._delivery(), *self._malformed()]

    def after_the_end(self) -> Iterator[Case]:
        """For a protocol whose first final reply is its last."""
        ended: list[Step] = [self.opening, self.served]
        for point, path in {"the reply": ended, "a release": [*ended, *self.release]}.items():
            for move in out_of_turn(self.talk, self.ended):
                yield self._case("D13", f"{move} after {point}", path, sample(self.talk, move), self.refused)

    def ill_formed(self, title: str, /, **changes: Any) -> Case:
        return self._case("D12", title, self._open(**changes), self.refused, self.opening, self.served)

    def _case(self, requirement: str, title: str, *steps: Step | list[Step]) -> Case:
        return case(requirement, f"{short_name(self.talk.protocol)}: {title}", self.prelude, *steps)

    def _open(self, **changes: Any) -> Step:
        return sample(self.talk, self.move, **changes)

    def _wire(self) -> Iterator[Case]:
        talk, served = self.talk, self.served
        yield self._case("W1", "replies fit the schema", self.opening, served, self.release)
        yield self._case("W2", "a body without metadata", replace(self.opening, metadata=False), served)
        yield self._case("W3", "a reply carries metadata", self.opening, served, Labelled(talk))
        strange = {"mood": "<b>&amp;</b> é 🚁", "extra": {"list": [1, None]}}
        yield self._case("W4", "unknown fields", sample(talk, self.move, **strange), served)
        yield self._case("W4", "unknown fields in a release", talk.kit("release", why=[1]), talk.agent("ack"))
        stranger = replace(talk, name="stranger's", part="stranger")
        yield self._case(
            "K1" if talk.protocol is CONTROL else "W5",
            "a stranger gets nothing",
            sample(stranger, self.move),
            Quiet(stranger, tolerate=("not-understood",)),
        )

    def _delivery(self) -> Iterator[Case]:
        talk, opening, served, refused = self.talk, self.opening, self.served, self.refused
        yield self._case("D3", "one final reply", opening, served, Quiet(talk))
        repeat: list[Step] = [Repeat(talk), Again(talk)]
        yield self._case("D6", "repeats of the opening move", opening, served, repeat, repeat, Count())
        yield self._case("D7", "release of an unknown dialogue", self.release, repeat)
        yield self._case(
            "D7", "release far ahead", opening, served, talk.kit("release", skip=2**40), talk.agent("ack")
        )
        yield self._case(
            "D8",
            "release overtakes the opening move",
            talk.kit("release", n=1),
            talk.agent("ack"),
            self._open(n=0),
            talk.agent("not-understood", tolerate=("refuse", "declined", "ack", SILENCE)),
            Count(),
        )
        yield self._case(
            "D7",
            "release under a used n",
            opening,
            served,
            talk.kit("release", n=0),
            talk.agent("ack"),
            Count(),
        )
        yield self._case("D13", "a first n of 1", self._open(skip=1), refused, opening, served)
        yield self._case("D13", "a second opening move", opening, served, opening, refused)
        for move in out_of_turn(talk, NEW):
            yield self._case("D13", f"{move} to open", sample(talk, move), refused, opening, served)
        yield self._case(
            "D15",
            "not-understood gets no answer",
            sample(talk, "not-understood"),
            Quiet(talk),
            opening,
            served,
        )

    def _malformed(self) -> Iterator[Case]:
        talk, carry_on = self.talk, (self.opening, self.served)
        yield self._case("D12", "an unknown move", talk.kit("haggle"), self.refused, *carry_on)
        yield self.ill_formed("no move", move=ABSENT)
        spent = Again(talk, unless=("not-understood",))
        yield self._case("D12", "an unknown move under a used n", *carry_on, talk.kit("haggle", n=0), spent)

    def _garbled(self) -> Iterator[Case]:
        talk, carry_on = self.talk, (self.opening, self.served)
        versions = {
            "a later version": f"{talk.protocol.name}0",
            "the next version": talk.protocol.name.replace("/1", "/2"),
            "an unknown protocol": "example.chess/1",
        }
        for title, name in versions.items():
            yield self._case("W8", title, self._open(protocol=name), self.dropped, *carry_on)
        complaint = talk.agent("not-understood", dialogue="", n=0)
        yield self._case("W10", "the complaint about a body with no envelope", Raw(talk, "?"), complaint)
        addressed = talk.agent("not-understood", dialogue=talk.id, n=0)
        yield self._case(
            "W10", "the complaint about a protocol that is a number", self._open(protocol=7), addressed
        )
        yield self._case(
            "D15",
            "a malformed not-understood gets no answer",
            sample(talk, "not-understood", n="zero"),
            Quiet(talk, tolerate=("not-understood",)),
        )
        for title, changes in BAD_ENVELOPES.items():
            yield self._case("D12", title, self._open(**changes), self.dropped, *carry_on)
        for title, body in NOT_MESSAGES.items():
            yield self._case("D12", title, Raw(talk, body), self.dropped, *carry_on)

    def _limits(self) -> Iterator[Case]:
        served, refused = self.served, self.refused
        yield self._case("L1", "a body just within the limit", replace(self.opening, size=MAX_BODY), served)
        if self.talk.protocol is not CONTROL:
            yield self._case("L1", "an oversized body", replace(self.opening, size=MAX_BODY + 1), refused)
            yield self._case("L1", "size counts bytes", self._open(pad="é" * (MAX_BODY // 2)), refused)
        yield self._case("L1", "the deepest nesting", self._open(pad=nested(MAX_DEPTH - 1)), served)
        yield self._case("L1", "nesting too deep", self._open(pad=nested(MAX_DEPTH)), refused)
        yield self._case("L1", "the longest id", self._open(dialogue=Known("longest id")), served)
        yield self._case("L1", "an unprintable id", self._open(dialogue=Known("unprintable id")), refused)
        yield self._case("D12", "an empty id", self._open(dialogue=""), self.dropped)
        yield self._case("L1", "an id too long", self._open(dialogue="d" * (MAX_DIALOGUE_ID + 1)), refused)


def addressing(opening: Responding) -> list[Case]:
    """Who is speaking, for a protocol between members."""
    talk, move, prelude = opening.talk, opening.move, opening.prelude
    misfit = replace(talk, name="misfit's", part="misfit")
    stranger = replace(talk, name="stranger's", part="stranger")
    return [
        case(
            "W7",
            "a repeat from another resource is answered there",
            prelude,
            opening.opening,
            opening.served,
            Repeat(talk, by="twin"),
            Again(talk),
        ),
        case(
            "W6",
            f"{move} from a member that may not send it",
            prelude,
            sample(misfit, move),
            Quiet(misfit, tolerate=("not-understood", "refuse", "declined")),
        ),
        case("W9", "garbage from a stranger", Raw(stranger, "?"), Quiet(stranger)),
    ]


def commands() -> list[Case]:
    """The control protocol, as far as it is the same for every role."""
    own = Talk("command", CONTROL, "self")
    other = Talk("command", CONTROL, "member")
    reporting = Responding(own, "report")
    return [
        case(
            "K1",
            "a command from another member",
            sample(other, "report"),
            Quiet(other, tolerate=("not-understood",)),
        ),
        *(
            case("K2", f"{move} of something unknown", sample(own, move), own.agent("rejected"))
            for move in ("submit", "give-back", "restock", "issue", "cancel")
        ),
        case("K8", "a report on no tasks", own.kit("report", tasks=[]), own.agent("outcomes", "rejected")),
        *reporting.cases(),
        *reporting.after_the_end(),
    ]
