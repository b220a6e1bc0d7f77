"""Cases for a seeker at the full level. The kit plays a provider that shows that level too."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.delivery import Responding
from sutler.protocols.cases.samples import BENEFIT, FACTS, QUANTITY, RESOURCE, TASK, sample
from sutler.protocols.cases.script import (
    Anticipate,
    Case,
    Deaf,
    Finish,
    Known,
    Persists,
    Shows,
    Step,
    Talk,
    Told,
    Work,
    case,
    fresh,
)
from sutler.protocols.cases.seeker import FEWER, GIVE_BACK, WORK, order, second, talk
from sutler.protocols.control import CONTROL

TICKET, MORE = Known("ticket", talk), Known("more")
BOOKING_NUMBER = 7
AT_THE_FARM = {"purpose": "rescue", "place": "farm"}

PROBE = case("B1", "it shows the full level", WORK, Shows(talk, "ticket", str))


def command(move: str, reply: str, /, expected: dict[str, Any] | None = None, **fields: Any) -> list[Step]:
    own = fresh(CONTROL, "self")
    return [own.kit(move, **fields), own.agent(reply, **(expected or {}))]


def reported(**fields: Any) -> list[Step]:
    return command("report", "outcomes", {"tasks": [fields]}, tasks=[TASK])


def holds(*quantities: Any, **fields: Any) -> list[Step]:
    return reported(grants=[{"quantity": quantity} for quantity in quantities], **fields)


def edit(**changes: Any) -> list[Step]:
    task = {"id": TASK, "resource": RESOURCE, "quantity": QUANTITY, "benefit": BENEFIT, "facts": FACTS}
    return command("submit", "done", tasks=[task | changes], rehearse=Known("provider"))


def update(**fields: Any) -> list[Step]:
    news = fresh(BOOKING, "member")
    return [news.kit("update", **fields), news.agent("ack")]


def statement(revision: int, quantity: Any = QUANTITY, **fields: Any) -> dict[str, Any]:
    return {
        "dialogue": talk.id,
        "booking": BOOKING_NUMBER,
        "revision": revision,
        "quantity": quantity,
        **fields,
    }


def asking(step: str) -> list[Step]:
    ask = {"serial": 3, "step": step, "quantity": 5, "priority": "urgent"}
    return update(statements=[statement(3, ask=ask)])


def amends(never: bool = False, **fields: Any) -> Step:
    return Told("bookings", {"dialogue": talk.id, **fields}, never=never)


def waits_for(quantity: Any) -> Step:
    return Told("places", {"ticket": TICKET, "quantity": quantity})


GRANT = sample(talk, "grant", level="full", booking=BOOKING_NUMBER)
GRANTED: list[Step] = [WORK, GRANT, *holds(QUANTITY)]
QUEUED: list[Step] = [WORK, talk.kit("refuse", level="full"), Finish(talk), waits_for(QUANTITY)]


def _case(requirement: str, title: str, *steps: Step | list[Step]) -> Case:
    return case(requirement, title, *steps, feature="full")


def levels() -> Iterator[Case]:
    yield _case(
        "B2",
        "a core provider hears of no lowering",
        WORK,
        sample(talk, "grant"),
        holds(QUANTITY),
        edit(quantity=FEWER),
        amends(never=True),
    )
    yield _case(
        "B2",
        "a core provider is asked for no place",
        WORK,
        talk.kit("refuse"),
        Finish(talk),
        Told("places", {"ticket": TICKET}, never=True),
    )
    news = fresh(BOOKING, "member")
    yield _case("B3", "amend from a provider", news.kit("amend"), news.agent("not-understood"))
    yield _case(
        "B4",
        "a seeker's news outlasts a silence",
        GRANTED,
        Deaf(),
        edit(quantity=9),
        edit(quantity=4),
        Persists(),
        amends(keep=4),
    )
    others = fresh(BOOKING, "rival")
    yield _case(
        "B5",
        "a statement from another provider",
        GRANTED,
        others.kit("update", statements=[statement(1, 0, cut=QUANTITY)]),
        others.agent("ack"),
        holds(QUANTITY),
    )
    yield _case(
        "B5",
        "news of nothing that it knows",
        GRANTED,
        update(
            statements=[statement(1, dialogue="no such dialogue", booking=1), statement(1, handed_over=2)],
            invitations=[{"ticket": "no such ticket", "quantity": 1}],
        ),
        holds(QUANTITY, handed_over=2),
    )


def queue() -> Iterator[Case]:
    yield _case("T1", "two tasks, two tickets", WORK, GRANT, Work(second))
    yield _case(
        "T2", "a place is given up with its task", QUEUED, GIVE_BACK, waits_for(0), order.agent("outcomes")
    )
    yield _case(
        "T2",
        "a place for what an offer left short",
        WORK,
        talk.kit("alternative", resource=RESOURCE, quantity=FEWER, level="full", booking=BOOKING_NUMBER),
        talk.agent("accept", "reject", want="accept"),
        talk.kit("ack"),
        waits_for(1),
    )
    yield _case(
        "T3",
        "an invitation is taken up",
        QUEUED,
        Anticipate(second, QUANTITY),
        update(invitations=[{"ticket": TICKET, "quantity": QUANTITY}]),
        second.agent("request"),
        sample(second, "grant", level="full", booking=BOOKING_NUMBER),
        holds(QUANTITY, outcome="granted"),
    )
    yield _case(
        "T9",
        "it presses for room",
        QUEUED,
        Anticipate(second, QUANTITY),
        update(room=[{"ticket": TICKET, "steps": ["give-way", "move"]}]),
        second.agent("request", press="move"),
    )


def bookings() -> Iterator[Case]:
    cut = update(statements=[statement(2, FEWER, cut=1)])
    yield _case("T4", "a cut", GRANTED, cut, waits_for(1), holds(FEWER, shortfall=1))
    yield _case("T4", "an older statement", GRANTED, cut, update(statements=[statement(1)]), holds(FEWER))
    yield _case("T5", "an ask to move, with nowhere to go", GRANTED, asking("move"), amends(answered=3))
    for step in ("move", "give-way"):
        yield _case(
            "T6",
            f"it frees nothing on an ask to {step}",
            GRANTED,
            asking(step),
            amends(answered=3),
            holds(QUANTITY),
        )
    yield _case("T7", "a lower quantity", GRANTED, edit(quantity=FEWER), amends(keep=FEWER), holds(FEWER))
    yield _case(
        "T7",
        "a higher quantity",
        GRANTED,
        Anticipate(second, 1),
        edit(quantity=MORE),
        second.agent("request"),
    )
    yield _case("T7", "firm", GRANTED, command("firm", "outcomes", task=TASK), amends(firm=True))
    yield _case(
        "T7", "receive", GRANTED, command("receive", "outcomes", task=TASK, quantity=2), amends(received=2)
    )
    yield _case(
        "T8",
        "a fact changes, and the provider now refuses",
        WORK,
        talk.kit("question", attribute="place"),
        talk.agent("answer", "withhold", want="answer"),
        GRANT,
        holds(QUANTITY),
        Anticipate(second, QUANTITY, AT_THE_FARM),
        edit(facts=AT_THE_FARM),
        second.agent("request", replaces=talk.id),
        second.kit("refuse", level="full"),
        Finish(second),
        holds(),
    )


def comparing() -> Iterator[Case]:
    yield _case(
        "M1",
        "it is asked for its tally",
        update(compare=["tally"]),
        Told("anything", '"tally"'),
        update(compare=["agreed"]),
    )
    yield _case(
        "M2",
        "it lists its bookings",
        GRANTED,
        update(compare=["list"]),
        Told("entries", {"dialogue": talk.id, "resource": RESOURCE, "quantity": QUANTITY}),
        Told("compare", "listed"),
        update(compare=["listed"]),
    )


_updating = Responding(Talk("news", BOOKING), "update")

CASES = [
    *levels(),
    *(replace(each, fixture=True, feature="full") for each in _updating.addressed()),
    *queue(),
    *bookings(),
    *comparing(),
]
