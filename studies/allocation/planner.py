"""The planner who sees every book: two linear programmes, solved by HiGHS.

There is a variable for each task and each depot that permits it. The units that a task gets are at most its
quantity, those that a depot gives at most its stock, and what it gives an organisation at most its cap.
"""

from collections import Counter
from collections.abc import Hashable

import numpy as np
from scipy.optimize import linprog  # type: ignore[attr-defined]
from scipy.sparse import csr_array

from sutler.protocols.errors import Failure
from sutler.studies.allocation.worlds import WORTH, World

Allocation = Counter[tuple[str, str]]
"""Units, by task and depot."""


class Planner:
    def __init__(self, world: World) -> None:
        self._pairs = [
            (seeker, task, name, depot)
            for seeker, task in world.tasks
            for name, depot in world.depots.items()
            if depot.permits(seeker, task)
        ]
        self._columns = {(task.id, name): column for column, (_, task, name, _) in enumerate(self._pairs)}
        self._rows: dict[Hashable, int] = {}
        limits, entries = dict[Hashable, int](), []
        for seeker, task, name, depot in self._pairs:
            bounds: dict[Hashable, int] = {
                task.id: task.quantity,
                (name, task.resource): depot.stock[task.resource],
                (name, task.resource, seeker): depot.cap(task.resource),
            }
            limits |= bounds
            entries += [self._rows.setdefault(key, len(self._rows)) for key in bounds]
        columns = np.arange(len(entries)) // 3
        shape = len(limits), len(self._pairs)
        self._matrix = csr_array((np.ones(len(entries)), (entries, columns)), shape)  # type: ignore[no-untyped-call]
        self._limits = np.array(list(limits.values()), dtype=float)
        self._worth = np.array([WORTH[task.priority] for _, task, _, _ in self._pairs])
        self._hours = np.array([depot.hours_to(task) for _, task, _, depot in self._pairs])
        self.most_worth = -self._least(-self._worth)
        self.most_units = -self._least(-np.ones(len(self._pairs)))

    def compare(self, allocation: Allocation) -> tuple[float, float, float]:
        """Its worth and units as shares of the best, and its travel over the least that fills the same tasks.

        An allocation that breaks a policy, a cap or a count is a `Failure`.
        """
        if forbidden := (+allocation).keys() - self._columns.keys():
            raise Failure("task {} was served by {} against its policy".format(*min(forbidden)))
        units = np.array([allocation[key] for key in self._columns], dtype=float)
        used = self._matrix @ units
        if over := [key for key, row in self._rows.items() if used[row] > self._limits[row]]:
            raise Failure(f"the allocation passes the limit on {over[0]}")
        tasks = [row for key, row in self._rows.items() if isinstance(key, str)]
        least = self._least(self._hours, A_eq=self._matrix[tasks], b_eq=used[tasks])
        return (
            _ratio(self._worth @ units, self.most_worth),
            _ratio(units.sum(), self.most_units),
            _ratio(self._hours @ units, least),
        )

    def _least(self, costs: np.ndarray, **equalities: object) -> float:
        if not self._pairs:
            return 0
        best = linprog(costs, self._matrix, self._limits, method="highs", **equalities)  # type: ignore[no-untyped-call]
        return float(best.fun)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 1.0
