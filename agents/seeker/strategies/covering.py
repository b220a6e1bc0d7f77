"""Sequential covering (Emele et al., Fig. 3), which is Cendrowska's PRISM. Sets of examples are bit masks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

Row = tuple[Hashable, ...]
"""One value for each attribute. None is a value that isn't known."""
Condition = tuple[int, Hashable]
"""A column, and the value that it must have."""


class LearnedRule(NamedTuple):
    conditions: tuple[Condition, ...]
    label: Hashable
    accuracy: float
    """Laplace's estimate, over all the examples."""

    def matches(self, row: Row) -> bool:
        return all(row[column] == value for column, value in self.conditions)


def cover(examples: Sequence[tuple[Row, Hashable]]) -> list[LearnedRule]:
    """Rules for each class in turn, in order of first appearance."""
    having: dict[Condition, int] = defaultdict(int)
    classes: dict[Hashable, int] = defaultdict(int)
    for index, (row, label) in enumerate(examples):
        classes[label] |= 1 << index
        for column, value in enumerate(row):
            if value is not None:
                having[column, value] |= 1 << index
    by_column = sorted(having.items(), key=lambda entry: entry[0][0])
    everything = (1 << len(examples)) - 1
    return [
        rule
        for label, members in classes.items()
        for rule in _cover_class(label, members, everything, by_column)
    ]


def _cover_class(
    label: Hashable, members: int, everything: int, having: list[tuple[Condition, int]]
) -> Iterator[LearnedRule]:
    remaining = everything
    while remaining & members:
        conditions: list[Condition] = []
        matched, candidates = everything, having
        while (covered := matched & remaining) & ~members:
            wanted = covered & members
            candidates = [entry for entry in candidates if entry[1] & wanted]
            if not candidates:
                break
            best, mask = max(candidates, key=lambda entry: _purity(entry[1] & covered, members))
            conditions.append(best)
            matched &= mask
            candidates = [entry for entry in candidates if entry[0][0] != best[0]]
        yield LearnedRule(
            tuple(conditions), label, ((matched & members).bit_count() + 1) / (matched.bit_count() + 2)
        )
        remaining &= ~matched


def _purity(covered: int, members: int) -> tuple[float, int]:
    """Line 9: φ, with ties broken by the number of examples of the class."""
    hits = (covered & members).bit_count()
    return hits / covered.bit_count(), hits
