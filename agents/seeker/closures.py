"""What providers have said of themselves: that they have nothing for us, or that they have again.

No strategy hears this. Units that come back go to the queue, so the latest dialogues may all be grants while
a newcomer would get nothing, and a delivery causes no dialogue at all. Beliefs and advice are therefore
corrected by it as they are read.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.seeker.strategy import Belief, Beliefs, Encounter
from sutler.protocols.moves import Move
from sutler.protocols.resourcing import Alternative, Grant, Refuse, Request

NOTHING_FOR_US = "said that it has nothing for us until further notice: stock, a quota or a rule"


class Closure(Struct, frozen=True):
    resource: str
    reopened: bool = False
    """Whether it has been lifted, with no decision since."""


CLOSURES = Schema("closures", list[Closure])
"""By provider."""

Closures = Mapping[tuple[str, str], Closure]
"""By provider and resource."""


class ClosureRecorder:
    def __init__(self, journal: Journal) -> None:
        self._table = journal.table(CLOSURES)

    def note_reply(self, provider: str, request: Request, reply: Move, queued: bool) -> None:
        """A plain grant also ends a closure, in case the news of reopening was lost with a journal."""
        if not isinstance(reply, Grant | Alternative | Refuse):
            return
        if not isinstance(reply, Grant) and reply.closed:
            self._set(provider, request.resource, Closure(request.resource))
        elif closure := self._find(provider, request.resource):
            favoured = queued or request.press or request.replaces
            if closure.reopened or (isinstance(reply, Grant) and not favoured):
                self._set(provider, request.resource)

    def note_reopened(self, provider: str, resource: str) -> None:
        if self._find(provider, resource):
            self._set(provider, resource, Closure(resource, reopened=True))

    def _find(self, provider: str, resource: str) -> Closure | None:
        return next((each for each in self._table.get(provider) or () if each.resource == resource), None)

    def _set(self, provider: str, resource: str, closure: Closure | None = None) -> None:
        if closure != self._find(provider, resource):
            others = [each for each in self._table.get(provider) or () if each.resource != resource]
            self._table.put(provider, [*others, closure] if closure else others)


def read_closures(journal: Journal) -> Closures:
    return {(provider, each.resource): each for _, provider, own in journal.rows(CLOSURES) for each in own}


def corrected_beliefs(beliefs: Mapping[str, Beliefs], closures: Closures) -> dict[str, Beliefs]:
    corrected = dict(beliefs)
    for (provider, resource), closure in closures.items():
        held = corrected.get(provider, Beliefs())
        supply = [rule for rule in held.rules if rule.resource == resource and rule.kind != "policy"]
        rules = [rule for rule in held.rules if rule not in supply]
        chances = {name: chance for name, chance in held.chances.items() if name != resource}
        if not closure.reopened:
            rules += supply or [Belief(resource, NOTHING_FOR_US, 0.0, "unclear")]
            if resource in held.chances:
                chances[resource] = 0.0
        rules.sort(key=lambda rule: rule.resource)
        corrected[provider] = replace(held, rules=tuple(rules), chances=chances)
    return dict(sorted(corrected.items()))


def without_lifted_refusals(encounters: Sequence[Encounter], closures: Closures) -> list[Encounter]:
    """Less the outright refusals that led up to a closure which has just been lifted. Oldest first."""
    lifted = {pair for pair, closure in closures.items() if closure.reopened}
    kept = []
    for encounter in reversed(encounters):
        pair = encounter.provider, encounter.resource
        if pair not in lifted or encounter.ending != "refuse" or encounter.questions:
            lifted.discard(pair)
            kept.append(encounter)
    return kept[::-1]
