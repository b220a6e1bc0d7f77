"""One case's messages: sends them, sorts what comes back into dialogues, and keeps the transcript."""

import asyncio
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sutler.agents.conformance.checkers import (
    PERFORMATIVES,
    AnsweringChecker,
    Body,
    Checker,
    LessonsChecker,
    OpeningChecker,
    Said,
    SharingChecker,
)
from sutler.agents.conformance.news import REPLIES, News
from sutler.agents.conformance.session import Session
from sutler.agents.conformance.verdicts import Breach, NoReply, TranscriptLine
from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.script import ABSENT, Part, Talk
from sutler.protocols.consult import CONSULT
from sutler.protocols.control import CONTROL
from sutler.protocols.lessons import LESSONS
from sutler.protocols.resourcing import RESOURCING

QUIET = 0.3
"""Seconds of silence that count as no reply, once the agent has answered a later message."""
LONGEST_REPEAT = 10.0
"""Seconds within which an opener repeats a message, and a seeker answers a command."""
LONGEST_LINE = 600
COMMAND = Talk("command", CONTROL, "self")
_MARKERS = {
    "provider": Talk("marker", RESOURCING),
    "seeker": Talk("marker", CONTROL, "self"),
    "coordinator": Talk("marker", CONSULT),
}


def new_id() -> str:
    return f"kit-{secrets.token_hex(6)}"


class CaseIO:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.clock = asyncio.get_running_loop().time
        self.checkers: list[Checker] = []
        self.chat: list[str] = []
        """What the owner has been told."""
        self.transcript: list[TranscriptLine] = []
        self.news = News()
        self.warnings: list[Breach] = []
        """Faults that are harmless, whatever requirement they break."""
        self.actions: list[Any] = []
        """Those that a generated run has played."""
        self.counted = False
        """Whether the latest count of stock could have shown a loss."""
        self._began = self.clock()
        self._recording = True

    def open(self, talk: Talk) -> Checker:
        if talk.protocol.transitions and not talk.agent_opens:
            return self.opening(talk)
        notices = LessonsChecker if talk.protocol is LESSONS else SharingChecker
        checker = (
            AnsweringChecker(talk)
            if talk.protocol.transitions
            else notices(talk, new_id(), self.session.address)
        )
        self.checkers.append(checker)
        return checker

    def opening(self, talk: Talk) -> OpeningChecker:
        checker = OpeningChecker(talk, new_id(), self.session.address, self.session.coalition.attributes)
        self.checkers.append(checker)
        return checker

    async def say(self, checker: Checker, move: str, /, **fields: Any) -> None:
        await self.send(checker, self.compose(checker, move, fields))

    def compose(self, checker: Checker, move: str, fields: Body, skip: int = 0) -> Body:
        envelope = {
            "protocol": checker.talk.protocol.name,
            "dialogue": checker.id,
            "n": checker.due(move) + skip,
        }
        return {
            name: value for name, value in {**envelope, "move": move, **fields}.items() if value is not ABSENT
        }

    async def send(self, checker: Checker, body: Body, by: Part | None = None, metadata: bool = True) -> None:
        part = by or checker.talk.part
        if body.get("move") != "release":
            await self.session.keep_to_rate(part)
        checker.sending(body, part)
        self.post(part, checker.address, body, metadata)

    def post(self, part: Part, address: str, body: Body | str, metadata: bool = True) -> None:
        form = {}
        if isinstance(body, dict) and metadata:
            form = {
                "performative": PERFORMATIVES.get(
                    (str(body.get("protocol")), body.get("move", "")), "inform"
                ),
                "protocol": str(body.get("protocol", "")),
                "_thread_node": "".join(filter(str.isprintable, str(body.get("dialogue", "")))),
            }
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        voice = self.session.voice(part)
        self._record(f"kit as {voice.account}", self.session.name, text)
        voice.send(address, text, form)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Take mail until the condition holds, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._sort(Said(await self.session.mail.get()))
        return bool(condition())

    async def next(
        self, checker: Checker, seconds: float, idle: Callable[[Said], bool] | None = None
    ) -> Said | None:
        """The dialogue's next message that tells something new, not yet judged."""
        idle = idle or checker.idle

        def news() -> bool:
            while checker.inbox and idle(checker.inbox[0]):
                checker.inbox.popleft()
            return bool(checker.inbox)

        return checker.inbox.popleft() if await self.until(news, seconds) else None

    async def hear(self, checker: Checker, *moves: str) -> Said:
        """The next message, which must be one of `moves`."""
        said = await self.next(checker, self.session.reply_timeout)
        if said is None:
            raise NoReply(
                f"expected {' or '.join(moves)}, but nothing came in {self.session.reply_timeout:g} s"
            )
        if said.move not in moves:
            raise Breach(f"expected {' or '.join(moves)}, but got {said.move}")
        checker.judge(said)
        return said

    async def told(self, part: Part, kind: str, expected: Any, requirement: str | None = None) -> Any:
        """The record in the agent's news that fits."""
        seconds = 2 * self.session.reply_timeout
        if not await self.until(lambda: self.news.find(part, kind, expected), seconds):
            raise NoReply(f"no news came in {seconds:g} s with {expected!r} among its {kind}", requirement)
        return self.news.find(part, kind, expected)

    async def give_task(self, checker: AnsweringChecker, task: Body) -> Said:
        """Have a seeker rehearse the task with the checker's provider. The result is its request."""
        self.session.quantities.add(str(task["quantity"]))
        command, checker.task = self.opening(COMMAND), task
        await self.say(
            command, "submit", tasks=[task], rehearse=self.session.voice(checker.talk.part).account
        )
        await self.hear(command, "done")
        try:
            request = await self.hear(checker, "request")
        except NoReply as silence:
            silence.requirement = "K3"
            raise
        if checker.reused:
            raise Breach("it reused the id of an earlier dialogue", "D2")
        if request.fields.get("priority") not in (None, task["priority"]):
            self.warnings.append(Breach("its request has another priority than its task", "R27"))
        return request

    def answer(self, said: Said, move: str) -> None:
        """Reply to a message that belongs to no checker."""
        envelope = {name: said.fields.get(name) for name in ("protocol", "dialogue", "n")}
        self.post(said.letter.part, said.letter.sender, {**envelope, "move": move})

    async def catch_up(self) -> None:
        """Return once the agent has dealt with a later message, and so with all that it was sent."""
        marker = _MARKERS[self.session.role]
        if marker.part not in self.session.voices:
            await self.until(lambda: False, 3 * QUIET)
            return
        with self.off_the_record():
            checker = self.opening(marker)
            await self.say(checker, "release")
        await self.until(lambda: checker.inbox, self.session.reply_timeout / 2)
        self.retire(checker)

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        before, self._recording = self._recording, False
        try:
            yield
        finally:
            self._recording = before

    def retire(self, checker: Checker) -> None:
        self.checkers.remove(checker)
        if checker.id:
            self.session.finished.add(checker.id)

    async def release(self, checker: OpeningChecker) -> None:
        """Close a dialogue that the kit opened. Whatever else the agent has said in it is still judged."""
        if checker.released and not checker.inbox:
            self.retire(checker)
            return
        may_hold = checker.sent and checker.addressable and checker.talk.part != "stranger"
        if checker.served or may_hold:
            await self.say(checker, "release")

        def confirmed() -> bool:
            return any((said.move, said.n) == ("ack", checker.sent[-1]["n"]) for said in checker.inbox)

        unconfirmed = checker.served and not await self.until(confirmed, self.session.reply_timeout)
        self.retire(checker)
        if unconfirmed:
            raise NoReply(f"release got no ack, so dialogue {checker.id} may still hold something", "D7")
        for said in checker.inbox if checker.served and checker.addressable else ():
            if not checker.idle(said):
                checker.judge(said)

    async def close(self) -> None:
        """Give back every task and release every dialogue. Only then is any breach raised."""
        breaches: list[Breach] = []
        tasks = dict.fromkeys(
            checker.task["id"]
            for checker in self.checkers
            if isinstance(checker, AnsweringChecker) and checker.task
        )
        self.news.unanswered = None
        await self._leave_queue()
        for checker in [checker for checker in self.checkers if not isinstance(checker, OpeningChecker)]:
            self.retire(checker)
            if checker.latest and checker.latest.move == "release":
                self._acknowledge(checker.latest)
        for task in tasks:
            command = self.opening(COMMAND)
            await self.say(command, "give-back", task=task)
            if not await self.next(command, self.session.reply_timeout):
                breaches.append(NoReply(f"give-back of task {task} was not confirmed", "K4"))
        for opening in [checker for checker in self.checkers if isinstance(checker, OpeningChecker)]:
            try:
                await self.release(opening)
            except Breach as breach:
                breaches.append(breach)
        if breaches:
            raise breaches[0]

    async def _leave_queue(self) -> None:
        for checker in list(self.checkers):
            if places := [place for body in checker.sent for place in body.get("places", ())]:
                leaving = self.opening(checker.talk)
                await self.say(leaving, "amend", places=[{**place, "quantity": 0} for place in places])
                await self.next(leaving, self.session.reply_timeout)
                self.retire(leaving)

    def _sort(self, said: Said) -> None:
        """Mail that is no part of a case may be the coalition's real business, and is left unanswered."""
        letter = said.letter
        if letter.sender.partition("/")[0] != self.session.address:
            return
        if self.session.fixture and said.fields.get("protocol") == BOOKING.name and self._take_news(said):
            return
        if checker := self._find(said):
            checker.inbox.append(said)
            self.session.heard = True
            if isinstance(checker, OpeningChecker) and said.move != "not-understood":
                checker.served = True
        elif letter.part == "owner":
            self.chat.append(letter.body)
        elif said.fields or letter.part == "peer":
            self._tidy(said)
            return
        if not checker or checker.talk.name != "marker":
            self._record_heard(said)

    def _take_news(self, said: Said) -> bool:
        """The result is whether the agent opened the dialogue, in which case it has been dealt with."""
        if said.move in ("amend", "update", "amended"):
            self.news.heard.append(said)
        if said.move not in REPLIES:
            return False
        self._record_heard(said)
        if self.news.unanswered is None:
            self.answer(said, REPLIES[said.move])
        else:
            self.news.unanswered.append(said)
        return True

    def _record_heard(self, said: Said) -> None:
        account = self.session.voices[said.letter.part].account
        self._record(self.session.name, f"kit as {account}", said.letter.body)

    def _find(self, said: Said) -> Checker | None:
        stale = said.dialogue in self.session.finished
        claimant = next((checker for checker in self.checkers if checker.claims(said)), None)
        reused = stale or claimant is not None
        for checker in self.checkers:
            if (
                isinstance(checker, AnsweringChecker)
                and checker.awaits(said)
                and (checker.task or not reused)
            ):
                checker.id, checker.address, checker.reused = said.dialogue, said.letter.sender, reused
                return checker
        if claimant or stale or said.move != "not-understood":
            return claimant
        garbled = (
            checker for checker in self.checkers if isinstance(checker, OpeningChecker) and checker.garbled
        )
        return next((checker for checker in garbled if checker.listener == said.letter.part), None)

    def _tidy(self, said: Said) -> None:
        if said.move == "request" and str(said.fields.get("quantity")) in self.session.quantities:
            self.session.finished.add(said.dialogue)
        elif said.move == "release" and (said.dialogue in self.session.finished or self.session.fixture):
            self._acknowledge(said)

    def _acknowledge(self, release: Said) -> None:
        with self.off_the_record():
            self.answer(release, "ack")

    def _record(self, sender: str, recipient: str, body: str) -> None:
        if self._recording:
            cut = (
                body
                if len(body) <= LONGEST_LINE
                else f"{body[: LONGEST_LINE // 2]}… ({len(body.encode())} bytes)"
            )
            self.transcript.append(
                TranscriptLine(round(self.clock() - self._began, 3), sender, recipient, cut)
            )
