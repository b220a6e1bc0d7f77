"""Plays one case, step by step."""

import random
import re
import time
from collections import ChainMap, Counter
from collections.abc import Callable
from functools import singledispatchmethod
from typing import Any

from sutler.agents.common.context import BURST_SECONDS
from sutler.agents.conformance.referees import PEERS_VALUE, Answering, Opening, Referee, Said, Sharing
from sutler.agents.conformance.stage import COMMAND, PERFORMATIVES, QUIET, Stage, new_id
from sutler.agents.conformance.survey import Survey, first_values, follow, free
from sutler.agents.conformance.verdicts import Breach, Miscount, NoReply, OffCourse, Skip
from sutler.protocols.cases import script
from sutler.protocols.cases.script import SILENCE, Case, Known, Talk
from sutler.protocols.tasks import Facts

BENEFIT = 1e9
"""Of the kit's tasks: enough that no seeker finds one not worth its while."""
LAPSE_MARGIN = 0.5
LONGEST_FLOOD = 10.0


def fits(actual: Any, expected: Any) -> bool:
    """Whether a value is the expected one, apart from any further keys in its objects."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(fits(actual.get(key), item) for key, item in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(fits, actual, expected))
    return bool(actual == expected)


class Performance:
    def __init__(self, stage: Stage, survey: Survey, case: Case) -> None:
        self.stage, self.venue, self._survey, self._case = stage, stage.venue, survey, case
        self.warnings: list[str] = []
        talks = dict.fromkeys(step.talk for step in case.steps if hasattr(step, "talk"))
        stand_ins = [
            step.by for step in case.steps if isinstance(step, script.Send | script.Repeat) and step.by
        ]
        for part in [*(talk.part for talk in talks), *stand_ins]:
            self.venue.voice(part)  # skips the case before it has begun
        self._referees: dict[Talk, Referee] = {talk: stage.open(talk) for talk in talks}
        self._answers = first_values(self.venue.coalition)
        self._watched: tuple[str, Facts, int] | None = None
        """The resource that is counted, the facts with which to ask for it, and what was free at first."""
        now = time.time()
        self._known: dict[str, Any] = {
            "resource": self.venue.coalition.resources[0],
            "quantity": 1,
            "facts": self._answers,
            "attribute": next(iter(self._answers), "purpose"),
            "dialogue": next((referee.id for referee in self._referees.values()), ""),
            "member": self.venue.coalition.address(voice.account)
            if (voice := self.venue.voices.get("member"))
            else "",
            "question": f"This is conformance test {new_id()}. Do you approve?",
            "epoch": now,
            "newer epoch": now + 1e-4,
            "peer's value": PEERS_VALUE,
        }

    def _resolve(self, value: Any, referee: Referee) -> Any:
        if isinstance(value, dict):
            return {key: self._resolve(item, referee) for key, item in value.items()}
        if isinstance(value, list):
            return [self._resolve(item, referee) for item in value]
        if not isinstance(value, Known):
            return value
        known = ChainMap(referee.known, self._known)
        if value.name == "value":
            return self._answers.get(known["attribute"], "rescue")
        if value.name == "untold":
            return self._untold(referee)
        if value.name not in known:
            raise Skip(f"there is no {value.name} to use")
        return known[value.name]

    def _untold(self, referee: Referee) -> str:
        """An attribute that the seeker hasn't given."""
        told = referee.known.get("told", ())
        name = next((name for name in self._answers if name not in told), None)
        if name is None:
            raise OffCourse("the seeker left no fact to ask for")
        return name

    @singledispatchmethod
    async def play(self, step: object) -> None:
        raise NotImplementedError(step)

    @play.register
    async def _send(self, step: script.Send) -> None:
        referee = self._referees[step.talk]
        fields = self._resolve(dict(step.fields), referee)
        body = self.stage.compose(referee, step.move, fields, step.skip)
        await self.stage.send(referee, body, step.by, step.metadata)

    @play.register
    async def _raw(self, step: script.Raw) -> None:
        referee = self._referees[step.talk]
        referee.sending({}, step.talk.part)
        self.stage.post(step.talk.part, referee.address, step.body)

    @play.register
    async def _repeat(self, step: script.Repeat) -> None:
        referee = self._referees[step.talk]
        bodies = [body for index, body in enumerate(referee.sent) if body not in referee.sent[:index]]
        await self.stage.send(referee, bodies[-1 - step.back], step.by)

    @play.register
    async def _expect(self, step: script.Expect) -> None:
        referee = self._referees[step.talk]
        if isinstance(referee, Sharing):
            return await self._expect_among(referee, step)
        expected = self._resolve(dict(step.fields), referee)
        idle = (lambda _: False) if "wait" in step.moves else None
        said = await self._listen(referee, (*step.moves, *step.tolerate), idle)
        move = self._permit(said, referee, step.moves, step.tolerate)
        if step.want and move != step.want:
            raise OffCourse(f"needs {step.want}, and the agent chose {move}, as it may")
        if said and move in step.moves and not fits(said.fields, expected):
            raise Breach(f"expected {move} with {_spell(expected)}")
        return None

    async def _expect_among(self, referee: Referee, step: script.Expect) -> None:
        """Notices can come unasked, so others may precede the expected one."""
        end = self.stage.clock() + self.venue.patience
        while said := await self.stage.next(referee, end - self.stage.clock()):
            referee.judge(said)
            known = said.move in step.moves and said.fields["series"] == step.fields["series"]
            if known and fits(said.fields, self._resolve(dict(step.fields), referee)):
                return
        wanted = {
            key: referee.known.get(item.name, item.name) if isinstance(item, Known) else item
            for key, item in step.fields.items()
        }
        raise NoReply(f"no {step.moves[0]} with {_spell(wanted)} came in {self.venue.patience:g} s")

    @play.register
    async def _again(self, step: script.Again) -> None:
        referee = self._referees[step.talk]
        if isinstance(referee, Opening):
            before, idle = referee.replies[referee.sent[-1]["n"]], referee.idle
        else:
            assert referee.latest
            before = referee.latest.fields

            def idle(said: Said) -> bool:
                return referee.idle(said) and said.fields != before

        said = await self._listen(referee, step.tolerate, idle)
        if said and said.fields == before:
            if isinstance(referee, Opening):
                referee.judge(said)
        elif said and said.move == before["move"]:
            raise Breach(f"its second {said.move} differs from its first")
        else:
            self._permit(said, referee, (f"the same {before['move']} again", *step.unless), step.tolerate)

    @play.register
    async def _quiet(self, step: script.Quiet) -> None:
        referee = self._referees[step.talk]
        unserved = isinstance(referee, Opening) and not referee.latest  # then even `wait` is too much
        said = await self._listen(referee, (SILENCE,), (lambda _: False) if unserved else None)
        self._permit(said, referee, (SILENCE,), step.tolerate)

    @play.register
    async def _finish(self, step: script.Finish) -> None:
        referee, moves = self._referees[step.talk], ("why", "release", SILENCE)
        move = self._permit(await self._listen(referee, moves), referee, moves)
        if move == "why":
            await self.stage.say(referee, "explain", cause="none")
        elif move == "release":
            await self.stage.say(referee, "ack")

    async def _listen(
        self, referee: Referee, moves: tuple[str, ...], idle: Callable[[Said], bool] | None = None
    ) -> Said | None:
        """An opener's next move may wait on a timer of its own, and gets twice the patience."""
        if SILENCE not in moves:
            return await self.stage.next(referee, self.venue.patience * (1 + referee.talk.agent_opens), idle)
        await self.stage.catch_up()
        return await self.stage.next(referee, QUIET, idle)

    def _permit(
        self, said: Said | None, referee: Referee, moves: tuple[str, ...], tolerate: tuple[str, ...] = ()
    ) -> str:
        move = said.move if said else SILENCE
        complaint = f"expected {' or '.join(moves)}, but got {move}"
        if move in tolerate:
            self.warnings.append(complaint)
        elif move not in moves:
            gave_up = move == "release" and isinstance(referee, Answering)
            raise (Breach if said else NoReply)(complaint, "D18" if gave_up else None)
        if said:
            referee.judge(said)
        return move

    @play.register
    async def _labelled(self, step: script.Labelled) -> None:
        said = self._referees[step.talk].latest
        assert said
        expected = {"performative": PERFORMATIVES[said.move], "protocol": step.talk.protocol.name}
        if step.talk.protocol.transitions:
            expected["_thread_node"] = said.dialogue
        if not fits(dict(said.letter.metadata), expected):
            raise Breach(f"expected the metadata {_spell(expected)}, but got {_spell(said.letter.metadata)}")

    @play.register
    async def _lapse(self, step: script.Lapse) -> None:
        seconds = getattr(self.venue.coalition.timeouts, step.timeout)
        await self.stage.until(lambda: False, seconds + LAPSE_MARGIN)
        for referee in self._referees.values():
            if isinstance(referee, Sharing):
                referee.inbox.clear()
            elif isinstance(referee, Opening) and step.timeout == "offer":
                referee.held.clear()

    @play.register
    async def _choose(self, step: script.Choose) -> None:
        route = self._survey.route(step.move, step.reply)
        self._known |= {"resource": route.resource, "quantity": route.quantity, "facts": route.facts}
        self._answers = route.answers
        if route.given and route.stock:
            await self._watch(route.given)

    @play.register
    async def _reach(self, step: script.Reach) -> None:
        referee = self._referees[step.talk]
        assert isinstance(referee, Opening)
        if referee is next(iter(self._referees.values())):
            await self._choose(script.Choose(step.move, step.reply))
        await follow(self.stage, referee, self._survey.route(step.move, step.reply), (step.move, step.reply))

    @play.register
    async def _gauge(self, step: script.Gauge) -> None:
        await self._watch(step.resource)

    async def _watch(self, resource: str) -> None:
        if any(isinstance(step, script.Count) for step in self._case.steps):
            self._watched = resource, self._answers, await free(self.stage, resource, self._answers)

    @play.register
    async def _count(self, step: script.Count) -> None:
        if not self._watched or not self._watched[2]:
            if step.needed:
                raise Skip("the provider's stock can't be counted by asking for too much")
            return
        resource, answers, before = self._watched
        held = sum(
            (each.held for each in self._referees.values() if isinstance(each, Opening)), Counter[str]()
        )
        expected = before + step.added - held[resource]
        self.stage.counted = expected > 0
        if (found := await free(self.stage, resource, answers, expected)) != expected:
            raise Miscount(f"{before} {resource} were free, so {expected} should be now, but {found} are")

    @play.register
    async def _flood(self, step: script.Flood) -> None:
        referee, rate, began = self._referees[step.talk], self.venue.coalition.limits.rate, self.stage.clock()
        sent, batch = 0, int(rate)
        with self.stage.off_the_record():
            while not any(said.move == "not-understood" for said in referee.inbox):
                elapsed = self.stage.clock() - began
                if sent > rate * (BURST_SECONDS + elapsed + 1):
                    raise Breach(f"it served {sent} messages in {elapsed:.1f} s")
                if elapsed > LONGEST_FLOOD:
                    raise Skip("the agent is too slow for the limit to be reached")
                referee.inbox.clear()
                for _ in range(batch):
                    referee.sending(referee.sent[0], step.talk.part)
                    self.stage.post(step.talk.part, referee.address, referee.sent[0])
                sent += batch
                if not await self.stage.until(lambda: len(referee.inbox) == batch, self.venue.patience):
                    raise NoReply("some messages of the flood got no reply")
        referee.inbox.clear()

    @play.register
    async def _work(self, step: script.Work) -> None:
        referee, resources = self._referees[step.talk], self.venue.coalition.resources
        assert isinstance(referee, Answering)
        quantity = random.randrange(100_000, 1_000_000)
        self.venue.quantities.add(str(quantity))
        facts = self._answers if step.facts else {}
        task = {
            "id": new_id(),
            "resource": resources[0],
            "quantity": quantity,
            "benefit": BENEFIT,
            "facts": facts,
        }
        self._known |= {"task": task["id"], "quantity": quantity, "fewer": quantity - 1}
        self._known |= {"other resource": resources[-1]} if len(resources) > 1 else {}
        command, referee.task = self.stage.opening(COMMAND), task
        await self.stage.say(command, "submit", tasks=[task], rehearse=self.venue.voice("member").account)
        await self.stage.hear(command, "done")
        try:
            await self.stage.hear(referee, "request")
        except NoReply as silence:
            silence.requirement = "K3"
            raise
        if referee.reused:
            raise Breach("it reused the id of an earlier dialogue", "D2")
        if step.secret in referee.known.get("told", ()):
            raise Breach(f"it volunteered the {step.secret}")

    @play.register
    async def _pushed(self, step: script.Pushed) -> None:
        referee = self._referees[step.talk]
        series, end = referee.known["series"], referee.known["end"]
        # A coordinator may pace its pushes by the number of its followers.
        seconds = min(12.0, 2 + 0.5 * len(self.venue.coalition.named("coordinator")))
        deadline = self.stage.clock() + seconds
        while said := await self.stage.next(referee, deadline - self.stage.clock()):
            referee.judge(said)
            if referee.known["end"] > end:
                return
        await self.stage.say(referee, "catch-up", series=series, start=end)
        await self._expect_among(referee, step.talk.agent("observations", series=series))
        if referee.known["end"] - end < 2:
            raise Skip(f"the coordinator observed too little in {seconds:g} s")
        raise Breach(f"it gained {referee.known['end'] - end} values in {seconds:g} s, and pushed none")

    @play.register
    async def _asked(self, step: script.Asked) -> None:
        def questions() -> list[str]:
            return [text for text in self.stage.chat if self._known["question"] in text]

        if not step.again:
            if not await self.stage.until(questions, self.venue.patience):
                raise NoReply("the owner was not sent the question's text", "C3")
            label = re.search(r"#\d+", questions()[0])
            self._known["label"] = f"{label[0]} " if label else ""
            self.stage.chat.clear()
            return
        await self.stage.catch_up()
        if await self.stage.until(questions, QUIET):
            raise Breach("the owner was interrupted for nothing")

    @play.register
    async def _owner(self, step: script.Owner) -> None:
        self.stage.post("owner", self.venue.address, self._known["label"] + step.text)


def _spell(fields: Any) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in fields.items()) or "none"
