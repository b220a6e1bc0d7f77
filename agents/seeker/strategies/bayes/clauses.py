"""What a dialogue says about a policy.

A policy is taken to be a default and some exceptions, each a conjunction of conditions. Given some facts,
an exception is *alive* if they break none of its conditions, and *met* if it mentions nothing else. Then
every move of a provider says that some exception of a certain kind exists, or that none does:

| Move                  | Says                                                                  |
|-----------------------|-----------------------------------------------------------------------|
| decides as by default | no exception is alive                                                 |
| decides the other way | some exception is met                                                 |
| asks for an attribute | none is met; one that is alive mentions it; none mentions one earlier |

A hypothesis that breaks a clause loses the clause's weight from its log-likelihood.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.layout import UNKNOWN, Array, Layout, Point


class Claim(NamedTuple):
    """Whether a living exception exists (+1) or not (−1), under each default. 0 makes no claim."""

    if_strict: int
    if_lenient: int
    avoiding: bool
    """The exception mentions none of the clause's columns, rather than one of them."""


class Clause(NamedTuple):
    claim: Claim
    point: Point
    columns: tuple[bool, ...]


Weighted = list[tuple[Clause, float]]

_PERMIT_MET, _NO_FORBID_ALIVE = Claim(1, 0, avoiding=True), Claim(0, -1, avoiding=True)
_FORBID_MET, _NO_PERMIT_ALIVE = Claim(0, 1, avoiding=True), Claim(-1, 0, avoiding=True)
_NONE_MET = Claim(-1, -1, avoiding=True)
_WANTED, _UNWANTED = Claim(1, 1, avoiding=False), Claim(-1, -1, avoiding=False)


def decided(point: Point, permitted: bool, weight: float) -> Weighted:
    met, none_alive = (_PERMIT_MET, _NO_FORBID_ALIVE) if permitted else (_FORBID_MET, _NO_PERMIT_ALIVE)
    return [
        (Clause(met, point, _unknown(point)), weight),
        (Clause(none_alive, point, (False,) * len(point)), weight),
    ]


def undecided(point: Point, weight: float) -> Weighted:
    return [(Clause(_NONE_MET, point, _unknown(point)), weight)]


def asked(point: Point, column: int, weight: float, order_weight: float) -> Weighted:
    columns = range(len(point))
    clauses = [(Clause(_WANTED, point, tuple([other == column for other in columns])), weight)]
    passed_over = tuple([other < column and point[other] == UNKNOWN for other in columns])
    if order_weight and any(passed_over):
        clauses.append((Clause(_UNWANTED, point, passed_over), order_weight))
    return clauses


def _unknown(point: Point) -> tuple[bool, ...]:
    return tuple([position == UNKNOWN for position in point])


class Clauses:
    """Some clauses as arrays, to be tried on whole tables of hypotheses."""

    def __init__(self, layout: Layout, clauses: Sequence[tuple[Clause, float]]) -> None:
        flat = np.array([(weight, *claim, *point, *columns) for (claim, point, columns), weight in clauses])
        points, columns = flat[:, 4 : 4 + layout.width], flat[:, 4 + layout.width :]
        self.layout = layout
        self.weights = (flat[:, 1:3] * flat[:, :1]).astype(np.float32)
        """What covering each clause adds to the log-likelihood, under a strict and a lenient default."""
        self.rows = layout.rows(points)
        probed = np.where(columns, layout.mention_rows, layout.blank)
        self._lookup = np.array([self.rows.T, probed.T])
        self._avoiding = flat[:, 3:4].astype(bool)

    def covering(self, table: Array) -> Array:
        """For each clause and hypothesis, the exceptions of the kind that the clause speaks of."""
        broken, mentioning = np.bitwise_or.reduce(table.take(self._lookup, axis=0), axis=1)
        covering: Array = table[self.layout.used] & ~broken & (mentioning ^ ~table[-1, 0] * self._avoiding)
        return covering

    def log_likelihood(self, table: Array, lenient: Array) -> Array:
        scores = (
            self.weights.T @ (self.covering(table) != 0) - np.maximum(self.weights, 0).sum(axis=0)[:, None]
        )
        chosen: Array = np.where(lenient, scores[1], scores[0])
        return chosen


class Evidence:
    """The latest clauses of each kind. Routine grants can't crowd out the rare refusals."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._kinds: dict[Claim, dict[Clause, float]] = {}

    def add(self, clauses: Iterable[tuple[Clause, float]]) -> None:
        for clause, weight in clauses:
            kind = self._kinds.setdefault(clause.claim, {})
            kind[clause] = kind.pop(clause, 0.0) + weight
            if len(kind) > self.capacity:
                del kind[next(iter(kind))]

    def clauses(self) -> Weighted:
        return [entry for kind in self._kinds.values() for entry in kind.items()]
