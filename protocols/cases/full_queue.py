"""Cases for the queue of a provider at the full level, and for how it makes room."""

from collections.abc import Iterator

from sutler.protocols.cases.booking_steps import (
    TENTS,
    amend,
    booked,
    change,
    free,
    full_case,
    invited,
    place,
    queued,
    record,
    release,
    request,
    stated,
    third,
)
from sutler.protocols.cases.provider import rival, second, talk
from sutler.protocols.cases.script import (
    Case,
    Known,
    Lapse,
    Shows,
    Step,
    Told,
)


def queue() -> Iterator[Case]:
    sold_out = booked(rival, TENTS)
    yield full_case(
        "P3",
        "a waiting task is invited",
        sold_out,
        queued(talk, 7),
        invited(talk, never=True),
        release(rival),
        invited(talk, quantity=7),
        booked(second, 7, ticket=talk.id),
        free(TENTS - 7),
    )
    yield full_case(
        "P14",
        "a task that left is not invited",
        sold_out,
        queued(talk, 7),
        place(talk, 0),
        release(rival),
        invited(talk, never=True),
        free(TENTS),
    )
    yield full_case(
        "P3",
        "units that the task gave back are no cause to invite it",
        booked(rival, TENTS - 3),
        request(talk, 7),
        talk.agent("alternative"),
        talk.kit("accept"),
        talk.agent("ack"),
        amend(
            talk,
            places=[{"ticket": talk.id, "resource": "tent", "quantity": 7, "request": talk.id, "above": 3}],
            bookings=[{"dialogue": talk.id, "keep": 0}],
        ),
        invited(talk, never=True),
        change(rival, keep=TENTS - 4),
        invited(talk, quantity=4),
    )
    yield full_case(
        "P4",
        "the most urgent, and then the oldest",
        sold_out,
        queued(talk, 5, since=2),
        queued(second, 5, since=1),
        queued(third, 5, "urgent", since=3),
        change(rival, keep=TENTS - 10),
        invited(third),
        invited(second),
        invited(talk, never=True),
    )
    yield full_case(
        "P5",
        "an invitation holds its units for a time",
        sold_out,
        queued(talk, 7),
        release(rival),
        invited(talk),
        free(TENTS - 7),
        Lapse("offer"),
        free(TENTS),
    )
    yield full_case(
        "P10",
        "what was closed is reopened",
        sold_out,
        request(talk, 1),
        talk.agent("refuse"),
        Shows(talk, "closed", True),
        release(rival),
        Told("reopened", "tent"),
    )
    yield full_case(
        "P10",
        "a refusal for one purpose closes nothing",
        request(talk, 1, resource="pump", facts={"purpose": "survey"}),
        talk.agent("refuse", closed=False),
    )


def room() -> Iterator[Case]:
    holding = booked(rival, TENTS, priority="low")

    def pressing(step: str, priority: str = "urgent") -> list[Step]:
        return [request(talk, 7, press=step, priority=priority), talk.agent("wait")]

    yield full_case("P7", "room is pointed out", holding, queued(talk, 7), Told("room", {"ticket": talk.id}))
    for step, cause in (("move", "moved"), ("give-way", "gave-way")):
        yield full_case(
            "P8",
            f"a holder agrees to {step}",
            holding,
            pressing(step),
            stated(rival, ask={"step": step, "quantity": 7, "priority": "urgent"}),
            change(rival, keep=TENTS - 7, cause=cause, answered=Known("serial"), priority="low"),
            talk.agent("grant"),
            free(0),
        )
    asked = stated(rival, ask={})
    yield full_case(
        "P9",
        "a holder declines",
        holding,
        pressing("give-way"),
        asked,
        change(rival, answered=Known("serial"), priority="low"),
        talk.agent("refuse"),
        stated(rival, quantity=TENTS, ask=None),
    )
    unasked = {
        "a firm booking": ("move", "urgent", [*holding, *change(rival, firm=True)]),
        "a booking that was handed over": ("move", "urgent", [*holding, *record("issue", rival, TENTS)]),
        "a holder that is as urgent": ("give-way", "low", holding),
    }
    for title, (step, priority, path) in unasked.items():
        pressed = request(talk, 7, press=step, priority=priority)
        yield full_case(
            "P9",
            f"{title} is not asked",
            path,
            pressed,
            talk.agent("refuse"),
            stated(rival, never=True, ask={}),
        )
    yield full_case(
        "P13",
        "a holder isn't told who waits",
        holding,
        pressing("move"),
        asked,
        Told("anything", talk.id, "rival", never=True),
    )


CASES = [*queue(), *room()]
