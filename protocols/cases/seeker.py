"""Cases for a seeker. The kit gives it work through its own account, and plays the provider."""

from collections.abc import Iterator
from typing import Any

from sutler.protocols.cases.delivery import commands
from sutler.protocols.cases.samples import DECISIONS, QUANTITY, RESOURCE, TASK, move_names, sample
from sutler.protocols.cases.script import (
    ABSENT,
    SILENCE,
    Again,
    Case,
    Finish,
    Known,
    Labelled,
    Quiet,
    Raw,
    Repeat,
    Send,
    Step,
    Talk,
    Work,
    case,
)
from sutler.protocols.control import CONTROL
from sutler.protocols.resourcing import RESOURCING

talk = Talk("first", RESOURCING, agent_opens=True)
second = Talk("second", RESOURCING, agent_opens=True)
elsewhere = Talk("elsewhere", RESOURCING, "rival", agent_opens=True)
report, order = Talk("report", CONTROL, "self"), Talk("order", CONTROL, "self")

UNTOLD, FEWER, OTHER = Known("untold"), Known("fewer"), Known("other resource")

WORK, GRANT = Work(talk), sample(talk, "grant")
QUESTION = talk.kit("question", attribute=UNTOLD)
GIVE_BACK = order.kit("give-back", task=TASK)
RELEASED: list[Step] = [talk.agent("release"), talk.kit("ack")]
UNMOVED = Again(talk, unless=("release",))

ANSWERED: list[Step] = [WORK, QUESTION, talk.agent("answer", "withhold", want="answer", attribute=UNTOLD)]
WITHHELD: list[Step] = [Work(talk, facts=False), QUESTION, talk.agent("withhold", attribute=UNTOLD)]
ACCEPTED: list[Step] = [
    WORK,
    talk.kit("alternative", resource=RESOURCE, quantity=FEWER),
    talk.agent("accept", "reject", want="accept"),
]
REJECTED: list[Step] = [
    WORK,
    talk.kit("alternative", resource=OTHER, quantity=1),
    talk.agent("accept", "reject", want="reject"),
]
ASKED_WHY: list[Step] = [WORK, talk.kit("refuse"), talk.agent("why", SILENCE, want="why")]

POINTS: dict[str, tuple[list[Step], tuple[str, ...]]] = {
    "request": ([WORK], (*DECISIONS, "wait")),
    "answer": (ANSWERED, (*DECISIONS, "wait")),
    "withhold": (WITHHELD, ("ack",)),
    "accept": (ACCEPTED, ("ack", "refuse")),
    "reject": (REJECTED, ("ack",)),
    "why": (ASKED_WHY, ("explain",)),
}
"""For each of the seeker's moves: the way to it, and the replies that it may get."""

BAD_GRANTS: dict[str, dict[str, Any]] = {
    "a grant with no quantity": {"quantity": ABSENT},
    "a grant whose quantity is text": {"quantity": "all"},
    "a reply with an unknown move": {"move": "haggle"},
}


def holds(*quantities: Any, **fields: Any) -> list[Step]:
    """The task's report shows grants of these quantities."""
    grants = [{"quantity": quantity} for quantity in quantities]
    return [
        report.kit("report", tasks=[TASK]),
        report.agent("outcomes", tasks=[{"grants": grants, **fields}]),
    ]


IN_FULL = holds(QUANTITY, outcome="granted")
NOTHING: list[Step] = [Finish(talk), *holds()]


def transitions() -> Iterator[Case]:
    yield case("R13", "a request says what the task says", WORK)
    yield case(
        "K6",
        "a rehearsal asks the named provider",
        Work(elsewhere),
        elsewhere.kit("refuse"),
        Finish(elsewhere),
        fixture=True,
    )
    yield case("R27", "a request carries its task's priority", Work(talk, priority="urgent"))
    yield case("K3", "a grant", WORK, GRANT, IN_FULL, Quiet(talk))
    yield case("R14", "a question", WORK, QUESTION, talk.agent("answer", "withhold", attribute=UNTOLD))
    yield case("R14", "an answer, then a grant", ANSWERED, GRANT, IN_FULL)
    yield case("R14", "an answer, then a question", ANSWERED, QUESTION, talk.agent("answer", "withhold"))
    yield case(
        "R15",
        "an answer, then an offer",
        ANSWERED,
        sample(talk, "alternative"),
        talk.agent("accept", "reject"),
    )
    yield case("K3", "an answer, then a refusal", ANSWERED, talk.kit("refuse"), NOTHING)
    yield case("R16", "a question that the task leaves blank", WITHHELD, talk.kit("ack"), holds())
    yield case("R15", "an accepted offer", ACCEPTED, talk.kit("ack"), holds(FEWER))
    yield case("K3", "an offer that had lapsed", ACCEPTED, talk.kit("refuse"), NOTHING)
    yield case("R15", "a rejected offer", REJECTED, talk.kit("ack"), NOTHING)
    yield case(
        "K3", "a refusal, and why", ASKED_WHY, talk.kit("explain", cause="policy", reason="<é>"), holds()
    )
    yield case(
        "R16",
        "a question about a secret",
        Work(talk, secret="callsign"),
        talk.kit("question", attribute="callsign"),
        talk.agent("withhold", attribute="callsign"),
        fixture=True,
    )
    yield case("R17", "a grant of something else", WORK, sample(talk, "grant", resource=OTHER), RELEASED)


def wire() -> Iterator[Case]:
    yield case(
        "W2", "a reply without metadata", WORK, Send(talk, "grant", GRANT.fields, metadata=False), IN_FULL
    )
    yield case("W3", "a request carries metadata", WORK, Labelled(talk))
    yield case("W4", "unknown fields in a reply", WORK, sample(talk, "grant", mood=["<é>"]), IN_FULL)
    for title, changes in BAD_GRANTS.items():
        yield case("D16", title, WORK, sample(talk, "grant", **changes), UNMOVED)
    yield case("D16", "a reply that is no JSON", WORK, Raw(talk, "[" * 20_000), GRANT, IN_FULL)
    later = sample(talk, "grant", protocol=f"{RESOURCING.name}0")
    yield case("W8", "a reply in a later version", WORK, later, UNMOVED)


def delivery() -> Iterator[Case]:
    def ignored(refusal: Step) -> list[Step]:
        """A refusal that was taken would show, since the grant could no longer count."""
        return [WORK, refusal, Quiet(talk), GRANT, *IN_FULL]

    yield case(
        "D2", "two tasks, two dialogues", WORK, GIVE_BACK, RELEASED, order.agent("outcomes"), Work(second)
    )
    yield case("D4", "a request is repeated", WORK, Again(talk), GRANT, IN_FULL)
    yield case("D4", "an accept is repeated", ACCEPTED, Again(talk), talk.kit("ack"), holds(FEWER))
    yield case("D5", "a reply to a later n", ignored(talk.kit("refuse", skip=1)))
    yield case(
        "D5", "a reply to an earlier n", ANSWERED, talk.kit("refuse", skip=-1), Quiet(talk), GRANT, IN_FULL
    )
    yield case("D5", "a reply from another provider", ignored(talk.kit("refuse", by="rival")))
    yield case("W5", "a reply from a stranger", ignored(talk.kit("refuse", by="stranger")))
    yield case("D5", "a question comes twice", ANSWERED, Repeat(talk), Quiet(talk), GRANT, IN_FULL)
    yield case(
        "D5",
        "a late reply to the request",
        ACCEPTED,
        talk.kit("refuse", skip=-1),
        Quiet(talk),
        talk.kit("ack"),
        holds(FEWER),
    )
    yield case(
        "D5", "an offer comes twice", ACCEPTED, Repeat(talk), Quiet(talk), talk.kit("ack"), holds(FEWER)
    )
    yield case("D5", "a grant comes twice", WORK, GRANT, Repeat(talk), IN_FULL)
    yield case("D11", "wait, then a grant", WORK, talk.kit("wait"), Again(talk), GRANT, IN_FULL)
    yield case("D11", "wait after an answer", ANSWERED, talk.kit("wait"), Quiet(talk), GRANT, IN_FULL)
    yield case(
        "D9", "release is repeated until ack", WORK, GIVE_BACK, talk.agent("release"), GRANT, Again(talk)
    )
    yield case("D18", "a silent provider is given up", WORK, RELEASED, fixture=True)
    yield case(
        "D1",
        "interleaved dialogues",
        Work(second, facts=False),
        WORK,
        second.kit("question", attribute=UNTOLD),
        GRANT,
        second.agent("answer", "withhold"),
        IN_FULL,
    )


def at_each_point() -> Iterator[Case]:
    for move, (path, _) in POINTS.items():
        yield case("D14", f"not-understood to {move}", path, sample(talk, "not-understood"), RELEASED)
        if move in ("request", "answer", "accept"):  # after any other, the provider holds nothing
            yield case("K4", f"give-back after {move}", path, GIVE_BACK, RELEASED, order.agent("outcomes"))
    granted: list[Step] = [WORK, GRANT, *IN_FULL, GIVE_BACK, talk.agent("release")]
    empty = order.agent("outcomes", tasks=[{"outcome": "released", "grants": []}])
    yield case("K4", "give-back after a grant", granted, talk.kit("ack"), empty)
    yield case("K7", "give-back is answered though its release is not", granted, order.agent("outcomes"))
    kept = order.agent("outcomes", tasks=[{"grants": [{"quantity": 2}]}])
    yield case("K4", "units that were handed over are kept", granted, talk.kit("ack", kept=2), kept)


def illegal_replies() -> Iterator[Case]:
    for move, (path, legal) in POINTS.items():
        for reply in move_names(RESOURCING):
            if reply not in (*legal, "not-understood"):
                yield case("D16", f"{reply} in reply to {move}", path, sample(talk, reply), UNMOVED)
    replies = [sample(talk, reply) for reply in move_names(RESOURCING) if reply != "ack"]
    yield case(
        "D16", "every other reply to release", WORK, GIVE_BACK, talk.agent("release"), replies, Again(talk)
    )


CASES = [*transitions(), *wire(), *delivery(), *at_each_point(), *commands(), *illegal_replies()]
