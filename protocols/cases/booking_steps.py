"""The steps from which cases for a provider at the full level are made."""

from typing import Any

from msgspec.structs import replace

from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.provider import FIXTURE_STOCK, recount
from sutler.protocols.cases.script import (
    Case,
    Known,
    Send,
    Step,
    Talk,
    Told,
    case,
    fresh,
)
from sutler.protocols.control import CONTROL
from sutler.protocols.resourcing import RESOURCING

TENTS = FIXTURE_STOCK["tent"]
third = Talk("third", RESOURCING)


def request(on: Talk, quantity: int, **fields: Any) -> Step:
    """Unless it names another, each dialogue is about a task of its own."""
    return on.kit("request", **{"resource": "tent", "quantity": quantity, "ticket": on.id, **fields})


def booked(on: Talk, quantity: int, **fields: Any) -> list[Step]:
    return [request(on, quantity, **fields), on.agent("grant")]


def amend(on: Talk, **fields: Any) -> list[Step]:
    news = fresh(BOOKING, on.part)
    return [news.kit("amend", **fields), news.agent("amended")]


def change(on: Talk, **fields: Any) -> list[Step]:
    return amend(on, bookings=[{"dialogue": on.id, **fields}])


def place(on: Talk, quantity: int, **fields: Any) -> list[Step]:
    return amend(
        on, places=[{"ticket": on.id, "resource": "tent", "quantity": quantity, "request": on.id, **fields}]
    )


def queued(on: Talk, quantity: int, priority: str = "routine", **fields: Any) -> list[Step]:
    return [
        request(on, quantity, priority=priority),
        on.agent("refuse"),
        *place(on, quantity, priority=priority, **fields),
    ]


def release(on: Talk, **fields: Any) -> list[Step]:
    return [on.kit("release"), on.agent("ack", **fields)]


def record(move: str, on: Talk, quantity: int) -> list[Step]:
    command = fresh(CONTROL, "self")
    return [
        command.kit(move, booking=Known("booking", on), quantity=quantity),
        command.agent("done", cites="K8"),
    ]


def stated(on: Talk, never: bool = False, **fields: Any) -> Step:
    return Told("statements", {"dialogue": on.id, **fields}, on.part, never)


def invited(on: Talk, never: bool = False, **fields: Any) -> Step:
    return Told("invitations", {"ticket": on.id, **fields}, on.part, never)


def free(units: int) -> list[Step]:
    probe = fresh(RESOURCING, "rival")
    reply = probe.agent("alternative", quantity=units) if units else probe.agent("refuse")
    return [request(probe, TENTS + 1), reply, *release(probe)]


def full_case(requirement: str, title: str, *steps: Step | list[Step]) -> Case:
    made = case(requirement, title, *steps, feature="full")
    keeps_store = any(isinstance(step, Send) and step.talk.protocol is CONTROL for step in made.steps)
    return replace(made, tidy=tuple(recount("tent"))) if keeps_store else made
