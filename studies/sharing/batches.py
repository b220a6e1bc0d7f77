"""Queues every experiment's runs, so that they share one set of workers and one progress bar."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sutler.agents.coordinator.estimation import Floats
from sutler.studies.runs import Progress, run_all, write_csv
from sutler.studies.sharing.comparison import LASTS, Comparison, Measure, Scores

PAPERS_METHODS = ("self", "average-all", "selective")
RUNS_A_JOB = 10
QUICK_RUNS_A_JOB = 60


class Labels(NamedTuple):
    """What a run's scores stand for, in the order in which they are laid out."""

    experiment: str
    steps: Sequence[object]
    methods: Sequence[str]
    measures: Sequence[str]


@dataclass(frozen=True)
class Batch:
    """Some runs of one experiment."""

    labels: Labels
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
        self, labels: Labels, trial: Callable[[int], Floats], runs: range, size: int = RUNS_A_JOB
    ) -> Callable[[], Floats]:
        first = len(self._batches)
        self._batches += [
            Batch(labels, trial, runs[start : start + size]) for start in range(0, len(runs), size)
        ]
        last = len(self._batches)
        return lambda: np.concatenate(self._results[first:last])

    def compare(
        self, name: str, comparison: Comparison, runs: int, papers_runs: int = 0
    ) -> Callable[[], Scores]:
        """Every method gets `runs`. The paper's own, which are quick, go on up to `papers_runs`."""
        steps = LASTS[comparison.steps >= LASTS].tolist()
        labels = Labels(name, steps, comparison.methods, [str(measure) for measure in Measure])
        parts = [(comparison.methods, self.add(labels, comparison, range(runs)))]
        if papers_runs > runs:
            quick = replace(comparison, methods=PAPERS_METHODS)
            labels = labels._replace(methods=PAPERS_METHODS)
            further_runs = self.add(labels, quick, range(runs, papers_runs), QUICK_RUNS_A_JOB)
            parts.append((PAPERS_METHODS, further_runs))
        return lambda: Scores(*((methods, scores()) for methods, scores in parts))

    def run(self, progress: Progress | None, workers: int | None) -> None:
        self._results = run_all(Batch.run, self._batches, progress, workers)

    def save(self, path: Path) -> None:
        """The raw rows: every score of every run."""
        rows = (
            (batch.labels.experiment, *labels, score)
            for batch, scores in zip(self._batches, self._results, strict=True)
            for labels, score in zip(
                product(batch.runs, *batch.labels[1:]), scores.ravel().tolist(), strict=True
            )
            if not math.isnan(score)
        )
        write_csv(path, ["experiment", "run", "step", "method", "measure", "score"], rows)
