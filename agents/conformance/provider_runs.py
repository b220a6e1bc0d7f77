"""A generated run against a provider: several seekers' dialogues, interleaved and aimed at boundaries."""

import secrets
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.conformance.case_io import QUIET, CaseIO
from sutler.agents.conformance.checkers import Body, OpeningChecker, Said
from sutler.agents.conformance.discovery import count_stock
from sutler.agents.conformance.fixture import NEEDS_APPROVAL, provider_file
from sutler.agents.conformance.provider_model import (
    CLOCK_GRAIN,
    LAPSE_MARGIN,
    PUZZLED,
    TABLE,
    ModelDialogue,
    ProviderModel,
    Span,
)
from sutler.agents.conformance.verdicts import Breach, NoReply
from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.provider import BAD_REQUESTS, PERMITTED
from sutler.protocols.cases.script import ABSENT, SILENCE, Part, Talk
from sutler.protocols.codec import MAX_DIALOGUE_ID
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.resourcing import ResourcingState as State

SEEKERS: tuple[Part, ...] = ("member", "rival", "colleague")
ACTIONS = 100
TIMED = 12
"""One seed in so many has pauses, around the time-outs."""
HOARDING = 3
"""One seed in so many begins by opening as many dialogues as a seeker may."""
LOOKALIKES = [
    ("kit-a{}", "KIT-A{}"),
    ("kit-{}", "kit-{}0"),
    ("{}", "0{}"),
    ("kit-{}-_", "kit-{}-%"),
    ("kit-{}.'", 'kit-{}."'),
    ("kit-{}<&", "kit-{}<& "),
    ("kit-{} b", "kit-{}  b"),
    ("kit-{}\u00e9", "kit-{}e\u0301"),
    tuple("kit-{}".ljust(MAX_DIALOGUE_ID - 20, "x") + last for last in "ab"),
]
"""Pairs of ids that a careless key would confuse. Each seeker uses both."""
STRAY_FIELDS: dict[str, Body] = {
    "request": {"value": "town", "place": "town", "state": "granted", "organisation": "guest"},
    "answer": {"facts": PERMITTED, "resource": "tent", "quantity": 1},
    "accept": {"resource": "tent", "quantity": 1},
    "release": {"quantity": 1, "kept": 1},
}
"""Unknown to these moves, and so to be ignored."""
STRAY_FACTS = {"colour": "red", "resource": "tent", "organisation": "home", "quantity": 1, "Place": "town"}


class Action(Struct, frozen=True):
    """A move in the dialogue numbered `subject`; or "repeat", "lower" or "pause"."""

    subject: int | None
    move: str
    fields: Body = {}
    skip: int = 0
    """Added to the `n` that is due."""
    spare: tuple[str, int] | None = None
    """Makes the quantity so many more than are free of this resource, so it stays at its boundary."""
    twin: bool = False


class ProviderRun:
    def __init__(self, io: CaseIO, full: bool, stock: dict[str, int]) -> None:
        self._io, self._full, self._coalition = io, full, io.session.coalition
        self._model = ProviderModel(self._coalition, stock, io.warnings)
        self._seekers = [part for part in SEEKERS if part in io.session.voices]
        self._stocked = list(stock)
        self._checkers: dict[int, OpeningChecker] = {}
        self._first_pause = 0.0
        self._digits, self._began = str(secrets.randbelow(9 * 10**10) + 10**10), io.clock()

    @classmethod
    async def begin(cls, io: CaseIO, full: bool) -> Self:
        """Count the stock first, since an earlier fault may have lost some. It can't have made any."""
        stock = {name: min(counts) for name, counts in (await count_stock(io)).items()}
        io.transcript.clear()
        return cls(io, full, stock)

    def draw(self, seed: int, random: Random) -> Iterator[Action]:
        """Each run has a mix of its own, since a fault may need much of one thing and none of another."""
        self._random = random
        resources = [each for each in self._coalition.resources if each != NEEDS_APPROVAL]
        favourite = resources[seed % len(resources)]
        substitutes = provider_file(self._coalition).get("alternatives", {}).get(favourite, [])
        self._resources = [favourite] * 6 + [*substitutes, random.choice(resources)] * 3 + resources
        self._forthcoming = random.choice((0.2, 0.5, 0.8))
        mix: dict[Callable[[], Action], float] = {
            kind: random.choice((0, 2, 4))
            for kind in (self._release, self._repeat, self._stray, self._flawed)
        }
        mix |= {
            self._request: random.randint(3, 5),
            self._onward: random.randint(3, 7),
            self._lower: 3 * self._full,
        }
        timed = seed % TIMED == TIMED - 1
        hoarder, other = random.sample(self._seekers, 2)
        limit = self._coalition.limits.open_dialogues
        if timed or seed % HOARDING == 0:
            yield from self._hoard(hoarder, limit + random.randint(-1, 1))
        if timed:
            yield from self._hoard(other, limit // 2)
            yield from self._around_the_lapses()
            yield from self._hoard(hoarder, limit + 1)
        for kind in random.choices(list(mix), list(mix.values()), k=ACTIONS):
            yield kind()
        yield from self._count()
        if seed % HOARDING == 1:
            yield from self._hoard(hoarder, limit + 1)
            yield from self._sell_out(other)

    async def play(self, action: Action) -> None:
        io = self._io
        if action.subject is None:
            await self._pause(**action.fields)
            return
        dialogue, checker = self._open(action.subject)
        if action.move == "lower":
            await self._play_lowering(dialogue, checker, action.fields["by"])
        elif action.move == PUZZLED:  # any reply is one too many, which the checker notices
            io.post(checker.talk.part, checker.address, self._compose(dialogue, checker, action))
        elif action.move != "repeat" or len(dialogue.turns) >= -action.skip:
            move = (
                dialogue.turns[action.skip][0]
                if action.move == "repeat"
                else self._compose(dialogue, checker, action)
            )
            sent = io.clock()
            await io.send(checker, move, "twin" if action.twin and dialogue.seeker == "member" else None)
            said = await self._reply(checker, self._model.may_be_ignored(dialogue, move))
            self._judge(dialogue, checker, move, said, Span(sent, io.clock()))
            if dialogue.astray and dialogue.state != State.RELEASED:
                await self.play(Action(action.subject, "release"))

    async def _pause(self, before: float = 0, after: float = 0) -> None:
        """Until none of the first dialogues is older than `before`, or all have outlived `after`."""
        self._first_pause = self._first_pause or self._io.clock()
        end = self._began + before if before else self._first_pause + after + LAPSE_MARGIN + CLOCK_GRAIN
        await self._io.until(lambda: False, end - self._io.clock())

    def _open(self, number: int) -> tuple[ModelDialogue, OpeningChecker]:
        if number not in self._checkers:
            rest, seeker = divmod(number, len(self._seekers))
            pair, which = divmod(rest, 2)
            part = self._seekers[seeker]
            organisation = self._coalition.members[self._io.session.voice(part).account].organisation
            self._model.dialogues[number] = ModelDialogue(part, facts={"organisation": organisation})
            checker = self._checkers[number] = self._io.opening(Talk("generated", RESOURCING, part))
            checker.id = LOOKALIKES[pair % len(LOOKALIKES)][which].format(f"{self._digits}{pair:02}")
        return self._model.dialogues[number], self._checkers[number]

    def _compose(self, dialogue: ModelDialogue, checker: OpeningChecker, action: Action) -> Body:
        fields = {"n": max(len(dialogue.turns) + action.skip, 0), **action.fields}
        if action.spare:
            resource, spare = action.spare
            fields["quantity"] = max(int(self._model.free(resource, self._now).least) + spare, 1)
        if self._full and action.move == "request":
            fields["ticket"] = f"{self._digits}-{action.subject}"
        return self._io.compose(checker, action.move, fields)

    async def _reply(self, checker: OpeningChecker, may_be_ignored: bool) -> Said | None:
        io = self._io
        if not may_be_ignored:
            if said := await io.next(checker, io.session.reply_timeout):
                return said
            raise NoReply(f"no final reply came in {io.session.reply_timeout:g} s", "D3")
        if not await io.until(lambda: checker.inbox, QUIET):
            await io.catch_up()
            await io.until(lambda: checker.inbox, io.session.reply_timeout / 5)
        return await io.next(checker, io.session.reply_timeout if checker.inbox else 0)

    def _judge(
        self, dialogue: ModelDialogue, checker: OpeningChecker, move: Body, said: Said | None, moment: Span
    ) -> None:
        if not said:
            self._model.judge(dialogue, move, {"move": SILENCE}, moment)
            return
        checker.judge(said)
        if said.n != move["n"]:
            raise Breach(f"the reply to n = {move['n']} has n = {said.n}", "D3")
        try:
            self._model.judge(dialogue, move, said.fields, moment)
        except Breach:
            if checker.served or checker.id.isascii():
                raise
            self._io.warnings.append(Breach("it refused an id of printable characters", "L1"))
        if self._full:
            checker.check_level(said)
        if breach_of_form := said.mislabelled(RESOURCING):
            self._io.warnings.append(breach_of_form)

    async def _play_lowering(self, dialogue: ModelDialogue, checker: OpeningChecker, by: int) -> None:
        io, part, keep = self._io, checker.talk.part, max(dialogue.units - by, 0)
        news = io.opening(Talk("amendment", BOOKING, part))
        io.news.heard.clear()
        await io.say(news, "amend", bookings=[{"dialogue": checker.id, "keep": keep}])
        await io.hear(news, "amended")
        io.retire(news)
        if dialogue.state == State.GRANTED and dialogue.units:
            dialogue.units = min(dialogue.units, keep)
            await io.told(part, "statements", {"dialogue": checker.id, "quantity": dialogue.units}, "P2")
        elif dialogue.states(self._now) == [State.OFFERED] and keep < dialogue.units:
            lowered = io.news.find(part, "statements", {"dialogue": checker.id, "quantity": keep})
            if lowered:
                raise Breach("it lowered an offer that was still open", "B5")

    @property
    def _now(self) -> Span:
        return Span(self._io.clock(), self._io.clock())

    def _unused(self, seeker: Part | None = None) -> int:
        """From few enough numbers that lookalikes meet."""
        used = self._model.dialogues
        numbers = [
            n
            for n in range(max(6 * len(LOOKALIKES), 3 * len(used)))
            if n not in used and seeker in (None, self._seekers[n % len(self._seekers)])
        ]
        return self._random.choice(numbers)

    def _used(self, *states: str) -> int:
        """One in these states, or in any. The state is drawn first, so that a rare one gets its turn."""
        dialogues = self._model.dialogues
        present = [each.state for each in dialogues.values() if each.turns]
        wanted = [state for state in states if state in present] or list(dict.fromkeys(present))
        if not wanted:
            return self._unused()
        state = self._random.choice(wanted)
        return self._random.choice([number for number, each in dialogues.items() if each.state == state])

    def _hoard(self, seeker: Part, count: int) -> Iterator[Action]:
        """Make so many requests that stay open, if stock allows."""
        questioned = [
            {"resource": name, "quantity": self._random.choice((2, 7, 10))} for name in ("pump", "drone")
        ]
        offered = {"resource": "drone", "quantity": 1, "facts": {"place": "farm"}}
        for _ in range(count):
            yield Action(
                self._unused(seeker), "request", self._random.choice((*questioned, offered, offered))
            )

    def _sell_out(self, seeker: Part) -> Iterator[Action]:
        """Take nearly all that is free, and then go on with the questions that were asked before."""
        for resource in self._random.sample(self._stocked, len(self._stocked) - 1):
            fields, left = {"resource": resource, "facts": PERMITTED}, self._random.randint(0, 1)
            yield Action(self._unused(seeker), "request", fields, spare=(resource, -left))
        for _ in range(ACTIONS // 8):
            yield self._move(self._used(State.QUESTIONED), "answer")

    def _around_the_lapses(self) -> Iterator[Action]:
        """Touch the open dialogues just before each time-out, and just after it.

        Then go back to those that were closed before it all, which a provider may have swept away.
        """
        random, timeouts = self._random, self._coalition.timeouts
        yield Action(overtaken := self._unused(), "release", skip=1)
        for _ in range(ACTIONS // 6):
            yield self._request()
        dialogues = self._model.dialogues
        closed = [number for number, each in dialogues.items() if each.state not in RESOURCING.lapses]
        shorter, longer = sorted((timeouts.offer, timeouts.question))
        share = random.choice((0.75, 0.9))
        pauses = [
            {"before": share * shorter},
            {"after": shorter},
            {"before": share * longer},
            {"after": longer},
        ]
        for pause, onward in zip(pauses, (0.25, 0.3, 0.3, 0.6), strict=True):
            yield Action(None, "pause", pause)
            numbers = [number for number, each in dialogues.items() if each.state in RESOURCING.lapses]
            for number in random.sample(numbers, len(numbers)):
                touch = random.choice((self._repeat, self._repeat, self._stray, self._flawed))
                yield self._onward(number) if random.random() < onward else touch(number)
            yield from self._count()
        yield Action(overtaken, "request", {"resource": "pump", "quantity": 1})
        for number in closed:
            yield random.choice((self._repeat, self._onward))(number)

    def _count(self) -> Iterator[Action]:
        for resource in self._stocked:
            number = self._unused()
            yield Action(number, "request", {"resource": resource, "facts": PERMITTED}, spare=(resource, 1))
            yield Action(number, "release")

    def _request(self) -> Action:
        """An empty shelf soon has no more to show, so a request for it mostly becomes a release."""
        request = self._move(self._unused(), "request")
        resource, dialogues = request.fields["resource"], self._model.dialogues
        holders = [number for number, each in dialogues.items() if each.held == resource and each.units]
        if holders and self._model.free(resource, self._now).least <= 0 and self._random.random() < 0.8:
            return Action(self._random.choice(holders), "release")
        return request

    def _onward(self, number: int | None = None) -> Action:
        number = (
            self._used(*[State.QUESTIONED] * 3, State.OFFERED, State.REFUSED) if number is None else number
        )
        dialogue = self._model.dialogues.get(number)
        moves = [*TABLE.get(dialogue.state if dialogue else State.NEW, ["release"])]
        return self._move(number, self._random.choice([*moves, moves[0]]))

    def _release(self) -> Action:
        number = self._used(State.GRANTED, State.OFFERED) if self._random.random() < 0.6 else self._any()
        return replace(self._move(number, "release"), skip=self._random.choice((0, 0, 0, 1, 1000, -1)))

    def _repeat(self, number: int | None = None) -> Action:
        twin = self._random.random() < 0.2
        return Action(
            self._used() if number is None else number,
            "repeat",
            skip=self._random.choice((-1, -1, -1, -2, -3)),
            twin=twin,
        )

    def _stray(self, number: int | None = None) -> Action:
        """Any move in any state, under any `n`."""
        move = self._random.choice([*(move for moves in TABLE.values() for move in moves), PUZZLED])
        return replace(
            self._move(self._any() if number is None else number, move),
            skip=self._random.choice((0, 0, 0, 1, 2, -1)),
        )

    def _flawed(self, number: int | None = None) -> Action:
        fresh = number is None and self._random.random() < 0.3
        action = self._move(self._unused(), "request") if fresh else self._onward(number)
        other = self._random.choice(list(self._coalition.attributes))
        flaws: dict[str, list[dict[str, Any]]] = {
            "request": [*BAD_REQUESTS.values(), {"facts": {"place": "moon"}}, {"resource": "Tent"}],
            "answer": [{"value": ABSENT}, {"value": "moon"}, {"value": "Town"}, self._fact(other)],
            "withhold": [{"attribute": ABSENT}, {"attribute": other}],
        }
        flaw = self._random.choice(flaws.get(action.move, [{"move": "haggle"}]))
        return Action(action.subject, action.move, {"quantity": 1, **action.fields, **flaw})

    def _lower(self) -> Action:
        return Action(self._used(State.GRANTED), "lower", {"by": self._random.choice((-1, 0, 1, 2, 5, 99))})

    def _any(self) -> int:
        return self._used() if self._random.random() < 0.85 else self._unused()

    def _fact(self, name: str) -> Body:
        """The first value, which the fixture permits, is the likelier."""
        values = self._coalition.attributes[name].values
        return {"attribute": name, "value": self._random.choice([values[0], *values])}

    def _move(self, number: int, move: str) -> Action:
        random, dialogue = self._random, self._model.dialogues.get(number)
        fields: Body = dict(STRAY_FIELDS.get(move, {})) if random.random() < 0.15 else {}
        if move in ("answer", "withhold"):
            asked = dialogue.turns[-1][1].get("attribute") if dialogue and dialogue.turns else None
            fact = self._fact(asked or "place")
            fields |= fact if move == "answer" else {"attribute": fact["attribute"]}
        elif move == PUZZLED:
            fields["reason"] = "a conformance test"
        elif move == "request":
            return self._random_request(number, fields)
        return Action(number, move, fields, twin=random.random() < 0.05)

    def _random_request(self, number: int, fields: Body) -> Action:
        random, resource = self._random, self._random.choice(self._resources)
        names = [name for name in self._coalition.attributes if random.random() < self._forthcoming]
        facts = {name: self._fact(name)["value"] for name in names} | (
            STRAY_FACTS if random.random() < 0.2 else {}
        )
        fields |= {"resource": resource, "facts": facts if facts or random.random() < 0.5 else ABSENT}
        if random.random() < 0.6:
            return Action(number, "request", {**fields, "quantity": random.choice((1, 1, 2, 3, 5, 8))})
        counted = random.choice((resource, resource, random.choice(self._resources)))
        return Action(number, "request", fields, spare=(counted, random.choice((-1, 0, 0, 1, 1, 100))))
