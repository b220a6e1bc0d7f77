"""Lays out the trials of a study, runs them, and gathers the figures."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from sutler.agents.seeker.config import build
from sutler.agents.seeker.strategies import DEFAULT_STRATEGY
from sutler.protocols.errors import BadInput, Failure
from sutler.studies.resourcing.figures import (
    PUBLISHED,
    PUBLISHED_TASKS,
    Reproduction,
    Standing,
    compare,
    reproduce,
)
from sutler.studies.resourcing.folder import load_folder, run_folder
from sutler.studies.resourcing.peers import CASES
from sutler.studies.resourcing.trial import OMNISCIENT, Run, Trial, run_trial
from sutler.studies.resourcing.worlds import CAR, RECIPES, RUNNING_OUT, Recipe, World, find_recipe
from sutler.studies.runs import Progress, make_folder, run_all

RIVALS = (DEFAULT_STRATEGY, "covering", "rl+dt")
MAX_TASKS = 20_000_000
"""In all trials together. It bounds the memory that their results take."""
MAX_EXPORTED = 2_000_000
_STEADY = {name: recipe for name, recipe in RECIPES.items() if not recipe.changes}


class StudyFindings(NamedTuple):
    paper: list[Reproduction]
    standings: list[Standing]
    runs: dict[str, dict[str, list[Run]]]
    """Of the comparison: by world, then by strategy, then in order of seed."""
    first_seed: int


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
        worlds = self._worlds(["paper"], [*RECIPES, *([CAR] if self.car else [])])
        recipes = {name: self._recipe(name) for name in worlds}
        strategies = self._strategies(RIVALS)
        self._check_size(len(worlds) * (len(strategies) + 1))
        paper = [
            Trial("paper", RECIPES["paper"], name, seed, PUBLISHED_TASKS, attempts=1, abstain=False)
            for seed in self._seeds
            for name in (() if self.worlds or self.strategies else PUBLISHED)
        ]
        export = self.dialogues is not None
        abstains = dict.fromkeys(strategies, self.abstain) | {OMNISCIENT: True}
        comparison = [
            Trial(world, recipe, name, seed, self.tasks, self.attempts, abstain, export)
            for world, recipe in recipes.items()
            for seed in self._seeds
            for name, abstain in abstains.items()
        ]
        return paper, comparison

    def belief_trials(self) -> list[Trial]:
        """With a member's defaults of trying every provider and never abstaining."""
        recipes = {**_STEADY, **RUNNING_OUT}
        if self.strategies:
            raise BadInput("--beliefs scores the default strategy's statements, so it takes no --strategy")
        return [
            Trial(world, recipes[world], DEFAULT_STRATEGY, seed, self.tasks, recipes[world].providers, False)
            for world in self._among(recipes, ["paper", "silent", *RUNNING_OUT])
            for seed in self._seeds
        ]

    def lesson_trials(self) -> list[Trial]:
        worlds, strategies = self._among(_STEADY, ["large"]), self._strategies([DEFAULT_STRATEGY])
        self._check_size(len(worlds) * len(strategies) * (len(CASES) + 1))
        return [
            Trial(world, RECIPES[world], name, seed, self.tasks, self.attempts, self.abstain)
            for world in worlds
            for name in strategies
            for seed in self._seeds
        ]

    @property
    def _seeds(self) -> range:
        return range(self.seed, self.seed + self.runs)

    def _worlds(self, default: list[str], every: list[str]) -> list[str]:
        folders = [world for world in self.worlds if "," in world and Path(world).is_dir()]
        worlds = _names([world for world in self.worlds if world not in folders]) + folders
        named = (name for world in worlds for name in (every if world == "all" else [world]))
        return list(dict.fromkeys(named)) or default

    def _among(self, known: Collection[str], default: list[str]) -> list[str]:
        worlds = self._worlds(default, list(known))
        for world in worlds:
            if world not in known:
                raise BadInput(
                    f"this part of the study has no world {world!r}: use {', '.join(known)} or all"
                )
        return worlds

    def _recipe(self, world: str) -> Recipe:
        """A folder needs none, and is only checked."""
        if not _is_folder(world):
            return find_recipe(world, self.car)
        load_folder(Path(world))
        return Recipe()

    def _strategies(self, default: Sequence[str]) -> list[str]:
        names = [name for name in _names(self.strategies) if name != OMNISCIENT] or list(default)
        for name in names:
            build(name, World(Recipe(), 0, 0).setting, Random(0))
        return names

    def _check_size(self, runs_per_seed: int) -> None:
        limit = MAX_EXPORTED if self.dialogues else MAX_TASKS
        if runs_per_seed * self.runs * self.tasks > limit:
            raise BadInput(f"that is more than {limit:,} tasks in all; ask for fewer runs, tasks or worlds")

    def run(self, progress: Progress | None = None, workers: int | None = None) -> StudyFindings:
        paper, comparison = self.trials()
        if self.dialogues:
            make_folder(self.dialogues.parent)
            if self.dialogues.is_dir():
                raise BadInput(f"can't write {self.dialogues}: it is a folder")
        runs = run_all(_run, paper + comparison, progress, workers)
        paper_runs, compared = runs[: len(paper)], runs[len(paper) :]
        if self.dialogues:
            _export(self.dialogues, compared)
        reproduced = _grouped(paper, paper_runs).get("paper", {})
        worlds = _grouped(comparison, compared)
        return StudyFindings(
            [reproduce(name, own) for name, own in reproduced.items()],
            [row for world, own in worlds.items() for row in compare(world, own)],
            worlds,
            self.seed,
        )


def _is_folder(world: str) -> bool:
    """A built-in name wins, so a folder called "large" is written "./large"."""
    return world not in (*RECIPES, CAR) and bool(world) and Path(world).is_dir()


def _run(trial: Trial) -> Run:
    return run_folder(trial) if _is_folder(trial.world) else run_trial(trial)


def _names(options: Sequence[str]) -> list[str]:
    """An option may be repeated, or hold several names with commas between them, outside brackets."""
    names = (name for option in options for name in re.split(r",(?![^(]*\))", option))
    return list(dict.fromkeys(name.strip() for name in names))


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
