"""A generated run against a seeker: tasks at two providers that reply at random, with noise in between.

The model is what each task should hold, and which of its moves awaits a reply.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from msgspec import Struct

from sutler.agents.conformance.case_io import COMMAND, LONGEST_REPEAT, CaseIO, new_id
from sutler.agents.conformance.checkers import AnsweringChecker, Body, Said, fits
from sutler.agents.conformance.verdicts import Breach, NoReply
from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.samples import BENEFIT, DECISIONS
from sutler.protocols.cases.script import Part, Talk
from sutler.protocols.cases.seeker import POINTS
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.tasks import MAX_QUANTITY, URGENCY

PROVIDERS: tuple[Part, Part] = ("member", "rival")
ACTIONS = 60
AT_ONCE = 2
SECRET = "callsign"
REVISIONS = 4
"""Each statement cuts a further share of a booking, and the last leaves nothing."""
REPLIES = (*DECISIONS, "ack", "explain", "not-understood")


class Action(Struct, frozen=True):
    """For the task numbered `subject`: a command, a reply to its latest move, or "again" or "statement"."""

    subject: int
    move: str
    fields: Body = {}
    skip: int = 0
    sender: str = "provider"
    """Or "other" for the other provider, or "stranger"."""


@dataclass
class ModelTask:
    task: Body
    checker: AnsweringChecker
    awaiting: str | None = "request"
    """The seeker's move that has had no final reply."""
    since: float = 0
    offer: tuple[str, int] = ("", 0)
    """The resource and quantity that were granted or offered."""
    held: int = 0
    revision: int = 0
    released: bool = False
    given_back: bool = False
    final: Body | None = None
    """The kit's latest final reply."""


class SeekerRun:
    def __init__(self, io: CaseIO, full: bool) -> None:
        self._io, self._full, self._coalition = io, full, io.session.coalition
        self._tasks: dict[int, ModelTask] = {}

    def draw(self, seed: int, random: Random) -> Iterator[Action]:
        """The tasks share one priority, since a seeker may hold back a less urgent one."""
        priority = random.choice(list(URGENCY))
        quantities = [1, 2, 3, 2**31, MAX_QUANTITY, *random.sample(range(4, 10**6), ACTIONS)]
        noise, faults = random.choice((0, 4, 8)), random.choice((0, 0.5))
        for _ in range(ACTIONS):
            waiting = [number for number, each in self._tasks.items() if each.awaiting]
            if not waiting or (len(waiting) < AT_ONCE and random.random() < 0.4):
                yield self._submission(random, quantities.pop(random.randrange(5)), priority)
                continue
            number, anyone = random.choice(waiting), random.choice(list(self._tasks))
            legal = [move for move in POINTS[self._tasks[number].awaiting or ""][1] if move != "wait"]
            choices = [
                (6, self._reply(random, number, random.choice(legal + ["question"] * ("question" in legal)))),
                (noise, self._noise(random, number, legal)),
                (noise / 4, Action(anyone, "again")),
                (noise / 8, Action(number, "wait")),
                (faults, self._reply(random, number, random.choice(REPLIES))),
                (1, Action(anyone, "give-back", {"kept": random.choice((0, 0, 1, MAX_QUANTITY))})),
                (1, Action(anyone, "report")),
                (3 * self._full, Action(anyone, "statement", {"revision": random.randint(1, REVISIONS)})),
            ]
            yield random.choices([action for _, action in choices], [weight for weight, _ in choices])[0]
        yield from (Action(number, "report") for number in list(self._tasks))

    def _submission(self, random: Random, quantity: int, priority: str) -> Action:
        attributes = self._coalition.attributes
        task = {
            "resource": random.choice(["tent", *self._coalition.resources]),
            "quantity": quantity,
            "facts": {
                name: random.choice(each.values) for name, each in attributes.items() if random.random() < 0.8
            },
            "priority": priority,
        }
        return Action(2 * len(self._tasks) + random.randrange(2), "submit", task)

    def _reply(self, random: Random, number: int, move: str) -> Action:
        model = self._tasks[number]
        resource, quantity = model.task["resource"], model.task["quantity"]
        untold = [
            name for name in self._coalition.attributes if name not in model.checker.known.get("told", ())
        ]
        fewer = [(resource, units) for units in (1, quantity // 2, quantity - 1) if 0 < units < quantity]
        other = "pump" if resource == "tent" else "tent"
        offered, units = random.choice([*fewer, (other, 1), (other, quantity)])
        fields: dict[str, Body] = {
            "question": {"attribute": random.choice([*untold, untold[0]])},
            "grant": {"resource": resource, "quantity": quantity},
            "alternative": {"resource": offered, "quantity": units},
            "explain": {"cause": "none"},
            "not-understood": {"reason": "a conformance test"},
        }
        level = {"level": "full", "booking": number + 1} if self._full and move in DECISIONS else {}
        return Action(number, move, {**fields.get(move, {}), **level})

    def _noise(self, random: Random, number: int, legal: list[str]) -> Action:
        """A reply that the seeker must ignore, for its `n` or its sender."""
        reply = self._reply(random, number, random.choice([*legal * 4, "not-understood"]))
        earlier = [(-back, "provider") for back in range(1, self._tasks[number].checker.due("") + 1)] * 3
        skip, sender = random.choice(
            [*earlier, (1, "provider"), (5, "provider"), (0, "other"), (0, "stranger")]
        )
        return Action(number, reply.move, reply.fields, skip, sender)

    async def play(self, action: Action) -> None:
        """An action that no longer applies, because an earlier one was left out, does nothing."""
        io, model = self._io, self._tasks.get(action.subject)
        if action.move == "submit":
            await self._submit(action)
        elif not model:
            return
        elif action.move == "give-back" or self._kept_waiting(model):
            await self._give_back(model, action.fields.get("kept", 0))
        elif action.move == "again":
            if model.final and (model.final["n"] < model.checker.due("") or model.held):
                await io.send(model.checker, model.final)
        elif not model.awaiting:
            if action.move == "statement":
                await self._state(model, action.fields["revision"])
            if action.move in ("statement", "report"):
                await self._report(model)
        elif action.skip or action.sender != "provider":
            other = PROVIDERS[model.checker.talk.part == "member"]
            senders: dict[str, Part] = {"other": other, "stranger": "stranger"}
            body = io.compose(model.checker, action.move, action.fields, action.skip)
            if body["n"] >= 0:
                await io.send(model.checker, body, senders.get(action.sender))
        elif action.move == "wait" and "wait" in POINTS[model.awaiting][1]:
            await io.say(model.checker, "wait")
        elif action.move in REPLIES:
            await self._answer(model, action)

    def _kept_waiting(self, model: ModelTask) -> bool:
        """On a slow machine, so long that the seeker might soon give up, as it may."""
        return bool(model.awaiting) and self._io.clock() - model.since > self._coalition.timeouts.reply / 2

    async def _submit(self, action: Action) -> None:
        if sum(bool(each.awaiting) for each in self._tasks.values()) < AT_ONCE:
            checker = self._io.open(
                Talk("generated", RESOURCING, PROVIDERS[action.subject % 2], agent_opens=True)
            )
            assert isinstance(checker, AnsweringChecker)
            task = {"id": new_id(), "benefit": BENEFIT, **action.fields}
            model = self._tasks[action.subject] = ModelTask(task, checker, since=self._io.clock())
            self._check(model, await self._io.give_task(checker, task))

    async def _answer(self, model: ModelTask, action: Action) -> None:
        io, checker, move, asked = self._io, model.checker, action.move, model.awaiting
        if move == "question" and action.fields["attribute"] in checker.known.get("told", ()):
            return
        body, sent = io.compose(checker, move, action.fields), io.clock()
        await io.send(checker, body)
        if move not in POINTS[asked or ""][1]:
            await self._expect_doubt(model, move)
            return
        model.final, model.awaiting, model.since = body, None, sent
        if move in ("grant", "alternative"):
            model.offer = body["resource"], body["quantity"]
        if move == "question":
            said = await self._expect(model, "R14", "answer", "withhold")
            if said.fields["attribute"] != body["attribute"]:
                raise Breach(f"it was asked for the {body['attribute']}, and named another attribute", "R14")
        elif move == "alternative":
            await self._expect(model, "R15", "accept", "reject")
        else:
            model.held = model.offer[1] if move == "grant" or (asked, move) == ("accept", "ack") else 0
            await self._report(model)

    async def _expect(self, model: ModelTask, requirement: str, *moves: str) -> Said:
        try:
            said = await self._io.hear(model.checker, *moves)
        except Breach as breach:
            breach.requirement = breach.requirement or requirement
            raise
        self._check(model, said)
        model.awaiting = said.move
        return said

    async def _expect_doubt(self, model: ModelTask, move: str) -> None:
        """After `not-understood` the seeker must release. After a reply out of turn, it may repeat."""
        io, checker, puzzled = self._io, model.checker, move == "not-understood"
        before, requirement = checker.latest.fields if checker.latest else {}, "D14" if puzzled else "D16"
        said = await io.next(
            checker, LONGEST_REPEAT, lambda said: checker.idle(said) and (puzzled or said.fields != before)
        )
        if not said:
            raise NoReply(f"it neither repeated nor released after {move}", requirement)
        if said.move != "release" and said.fields != before:
            raise Breach(f"it met {move} with {said.move}", requirement)
        if said.move == "release":
            await self._serve(model, said)
        await self._give_back(model, 0)

    def _check(self, model: ModelTask, said: Said) -> None:
        if SECRET in model.checker.known.get("told", ()):
            raise Breach(f"it told the {SECRET}", "R16")
        if breach := said.mislabelled(RESOURCING):
            self._io.warnings.append(breach)

    async def _serve(self, model: ModelTask, said: Said, kept: int = 0) -> None:
        """Answer what a seeker may say when its dialogue has been decided."""
        refused = not (model.held or model.released)
        if said.move != "release" and not (said.move == "why" and refused):
            raise Breach(f"it sent {said.move}, where nothing called for one", "D5")
        model.checker.judge(said)
        self._check(model, said)
        if said.move == "why":
            await self._io.say(model.checker, "explain", cause="none")
        else:
            model.released = True
            await self._io.say(model.checker, "ack", kept=kept)

    async def _command(self, model: ModelTask, move: str, kept: int = 0, **fields: object) -> Body:
        """The task's outcome. Its dialogue is served meanwhile, since the answer may wait for that."""
        io, checker, command = self._io, model.checker, self._io.opening(COMMAND)
        await io.say(command, move, **fields)
        while True:
            await io.until(
                lambda: any(not each.idle(said) for each in (command, checker) for said in each.inbox),
                LONGEST_REPEAT + io.session.reply_timeout,
            )
            if not (said := await io.next(checker, 0)):
                break
            await self._serve(model, said, kept)
        outcomes = (await io.hear(command, "outcomes")).fields["tasks"]
        io.retire(command)
        if [each["id"] for each in outcomes] != [model.task["id"]]:
            raise Breach(f"its answer to {move} is not about that one task", "K3")
        return dict(outcomes[0])

    async def _give_back(self, model: ModelTask, kept: int) -> None:
        owed = not model.released and (model.held or model.awaiting in ("request", "answer", "accept"))
        if not model.given_back:
            model.held, model.awaiting, model.given_back = min(kept, model.held), None, True
        await self._command(model, "give-back", model.held, task=model.task["id"])
        if owed and not model.released:
            said = await self._io.next(model.checker, 2 * self._io.session.reply_timeout)
            if not said:
                raise NoReply("it answered give-back, and did not release the task's dialogue", "K4")
            await self._serve(model, said, model.held)
        await self._report(model)

    async def _report(self, model: ModelTask) -> None:
        outcome = await self._command(model, "report", tasks=[model.task["id"]])
        provider = self._io.session.voice(model.checker.talk.part).account
        grants = [{"provider": provider, "resource": model.offer[0], "quantity": model.held}] * bool(
            model.held
        )
        if not fits(outcome["grants"], grants):
            raise Breach(
                f"it reports {outcome['grants']}, and holds {grants}", "T4" if model.revision else "K3"
            )
        if model.held and model.released and not model.given_back:
            raise Breach("it released units that it still reports", "K3")

    async def _state(self, model: ModelTask, revision: int) -> None:
        if not model.held or model.given_back:
            return
        booked = model.offer[1]
        quantity = booked * (REVISIONS - revision) // REVISIONS
        number = next(number for number, each in self._tasks.items() if each is model) + 1
        statement = {
            "dialogue": model.checker.id,
            "booking": number,
            "revision": revision,
            "quantity": quantity,
        }
        news = self._io.opening(Talk("news", BOOKING, model.checker.talk.part))
        await self._io.say(news, "update", statements=[{**statement, "cut": booked - quantity}])
        await self._io.hear(news, "ack")
        self._io.retire(news)
        if revision > model.revision:
            model.revision, model.held = revision, quantity
