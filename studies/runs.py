"""What the studies share: running seeds on every core, confidence intervals, and writing results."""

import csv
import math
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sutler.agents.files.text import spreadsheet_cell
from sutler.protocols.errors import BadInput, Failure

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress = Callable[[int, int], None]
"""Told how many jobs are done, and how many there are."""


def run_all(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    progress: Progress | None = None,
    workers: int | None = None,
) -> list[Result]:
    """`work(job)` for each job, in order, on all cores unless `workers` says otherwise.

    Both must pickle, as a module's function or a `functools.partial` of one does. Jobs should take at least
    a hundredth of a second.
    """
    results = []
    with _mapper(min(workers or _cores(), len(jobs))) as apply:
        for result in apply(work, jobs):
            results.append(result)
            if progress:
                progress(len(results), len(jobs))
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _mapper(workers: int) -> Iterator[Callable[[Callable[[Job], Result], Sequence[Job]], Iterator[Result]]]:
    if workers <= 1:
        yield map
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers inherit it, and they fill the cores
    context = multiprocessing.get_context("spawn")
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        yield lambda work, jobs: pool.map(partial(_work_or_exit, work), jobs)
    except BrokenProcessPool as error:
        raise Failure("a worker process died, perhaps for lack of memory") from error
    except BaseException:
        for worker in {*multiprocessing.active_children()} - {*others}:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _work_or_exit(work: Callable[[Job], Result], job: Job) -> Result:
    """Only the parent heeds Ctrl-C. It then terminates each worker, which first cleans up after its job."""

    def unwind(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise SystemExit

    try:
        signal.signal(signal.SIGTERM, unwind)
        try:
            return work(job)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except SystemExit:  # the pool would take it for the job's result, and begin the next
        os._exit(1)


class Interval(NamedTuple):
    """A measured figure and the half-width of its 95% confidence interval, which is NaN for a single run."""

    value: float
    margin: float

    def __format__(self, spec: str) -> str:
        if math.isnan(self.margin):
            return format(self.value, spec)
        return f"{self.value:{spec}} ± {self.margin:{spec}}"


def mean_interval(samples: ArrayLike) -> Interval:
    """The mean of independent runs, with Student's interval."""
    runs = np.asarray(samples, dtype=np.float64)
    return Interval(float(runs.mean()), float(margins(runs)))


def margins(runs: NDArray[np.float64]) -> NDArray[np.float64]:
    """The half-width of that interval for each column of a table with a line for each run."""
    from scipy.special import stdtrit  # slow to import, and workers don't need it

    if len(runs) < 2:
        return np.full(runs.shape[1:], math.nan)
    return np.asarray(stdtrit(len(runs) - 1, 0.975) * runs.std(axis=0, ddof=1) / math.sqrt(len(runs)))


def ratio_interval(samples: ArrayLike, baseline: ArrayLike) -> Interval:
    """The ratio of two means whose runs are paired by seed, by the delta method."""
    runs, base = np.asarray(samples, dtype=np.float64), np.asarray(baseline, dtype=np.float64)
    if not base.mean():
        return Interval(math.nan, math.nan)
    ratio = float(runs.mean() / base.mean())
    return Interval(ratio, mean_interval((runs - ratio * base) / base.mean()).margin)


def make_folder(folder: Path) -> None:
    """Call this before a long run, so that a folder that can't be written is refused at once."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"can't write to {folder}: {error.strerror}") from error
    if not os.access(folder, os.W_OK):
        raise BadInput(f"can't write to {folder}: Permission denied")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One table, in which no text can run as a spreadsheet's formula."""
    try:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([_cell(value) for value in row] for row in chain([header], rows))
    except OSError as error:
        raise Failure(f"can't write {path}: {error.strerror}") from error


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return spreadsheet_cell(value)
