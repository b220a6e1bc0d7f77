"""Cases for a coordinator. The kit plays a peer, a member that consults it, and in the fixture its owner."""

from collections.abc import Iterator
from typing import Any

from sutler.protocols.cases.delivery import Responding, addressing, commands, out_of_turn
from sutler.protocols.cases.samples import sample
from sutler.protocols.cases.script import (
    ABSENT,
    Again,
    Asked,
    Case,
    Known,
    Labelled,
    Lapse,
    Owner,
    Part,
    Pushed,
    Quiet,
    Raw,
    Repeat,
    Send,
    Step,
    Talk,
    case,
)
from sutler.protocols.consult import CONSULT, ConsultState
from sutler.protocols.control import CONTROL
from sutler.protocols.sharing import SERIES, SHARING

COST, COMMUNICATION = SERIES
FIRST, LAST, END, BEYOND = Known("first"), Known("last"), Known("end"), Known("beyond")
"""Indexes of the agent's series, as far as it has shown it."""
EPOCH, NEWER = Known("epoch"), Known("newer epoch")

source = Talk("the agent's values", SHARING, "peer")
follower = Talk("the kit's values", SHARING, "peer", agent_opens=True)
talk, second = Talk("first", CONSULT), Talk("second", CONSULT)
command = Talk("command", CONTROL, "self")

PUZZLED = talk.agent("not-understood")
BAD_CONSULTS: dict[str, dict[str, Any]] = {
    "no text": {"text": ABSENT},
    "options that are a number": {"options": 2},
    "a value that is text": {"value": "nothing"},
    "a deadline that is text": {"deadline": "soon"},
}


def catch_up(start: Any = 0, series: str = COST, /, **fields: Any) -> list[Step]:
    """Asks for values, and hears an answer with these fields."""
    return [
        source.kit("catch-up", series=series, start=start),
        source.agent("observations", series=series, **fields),
    ]


def giving() -> Iterator[Case]:
    yield case("S4", "new values are pushed", catch_up(0, COMMUNICATION), Pushed(source))
    for series in SERIES:
        everything = catch_up(0, series, start=FIRST)
        yield case("S1", f"{series} from the beginning", everything)
        yield case("S1", f"{series} from its last value", everything, catch_up(LAST, series, start=LAST))
        yield case(
            "S2",
            f"{series} with nothing new",
            everything,
            catch_up(END, series),
            catch_up(BEYOND, series, values=[]),
        )
        yield case("S3", f"{series} twice", everything, everything)
    heard = source.agent("observations", series=COST, start=FIRST)
    asking = {"series": COST, "start": 0}
    yield case(
        "W2", "sharing: a body without metadata", Send(source, "catch-up", asking, metadata=False), heard
    )
    yield case("W3", "sharing: observations carry metadata", catch_up(), Labelled(source))
    yield case("W4", "sharing: unknown fields", Send(source, "catch-up", {**asking, "mood": ["é"]}), heard)
    bare = {**asking, "dialogue": ABSENT, "n": ABSENT}
    yield case("W13", "sharing: no dialogue and no n", Send(source, "catch-up", bare), heard)
    yield case(
        "S9",
        "malformed sharing messages",
        source.kit("catch-up", series="no such series", start=0),
        source.kit("catch-up", series=COST, start="zero"),
        source.kit("catch-up"),
        source.kit("observations", series=COST, values="none"),
        source.kit("haggle"),
        Raw(source, "[" * 20_000),
        catch_up(),
    )
    others: dict[Part, tuple[str, str]] = {
        "stranger": ("W5", "a stranger"),
        "member": ("S6", "a member that is no coordinator"),
        "outsider": ("S6", "a coordinator that it doesn't share with"),
    }
    for part, (requirement, who) in others.items():
        other = Talk(f"{part}'s", SHARING, part)
        yield case(
            requirement,
            f"catch-up from {who}",
            Send(other, "catch-up", asking),
            Quiet(other, tolerate=("not-understood",)),
        )
    yield case(
        "K5",
        "a repeated observe counts once",
        catch_up(),
        command.kit("observe", series=COST, value=12.5),
        command.agent("done"),
        Repeat(command),
        Again(command),
        source.agent("observations", series=COST, values=[12.5]),
        catch_up(Known("end before"), values=[12.5]),
        fixture=True,
    )
    yield case(
        "S5", "a follower lapses", catch_up(0, COMMUNICATION), Lapse("follow"), Quiet(source), fixture=True
    )


def following() -> Iterator[Case]:
    def give(start: int, count: int, epoch: Known = EPOCH) -> Step:
        values = [Known("peer's value")] * count
        return follower.kit("observations", series=COST, epoch=epoch, first=0, start=start, values=values)

    def renews(start: int) -> Step:
        return follower.agent("catch-up", series=COST, start=start)

    yield case(
        "S7", "repeats and overlaps are dropped", give(0, 3), give(0, 3), give(2, 3), renews(5), fixture=True
    )
    yield case("S7", "a gap is asked for", give(0, 2), give(6, 2), give(2, 1), renews(3), fixture=True)
    yield case("S8", "a newer epoch", give(0, 7), give(0, 1, NEWER), renews(1), fixture=True)
    yield case(
        "S8", "an older epoch", give(0, 2, NEWER), give(0, 9), give(2, 2, NEWER), renews(4), fixture=True
    )
    yield case("S6", "a peer's values are not passed on", give(0, 6), renews(6), catch_up(), fixture=True)


def consulting() -> Iterator[Case]:
    declined: list[Step] = [sample(talk, "consult"), talk.agent("declined")]
    yield case("C2", "a question that is worth nothing", declined)
    unserved = Talk("misfit's", CONSULT, "misfit")
    yield case(
        "C6",
        "a required question from an organisation that it doesn't serve",
        sample(unserved, "consult", required=True),
        Quiet(unserved, tolerate=("not-understood", "declined")),
        Asked(again=True),
        fixture=True,
    )
    yield case(
        "W4",
        "consult: the optional fields",
        sample(talk, "consult", quantity=5, late=1),
        talk.agent("declined"),
    )
    yield case(
        "D1",
        "interleaved consults",
        declined[0],
        sample(second, "consult"),
        second.agent("declined"),
        declined[1],
    )


def with_the_owner() -> Iterator[Case]:
    def required(deadline: float = 6) -> list[Step]:
        return [sample(talk, "consult", required=True, deadline=deadline), talk.agent("wait"), Asked()]

    def answered(text: str) -> list[Step]:
        return [Owner(text), talk.agent("reply", answer=text)]

    yield case("C1", "the owner says no", required(), answered("no"), Repeat(talk), Again(talk), fixture=True)
    yield case(
        "C1",
        "the owner says something else first",
        required(),
        Owner("purple"),
        Quiet(talk),
        answered("yes"),
        fixture=True,
    )
    yield case(
        "C3",
        "a repeat doesn't ask twice",
        required(),
        Repeat(talk),
        talk.agent("wait"),
        Asked(again=True),
        answered("yes"),
        fixture=True,
    )
    yield case(
        "C2",
        "the owner hears nothing of it",
        sample(talk, "consult"),
        talk.agent("declined"),
        Asked(again=True),
        fixture=True,
    )
    illegal = [
        step
        for move in out_of_turn(talk, ConsultState.ENDED)
        for step in (sample(talk, move, skip=1), PUZZLED)
    ]
    yield case("D13", "every move during a wait", required(), illegal, answered("yes"), fixture=True)
    yield case(
        "D10",
        "release withdraws the question",
        required(),
        talk.kit("release"),
        talk.agent("ack"),
        Owner("yes"),
        Quiet(talk),
        fixture=True,
    )
    yield case(
        "C4",
        "the owner stays silent",
        required(deadline=1.5),
        talk.agent("declined", cause="deadline"),
        fixture=True,
    )


_consulting = Responding(talk, "consult")

CASES = [
    *giving(),
    *following(),
    *consulting(),
    *addressing(_consulting),
    *_consulting.cases(),
    *_consulting.after_the_end(),
    *(_consulting.ill_formed(title, **changes) for title, changes in BAD_CONSULTS.items()),
    *commands(),
    *with_the_owner(),
]
