"""What the fixture allows its provider to reply, to any move in any state. It shares no logic with ours.

The kit can't see the provider's clock. It knows only that a move was dealt with between its sending and its
reply, so a dialogue near its time-out may or may not have lapsed. The model then allows both, and free stock
is a range. That is why a slow machine makes a run less searching, but never makes it fail.
"""

import json
import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from sutler.agents.coalition.public import Coalition
from sutler.agents.conformance.checkers import Body
from sutler.agents.conformance.fixture import provider_file
from sutler.agents.conformance.verdicts import Breach
from sutler.protocols.cases.script import SILENCE
from sutler.protocols.codec import Malformed, decode
from sutler.protocols.moves import name_of
from sutler.protocols.resourcing import RESOURCING
from sutler.protocols.resourcing import ResourcingState as State

LAPSE_MARGIN = 0.5
"""Seconds by which a lapse may be late."""
CLOCK_GRAIN = 0.05
PUZZLED = "not-understood"
TABLE = {
    state: {
        name_of(move): {name_of(reply): after for reply, after in replies.items()}
        for move, replies in moves.items()
    }
    for state, moves in RESOURCING.transitions.items()
}
_CITED = {"request": "R1", "answer": "R1", "withhold": "R4", "accept": "R5", "reject": "R6", "why": "R8"}


class Span(NamedTuple):
    """Of times, or of units."""

    least: float
    most: float


NEVER = Span(math.inf, math.inf)


@dataclass
class ModelDialogue:
    seeker: str
    state: str = State.NEW
    turns: list[tuple[Body, Body]] = field(default_factory=list)
    """By `n`, the move and its final reply."""
    facts: Body = field(default_factory=dict)
    """Those told, and the seeker's organisation."""
    held: str = ""
    units: int = 0
    causes: set[str] = field(default_factory=set)
    """Those that `explain` may give."""
    lapses: Span = NEVER
    astray: bool = False
    """Whether the provider took a move that it should have refused, so that only a release can follow."""

    def states(self, moment: Span) -> list[str]:
        """Those that it may have been in, the earlier first."""
        if self.state not in RESOURCING.lapses:
            return [self.state]
        lapsed = RESOURCING.lapses[self.state]
        return [self.state] * (moment.least < self.lapses.most) + [lapsed] * (moment.most > self.lapses.least)


class ProviderModel:
    def __init__(self, coalition: Coalition, stock: dict[str, int], warnings: list[Breach]) -> None:
        self._coalition, self._stock, self._warnings = coalition, stock, warnings
        self._attributes = {name: attribute.values for name, attribute in coalition.attributes.items()}
        self._file = provider_file(coalition)
        self.dialogues: dict[int, ModelDialogue] = {}

    def free(self, resource: str, moment: Span) -> Span:
        holders = [each for each in self.dialogues.values() if each.held == resource]
        stock = self._stock.get(resource, 0)
        return Span(
            stock - sum(each.units for each in holders if each.states(moment)[0] != State.OFFER_LAPSED),
            stock - sum(each.units for each in holders if each.states(moment)[-1] != State.OFFER_LAPSED),
        )

    def opened(self, seeker: str, moment: Span) -> Span:
        own = [each.states(moment) for each in self.dialogues.values() if each.seeker == seeker]
        return Span(*(sum(states[end] in RESOURCING.lapses for states in own) for end in (-1, 0)))

    @staticmethod
    def may_be_ignored(dialogue: ModelDialogue, move: Body) -> bool:
        """Whether silence would be harmless."""
        return bool(dialogue.state == State.RELEASED and move["move"] != "release")

    def judge(self, dialogue: ModelDialogue, move: Body, reply: Body, moment: Span) -> None:
        """Raise `Breach` unless the move may get the reply, and take it in."""
        flaw = _malformation(move)
        if move["move"] == "release":
            _expect(reply, ["ack"], "D7", "a release")
            if reply.get("kept"):
                raise Breach("it says that units were kept, and none were handed over", "R9")
            dialogue.state, dialogue.units = State.RELEASED, 0
        elif move["n"] < len(dialogue.turns):
            self._repeat(dialogue, move, reply, excused=bool(flaw) or dialogue.state == State.RELEASED)
        elif dialogue.state == State.RELEASED and reply["move"] in ("ack", "refuse", SILENCE):
            self._warnings.append(Breach(f"a move after release got {reply['move']}", "D8"))
        elif flaw:
            _expect(reply, [PUZZLED], "D12", f"a malformed move ({flaw})")
        elif move["n"] > len(dialogue.turns):
            _expect(reply, [PUZZLED], "D13", f"n = {move['n']}, where {len(dialogue.turns)} was due,")
        else:
            self._next_move(dialogue, move, reply, moment)

    def _repeat(self, dialogue: ModelDialogue, move: Body, reply: Body, excused: bool) -> None:
        first_move, first_reply = dialogue.turns[move["n"]]
        if reply == first_reply or (excused and reply["move"] == PUZZLED):
            return
        released = dialogue.state == State.RELEASED
        breach = Breach(
            f"a repeat got {reply['move']}, unlike the first {first_reply['move']}",
            "D8" if released else "D6",
        )
        harmless = [PUZZLED, SILENCE] if move != first_move or self.may_be_ignored(dialogue, move) else []
        if reply["move"] not in harmless + ["ack", "refuse"] * released:
            raise breach
        self._warnings.append(breach)

    def _next_move(self, dialogue: ModelDialogue, move: Body, reply: Body, moment: Span) -> None:
        name, said, states = move["move"], reply["move"], dialogue.states(moment)
        as_if_lapsed = (dialogue.state, name, said) in {
            (State.OFFERED, "accept", "refuse"),
            (State.QUESTIONED, "answer", PUZZLED),
            (State.QUESTIONED, "withhold", PUZZLED),
        }
        state = states[-1] if as_if_lapsed else states[0]
        if name not in TABLE.get(state, {}):
            cited = {
                State.RELEASED: "D8",
                State.QUESTIONED: "D17" if name in TABLE[State.QUESTIONED] else "D13",
            }
            _expect(reply, [PUZZLED], cited.get(State(dialogue.state), "D13"), f"{name} in the state {state}")
        elif flaw := self._unlisted(dialogue, move):
            if said != PUZZLED:
                self._warnings.append(Breach(f"{flaw} should get {PUZZLED}, but got {said}", "R12"))
                dialogue.turns.append((move, reply))
                dialogue.astray = True
        elif as_if_lapsed and state == dialogue.state:
            early = dialogue.lapses.least - moment.most
            raise Breach(f"{name} got {said}, as if after a lapse that wasn't due for {early:.1f} s", "D19")
        elif name != "request" or not self._over_the_limit(dialogue, reply, moment):
            replies = TABLE[state][name]
            _expect(
                reply,
                list(replies),
                "R10" if state == State.OFFER_LAPSED else _CITED[name],
                f"{name} in the state {state}",
            )
            self._advance(dialogue, move, reply, moment)
            dialogue.state = replies[said]

    def _unlisted(self, dialogue: ModelDialogue, move: Body) -> str | None:
        if move["move"] == "request" and move["resource"] not in self._coalition.resources:
            return "an unlisted resource"
        if move["move"] in ("answer", "withhold") and move["attribute"] != dialogue.turns[-1][1]["attribute"]:
            return f"{move['move']} about something that wasn't asked"
        unlisted = any(value not in self._attributes[name] for name, value in self._told(move).items())
        return "an unlisted value" if unlisted else None

    def _told(self, move: Body) -> Body:
        if move["move"] == "answer":
            return {move["attribute"]: move["value"]}
        facts = move.get("facts", {}) if move["move"] == "request" else {}
        return {name: value for name, value in facts.items() if name in self._attributes}

    def _over_the_limit(self, dialogue: ModelDialogue, reply: Body, moment: Span) -> bool:
        opened, limit = self.opened(dialogue.seeker, moment), self._coalition.limits.open_dialogues
        if opened.least >= limit and reply["move"] in ("question", "alternative"):
            self._warnings.append(Breach(f"it opened a dialogue beyond the limit of {limit}", "L2"))
        return opened.most >= limit and reply["move"] == PUZZLED

    def _advance(self, dialogue: ModelDialogue, move: Body, reply: Body, moment: Span) -> None:
        name, said, timeouts = move["move"], reply["move"], self._coalition.timeouts
        dialogue.turns.append((move, reply))
        dialogue.facts |= self._told(move)
        if name in ("request", "answer"):
            self._check_decision(dialogue, reply, moment)
            dialogue.held, dialogue.units = (
                reply.get("resource", ""),
                reply.get("quantity", 0) * (said in ("grant", "alternative")),
            )
            timeout = timeouts.offer if said == "alternative" else timeouts.question
            dialogue.lapses = Span(moment.least + timeout - CLOCK_GRAIN, moment.most + timeout + LAPSE_MARGIN)
        elif name == "why" and not self._file.get("explain"):
            if reply["cause"] != "none" or reply.get("reason"):
                raise Breach("it gave a cause or reason, which its file keeps private", "R21")
        elif name == "why" and reply["cause"] == "none":
            self._warnings.append(Breach("it kept a cause private, though its file sets explain", "R28"))
        elif name == "why" and reply["cause"] not in dialogue.causes:
            raise Breach(f"the cause was {' or '.join(sorted(dialogue.causes))}, not {reply['cause']}", "R21")
        elif name == "reject" or said == "refuse":
            dialogue.units = 0
            dialogue.causes |= {"policy", "unavailable", "unanswered"} if said == "refuse" else set()

    def _check_decision(self, dialogue: ModelDialogue, reply: Body, moment: Span) -> None:
        request, said = dialogue.turns[0][0], reply["move"]
        resource, quantity = request["resource"], request["quantity"]
        free, verdicts = self.free(resource, moment), self._verdicts(resource, dialogue.facts)
        if said == "question":
            candidates = [resource, *self._substitutes(resource)]
            if not any(self._matters(reply["attribute"], each, dialogue.facts) for each in candidates):
                self._warnings.append(Breach(f"the {reply['attribute']} could change nothing", "R25"))
        elif said != "refuse" and reply["resource"] == resource:
            if verdicts != {True}:
                raise Breach(f"its policy doesn't permit {resource} on the facts so far", "R11")
            _check_free(reply, free)
            if reply["quantity"] < min(quantity, free.least):
                raise Breach(
                    f"it offered {reply['quantity']} {resource}, though {free.least:g} were free", "R7"
                )
            dialogue.causes = {"unavailable"}
        elif True in verdicts and free.least > 0:
            cited = "R11" if False in verdicts else "R7" if said == "refuse" else "R23"
            raise Breach(
                f"it gave no {resource}, though {free.least:g} were free and its policy didn't say no", cited
            )
        else:
            self._check_substitute(dialogue, reply, moment)
            causes = {"policy": False in verdicts, "unavailable": free.least < quantity}
            dialogue.causes = {cause for cause, true in causes.items() if true}

    def _check_substitute(self, dialogue: ModelDialogue, reply: Body, moment: Span) -> None:
        request = dialogue.turns[0][0]
        listed = self._substitutes(request["resource"])
        free = {
            name: self.free(name, moment) for name in listed if self._verdicts(name, dialogue.facts) == {True}
        }
        offered = reply["quantity"] if reply["move"] == "alternative" else 0
        if offered:
            name = reply["resource"]
            if self._verdicts(name, dialogue.facts) != {True}:
                raise Breach(f"its policy doesn't permit the substitute {name} on the facts so far", "R23")
            free = {name: self.free(name, moment)}
            _check_free(reply, free[name])
            if name not in listed:
                self._warnings.append(Breach(f"its file lists no {name} for a {request['resource']}", "R24"))
        if offered < min(request["quantity"], max((units.least for units in free.values()), default=0)):
            self._warnings.append(Breach(f"it could have offered more {' or '.join(free)}", "R24"))

    def _substitutes(self, resource: str) -> list[str]:
        return list(self._file.get("alternatives", {}).get(resource, ()))

    def _verdicts(self, resource: str, facts: Body) -> set[bool]:
        return {self._permits(resource, whole) for whole in self._completions(facts)}

    def _matters(self, name: str, resource: str, facts: Body) -> bool:
        return any(
            self._permits(resource, whole) != self._permits(resource, {**whole, name: value})
            for whole in self._completions(facts)
            for value in self._attributes[name]
        )

    def _completions(self, facts: Body) -> list[Body]:
        choices = [[facts[name]] if name in facts else values for name, values in self._attributes.items()]
        return [facts | dict(zip(self._attributes, values, strict=True)) for values in product(*choices)]

    def _permits(self, resource: str, facts: Body) -> bool:
        def matches(value: Any, listed: Any) -> bool:
            return value in (listed if isinstance(listed, list) else [listed])

        whole, rules = {**facts, "resource": resource}, self._file["rules"]
        fitting = (
            rule for rule in rules if all(matches(whole[key], rule[key]) for key in whole.keys() & rule)
        )
        return {rule["effect"] for rule in fitting} == {"permit"}


def _malformation(move: Body) -> str:
    try:
        decode(RESOURCING, json.dumps(move))
    except Malformed as error:
        return str(error)
    return ""


def _check_free(reply: Body, free: Span) -> None:
    if reply["quantity"] > free.most:
        raise Breach(
            f"it holds {reply['quantity']} {reply['resource']}, and only {free.most:g} were free", "R20"
        )


def _expect(reply: Body, moves: list[str], requirement: str, what: str) -> None:
    if reply["move"] not in moves:
        raise Breach(f"{what} should get {' or '.join(moves)}, but got {reply['move']}", requirement)
