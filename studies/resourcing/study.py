"""Lays out the trials of a study, runs them, and gathers the figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sutler.agents.seeker.strategies import DEFAULT_STRATEGY, find_strategy
from sutler.protocols.errors import BadInput, Failure
from sutler.studies.resourcing.figures import (
    PUBLISHED,
    PUBLISHED_TASKS,
    Reproduction,
    Standing,
    compare,
    reproduce,
)
from sutler.studies.resourcing.trial import OMNISCIENT, Run, Trial, run_trial
from sutler.studies.resourcing.worlds import CAR, RECIPES, find_recipe
from sutler.studies.runs import Progress, make_folder, run_all

RIVALS = (DEFAULT_STRATEGY, "covering", "rl+dt")
MAX_TASKS = 20_000_000
"""In all trials together. It bounds the memory that their results take."""
MAX_EXPORTED = 2_000_000


class StudyFindings(NamedTuple):
    paper: list[Reproduction]
    standings: list[Standing]


@dataclass(frozen=True)
class Study:
    """With no world or strategy named, it reproduces the paper, and compares the rivals in its world."""

    worlds: Sequence[str] = ()
    strategies: Sequence[str] = ()
    runs: int = 30
    seed: int = 0
    tasks: int = 1000
    attempts: int = 1
    abstain: bool = True
    car: Path | None = None
    dialogues: Path | None = None

    def trials(self) -> tuple[list[Trial], list[Trial]]:
        """Those that reproduce the paper, and those that compare strategies. Bad input is refused here."""
        worlds = _names(self.worlds) or ["paper"]
        if "all" in worlds:
            worlds = [*RECIPES, *([CAR] if self.car else [])]
        recipes = {name: find_recipe(name, self.car) for name in worlds}
        strategies = [name for name in _names(self.strategies) if name != OMNISCIENT] or list(RIVALS)
        for name in strategies:
            find_strategy(name)
        limit = MAX_EXPORTED if self.dialogues else MAX_TASKS
        if len(worlds) * (len(strategies) + 1) * self.runs * self.tasks > limit:
            raise BadInput(f"that is more than {limit:,} tasks in all; ask for fewer runs, tasks or worlds")
        seeds = range(self.seed, self.seed + self.runs)
        paper = [
            Trial("paper", RECIPES["paper"], name, seed, PUBLISHED_TASKS, attempts=1, abstain=False)
            for seed in seeds
            for name in (() if self.worlds or self.strategies else PUBLISHED)
        ]
        export = self.dialogues is not None
        comparison = [
            Trial(
                world,
                recipe,
                name,
                seed,
                self.tasks,
                self.attempts,
                self.abstain or name == OMNISCIENT,
                export,
            )
            for world, recipe in recipes.items()
            for seed in seeds
            for name in (*strategies, OMNISCIENT)
        ]
        return paper, comparison

    def run(self, progress: Progress | None = None, workers: int | None = None) -> StudyFindings:
        paper, comparison = self.trials()
        if self.dialogues:
            make_folder(self.dialogues.parent)
            if self.dialogues.is_dir():
                raise BadInput(f"can't write {self.dialogues}: it is a folder")
        runs = run_all(run_trial, paper + comparison, progress, workers)
        paper_runs, compared = runs[: len(paper)], runs[len(paper) :]
        if self.dialogues:
            _export(self.dialogues, compared)
        reproduced = _grouped(paper, paper_runs).get("paper", {})
        return StudyFindings(
            [reproduce(name, own) for name, own in reproduced.items()],
            [row for world, own in _grouped(comparison, compared).items() for row in compare(world, own)],
        )


def _names(options: Sequence[str]) -> list[str]:
    """An option may be repeated, or hold several names with commas between them."""
    return list(dict.fromkeys(name.strip() for option in options for name in option.split(",")))


def _grouped(trials: Sequence[Trial], runs: Sequence[Run]) -> dict[str, dict[str, list[Run]]]:
    """By world, then by strategy."""
    groups: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for trial, run in zip(trials, runs, strict=True):
        groups[trial.world][trial.strategy].append(run)
    return groups


def _export(path: Path, runs: Sequence[Run]) -> None:
    try:
        with path.open("wb") as file:
            file.writelines(run.dialogues for run in runs)
    except OSError as error:
        raise Failure(f"can't write {path}: {error.strerror}") from error
