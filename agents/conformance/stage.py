"""One case's messages: sends them, sorts what comes back into dialogues, and keeps the transcript."""

import asyncio
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sutler.agents.conformance.referees import Answering, Body, Opening, Referee, Said, Sharing
from sutler.agents.conformance.venue import Venue
from sutler.agents.conformance.verdicts import Breach, Line, NoReply
from sutler.protocols.cases.script import ABSENT, Part, Talk
from sutler.protocols.codec import PROTOCOLS
from sutler.protocols.consult import CONSULT
from sutler.protocols.control import CONTROL
from sutler.protocols.moves import name_of
from sutler.protocols.resourcing import RESOURCING

QUIET = 0.3
"""Seconds of silence that count as no reply, once the agent has answered a later message."""
LONGEST_LINE = 600
PERFORMATIVES = {
    name_of(move): move.performative for protocol in PROTOCOLS.values() for move in protocol.moves
}
COMMAND = Talk("command", CONTROL, "self")
_MARKERS = {
    "provider": Talk("marker", RESOURCING),
    "seeker": Talk("marker", CONTROL, "self"),
    "coordinator": Talk("marker", CONSULT),
}


def new_id() -> str:
    return f"kit-{secrets.token_hex(6)}"


class Stage:
    def __init__(self, venue: Venue) -> None:
        self.venue = venue
        self.clock = asyncio.get_running_loop().time
        self.referees: list[Referee] = []
        self.chat: list[str] = []
        """What the owner has been told."""
        self.transcript: list[Line] = []
        self.counted = False
        """Whether the latest count of stock could have shown a loss."""
        self._began = self.clock()
        self._recording = True

    def open(self, talk: Talk) -> Referee:
        if talk.protocol.transitions and not talk.agent_opens:
            return self.opening(talk)
        referee = (
            Answering(talk) if talk.protocol.transitions else Sharing(talk, new_id(), self.venue.address)
        )
        self.referees.append(referee)
        return referee

    def opening(self, talk: Talk) -> Opening:
        referee = Opening(talk, new_id(), self.venue.address, self.venue.coalition.attributes)
        self.referees.append(referee)
        return referee

    async def say(self, referee: Referee, move: str, /, **fields: Any) -> None:
        await self.send(referee, self.compose(referee, move, fields))

    def compose(self, referee: Referee, move: str, fields: Body, skip: int = 0) -> Body:
        envelope = {
            "protocol": referee.talk.protocol.name,
            "dialogue": referee.id,
            "n": referee.due(move) + skip,
        }
        return {
            name: value for name, value in {**envelope, "move": move, **fields}.items() if value is not ABSENT
        }

    async def send(self, referee: Referee, body: Body, by: Part | None = None, metadata: bool = True) -> None:
        if body.get("move") != "release":
            await self.venue.keep_to_rate()
        part = by or referee.talk.part
        referee.sending(body, part)
        self.post(part, referee.address, body, metadata)

    def post(self, part: Part, address: str, body: Body | str, metadata: bool = True) -> None:
        form = {}
        if isinstance(body, dict) and metadata:
            form = {
                "performative": PERFORMATIVES.get(body.get("move", ""), "inform"),
                "protocol": str(body.get("protocol", "")),
                "_thread_node": str(body.get("dialogue", "")),
            }
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        voice = self.venue.voice(part)
        self._record(f"kit as {voice.account}", self.venue.name, text)
        voice.send(address, text, form)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Take mail until the condition holds, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    self._sort(Said(await self.venue.mail.get()))
        return bool(condition())

    async def next(
        self, referee: Referee, seconds: float, idle: Callable[[Said], bool] | None = None
    ) -> Said | None:
        """The dialogue's next message that tells something new, not yet judged."""
        idle = idle or referee.idle

        def news() -> bool:
            while referee.inbox and idle(referee.inbox[0]):
                referee.inbox.popleft()
            return bool(referee.inbox)

        return referee.inbox.popleft() if await self.until(news, seconds) else None

    async def hear(self, referee: Referee, *moves: str) -> Said:
        """The next message, which must be one of `moves`."""
        said = await self.next(referee, self.venue.patience)
        if said is None:
            raise NoReply(f"expected {' or '.join(moves)}, but nothing came in {self.venue.patience:g} s")
        if said.move not in moves:
            raise Breach(f"expected {' or '.join(moves)}, but got {said.move}")
        referee.judge(said)
        return said

    async def catch_up(self) -> None:
        """Return once the agent has dealt with a later message, and so with all that it was sent."""
        marker = _MARKERS[self.venue.role]
        if marker.part not in self.venue.voices:
            await self.until(lambda: False, 3 * QUIET)
            return
        with self.off_the_record():
            referee = self.opening(marker)
            await self.say(referee, "release")
        await self.until(lambda: referee.inbox, self.venue.patience / 2)
        self.retire(referee)

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        self._recording = False
        try:
            yield
        finally:
            self._recording = True

    def retire(self, referee: Referee) -> None:
        self.referees.remove(referee)
        self.venue.finished.add(referee.id)

    async def release(self, referee: Opening) -> None:
        """Close a dialogue that the kit opened. Whatever else the agent has said in it is still judged."""
        may_hold = referee.sent and referee.addressable and referee.talk.part != "stranger"
        if referee.served or may_hold:
            await self.say(referee, "release")

        def confirmed() -> bool:
            return any((said.move, said.n) == ("ack", referee.sent[-1]["n"]) for said in referee.inbox)

        unconfirmed = referee.served and not await self.until(confirmed, self.venue.patience)
        self.retire(referee)
        if unconfirmed:
            raise NoReply(f"release got no ack, so dialogue {referee.id} may still hold something", "D7")
        for said in referee.inbox if referee.served and referee.addressable else ():
            if not referee.idle(said):
                referee.judge(said)

    async def close(self) -> None:
        """Give back every task and release every dialogue. Only then is any breach raised."""
        breaches: list[Breach] = []
        tasks = [referee.task for referee in self.referees if isinstance(referee, Answering) and referee.task]
        for referee in [referee for referee in self.referees if not isinstance(referee, Opening)]:
            self.retire(referee)
            if referee.latest and referee.latest.move == "release":
                self._acknowledge(referee.latest)
        for task in tasks:
            command = self.opening(COMMAND)
            await self.say(command, "give-back", task=task["id"])
            if not await self.next(command, self.venue.patience):
                breaches.append(NoReply(f"give-back of task {task['id']} was not confirmed", "K4"))
        for opening in [referee for referee in self.referees if isinstance(referee, Opening)]:
            try:
                await self.release(opening)
            except Breach as breach:
                breaches.append(breach)
        if breaches:
            raise breaches[0]

    def _sort(self, said: Said) -> None:
        """Mail that is no part of a case may be the coalition's real business, and is left unanswered."""
        letter = said.letter
        if letter.sender.partition("/")[0] != self.venue.address:
            return
        if referee := self._find(said):
            referee.inbox.append(said)
            self.venue.heard = True
            if isinstance(referee, Opening) and said.move != "not-understood":
                referee.served = True
        elif letter.part == "owner":
            self.chat.append(letter.body)
        elif said.fields or letter.part == "peer":
            self._tidy(said)
            return
        if not referee or referee.talk.name != "marker":
            self._record(self.venue.name, f"kit as {self.venue.voices[letter.part].account}", letter.body)

    def _find(self, said: Said) -> Referee | None:
        stale = said.dialogue in self.venue.finished
        claimant = next((referee for referee in self.referees if referee.claims(said)), None)
        reused = stale or claimant is not None
        for referee in self.referees:
            if isinstance(referee, Answering) and referee.awaits(said) and (referee.task or not reused):
                referee.id, referee.address, referee.reused = said.dialogue, said.letter.sender, reused
                return referee
        if claimant or stale or said.move != "not-understood":
            return claimant
        garbled = (referee for referee in self.referees if isinstance(referee, Opening) and referee.garbled)
        return next((referee for referee in garbled if referee.listener == said.letter.part), None)

    def _tidy(self, said: Said) -> None:
        if said.move == "request" and str(said.fields.get("quantity")) in self.venue.quantities:
            self.venue.finished.add(said.dialogue)
        elif said.move == "release" and (said.dialogue in self.venue.finished or self.venue.fixture):
            self._acknowledge(said)

    def _acknowledge(self, release: Said) -> None:
        envelope = {name: release.fields.get(name) for name in ("protocol", "dialogue", "n")}
        with self.off_the_record():
            self.post(release.letter.part, release.letter.sender, {**envelope, "move": "ack"})

    def _record(self, sender: str, recipient: str, body: str) -> None:
        if self._recording:
            cut = (
                body
                if len(body) <= LONGEST_LINE
                else f"{body[: LONGEST_LINE // 2]}… ({len(body.encode())} bytes)"
            )
            self.transcript.append(Line(round(self.clock() - self._began, 3), sender, recipient, cut))
