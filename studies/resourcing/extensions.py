"""The two studies beyond the paper, of beliefs and of lessons: their tables and raw rows."""

from collections.abc import Sequence
from pathlib import Path

from sutler.studies.resourcing.peers import CASES, SharedRun
from sutler.studies.resourcing.report import TextTable
from sutler.studies.resourcing.trial import Trial
from sutler.studies.resourcing.truth import Scored
from sutler.studies.runs import mean_interval, ratio_interval, write_csv

SURE = 0.9


def report_beliefs(runs: Sequence[list[Scored]], folder: Path) -> TextTable:
    scored = [statement for run in runs for statement in run]
    write_csv(folder / "beliefs.csv", Scored._fields, scored)
    checkpoints = sorted({statement.tasks for statement in scored})

    def cell(world: str | None, tasks: int, sure: bool) -> str:
        truths = [
            statement.true
            for statement in scored
            if world in (None, statement.world)
            and (statement.tasks, statement.confidence >= SURE) == (tasks, sure)
        ]
        return f"{sum(truths)} of {len(truths)}"

    columns = [(tasks, sure) for sure in (True, False) for tasks in checkpoints]
    worlds = [*dict.fromkeys(statement.world for statement in scored), None]
    return TextTable(
        "Statements that are true, by confidence and tasks done",
        ["world", *(f">{'≥' if sure else '<'} {SURE:.0%}, {tasks}" for tasks, sure in columns)],
        [[world or "all", *(cell(world, *column) for column in columns)] for world in worlds],
    )


def report_lessons(trials: Sequence[Trial], runs: Sequence[SharedRun], folder: Path) -> TextTable:
    write_csv(
        folder / "lessons.csv",
        ["world", "strategy", "seed", "case", "task", "regret_alone", "regret_sharing"],
        (
            [trial.world, trial.strategy, trial.seed, case, task + 1, run.alone[task], regret]
            for trial, run in zip(trials, runs, strict=True)
            for case, regrets in run.sharing.items()
            for task, regret in enumerate(regrets)
        ),
    )
    rows = []
    for kind in dict.fromkeys((trial.world, trial.strategy) for trial in trials):
        own = [run for trial, run in zip(trials, runs, strict=True) if (trial.world, trial.strategy) == kind]
        for case in CASES:
            sharing = [run.sharing[case].mean() for run in own]
            alone = [run.alone[: len(run.sharing[case])].mean() for run in own]
            figures = mean_interval(alone), mean_interval(sharing), ratio_interval(sharing, alone)
            rows.append([*kind, case, *(f"{figure:.2f}" for figure in figures)])
    headers = ["world", "strategy", "peers", ">alone", ">sharing", ">× alone"]
    return TextTable("Regret per task, with three peers' lessons", headers, rows)
