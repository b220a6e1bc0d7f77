"""From runs to the study's figures, each with a 95% confidence interval over the seeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sutler.studies.resourcing.trial import OMNISCIENT, Figures, Run
from sutler.studies.runs import Interval, margins, mean_interval, ratio_interval

BLOCK = 100
"""Tasks in each column of Table II. The first block is also the start, for regret."""
CALIBRATION_BINS = 10

Runs = Mapping[str, Sequence[Run]]
"""By strategy, in order of seed."""


class Published(NamedTuple):
    messages: tuple[int, ...]
    """Table II."""
    utility: int
    """The end of Figure 6."""


PUBLISHED = {
    "rl+dt": Published((478, 252, 246, 251, 226, 238, 227, 235, 228, 223), 53),
    "rl-dt": Published((478, 634, 569, 520, 557, 523, 358, 511, 489, 525), 38),
    "nl+dt": Published((537, 734, 519, 542, 657, 723, 548, 611, 569, 575), 23),
}
PUBLISHED_TASKS = 1000


class Reproduction(NamedTuple):
    """One of the paper's seekers."""

    strategy: str
    published: Published
    messages: list[Interval]
    later_messages: Interval
    """The mean of all blocks but the first."""
    utility: list[Interval]
    """The mean per task so far, at the end of each block."""
    runs: Sequence[Run]

    @property
    def published_later(self) -> float:
        return float(np.mean(self.published.messages[1:]))


def reproduce(strategy: str, runs: Sequence[Run]) -> Reproduction:
    blocks = np.array([run.messages.reshape(-1, BLOCK).sum(axis=1) for run in runs])
    so_far = _running_mean([run.utility for run in runs])[:, BLOCK - 1 :: BLOCK]
    return Reproduction(
        strategy,
        PUBLISHED[strategy],
        [mean_interval(block) for block in blocks.T],
        mean_interval(blocks[:, 1:].mean(axis=1)),
        [mean_interval(block) for block in so_far.T],
        runs,
    )


class Standing(NamedTuple):
    """One strategy in one world, per task. A ratio is its regret over that of the first strategy compared."""

    world: str
    strategy: str
    utility: Interval
    regret: Interval
    ratio: Interval
    early_regret: Interval
    early_ratio: Interval
    disclosure: Interval
    messages: Interval
    """After the first block, if there are more tasks than that."""
    calibration: float
    milliseconds: float
    curve: Figures
    """The mean regret so far, after each task."""
    band: Figures
    """The margin of each."""


def compare(world: str, runs: Runs) -> list[Standing]:
    ideal = np.array([run.utility for run in runs[OMNISCIENT]])
    regrets = {name: _running_mean(ideal - [run.utility for run in own]) for name, own in runs.items()}
    first, tasks = next(iter(regrets.values())), ideal.shape[1]
    early = min(BLOCK, tasks) - 1
    return [
        Standing(
            world,
            name,
            utility=mean_interval([run.utility.mean() for run in own]),
            regret=mean_interval(regrets[name][:, -1]),
            ratio=ratio_interval(regrets[name][:, -1], first[:, -1]),
            early_regret=mean_interval(regrets[name][:, early]),
            early_ratio=ratio_interval(regrets[name][:, early], first[:, early]),
            disclosure=mean_interval([run.disclosure.mean() for run in own]),
            messages=mean_interval([run.messages[BLOCK if tasks > BLOCK else 0 :].mean() for run in own]),
            calibration=calibration_error(own),
            milliseconds=1000 * sum(run.seconds for run in own) / ideal.size,
            curve=regrets[name].mean(axis=0),
            band=margins(regrets[name]),
        )
        for name, own in runs.items()
    ]


def calibration_error(runs: Sequence[Run]) -> float:
    """The gap between the stated chance and the rate of grants, averaged over all dialogues by tenths."""
    chances = np.concatenate([run.chances for run in runs])
    errors = chances - np.concatenate([run.granted for run in runs])
    bins = np.clip(chances * CALIBRATION_BINS, 0, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, errors)).sum() / max(len(chances), 1))


def _running_mean(values: Sequence[Figures] | Figures) -> Figures:
    totals = np.cumsum(values, axis=1)
    means: Figures = totals / np.arange(1, totals.shape[1] + 1)
    return means
