"""The tables and figures of Sarne and Grosz, and the net benefit that follows from the estimates."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.estimation import Floats
from sutler.studies.runs import Interval, mean_interval
from sutler.studies.sharing import populations
from sutler.studies.sharing.batches import Labels
from sutler.studies.sharing.benefit import Consultations
from sutler.studies.sharing.comparison import (
    BASELINE,
    HORIZONS,
    LASTS,
    LENGTHS,
    Comparison,
    Measure,
    Scores,
    averaged,
)
from sutler.studies.sharing.design import Design, Results
from sutler.studies.sharing.populations import STEPS, TABLE_1_OWNERS, TABLE_1_TYPES
from sutler.studies.sharing.report import Chart, Curve, ResultTable

Published = Mapping[str, Sequence[float]]

TABLE_1: Published = {
    "self": (20.08, 12.62, 8.16),
    "average-all": (8.70, 7.84, 7.42),
    "selective": (9.51, 8.14, 6.35),
}
TABLE_2: Published = {
    "self": (0.176, 0.115, 0.075),
    "average-all": (0.099, 0.088, 0.082),
    "selective": (0.103, 0.087, 0.065),
}
FIGURE_2_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700, 1000)
FIGURE_6_TYPES = (1, 2, 3, 5, 10, 20)


def table_1(design: Design) -> Results:
    """With Figure 5, which shows the same runs by type and step."""
    measure = Measure.RESERVATION_VALUE
    comparison = Comparison(populations.table_1, design.methods, design.seed, measures=(measure,))
    runs = len(TABLE_1_OWNERS) * math.ceil(design.runs / len(TABLE_1_OWNERS))
    scores = design.queue.compare("table-1", comparison, runs, 16 * runs)
    title = "Table 1: error of the reservation value, 10 owners of 5 types"
    return lambda: [_beside_paper("table-1", title, scores(), measure, TABLE_1), _figure_5(scores())]


def table_2(design: Design) -> Results:
    measure = Measure.PROBABILITY
    comparison = Comparison(populations.table_2, design.methods, design.seed, measures=(measure,))
    scores = design.queue.compare("table-2", comparison, design.runs, 12 * design.runs)
    title = "Table 2: error of the probability of knowing, 20 owners of random types"
    return lambda: [_beside_paper("table-2", title, scores(), measure, TABLE_2)]


def figure_2(design: Design) -> Results:
    labels = Labels("figure-2", FIGURE_2_COUNTS, ["self"], ["estimate"])
    runs = design.queue.add(labels, partial(_converge, design.seed), range(design.runs), design.runs)

    def results() -> list[Chart]:
        lines = {
            "true value": [Interval(10, math.nan)] * len(FIGURE_2_COUNTS),
            "one run": [Interval(value, math.nan) for value in runs()[0]],
            "mean estimate": [mean_interval(column) for column in runs().T],
            "mean absolute error": [mean_interval(abs(column - 10)) for column in runs().T],
        }
        panels = {"": [Curve(label, FIGURE_2_COUNTS, points) for label, points in lines.items()]}
        title = "Figure 2: one coordinator learning U(0, 100) alone, c = 0.5"
        return [Chart("figure-2", title, "observations", "reservation value", panels, log_x=True)]

    return results


def figure_6(design: Design) -> Results:
    measure = Measure.PROBABILITY
    groups = (partial(populations.table_2, types=types) for types in FIGURE_6_TYPES)
    comparisons = (Comparison(group, design.methods, design.seed, measures=(measure,)) for group in groups)
    by_types = [
        design.queue.compare(f"figure-6: {types} types", comparison, design.share(0.2))
        for types, comparison in zip(FIGURE_6_TYPES, comparisons, strict=True)
    ]

    def results() -> list[Chart]:
        lines = [
            Curve(method, FIGURE_6_TYPES, [scores().mean(method, measure, STEPS) for scores in by_types])
            for method in design.methods
        ]
        title = "Figure 6: error of the probability of knowing, over 40 steps"
        return [Chart("figure-6", title, "types among 20 owners", "absolute error", {"": lines})]

    return results


def net_benefit(design: Design) -> Results:
    trial = Consultations(tuple(dict.fromkeys((BASELINE, *design.rivals))), design.seed)
    labels = Labels("net-benefit", LASTS.tolist(), trial.policies, ["net benefit"])
    runs = design.queue.add(labels, trial, range(design.share(0.25)))

    def results() -> list[ResultTable]:
        by_policy = [averaged(runs()[:, :, index], STEPS) for index in range(len(trial.policies))]
        at_once, papers, *_ = by_policy
        rows = [
            (
                policy,
                mean_interval(benefit),
                mean_interval(benefit - at_once),
                mean_interval(benefit - papers),
            )
            for policy, benefit in zip(trial.policies, by_policy, strict=True)
        ]
        header = ["policy", "net benefit", "over asking at once", "over the paper's"]
        return [
            ResultTable("net-benefit", "Net benefit realised for each question, over 40 steps", header, rows)
        ]

    return results


def _converge(seed: int, run: int) -> Floats:
    values = np.random.default_rng([seed, run]).uniform(0, 100, FIGURE_2_COUNTS[-1])
    return np.array(
        [estimate(values[:count], method="self").reservation_value(0.5) for count in FIGURE_2_COUNTS]
    )


def _beside_paper(
    name: str, title: str, scores: Scores, measure: Measure, published: Published
) -> ResultTable:
    rows = []
    for method, runs in scores.by_method.items():
        for horizon, theirs in zip(HORIZONS, published.get(method, [math.nan] * 3), strict=True):
            ours = scores.mean(method, measure, horizon)
            off = round(100 * (ours.value / theirs - 1), 1) + 0  # + 0 turns −0 into 0
            rows.append(
                (method, horizon, len(runs), ours, theirs, off, scores.ratio(method, measure, horizon))
            )
    return ResultTable(
        name, title, ["method", "T", "runs", "error", "paper", "off by %", f"ratio to {BASELINE}"], rows
    )


def _figure_5(scores: Scores) -> Chart:
    def lines(types: Sequence[str]) -> list[Curve]:
        found = []
        for method, runs in scores.by_method.items():
            chosen = runs[np.isin(np.resize(TABLE_1_OWNERS, len(runs)), types), :, Measure.RESERVATION_VALUE]
            found.append(Curve(method, (LASTS - (LENGTHS - 1) / 2).tolist(), [*map(mean_interval, chosen.T)]))
        return found

    panels = {f"Type {name}": lines([name]) for name in TABLE_1_TYPES} | {"All": lines(list(TABLE_1_TYPES))}
    return Chart(
        "figure-5", "Figure 5: error of the reservation value", "observations", "absolute error", panels
    )
