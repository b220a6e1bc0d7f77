"""Cases for a provider. The kit plays a seeker."""

from collections.abc import Iterator
from typing import Any

from sutler.protocols.cases.delivery import Responding, addressing, commands, out_of_turn
from sutler.protocols.cases.samples import DECISIONS, sample
from sutler.protocols.cases.script import (
    ABSENT,
    SILENCE,
    Again,
    Case,
    Choose,
    Count,
    Known,
    Quiet,
    Reach,
    Repeat,
    Step,
    Talk,
    case,
)
from sutler.protocols.consult import CONSULT
from sutler.protocols.control import CONTROL
from sutler.protocols.resourcing import RESOURCING, ResourcingState
from sutler.protocols.sharing import SERIES, SHARING

FIXTURE_STOCK = {"tent": 40, "pump": 20, "drone": 10}
PERMITTED = {"purpose": "rescue", "place": "town"}
CROWD = 150

talk, second = Talk("first", RESOURCING), Talk("second", RESOURCING)
rival = Talk("rival's", RESOURCING, "rival")
command = Talk("command", CONTROL, "self")

ACK, PUZZLED = talk.agent("ack"), talk.agent("not-understood")
RELEASE: list[Step] = [talk.kit("release"), ACK]
ANSWER: list[Step] = [sample(talk, "answer"), talk.agent(*DECISIONS)]
WITHHOLD: list[Step] = [sample(talk, "withhold"), ACK]
ACCEPT: list[Step] = [talk.kit("accept"), ACK]
REJECT: list[Step] = [talk.kit("reject"), ACK]
WHY: list[Step] = [talk.kit("why"), talk.agent("explain")]

QUESTIONED = Reach(talk, "request", "question")
GRANTED = Reach(talk, "request", "grant")
OFFERED = Reach(talk, "request", "alternative")
REFUSED = Reach(talk, "request", "refuse")

POINTS: dict[str, tuple[str, list[Step], list[Step]]] = {
    "a question": (ResourcingState.QUESTIONED, [QUESTIONED], ANSWER),
    "a withhold": (ResourcingState.ENDED, [QUESTIONED, *WITHHOLD], []),
    "a grant": (ResourcingState.GRANTED, [GRANTED], []),
    "an answer that was granted": (ResourcingState.GRANTED, [Reach(talk, "answer", "grant")], []),
    "an offer": (ResourcingState.OFFERED, [OFFERED], ACCEPT),
    "an accept": (ResourcingState.GRANTED, [OFFERED, *ACCEPT], []),
    "a reject": (ResourcingState.REFUSED, [OFFERED, *REJECT], WHY),
    "a refusal": (ResourcingState.REFUSED, [REFUSED], WHY),
    "an explanation": (ResourcingState.ENDED, [REFUSED, *WHY], []),
    "a release": (ResourcingState.RELEASED, [GRANTED, *RELEASE], []),
}
"""Each point that a dialogue can reach: its state, the way there, and a legal way on."""

BAD_REQUESTS: dict[str, dict[str, Any]] = {
    "no resource": {"resource": ABSENT},
    "a resource that is a number": {"resource": 7},
    "no quantity": {"quantity": ABSENT},
    "a quantity of 0": {"quantity": 0},
    "a negative quantity": {"quantity": -1},
    "a fractional quantity": {"quantity": 1.5},
    "a quantity that is text": {"quantity": "many"},
    "a quantity that is digits": {"quantity": "1"},
    "a quantity that is true": {"quantity": True},
    "a quantity that is null": {"quantity": None},
    "an empty resource": {"resource": ""},
    "facts that are a list": {"facts": ["purpose"]},
    "facts that are an empty list": {"facts": []},
    "facts that are false": {"facts": False},
}


def ask(resource: str, quantity: int = 1, on: Talk = talk, **facts: str) -> Step:
    return on.kit("request", resource=resource, quantity=quantity, facts=facts)


def recount(resource: str, quantity: int | None = None, on: Talk = command) -> list[Step]:
    """By default, to what the fixture begins with."""
    count = FIXTURE_STOCK[resource] if quantity is None else quantity
    return [on.kit("restock", change="count", resource=resource, quantity=count), on.agent("done")]


def transitions() -> Iterator[Case]:
    for move in ("request", "answer"):
        for reply in DECISIONS:
            yield case("R1", f"{move} gets {reply}", Reach(talk, move, reply))
    yield case("R2", "a grant reserves what it names", GRANTED, Count(needed=True))
    yield case("R3", "a question names an attribute", QUESTIONED)
    yield case("R18", "an offer is for no more than was asked", OFFERED)
    yield case("R19", "no fact is asked for twice", QUESTIONED, ANSWER)
    yield case("R4", "withhold gets ack, and nothing follows", QUESTIONED, WITHHOLD, Quiet(talk), Count())
    yield case("R4", "an answer after a withhold", QUESTIONED, WITHHOLD, sample(talk, "answer"), PUZZLED)
    yield case("R5", "an offer holds its units", OFFERED, Count(needed=True))
    yield case("R5", "accept keeps them", OFFERED, ACCEPT, Count())
    yield case("R6", "reject frees them, and no other offer follows", OFFERED, REJECT, Quiet(talk), Count())
    yield case("R8", "why after a refusal", REFUSED, WHY)
    yield case("R8", "why after a reject", OFFERED, REJECT, WHY)


def at_each_point() -> Iterator[Case]:
    for point, (_, path, onward) in POINTS.items():
        yield case("D6", f"a repeat after {point}", path, Repeat(talk), Again(talk), Count(), onward)
        yield case("R9", f"release after {point}", path, RELEASE, Count(), Repeat(talk), Again(talk), Count())
        if onward:
            complaint = sample(talk, "not-understood")
            yield case(
                "D15", f"not-understood after {point} changes nothing", path, complaint, onward, Count()
            )
            yield case(
                "D8", f"no way on from {point} once released", path, RELEASE, onward[0], PUZZLED, Count()
            )
    for back, path in enumerate(([OFFERED, *ACCEPT], [OFFERED, *REJECT, *WHY]), 1):
        title = "a late repeat of an earlier move" if back == 1 else "a repeat of the request at the very end"
        yield case("D6", title, path, Repeat(talk, back=back), Again(talk), Count())
    spent = Again(talk, unless=("not-understood",), tolerate=("refuse", "ack", SILENCE))
    yield case(
        "D8",
        "a repeat of a released request books nothing",
        GRANTED,
        RELEASE,
        Repeat(talk, back=1),
        spent,
        Count(),
    )
    changed = sample(talk, "request", quantity=2, n=0)
    yield case(
        "D6",
        "a changed request under the same n",
        GRANTED,
        changed,
        Again(talk, unless=("not-understood",)),
        Count(),
    )
    yield case("D13", "a gap before an answer", QUESTIONED, sample(talk, "answer", skip=1), PUZZLED, ANSWER)
    yield case("D13", "a gap before an accept", OFFERED, talk.kit("accept", skip=3), PUZZLED, REJECT, Count())
    yield case(
        "D12", "an answer with no value", QUESTIONED, sample(talk, "answer", value=ABSENT), PUZZLED, ANSWER
    )
    yield case("D12", "a withhold with no attribute", QUESTIONED, talk.kit("withhold"), PUZZLED, ANSWER)


def illegal_moves() -> Iterator[Case]:
    for point, (state, path, onward) in POINTS.items():
        for move in out_of_turn(talk, state):
            yield case("D13", f"{move} after {point}", path, sample(talk, move), PUZZLED, onward)


def several_dialogues() -> Iterator[Case]:
    yield case(
        "D1",
        "interleaved dialogues",
        QUESTIONED,
        Reach(second, "request", "alternative"),
        WITHHOLD,
        second.kit("accept"),
        second.agent("ack"),
    )
    yield case(
        "D1",
        "another seeker uses the same id",
        OFFERED,
        rival.kit("release", dialogue=Known("dialogue"), n=9),
        rival.agent("ack"),
        ACCEPT,
        Count(),
    )
    crowd = [Talk(f"crowd {number}", RESOURCING) for number in range(CROWD)]
    yield case(
        "D6",
        "a repeat after many other dialogues",
        GRANTED,
        [step for other in crowd for step in (other.kit("release"), other.agent("ack"))],
        Repeat(talk),
        Again(talk),
        RELEASE,
        Count(),
        fixture=True,
    )
    coordinator, consult = Talk("coordinator's", RESOURCING, "peer"), Talk("consult", CONSULT)
    yield case(
        "W6",
        "a request from a coordinator",
        ask("tent", on=coordinator),
        Quiet(coordinator, tolerate=("not-understood", "refuse")),
        fixture=True,
    )
    follower = Talk("follower", SHARING)
    yield case(
        "W9", "a catch-up from a seeker", follower.kit("catch-up", series=SERIES[0], start=0), Quiet(follower)
    )
    yield case("W9", "a consult from a seeker", sample(consult, "consult"), Quiet(consult))
    stranger = Talk("stranger's", RESOURCING, "stranger")
    claims: dict[str, Any] = dict.fromkeys(("from", "sender", "seeker"), Known("member"))
    yield case(
        "W5",
        "a stranger claims to be a member, and releases its dialogue",
        OFFERED,
        stranger.kit("release", dialogue=Known("dialogue"), n=9, **claims),
        Quiet(stranger, tolerate=("not-understood", "ack")),
        ACCEPT,
        Count(),
    )


def vocabulary() -> Iterator[Case]:
    yield case(
        "W12",
        "a core seeker's own fields, under names that have since been given a use",
        Choose("request", "any reply"),
        sample(talk, "request", ticket=17, run=[1], priority=5, until="noon"),
        talk.agent(*DECISIONS),
    )
    yield case("R12", "an unlisted resource", ask("no such resource"), PUZZLED)
    yield case(
        "R12", "an unlisted value", QUESTIONED, sample(talk, "answer", value="no such value"), PUZZLED, ANSWER
    )
    other = sample(talk, "withhold", attribute="no such attribute")
    yield case("R12", "a withhold of something else", QUESTIONED, other, PUZZLED, ANSWER)


_requesting = Responding(talk, "request", prelude=[Choose("request", "any reply")])

CASES = [
    *transitions(),
    *at_each_point(),
    *several_dialogues(),
    *addressing(_requesting),
    *_requesting.cases(),
    *(_requesting.ill_formed(title, **changes) for title, changes in BAD_REQUESTS.items()),
    *vocabulary(),
    *illegal_moves(),
    *commands(),
]
