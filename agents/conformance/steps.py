"""Plays the steps that cases for every role share. `role_steps` adds the rest."""

import json
import time
from collections import ChainMap
from collections.abc import Callable, Collection
from functools import singledispatchmethod
from typing import Any

from sutler.agents.conformance.case_io import LONGEST_REPEAT, QUIET, CaseIO, new_id
from sutler.agents.conformance.checkers import (
    PEERS_VALUE,
    AnsweringChecker,
    Checker,
    NoticeChecker,
    OpeningChecker,
    Said,
    SharingChecker,
    fits,
    spell,
)
from sutler.agents.conformance.discovery import first_values
from sutler.agents.conformance.fixture import provider_file
from sutler.agents.conformance.generated import play_generated
from sutler.agents.conformance.news import REPLIES
from sutler.agents.conformance.provider_model import LAPSE_MARGIN
from sutler.agents.conformance.verdicts import Breach, NoReply, OffCourse, Skip
from sutler.protocols.cases import script
from sutler.protocols.cases.script import SILENCE, Case, Known, Talk
from sutler.protocols.codec import MAX_DIALOGUE_ID


class StepPlayer:
    """One play of one case."""

    def __init__(self, io: CaseIO, case: Case) -> None:
        self.io, self.session, self._case = io, io.session, case
        talks = dict.fromkeys(step.talk for step in case.steps if hasattr(step, "talk"))
        stand_ins = [
            step.by for step in case.steps if isinstance(step, script.Send | script.Repeat) and step.by
        ]
        for part in [*(talk.part for talk in talks), *stand_ins]:
            self.session.voice(part)  # skips the case before it has begun
        self._checkers: dict[Talk, Checker] = {talk: io.open(talk) for talk in talks}
        self._answers = first_values(self.session.coalition)
        now, member = time.time(), self.session.voices.get("member")
        self._known: dict[str, Any] = {
            "resource": self.session.coalition.resources[0],
            "quantity": 1,
            "facts": self._answers,
            "attribute": next(iter(self._answers), "purpose"),
            "dialogue": next((checker.id for checker in self._checkers.values()), ""),
            "member": self.session.coalition.address(member.account) if member else "",
            "provider": member.account if member else "",
            "longest id": new_id().ljust(MAX_DIALOGUE_ID, "d"),
            "unprintable id": f"{new_id()}\n",
            "question": f"This is conformance test {new_id()}. Do you approve?",
            "epoch": now,
            "newer epoch": now + 1e-4,
            "peer's value": PEERS_VALUE,
        }

    def _resolve(self, value: Any, checker: Checker | None) -> Any:
        if isinstance(value, dict):
            return {key: self._resolve(item, checker) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._resolve(item, checker) for item in value)
        if not isinstance(value, Known):
            return value
        checker = self._checkers[value.talk] if value.talk else checker
        known = ChainMap({"id": checker.id}, checker.known, self._known) if checker else ChainMap(self._known)
        if value.name == "value":
            return self._answers.get(known["attribute"], "rescue")
        if value.name == "cause by policy":
            return "policy" if provider_file(self.session.coalition).get("explain") else "none"
        if value.name == "untold":
            return self._untold(known.get("told", ()))
        if value.name not in known:
            raise Skip(f"there is no {value.name} to use")
        return known[value.name]

    def _untold(self, told: Collection[str]) -> str:
        """An attribute that the seeker hasn't given."""
        name = next((name for name in self._answers if name not in told), None)
        if name is None:
            raise OffCourse("the seeker left no fact to ask for")
        return name

    def _check_level(self, checker: Checker, said: Said) -> None:
        """Raise `Breach` if a message in a case of the full level doesn't show that level."""

    @singledispatchmethod
    async def play(self, step: object) -> None:
        await self._play_for_role(step)

    async def _play_for_role(self, step: object) -> None:
        """The cases that every responder shares count stock, which only a provider has."""
        if not isinstance(step, script.Count):
            raise NotImplementedError(step)

    @play.register
    async def _send(self, step: script.Send) -> None:
        checker = self._checkers[step.talk]
        fields = self._resolve(dict(step.fields), checker)
        body = self.io.compose(checker, step.move, fields, step.skip)
        if step.size:
            body["pad"] = "x" * (
                step.size - len(json.dumps({**body, "pad": ""}, ensure_ascii=False).encode())
            )
        self.io.news.heard.clear()
        await self.io.send(checker, body, step.by, step.metadata)

    @play.register
    async def _raw(self, step: script.Raw) -> None:
        checker = self._checkers[step.talk]
        checker.sending({}, step.talk.part)
        self.io.post(step.talk.part, checker.address, step.body)

    @play.register
    async def _repeat(self, step: script.Repeat) -> None:
        checker = self._checkers[step.talk]
        bodies = [body for index, body in enumerate(checker.sent) if body not in checker.sent[:index]]
        await self.io.send(checker, bodies[-1 - step.back], step.by)

    @play.register
    async def _expect(self, step: script.Expect) -> None:
        checker = self._checkers[step.talk]
        if isinstance(checker, NoticeChecker):
            await self._expect_among(checker, step)
            return
        expected = self._resolve(dict(step.fields), checker)
        idle = (lambda _: False) if "wait" in step.moves else None
        said = await self._listen(checker, (*step.moves, *step.tolerate), idle)
        move = self._permit(said, checker, step.moves, step.tolerate, step.cites)
        if step.want and move != step.want:
            raise OffCourse(f"needs {step.want}, and the agent chose {move}, as it may")
        if said and move in step.moves and not fits(said.fields, expected):
            raise Breach(f"expected {move} with {spell(expected)}")
        if said and self._case.feature == "full":
            self._check_level(checker, said)

    async def _expect_among(self, checker: Checker, step: script.Expect) -> None:
        """Notices can come unasked, so others may precede the expected one."""
        end = self.io.clock() + self.session.reply_timeout
        while said := await self.io.next(checker, end - self.io.clock()):
            checker.judge(said)
            known = said.move in step.moves and said.fields.get("series") == step.fields.get("series")
            if known and fits(said.fields, self._resolve(dict(step.fields), checker)):
                return
        wanted = {
            key: checker.known.get(item.name, item.name) if isinstance(item, Known) else item
            for key, item in step.fields.items()
        }
        raise NoReply(f"no {step.moves[0]} with {spell(wanted)} came in {self.session.reply_timeout:g} s")

    @play.register
    async def _again(self, step: script.Again) -> None:
        checker = self._checkers[step.talk]
        if isinstance(checker, OpeningChecker):
            before, idle = checker.replies[checker.sent[-1]["n"]], checker.idle
        else:
            assert checker.latest
            before = checker.latest.fields

            def idle(said: Said) -> bool:
                return checker.idle(said) and said.fields != before

        said = await self._listen(checker, step.tolerate, idle)
        if said and said.fields == before:
            if isinstance(checker, OpeningChecker):
                checker.judge(said)
        elif said and said.move == before["move"]:
            raise Breach(f"its second {said.move} differs from its first")
        else:
            self._permit(said, checker, (f"the same {before['move']} again", *step.unless), step.tolerate)

    @play.register
    async def _quiet(self, step: script.Quiet) -> None:
        checker = self._checkers[step.talk]
        unserved = isinstance(checker, OpeningChecker) and not checker.latest  # then even `wait` is too much
        said = await self._listen(checker, (SILENCE,), (lambda _: False) if unserved else None)
        self._permit(said, checker, (SILENCE,), step.tolerate)

    @play.register
    async def _finish(self, step: script.Finish) -> None:
        checker, moves = self._checkers[step.talk], ("why", "release", SILENCE)
        move = self._permit(await self._listen(checker, moves), checker, moves)
        if move == "why":
            await self.io.say(checker, "explain", cause="none")
        elif move == "release":
            await self.io.say(checker, "ack")

    async def _listen(
        self, checker: Checker, moves: tuple[str, ...], idle: Callable[[Said], bool] | None = None
    ) -> Said | None:
        """An opener's next move may wait on a timer of its own, and gets twice the time."""
        if SILENCE not in moves:
            seconds = self.session.reply_timeout * (1 + checker.talk.agent_opens)
            promised = LONGEST_REPEAT if "outcomes" in moves else 0
            return await self.io.next(checker, seconds + promised, idle)
        await self.io.catch_up()
        return await self.io.next(checker, QUIET, idle)

    def _permit(
        self,
        said: Said | None,
        checker: Checker,
        moves: tuple[str, ...],
        tolerate: tuple[str, ...] = (),
        cites: str | None = None,
    ) -> str:
        move = said.move if said else SILENCE
        complaint = f"expected {' or '.join(moves)}, but got {move}"
        if move in tolerate:
            self.io.warnings.append(Breach(complaint))
        elif move not in moves:
            gave_up = move == "release" and isinstance(checker, AnsweringChecker)
            raise (Breach if said else NoReply)(complaint, "D18" if gave_up else cites)
        if said:
            checker.judge(said)
        return move

    @play.register
    async def _labelled(self, step: script.Labelled) -> None:
        said = self._checkers[step.talk].latest
        assert said
        if breach := said.mislabelled(step.talk.protocol):
            raise breach

    @play.register
    async def _lapse(self, step: script.Lapse) -> None:
        seconds = getattr(self.session.coalition.timeouts, step.timeout)
        await self.io.until(lambda: False, seconds + LAPSE_MARGIN)
        for checker in self._checkers.values():
            if isinstance(checker, SharingChecker):
                checker.inbox.clear()
            elif isinstance(checker, OpeningChecker) and step.timeout == "offer":
                checker.held.clear()

    @play.register
    async def _generate(self, step: script.Generate) -> None:
        await play_generated(self.io, step, full=self._case.feature == "full")

    @play.register
    async def _shows(self, step: script.Shows) -> None:
        checker = self._checkers[step.talk]
        said = checker.latest or await self.io.next(checker, self.session.reply_timeout)
        shown = said.fields.get(step.field) if said else None
        if step.value not in (shown, type(shown)):
            raise Skip(f"needs `{step.field}`, which the agent left out, as it may")

    @play.register
    async def _told(self, step: script.Told) -> None:
        expected = self._resolve(step.record, None)
        if step.never:
            await self.io.catch_up()
            if await self.io.until(lambda: self.io.news.find(step.part, step.kind, expected), QUIET):
                raise Breach(f"its news should have had nothing like {expected!r}")
            return
        record = await self.io.told(step.part, step.kind, expected)
        if step.kind == "statements" and record.get("ask"):
            self._known["serial"] = record["ask"]["serial"]

    @play.register
    async def _deaf(self, step: script.Deaf) -> None:
        self.io.news.unanswered = []

    @play.register
    async def _persists(self, step: script.Persists) -> None:
        await self.io.until(lambda: False, self.session.coalition.timeouts.reply + LAPSE_MARGIN)
        unanswered = self.io.news.unanswered
        assert unanswered is not None
        earlier = len(unanswered)
        if not await self.io.until(lambda: len(unanswered) > earlier, LONGEST_REPEAT):
            raise NoReply("it stopped repeating its news")
        if any(said.fields != unanswered[0].fields for said in unanswered if said.letter.part == "member"):
            raise Breach("it sent other news while the first was unanswered")
        self.io.news.unanswered = None
        self.io.answer(unanswered[-1], REPLIES[unanswered[-1].move])
