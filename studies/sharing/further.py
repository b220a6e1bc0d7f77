"""Experiments that go beyond the paper: other populations, real people, intervals, fewer peers and speed."""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.estimation import Floats
from sutler.agents.files.observations import read_observations
from sutler.protocols.errors import BadInput
from sutler.studies.runs import ratio_interval
from sutler.studies.sharing import populations
from sutler.studies.sharing.batches import Labels
from sutler.studies.sharing.comparison import BASELINE, HORIZONS, SENSING_COST, Comparison, Measure
from sutler.studies.sharing.design import Design, Results
from sutler.studies.sharing.populations import STEPS, Population
from sutler.studies.sharing.report import ResultTable, Row

COALITION = 200
FOLLOWED = (5, 10, 20, 50, COALITION - 1)
SIZES = ((20, 40), (200, 40), (20, 200))
"""Peers, and values each."""
AT_HORIZONS = [f"T = {horizon}" for horizon in HORIZONS]


def other_populations(design: Design) -> Results:
    groups: Mapping[str, Population] = {"Table 2": populations.table_2, "Table 1": populations.table_1}
    scores = {
        name: design.queue.compare(
            f"populations: {name}", Comparison(group, design.methods, design.seed), design.runs
        )
        for name, group in {**groups, **populations.FURTHER}.items()
    }

    def results() -> list[ResultTable]:
        rows: list[Row] = [
            (name, str(measure), method, *(found().ratio(method, measure, horizon) for horizon in HORIZONS))
            for name, found in scores.items()
            for measure in Measure
            for method in design.methods
            if method != BASELINE
        ]
        header = ["population", "measure", "method", *AT_HORIZONS]
        return [ResultTable("populations", f"Error as a ratio to {BASELINE}", header, rows)]

    return results


def coverage(design: Design) -> Results:
    comparison = Comparison(populations.table_2, design.rivals, design.seed, coverage=True)
    scores = design.queue.compare("coverage", comparison, design.runs)

    def results() -> list[ResultTable]:
        rows: list[Row] = [
            (method, str(measure), *(scores().mean(method, measure, horizon) for horizon in HORIZONS))
            for method in design.rivals
            for measure in Measure
        ]
        title = "How often the 90% interval holds the truth, on Table 2's population"
        return [ResultTable("coverage", title, ["method", "measure", *AT_HORIZONS], rows)]

    return results


def fewer_peers(design: Design) -> Results:
    groups = {peers: partial(populations.table_2, size=COALITION, peers=peers) for peers in FOLLOWED}
    scores = {
        peers: design.queue.compare(
            f"peers: {peers}", Comparison(group, design.rivals, design.seed), design.share(0.3)
        )
        for peers, group in groups.items()
    }

    def results() -> list[ResultTable]:
        rows = []
        for method in design.rivals:
            for measure in Measure:
                everyone = scores[FOLLOWED[-1]]().runs(method, measure, STEPS)
                for peers, found in scores.items():
                    ratio = ratio_interval(found().runs(method, measure, STEPS), everyone)
                    rows.append((method, str(measure), peers, found().mean(method, measure, STEPS), ratio))
        title = f"Following some of {COALITION} owners like Table 2's, over 40 steps"
        return [
            ResultTable(
                "peers", title, ["method", "measure", "peers", "error", "ratio to following all"], rows
            )
        ]

    return results


def speed(design: Design) -> Results:
    runs = range(min(design.runs, 50))
    timings = {
        (method, *size): design.queue.add(
            Labels(f"speed: {size[0]} peers", [size[1]], [method], ["estimate", "interval"]),
            partial(_time, method, *size, design.seed),
            runs,
        )
        for method in dict.fromkeys((BASELINE, *design.rivals))
        for size in SIZES
    }
    title = "Median CPU time in ms"
    header = ["method", "peers", "values each", "estimate", "interval"]
    return lambda: [
        ResultTable(
            "speed", title, header, [(*key, *np.median(ms(), axis=0).round(1)) for key, ms in timings.items()]
        )
    ]


def _time(method: str, peers: int, values: int, seed: int, run: int) -> Floats:
    world = populations.table_2(np.random.default_rng([seed, run]), run, size=peers + 1, steps=values)
    own, *others = (series.tolist() for series in world.series)
    started = time.thread_time()
    found = estimate(own, {str(index): series for index, series in enumerate(others)}, method, run)
    found.reservation_value(SENSING_COST)
    estimated = time.thread_time()
    found.reservation_interval(SENSING_COST)
    return np.array([1000 * (estimated - started), 1000 * (time.thread_time() - estimated)])


def recorded(design: Design, path: Path, scale: float | None) -> Results:
    """The same comparison on a user's observations, with `scale` mapped to 100, as Eq. 7 and c = 2 expect."""
    people = [np.array(values) for values in read_observations(path).values()]
    horizons = [
        horizon for horizon in HORIZONS if 2 * sum(len(one) >= horizon for one in people) >= len(people)
    ]
    if len(people) < 2 or not horizons:
        raise BadInput(
            f"{path}: the study needs two owners or more, half of them with {HORIZONS[0]} values or more"
        )
    scale = scale or _natural_scale(np.concatenate(people))
    group = partial(populations.recorded, [values / scale * 100 for values in people], horizons[-1])
    scores = design.queue.compare(
        "data", Comparison(group, design.methods, design.seed, horizons[-1]), design.runs
    )

    def results() -> list[ResultTable]:
        found = scores()
        rows = [
            (
                str(measure),
                method,
                horizon,
                found.mean(method, measure, horizon),
                found.ratio(method, measure, horizon),
            )
            for measure in Measure
            for method in design.methods
            for horizon in horizons
        ]
        title = f"{path.name}: {len(people)} owners, on a scale of {scale:g}"
        return [
            ResultTable("recorded", title, ["measure", "method", "T", "error", f"ratio to {BASELINE}"], rows)
        ]

    return results


def _natural_scale(values: Floats) -> float:
    """100 for values that already look like the paper's, and otherwise twice their median."""
    if 10 < values.max() <= 100:
        return 100
    return 2 * float(np.median(values) or values.mean() or 1)
