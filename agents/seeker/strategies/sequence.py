"""The best order in which to try providers."""

from collections.abc import Iterable
from typing import NamedTuple

LOOKAHEAD = 5
"""Further attempts beyond this many are not counted on."""


class Prospect(NamedTuple):
    """One attempt, in the terms that decide its place in a sequence."""

    value: float
    """Its expected utility if it were the only one."""
    chance: float
    number: int


def best_sequence(prospects: Iterable[Prospect], attempts: int) -> tuple[float, int | None]:
    """The expected utility of the best series of attempts, and the first one's number, if any is worth it.

    Whichever are made, it is best to make them in descending order of value over chance of success.
    """
    best: list[tuple[float, int | None]] = [(0.0, None)] * (min(attempts, LOOKAHEAD) + 1)
    for value, chance, number in sorted(prospects, key=lambda one: one.value / max(one.chance, 1e-9)):
        for allowed in range(len(best) - 1, 0, -1):
            total = value + (1 - chance) * best[allowed - 1][0]
            if total > best[allowed][0]:
                best[allowed] = total, number
    return best[-1]
