"""Finds out, by asking, which requests lead a provider where, and how much it has free."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import product
from math import prod
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition
from sutler.agents.conformance.case_io import CaseIO
from sutler.agents.conformance.checkers import OpeningChecker, Said
from sutler.agents.conformance.fixture import NEEDS_APPROVAL, provider_file
from sutler.agents.conformance.verdicts import Breach, NoReply, OffCourse, Skip
from sutler.agents.files.attributes import Attribute
from sutler.protocols.cases.provider import PERMITTED
from sutler.protocols.cases.samples import DECISIONS
from sutler.protocols.cases.script import Talk
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.tasks import Facts, Value

TOO_MANY = 10**6
SITUATIONS = 36
"""How many combinations of a resource and facts are tried."""
CONFIRMATIONS = 3
AMPLE = 5
"""So many units show a double booking as well as any number would."""
RECOUNTS = 12
"""A resource may be usable only by chance, so one look is not enough."""
MOMENT = 1.0
PROBE = Talk("probe", RESOURCING)

Transition = tuple[str, str]


class Withdrawn(Skip):
    """The kit has released a request on which the provider said `wait`."""


class Route(Struct, frozen=True):
    """A request. `answers` has every attribute, and is volunteered if `forthcoming`."""

    resource: str
    quantity: int
    answers: Facts
    forthcoming: bool = True
    given: str | None = None
    """The resource that it is granted or offered in the end."""
    stock: int = 0
    """How much of that was free, if it can be counted."""

    @property
    def rank(self) -> tuple[bool, int]:
        """A route is better if it holds little, and then if it leaves enough to count."""
        return self.quantity == 1, min(self.stock, AMPLE)

    @property
    def facts(self) -> Facts:
        return self.answers if self.forthcoming else {}


def values_of(attribute: Attribute) -> tuple[Value, ...]:
    if attribute.kind == "choice":
        return attribute.values
    return (1.0, 100.0) if attribute.kind == "number" else ((date.today() + timedelta(30)).isoformat(),)


def first_values(coalition: Coalition) -> Facts:
    return {name: values_of(attribute)[0] for name, attribute in coalition.attributes.items()}


async def follow(
    io: CaseIO, checker: OpeningChecker, route: Route, goal: Transition | None = None
) -> list[Transition]:
    """Make the request and answer questions, until the goal or a decision. The result is the way taken."""
    await io.say(checker, "request", resource=route.resource, quantity=route.quantity, facts=route.facts)
    way: list[Transition] = []
    over_limit = ["not-understood"] if route.quantity == TOO_MANY else []  # its limit may be lower than ours
    while len(way) <= len(route.answers):
        try:
            reply = await _decision(io, checker, *DECISIONS, *over_limit)
        except Breach as breach:
            breach.requirement = breach.requirement or "R1"
            raise
        way.append(("answer" if way else "request", reply.move))
        if way[-1] == goal:
            return way
        if reply.move != "question":
            if goal:
                raise OffCourse(f"the provider's {goal[1]} can't be brought about again")
            return way
        name = reply.fields["attribute"]
        await io.say(checker, "answer", attribute=name, value=route.answers[name])
    raise Breach("it asks more questions than there are attributes", "R1")


async def _decision(io: CaseIO, checker: OpeningChecker, *moves: str) -> Said:
    """A `wait` that isn't over in a moment means that a person is being asked, except in the fixture."""
    if not await io.until(lambda: checker.inbox, io.session.reply_timeout):
        raise NoReply(f"nothing came in {io.session.reply_timeout:g} s")
    if not io.session.fixture and not await io.until(
        lambda: not all(map(checker.idle, checker.inbox)), MOMENT
    ):
        await io.release(checker)
        raise Withdrawn("the provider put a request to a person, so the kit withdrew it")
    return await io.hear(checker, *moves)


async def probe(io: CaseIO, route: Route) -> tuple[list[Transition], dict[str, int]]:
    """The way that a request takes, and what it held until the kit released it."""
    checker = io.opening(PROBE)
    way = await follow(io, checker, route)
    held = dict(checker.held)
    await io.release(checker)
    return way, held


async def free(io: CaseIO, resource: str, answers: Facts, expected: int | None = None) -> int:
    """How many units a request for too many is offered. It asks until that is `expected`, or some."""
    counts = []
    for _ in range(RECOUNTS):
        counts.append((await probe(io, Route(resource, TOO_MANY, answers)))[1].get(resource, 0))
        if counts[-1] and expected in (None, counts[-1]):
            return counts[-1]
    return max(counts)


async def count_stock(io: CaseIO) -> dict[str, tuple[int, int]]:
    """In the fixture, each resource's units: as the file has them, and as the provider offers them."""
    counts = {}
    for resource, units in provider_file(io.session.coalition)["stock"].items():
        if resource != NEEDS_APPROVAL and resource in io.session.coalition.resources:
            _, held = await probe(io, Route(resource, units + 1, {**PERMITTED, "callsign": "alpha"}))
            counts[resource] = units, held.get(resource, 0)
    return counts


async def check_stock(io: CaseIO) -> None:
    """Before any case, so that no fault that the kit has provoked can be the cause."""
    io.transcript.clear()
    for resource, (units, offered) in (await count_stock(io)).items():
        if offered > units:
            raise Breach(f"it holds {offered} {resource}, and its file has only {units}", "R20")
        if offered < units:
            raise Breach(
                f"it offered {offered} {resource}, and its file has {units}. If an earlier run was killed "
                "or lost some, start the agent with no journal: until then other cases fail too",
                "R7",
            )


class Discovery:
    def __init__(self) -> None:
        self.routes: dict[Transition, Route] = {}
        self._counts: dict[tuple[Value, ...], int] = {}

    def route(self, move: str, reply: str) -> Route:
        """For "any reply", the most telling request there is."""
        replies = ("grant", *DECISIONS) if reply == "any reply" else (reply,)
        route = next((self.routes[move, each] for each in replies if (move, each) in self.routes), None)
        if route is None:
            raise Skip(f"needs a way from {move} to {reply}, but the survey found none")
        return route

    async def explore(self, io: CaseIO) -> None:
        session = io.session
        withdrawn = set()
        for resource, answers in _situations(session.coalition):
            if resource in withdrawn or session.risk(resource, answers):
                continue
            try:
                await self._try(io, resource, answers)
            except Withdrawn:
                withdrawn.add(resource)
            if self._complete():
                return

    def _complete(self) -> bool:
        """Whether every transition has a route, and those that hold stock have the best kind."""
        holding = [route for (_, reply), route in self.routes.items() if reply in ("grant", "alternative")]
        return len(self.routes) == 2 * len(DECISIONS) and all(
            route.rank == (True, AMPLE) for route in holding
        )

    async def _try(self, io: CaseIO, resource: str, answers: Facts) -> None:
        for quantity, forthcoming in product((TOO_MANY, 1), (True, False)):
            io.transcript.clear()
            route = Route(resource, quantity, answers, forthcoming)
            way, held = await probe(io, route)
            given = next(iter(held), None)
            if given and way[-1][1] == "alternative" and quantity == TOO_MANY:
                await self._check_return(io, route, given)
            if given and not io.session.risk(given, answers):
                route = replace(route, given=given, stock=await self._count(io, given, answers))
            better = [step for step in way if step not in self.routes or route.rank > self.routes[step].rank]
            if better and all([(await probe(io, route))[0] == way for _ in range(CONFIRMATIONS)]):
                self.routes |= dict.fromkeys(better, route)

    async def _count(self, io: CaseIO, resource: str, answers: Facts) -> int:
        """0 for stock that is unlimited, or that the policy won't offer in full."""
        key = (resource, *answers.values())
        if key not in self._counts:
            self._counts[key] = await free(io, resource, answers) % TOO_MANY
        return self._counts[key]

    async def _check_return(self, io: CaseIO, route: Route, given: str) -> None:
        """A provider that keeps what is released would otherwise just look empty from here on."""
        for _ in range(5 * RECOUNTS):
            if given in (await probe(io, route))[1]:
                return
        raise Breach(f"the {given} that it offered did not return to stock on release", "R9")


def _situations(coalition: Coalition) -> Iterator[tuple[str, Facts]]:
    """Every resource in turn, with every set of facts if there are few, and otherwise with random ones."""
    names, random = list(coalition.attributes), Random(0)
    choices = [values_of(attribute) for attribute in coalition.attributes.values()]
    if prod(map(len, choices)) <= SITUATIONS:
        first, *rest = product(*choices)
        sets = [first, *random.sample(rest, len(rest))]
    else:
        sets = [tuple(map(random.choice, choices)) for _ in range(SITUATIONS)]
    for number, (values, resource) in enumerate(product(sets, coalition.resources)):
        if number < max(SITUATIONS, min(len(coalition.resources), 5 * SITUATIONS)):
            yield resource, dict(zip(names, values, strict=True))
