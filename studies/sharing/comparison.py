"""Runs several methods on the same worlds, and keeps each run's errors so that they can be paired.

The paper averages the error over every step up to T. Here a run is scored at one random step in each stretch
of steps, weighted by the stretch's length, which has the same expectation at a quarter of the cost.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.random import Generator

from sutler.agents.coordinator import Estimate
from sutler.agents.coordinator.estimation import Floats, find_method
from sutler.agents.coordinator.estimation.methods import checked
from sutler.agents.coordinator.interruption import knowing
from sutler.studies.runs import Interval, mean_interval, ratio_interval
from sutler.studies.sharing.populations import STEPS, Population

HORIZONS = (5, 15, 40)
LASTS = np.array([1, 2, 5, 10, 15, 20, 25, 30, 40])
"""The last step of each stretch."""
LENGTHS = np.diff(LASTS, prepend=0)
SENSING_COST = 2.0
BASELINE = "selective"


class Measure(IntEnum):
    PROBABILITY = 0
    RESERVATION_VALUE = 1

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Comparison:
    """Scores each method by its absolute error, or with `coverage` by whether its interval is right."""

    population: Population
    methods: tuple[str, ...]
    seed: int
    steps: int = STEPS
    measures: tuple[Measure, ...] = tuple(Measure)
    coverage: bool = False

    def __call__(self, run: int) -> Floats:
        """One run's scores, by stretch, method and measure. A measure that isn't taken is NaN."""
        rng = np.random.default_rng([self.seed, run])
        world, seed = self.population(rng, run), int(rng.integers(2**32))
        estimators = [find_method(name) for name in self.methods]
        steps = list(scored_steps(rng, self.steps))
        truths = {truth: self._figures(truth) for truth in {world.truth_at(step) for step in steps}}
        scores = np.full((len(steps), len(estimators), len(Measure)), np.nan)
        for stretch, step in enumerate(steps):
            pool, truth = world.pool(step), truths[world.truth_at(step)]
            found = [checked(estimator(pool, 0, seed + step)) for estimator in estimators]
            scores[stretch][:, list(self.measures)] = [self._score(each, truth) for each in found]
        return scores

    def _figures(self, found: Estimate) -> list[float]:
        return [
            found.reservation_value(SENSING_COST) if measure else found.mean(knowing)
            for measure in self.measures
        ]

    def _score(self, found: Estimate, truths: Sequence[float]) -> list[float]:
        if not self.coverage:
            return [abs(figure - truth) for figure, truth in zip(self._figures(found), truths, strict=True)]
        intervals = (
            found.reservation_interval(SENSING_COST) if measure else found.mean_interval(knowing)
            for measure in self.measures
        )
        return [low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)]


def scored_steps(rng: Generator, steps: int = STEPS) -> Iterator[int]:
    """One step from each stretch that ends within `steps`."""
    return (
        step
        for step, last in zip((LASTS - rng.integers(LENGTHS)).tolist(), LASTS, strict=True)
        if last <= steps
    )


def averaged(by_stretch: Floats, horizon: int) -> Floats:
    """Each run's average over steps 1 to `horizon`, from scores by run and stretch."""
    within = int(LASTS.searchsorted(horizon, "right"))
    return np.asarray(by_stretch[:, :within] @ LENGTHS[:within] / horizon)


class Scores:
    """Each method's scores by run, stretch and measure. Runs with the same number are the same world."""

    def __init__(self, *parts: tuple[Sequence[str], Floats]) -> None:
        """Each part is a comparison's methods and its runs, which follow on from the part before."""
        names = dict.fromkeys(name for methods, _ in parts for name in methods)
        self.by_method = {
            name: np.concatenate(
                [runs[:, :, methods.index(name)] for methods, runs in parts if name in methods]
            )
            for name in names
        }

    def runs(self, method: str, measure: Measure, horizon: int) -> Floats:
        return averaged(self.by_method[method][:, :, measure], horizon)

    def mean(self, method: str, measure: Measure, horizon: int) -> Interval:
        return mean_interval(self.runs(method, measure, horizon))

    def ratio(self, method: str, measure: Measure, horizon: int) -> Interval:
        """To the paper's method, on the same worlds."""
        runs = self.runs(method, measure, horizon)
        return ratio_interval(runs, self.runs(BASELINE, measure, horizon)[: len(runs)])
