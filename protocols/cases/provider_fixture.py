"""Cases for a provider that rely on the fixture: its policy, approvals, time-outs and limits."""

from collections.abc import Iterator

from sutler.protocols.cases.delivery import out_of_turn
from sutler.protocols.cases.provider import (
    ACCEPT,
    FIXTURE_STOCK,
    OFFERED,
    PERMITTED,
    PUZZLED,
    QUESTIONED,
    RELEASE,
    WHY,
    ask,
    command,
    recount,
    rival,
    second,
    talk,
)
from sutler.protocols.cases.samples import sample
from sutler.protocols.cases.script import (
    Again,
    Case,
    Count,
    Flood,
    Gauge,
    Known,
    Lapse,
    Quiet,
    Reach,
    Repeat,
    Step,
    Talk,
    case,
)
from sutler.protocols.consult import CONSULT
from sutler.protocols.resourcing import RESOURCING, ResourcingState
from sutler.protocols.tasks import MAX_QUANTITY

FIXTURE_OPEN_DIALOGUES = 8

approval = Talk("approval", CONSULT, "peer", agent_opens=True)


def policy() -> Iterator[Case]:
    yield case(
        "R11",
        "an unknown fact doesn't skip a forbid",
        ask("pump", purpose="rescue"),
        talk.agent("question", attribute="place"),
        talk.kit("answer", attribute="place", value="farm"),
        talk.agent("refuse"),
        fixture=True,
    )
    for requirement, title, cause in (
        ("R21", "the cause of a refusal by policy", (Known("cause by policy"), "none")),
        ("R28", "a cause is private only if the file says so", Known("cause by policy")),
    ):
        yield case(
            requirement,
            title,
            ask("pump", purpose="rescue", place="farm"),
            talk.agent("refuse"),
            talk.kit("why"),
            talk.agent("explain", cause=cause),
            fixture=True,
        )
    for resource, units in FIXTURE_STOCK.items():
        yield case(
            "R7",
            f"the whole stock of {resource} is granted",
            talk.kit("request", resource=resource, quantity=units, facts=PERMITTED),
            talk.agent("grant"),
            fixture=True,
        )
    yield case(
        "R20",
        "stock is taken during a question",
        ask("pump", 15, purpose="rescue"),
        talk.agent("question"),
        rival.kit("request", resource="pump", quantity=15, facts=PERMITTED),
        rival.agent("grant"),
        talk.kit("answer", attribute="place", value="town"),
        talk.agent("alternative", quantity=5),
        fixture=True,
    )
    yield case(
        "R22",
        "facts that name no attribute",
        talk.kit(
            "request", resource="pump", quantity=1, facts={**PERMITTED, "colour": "red", "resource": "fuel"}
        ),
        talk.agent("grant"),
        fixture=True,
    )
    yield case(
        "R23",
        "no substitute while some of the resource is free",
        talk.kit("request", resource="drone", quantity=11, facts=PERMITTED),
        talk.agent("alternative", resource="drone"),
        fixture=True,
    )
    yield case(
        "R24",
        "a substitute for what has run out",
        rival.kit("request", resource="drone", quantity=10, facts=PERMITTED),
        rival.agent("grant"),
        talk.kit("request", resource="drone", quantity=3, facts=PERMITTED),
        talk.agent("alternative", resource="tent", quantity=3),
        fixture=True,
    )
    yield case(
        "R23",
        "no substitute that the policy forbids",
        ask("fuel", purpose="rescue", place="farm"),
        talk.agent("refuse", "alternative", resource=(None, "tent", "tent-peg")),
        fixture=True,
    )
    yield case(
        "L1", "the largest quantity", ask("tent", MAX_QUANTITY), talk.agent("alternative"), fixture=True
    )
    yield case("R25", "no question where no fact matters", ask("tent"), talk.agent("grant"), fixture=True)
    yield case(
        "R11",
        "no rule, no grant",
        ask("pump", purpose="survey", place="town"),
        talk.agent("refuse"),
        fixture=True,
    )
    yield case(
        "R24",
        "a substitute for what the policy forbids",
        ask("drone", 2, purpose="rescue", place="farm"),
        talk.agent("alternative", resource="tent"),
        fixture=True,
    )
    yield case(
        "R7",
        "what remains is offered",
        ask("tent", 15),
        talk.agent("grant"),
        ask("tent", 30, on=second),
        second.agent("alternative", resource="tent", quantity=25),
        fixture=True,
    )
    yield case(
        "K5",
        "a repeated restock counts once",
        Gauge("pump"),
        command.kit("restock", change="add", resource="pump", quantity=3),
        command.agent("done"),
        Repeat(command),
        Again(command),
        Count(needed=True, added=3),
        fixture=True,
        tidy=recount("pump"),
    )


def approvals() -> Iterator[Case]:
    waiting: list[Step] = [
        ask("crane"),
        talk.agent("wait", "refuse", want="wait"),
        approval.agent("consult", required=True),
    ]
    yes = approval.kit("reply", answer="yes")
    yield case("C5", "the owner says yes", waiting, yes, talk.agent("grant"), fixture=True)
    yield case(
        "C5",
        "the owner says no",
        waiting,
        approval.kit("reply", answer="no"),
        talk.agent("refuse"),
        fixture=True,
    )
    yield case(
        "C5",
        "the consult is declined",
        waiting,
        sample(approval, "declined"),
        talk.agent("refuse"),
        fixture=True,
    )
    yield case(
        "D10",
        "a repeat gets wait",
        waiting,
        Repeat(talk),
        talk.agent("wait"),
        yes,
        talk.agent("grant"),
        Repeat(talk),
        Again(talk),
        fixture=True,
    )
    yield case(
        "D10",
        "release cancels a wait",
        waiting,
        RELEASE,
        approval.agent("release"),
        yes,
        Quiet(talk),
        fixture=True,
    )
    yield case(
        "D20",
        "the final reply goes to the resource that asked last",
        waiting,
        Repeat(talk, by="twin"),
        talk.agent("wait"),
        yes,
        talk.agent("grant"),
        fixture=True,
    )
    later = Talk("second approval", CONSULT, "peer", agent_opens=True)
    yield case(
        "D10",
        "a wait holds nothing, and stock is checked when it ends",
        waiting,
        ask("crane", 2, on=second),
        second.agent("wait"),
        later.agent("consult"),
        later.kit("reply", answer="yes"),
        second.agent("grant"),
        yes,
        talk.agent("refuse"),
        fixture=True,
    )
    illegal = [
        step
        for move in out_of_turn(talk, ResourcingState.ENDED)
        for step in (sample(talk, move, skip=1), PUZZLED)
    ]
    yield case("D13", "every move during a wait", waiting, illegal, yes, talk.agent("grant"), fixture=True)
    yield case("D17", "a wait lapses", waiting, Lapse("wait"), talk.agent("refuse"), fixture=True)


def lapses() -> Iterator[Case]:
    def every_illegal_move(state: str) -> list[Step]:
        return [step for move in out_of_turn(talk, state) for step in (sample(talk, move), PUZZLED)]

    yield case(
        "D17",
        "a question lapses",
        QUESTIONED,
        Reach(second, "answer", "question"),
        Lapse("question"),
        every_illegal_move(ResourcingState.ENDED),
        sample(second, "withhold"),
        second.agent("not-understood"),
        fixture=True,
    )
    yield case(
        "D19",
        "what was granted or accepted stays",
        ask("tent", 15, on=second),
        second.agent("grant"),
        ask("tent", 30),
        talk.agent("alternative"),
        ACCEPT,
        Lapse("question"),
        ask("tent", on=rival),
        rival.agent("refuse"),
        fixture=True,
    )
    yield case(
        "R10",
        "offers lapse",
        OFFERED,
        Reach(second, "request", "alternative"),
        Reach(rival, "answer", "alternative"),
        Lapse("offer"),
        Count(),
        every_illegal_move(ResourcingState.OFFER_LAPSED),
        talk.kit("accept"),
        talk.agent("refuse"),
        WHY,
        second.kit("reject"),
        second.agent("ack"),
        rival.kit("accept"),
        rival.agent("refuse"),
        Count(),
        fixture=True,
    )


def limits() -> Iterator[Case]:
    others = [Talk(f"open {number}", RESOURCING) for number in range(FIXTURE_OPEN_DIALOGUES)]
    yield case(
        "L2",
        "too many open dialogues",
        [step for other in others for step in (ask("pump", on=other), other.agent("question"))],
        ask("pump"),
        PUZZLED,
        others[0].kit("release"),
        others[0].agent("ack"),
        ask("pump"),
        talk.agent("question"),
        fixture=True,
    )


FLOOD = case(
    "L3",
    "a flood",
    ask("pump", on=rival, purpose="survey"),
    rival.agent("refuse"),
    Flood(rival),
    fixture=True,
)
"""It uses up the rival's rate, so it comes after all others."""


CASES = [*policy(), *approvals(), *lapses(), *limits()]
