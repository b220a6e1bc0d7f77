"""Rules, and the axes on which their conditions lie.

Every kind of value has a position on a line: a choice its index, a date its day number, a number itself.
So every condition is a set of half-open intervals, and one search tells which rules a value meets.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import accumulate
from operator import xor
from typing import Any, Literal

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.attributes import Attribute
from sutler.protocols.tasks import Value

Effect = Literal["forbid", "ask", "permit"]
Intervals = tuple[tuple[float, float], ...]


class Rule(Struct, frozen=True):
    name: str
    effect: Effect
    conditions: Mapping[str, Intervals]
    """By the name of a scale. All must hold."""
    reason: str | None = None
    """The only part of a rule that ever leaves the provider."""
    value: float = 100.0
    """What the owner's answer to an "ask" rule is worth."""
    show: tuple[str, ...] = ()
    """The attributes that an "ask" rule obtains for the owner to see."""


class Scale:
    """Places an attribute's values on a line, from `low` up to but not including `high`."""

    def __init__(self, attribute: Attribute, whole: bool = False) -> None:
        self.attribute = attribute
        self.whole = whole or attribute.kind != "number"
        self._indexes: dict[Value, int] = {value: index for index, value in enumerate(attribute.values)}
        self.low = 0 if attribute.kind == "choice" else 1 if self.whole else -math.inf
        self.high = len(attribute.values) or math.inf

    def position(self, value: Value) -> float:
        if not isinstance(value, str):
            return value
        return self._indexes[value] if self._indexes else date.fromisoformat(value).toordinal()

    def at_least(self, value: Value) -> float:
        """The first position that is not below the value."""
        return math.ceil(self.position(value)) if self.whole else self.position(value)

    def above(self, value: Value) -> float:
        """The first position that is above the value."""
        position = self.position(value)
        return math.floor(position) + 1 if self.whole else math.nextafter(position, math.inf)

    def one_of(self, *values: Value) -> Intervals:
        return tuple((self.at_least(value), self.above(value)) for value in values)


def scales(coalition: Coalition) -> dict[str, Scale]:
    """All that a rule can speak of: three things that every request shows, then the attributes in order."""
    return {
        "organisation": Scale(Attribute("organisation", "choice", coalition.organisations)),
        "resource": Scale(Attribute("resource", "choice", coalition.resources)),
        "quantity": Scale(Attribute("quantity", "number"), whole=True),
        **{name: Scale(attribute) for name, attribute in coalition.attributes.items()},
    }


class Axis:
    """One scale, cut into the cells that the rules can tell apart. Sets of rules are the bits of an int."""

    def __init__(self, name: str, scale: Scale, rules: Sequence[Rule]) -> None:
        self.name = name
        self._position = scale.position
        self.mentioned = 0
        toggles: defaultdict[float, int] = defaultdict(int)
        for index, rule in enumerate(rules):
            if name not in rule.conditions:
                continue
            self.mentioned |= 1 << index
            reached = scale.low
            for start, end in sorted(rule.conditions[name]):
                start = max(start, reached)
                if start < end:
                    toggles[start] ^= 1 << index
                    toggles[end] ^= 1 << index
                    reached = end
        toggles[scale.low] ^= (1 << len(rules)) - 1 - self.mentioned  # every value meets the other rules
        self._cuts = sorted(cut for cut in toggles if cut < scale.high)
        self._cells: list[int] = list(accumulate((toggles[cut] for cut in self._cuts), xor))
        self.steps = self._cuts[1:]
        """The positions at which some rule's condition begins or ends."""
        self.cases = tuple(dict.fromkeys(self._cells))
        """The different sets of rules that some value meets."""
        listed = {value: self._search(value) for value in scale.attribute.values}
        self.met_by: Callable[[Any], int] = listed.__getitem__ if listed else self._search
        """The rules that a value meets."""

    def _search(self, value: Value) -> int:
        return self._cells[bisect_right(self._cuts, self._position(value)) - 1]
