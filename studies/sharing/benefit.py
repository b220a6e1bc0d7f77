"""The net benefit that a coordinator realises: the answers it gets, less its interruptions and its sensing.

At each scored step a question comes, worth up to twice a typical task, with time for a few sensor readings.
The owner's cost of interruption and its communication come from two independent worlds like Table 2's.
"""

from dataclasses import dataclass

import numpy as np

from sutler.agents.coordinator import Estimate
from sutler.agents.coordinator.estimation import Floats, find_method
from sutler.agents.coordinator.estimation.methods import checked
from sutler.agents.coordinator.interruption import knowing, loss
from sutler.studies.sharing.comparison import BASELINE, SENSING_COST, scored_steps
from sutler.studies.sharing.populations import table_2

HIGHEST_VALUE = 200.0
READINGS = 5
OCCASIONS = 200
"""How many times each question is played out, with fresh readings."""
AT_ONCE = "ask at once"
PAPERS_RULE = f"{BASELINE}, the paper's rule"


@dataclass(frozen=True)
class Consultations:
    """Every policy faces the same questions, the same readings and the same luck."""

    methods: tuple[str, ...]
    seed: int

    @property
    def policies(self) -> tuple[str, ...]:
        return AT_ONCE, PAPERS_RULE, *(f"{name}, deadline rule" for name in (*self.methods, "true figures"))

    def __call__(self, run: int) -> Floats:
        """One run's net benefit for each question, by stretch and policy."""
        rng = np.random.default_rng([self.seed, run, 1])
        costs, talk = table_2(rng, run), table_2(rng, run)
        true_chance, rows = talk.truth.mean(knowing), []
        for step in scored_steps(rng):
            value, seed = rng.uniform(0, HIGHEST_VALUE), int(rng.integers(2**32))
            readings = rng.choice(costs.truth.values, (OCCASIONS, READINGS))
            answers = np.where(rng.random(OCCASIONS) < true_chance, value, 0)
            pools, beliefs = (costs.pool(step), talk.pool(step)), {}
            for name in self.methods:
                cost, communication = (checked(find_method(name)(pool, 0, seed)) for pool in pools)
                beliefs[name] = cost, communication.mean(knowing) * value
            plans = [
                papers_rule(*beliefs[BASELINE]),
                *(
                    deadline_rule(*belief)
                    for belief in (*beliefs.values(), (costs.truth, true_chance * value))
                ),
            ]
            rows.append(
                [np.mean(answers - readings[:, 0]), *(realised(plan, readings, answers) for plan in plans)]
            )
        return np.array(rows)


def papers_rule(cost: Estimate, gain: float) -> list[float]:
    """The most that an interruption may cost at each reading: the reservation value, whatever the time."""
    threshold = cost.reservation_value(SENSING_COST)
    return [threshold] * READINGS if gain > threshold else []


def deadline_rule(cost: Estimate, gain: float) -> list[float]:
    """The same for a running coordinator, which grows less choosy as time runs out. Empty: don't start."""
    start, *thresholds = (loss(cost, SENSING_COST, gain, left) for left in range(READINGS, -1, -1))
    return thresholds if start < gain else []


def realised(thresholds: list[float], readings: Floats, answers: Floats) -> float:
    """The mean net benefit over occasions, each a row of readings and what the answer proves worth."""
    if not thresholds:
        return 0
    cheap = readings <= thresholds
    asked, moment = cheap.any(axis=1), cheap.argmax(axis=1)
    taken = np.where(asked, moment + 1, len(thresholds))
    return float(
        np.mean(asked * (answers - readings[np.arange(len(readings)), moment]) - SENSING_COST * taken)
    )
