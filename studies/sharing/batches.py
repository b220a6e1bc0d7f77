"""Queues every experiment's runs, so that they share one set of workers and one progress bar."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sutler.agents.coordinator.estimation import Floats
from sutler.studies.runs import Progress, run_all
from sutler.studies.sharing.comparison import Comparison, Scores

PAPERS_METHODS = ("self", "average-all", "selective")
RUNS_A_JOB = 10
QUICK_RUNS_A_JOB = 60


@dataclass(frozen=True)
class Batch:
    """Some runs of one experiment."""

    trial: Callable[[int], Floats]
    runs: range

    def run(self) -> Floats:
        return np.array([self.trial(run) for run in self.runs])


class BatchQueue:
    """What `add` and `compare` return may be called once `run` has finished."""

    def __init__(self) -> None:
        self._batches: list[Batch] = []
        self._results: list[Floats] = []

    def add(
        self, trial: Callable[[int], Floats], runs: range, size: int = RUNS_A_JOB
    ) -> Callable[[], Floats]:
        first = len(self._batches)
        self._batches += [Batch(trial, runs[start : start + size]) for start in range(0, len(runs), size)]
        last = len(self._batches)
        return lambda: np.concatenate(self._results[first:last])

    def compare(self, comparison: Comparison, runs: int, papers_runs: int = 0) -> Callable[[], Scores]:
        """Every method gets `runs`. The paper's own, which are quick, go on up to `papers_runs`."""
        parts = [(comparison.methods, self.add(comparison, range(runs)))]
        if papers_runs > runs:
            quick = replace(comparison, methods=PAPERS_METHODS)
            parts.append((PAPERS_METHODS, self.add(quick, range(runs, papers_runs), QUICK_RUNS_A_JOB)))
        return lambda: Scores(*((methods, scores()) for methods, scores in parts))

    def run(self, progress: Progress | None, workers: int | None) -> None:
        self._results = run_all(Batch.run, self._batches, progress, workers)
