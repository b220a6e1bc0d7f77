"""Runs each method on each world, and sums up how it compares with the planner."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sutler.studies.allocation.methods import STEPS, allocate
from sutler.studies.allocation.planner import Planner
from sutler.studies.allocation.vanuatu import Vanuatu
from sutler.studies.allocation.worlds import Conditions, random_world
from sutler.studies.runs import Interval, mean_interval, ratio_interval, write_csv

VANUATU = "vanuatu"
WORLDS = {
    "even": Conditions(),
    "caps": Conditions(caps=True),
    "waves": Conditions(waves=5, give_way="routine"),
    "scarce": Conditions(demand=1.4, caps=True, waves=5, give_way="routine"),
    VANUATU: Conditions(caps=True, waves=3, give_way="routine", tasks=60),
}


@dataclass(frozen=True)
class Trial:
    world: str
    seed: int
    methods: Sequence[str]
    vanuatu: Vanuatu | None = None


class Row(NamedTuple):
    """One method on one world. The last three figures are for a task."""

    world: str
    method: str
    seed: int
    worth: float
    units: float
    travel: float
    disclosure: float
    messages: float
    cpu_ms: float


class TaskRow(NamedTuple):
    world: str
    method: str
    seed: int
    task: str
    priority: str
    quantity: int
    given: int
    unit_hours: float


FIGURES = Row._fields[3:]
_FORMATS = (".3f", ".3f", ".2f", ".1f", ".0f", ".1f")


def run_trial(trial: Trial) -> tuple[list[Row], list[TaskRow]]:
    draw = trial.vanuatu.world if trial.vanuatu and trial.world == VANUATU else random_world
    world = draw(WORLDS[trial.world], trial.seed)
    planner, rows, tasks = Planner(world), [], []
    for method in trial.methods:
        outcome = allocate(world, method)
        totals = (outcome.disclosure, outcome.messages, 1000 * outcome.cpu_seconds)
        figures = (*planner.compare(outcome.allocation), *(total / len(world.tasks) for total in totals))
        rows.append(Row(trial.world, method, trial.seed, *figures))
        for _, task in world.tasks:
            shares = [(outcome.allocation[task.id, name], depot) for name, depot in world.depots.items()]
            given = (
                sum(units for units, _ in shares),
                sum(units * depot.hours_to(task) for units, depot in shares),
            )
            tasks.append(
                TaskRow(trial.world, method, trial.seed, task.id, task.priority, task.quantity, *given)
            )
    return rows, tasks


def summarise(rows: Sequence[Row]) -> Iterator[tuple[str, str, list[Interval]]]:
    """For each world and method its figures, and then its share of the gain in worth over the first step."""
    runs: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        runs.setdefault((row.world, row.method), []).append(row)

    def gains(world: str, before: str, after: str) -> list[float]:
        return [
            new.worth - old.worth for old, new in zip(runs[world, before], runs[world, after], strict=True)
        ]

    for (world, method), these in runs.items():
        share = Interval(float("nan"), float("nan"))
        if method in STEPS[1:] and all((world, step) in runs for step in STEPS):
            before = STEPS[STEPS.index(method) - 1]
            share = ratio_interval(gains(world, before, method), gains(world, STEPS[0], STEPS[-1]))
        yield (
            world,
            method,
            [*(mean_interval([getattr(row, name) for row in these]) for name in FIGURES), share],
        )


def cells(figures: Sequence[Interval]) -> list[str]:
    formats = (*_FORMATS, ".0%")
    return [
        format(each, spec).replace("nan%", "").replace("nan", "")
        for each, spec in zip(figures, formats, strict=True)
    ]


def write(rows: Sequence[Row], tasks: Iterable[TaskRow], folder: Path) -> None:
    write_csv(folder / "tasks.csv", TaskRow._fields, tasks)
    write_csv(folder / "runs.csv", Row._fields, rows)
    header = [name + part for name in (*FIGURES, "share_of_gain") for part in ("", "_margin")]
    lines = [(*names, *(x for each in figures for x in each)) for *names, figures in summarise(rows)]
    write_csv(folder / "comparison.csv", ["world", "method", *header], lines)
