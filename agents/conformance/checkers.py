"""One dialogue as the kit follows it, with the requirements that hold of every message in every case."""

import json
from collections import Counter, deque
from collections.abc import Collection
from typing import Any

import msgspec

from sutler.agents.conformance.session import Letter
from sutler.agents.conformance.verdicts import Breach
from sutler.protocols.cases.lessons import LESSON
from sutler.protocols.cases.samples import DECISIONS
from sutler.protocols.cases.script import Part, Talk
from sutler.protocols.codec import MAX_DIALOGUE_ID, PROTOCOLS, Malformed, decode, move_decoder
from sutler.protocols.moves import name_of
from sutler.protocols.table import Protocol

Body = dict[str, Any]
PERFORMATIVES = {
    (protocol.name, name_of(move)): move.performative
    for protocol in PROTOCOLS.values()
    for move in protocol.moves
}
PEERS_VALUE = 987654.25
"""The only observation that the kit gives a coordinator as a peer, so it shows if it is passed on."""


class Said:
    """A letter, read as leniently as possible so that a faulty one still finds its dialogue."""

    def __init__(self, letter: Letter) -> None:
        self.letter = letter
        try:
            parsed = json.loads(letter.body)
        except (ValueError, RecursionError):
            parsed = None
        self.fields: Body = parsed if isinstance(parsed, dict) else {}
        # A report quotes the move, and JSON can escape a lone surrogate, which can't be printed.
        self.move = str(self.fields.get("move")).encode(errors="replace").decode()
        self.dialogue = str(self.fields.get("dialogue"))
        self.n = whole(self.fields.get("n"))

    def check_schema(self, protocol: Protocol) -> None:
        try:
            decode(protocol, self.letter.body)
            move_decoder(protocol)(self.letter.body)
        except (Malformed, msgspec.ValidationError) as error:
            raise Breach(f"its {self.move} is malformed: {error}", "W1") from None
        if protocol.transitions and self.n is None:
            raise Breach(f"the n of its {self.move} is not written as an integer", "W1")

    def mislabelled(self, protocol: Protocol) -> Breach | None:
        expected = {"performative": PERFORMATIVES[protocol.name, self.move], "protocol": protocol.name}
        if protocol.transitions:
            expected["_thread_node"] = self.dialogue
        if fits(dict(self.letter.metadata), expected):
            return None
        return Breach(f"expected the metadata {spell(expected)}, but got {spell(self.letter.metadata)}", "W3")


def fits(actual: Any, expected: Any) -> bool:
    """Whether a value is the expected one, apart from further keys in its objects. False may be absent."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(fits(actual.get(key), item) for key, item in expected.items())
    if isinstance(expected, tuple):
        return actual in expected
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(fits, actual, expected))
    return bool(actual == expected or (actual is None and expected is False))


def spell(fields: Any) -> str:
    choices = {name: value if isinstance(value, tuple) else (value,) for name, value in fields.items()}
    return ", ".join(f"{name} = {' or '.join(map(repr, each))}" for name, each in choices.items()) or "none"


def whole(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


class Checker:
    def __init__(self, talk: Talk, id: str, address: str) -> None:
        self.talk, self.id, self.address = talk, id, address
        self.listener: Part = talk.part
        self.inbox: deque[Said] = deque()
        self.sent: list[Body] = []
        self.latest: Said | None = None
        self.known: Body = {}

    def claims(self, said: Said) -> bool:
        """Whether the message belongs here."""
        return said.dialogue == self.id and said.letter.part in (self.talk.part, self.listener)

    def due(self, move: str) -> int:
        """The `n` of the kit's next message."""
        return 0

    def sending(self, body: Body, part: Part) -> None:
        self.sent.append(body)

    def idle(self, said: Said) -> bool:
        """Whether the message is one that may come at any time, and tells nothing new."""
        return False

    def judge(self, said: Said) -> None:
        said.check_schema(self.talk.protocol)
        self.latest = said


class OpeningChecker(Checker):
    """The kit opens, and the agent responds."""

    def __init__(self, talk: Talk, id: str, address: str, attributes: Collection[str]) -> None:
        super().__init__(talk, id, address)
        self._attributes = attributes
        self._owed: Counter[int | None] = Counter()
        self._moves: dict[int | None, Body] = {}
        self._request: Body = {}
        self._turn = 0
        self.replies: dict[int | None, Body] = {}
        self.garbled = False
        """Whether the latest message gave the agent no sound envelope to reply in."""
        self.served = False
        self.held: Counter[str] = Counter()

    @property
    def addressable(self) -> bool:
        return 0 < len(self.id) <= MAX_DIALOGUE_ID and self.id.isprintable()

    @property
    def released(self) -> bool:
        """Whether the kit's latest message was a release, and was acknowledged."""
        latest = self.sent[-1] if self.sent else {}
        return (
            latest.get("move") == "release"
            and not self._owed.total()
            and self.latest is not None
            and self.latest.move == "ack"
        )

    def due(self, move: str) -> int:
        return (
            max((n + 1 for n in self._moves if n is not None), default=0) if move == "release" else self._turn
        )

    def sending(self, body: Body, part: Part) -> None:
        super().sending(body, part)
        n, dialogue = whole(body.get("n")), body.get("dialogue")
        self.listener, self.id = part, dialogue if isinstance(dialogue, str) else self.id
        sound = dialogue == self.id and self.addressable and body.get("protocol") == self.talk.protocol.name
        self.garbled = n is None or not sound
        self._owed[n] += 1
        if n not in self.replies:
            self._moves[n] = body

    def idle(self, said: Said) -> bool:
        return said.move == "wait"

    def judge(self, said: Said) -> None:
        if said.letter.part != self.listener:
            raise Breach("the reply went to another resource than the one that asked", "W7")
        if said.move == "not-understood":
            if not isinstance(said.fields.get("reason"), str):
                raise Breach("its not-understood has no reason", "D12")
            if not self.garbled:
                said.check_schema(self.talk.protocol)
        else:
            super().judge(said)
        n = whole(self.sent[-1].get("n")) if self.garbled else said.n
        if not self._owed[n]:
            raise Breach(f"{said.move} with n = {said.n} answers no message that still lacked a reply", "D3")
        if said.move != "wait":
            self._owed[n] -= 1
            if said.move == "ack" and self.sent[-1].get("move") == "release":
                self.held.clear()
            if said.move != "not-understood" and n not in self.replies:
                self.replies[n] = said.fields
                self._advance(self._moves[n], said.fields)

    def _advance(self, move: Body, reply: Body) -> None:
        self._turn += move.get("move") != "release"
        said, told = reply["move"], self.known.setdefault("told", set())
        if move.get("move") == "request":
            self._request = move
            told.update(move["facts"] if isinstance(move.get("facts"), dict) else ())
        elif move.get("move") == "answer":
            told.add(move.get("attribute"))
        if move.get("move") == "reject" or said == "refuse":
            self.held.clear()
        elif said in ("grant", "alternative"):
            self.held = Counter({reply["resource"]: reply["quantity"]})
            self.known["booking"] = reply.get("booking")
            self._check_units(reply)
        elif said == "question":
            if reply["attribute"] not in self._attributes:
                raise Breach("it asked for an attribute that the coalition doesn't have", "R3")
            if reply["attribute"] in told:
                raise Breach(f"it asked for the {reply['attribute']}, which it had been told", "R19")
            self.known["attribute"] = reply["attribute"]

    def _check_units(self, reply: Body) -> None:
        resource, quantity = self._request.get("resource"), whole(self._request.get("quantity"))
        as_asked = (reply["resource"], reply["quantity"]) == (resource, quantity)
        if reply["move"] == "grant" and not as_asked:
            raise Breach("it granted something other than was asked for", "R2")
        if reply["move"] == "alternative" and as_asked:
            raise Breach("it offered as an alternative just what was asked for", "R7")
        if quantity and reply["quantity"] > quantity:
            raise Breach(f"it offered {reply['quantity']} where {quantity} were asked for", "R18")

    def check_level(self, said: Said) -> None:
        """Of a provider that has shown the full level."""
        if isinstance(self._request.get("ticket"), str) and said.move in DECISIONS:
            if said.fields.get("level") != "full":
                raise Breach(f"its {said.move} has no level", "B1")
            if said.move in ("grant", "alternative") and said.fields.get("booking") is None:
                raise Breach(f"its {said.move} has no booking number", "B1")


class AnsweringChecker(Checker):
    """The agent opens, and the kit responds. The id is empty until the agent has."""

    def __init__(self, talk: Talk) -> None:
        super().__init__(talk, "", "")
        self._heard: dict[int | None, Body] = {}
        self._n = -1
        self.task: Body | None = None
        self.reused = False

    def awaits(self, said: Said) -> bool:
        """Whether the message opens this dialogue."""
        if self.id or said.letter.part != self.talk.part:
            return False
        if self.task:
            return said.move == "request" and said.fields.get("quantity") == self.task["quantity"]
        return said.move == "consult" and self.talk.part == "peer"

    def due(self, move: str) -> int:
        return self._n

    def idle(self, said: Said) -> bool:
        return said.move == "not-understood" or self._heard.get(said.n) == said.fields

    def judge(self, said: Said) -> None:
        super().judge(said)
        assert said.n is not None, "it was decoded"
        if said.move == "release" and said.n <= self._n:
            raise Breach(f"its release has n = {said.n}, though it has sent {self._n}", "D9")
        if said.n in self._heard:
            raise Breach(f"it sent two different messages with n = {said.n}", "D4")
        if said.move != "release" and said.n != self._n + 1:
            raise Breach(f"its {said.move} has n = {said.n}, not {self._n + 1}", "D2")
        self._heard[said.n], self._n = said.fields, said.n
        if self.task:
            self._check_facts(said, self.task)

    def _check_facts(self, said: Said, task: Body) -> None:
        if said.move == "request" and said.fields["resource"] != task["resource"]:
            raise Breach("it asked for another resource than its task's", "R13")
        if said.move == "request":
            self.known["ticket"] = said.fields.get("ticket")
        answer = {said.fields["attribute"]: said.fields["value"]} if said.move == "answer" else {}
        for name, value in (said.fields.get("facts", {}) if said.move == "request" else answer).items():
            if task["facts"].get(name) != value:
                raise Breach(f"it gave a {name} that its task doesn't have", "R13")
            self.known["told"] = {*self.known.get("told", ()), name}


class NoticeChecker(Checker):
    """Notices, which have no turns: one that asks, and one that gives. With `agent_opens`, the agent asks."""

    def claims(self, said: Said) -> bool:
        asks, gives = map(name_of, self.talk.protocol.notices)
        mine = said.move == (asks if self.talk.agent_opens else gives)
        return said.letter.part == self.talk.part and (mine or said.dialogue == self.id)

    def sending(self, body: Body, part: Part) -> None:
        super().sending(body, part)
        self.inbox.clear()


class LessonsChecker(NoticeChecker):
    def judge(self, said: Said) -> None:
        super().judge(said)
        if said.move == "lessons":
            first, start, end, latest = (said.fields[name] for name in ("first", "start", "end", "latest"))
            lessons = said.fields["lessons"]
            if not first <= start <= end <= latest or end == start < latest or len(lessons) > end - start:
                raise Breach("the counts of its lessons don't add up", "E2")
            if any(fits(lesson, LESSON) for lesson in lessons):
                raise Breach("it passed on a peer's lesson as its own", "E3")
            self.known |= {"first": first, "latest": latest}


class SharingChecker(NoticeChecker):
    def __init__(self, talk: Talk, id: str, address: str) -> None:
        super().__init__(talk, id, address)
        self._values: dict[tuple[str, int], float] = {}
        self._epochs: dict[str, float] = {}

    def sending(self, body: Body, part: Part) -> None:
        super().sending(body, part)
        self.known["series"] = body.get("series")

    def judge(self, said: Said) -> None:
        if said.move not in ("observations", "catch-up"):
            return
        super().judge(said)
        if said.move == "observations":
            self._observed(
                **{name: said.fields[name] for name in ("series", "epoch", "first", "start", "values")}
            )

    def _observed(self, series: str, epoch: float, first: int, start: int, values: list[float]) -> None:
        if PEERS_VALUE in values:
            raise Breach("it passed on a peer's value as its own", "S6")
        if start < first or self._epochs.setdefault(series, epoch) != epoch:
            raise Breach("its start is before its first, or its epoch changed", "S3")
        for index, value in enumerate(values, start):
            if self._values.setdefault((series, index), value) != value:
                raise Breach(f"it gave two different values for index {index}", "S3")
        if series == self.known.get("series"):
            end = max(self.known.get("end", first), start + len(values) if values else first)
            self.known |= {"first": first, "end": end, "beyond": end + 1000}
            self.known.setdefault("last", max(first, end - 1))
            self.known.setdefault("end before", end)
