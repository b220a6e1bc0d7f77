"""Outcomes so far, gathered from members' journals."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from sutler import __version__
from sutler.agents.coalition.public import Coalition
from sutler.agents.coordinator.queries import read_profile
from sutler.agents.coordinator.records import OwnerResult
from sutler.agents.runtime.journal import Journal, journal_names, journal_path
from sutler.agents.runtime.status import STATUS
from sutler.agents.seeker.queries import task_results
from sutler.protocols.tasks import TaskResult


class Results(Struct):
    version: str
    seed: int
    methods: dict[str, str] = {}
    """Each seeker's strategy and each coordinator's estimator."""
    tasks: list[TaskResult] = []
    owners: list[OwnerResult] = []
    problems: list[str] = []
    """The rows of plans that can't be used."""
    refused_plans: list[str] = []
    """The seekers whose plan can't be used at all."""


def gather(journals: Iterable[Journal], seed: int) -> Results:
    results = Results(__version__, seed)
    for journal in journals:
        if status := journal.find(STATUS, ""):
            results.seed = status.seed
            results.problems += status.plan_problems
            results.refused_plans += [status.name] * status.plan_refused
            if status.method:
                results.methods[status.name] = status.method
        results.tasks += task_results(journal)
        if profile := read_profile(journal):
            results.owners.append(profile.result)
    return results


def local_journals(coalition: Coalition, state: Path) -> Iterator[Journal]:
    """The journals on this machine, in the coalition's order and then those of former members."""
    found = journal_names(state)
    for name in dict.fromkeys([*(name for name in coalition.members if name in found), *found]):
        with Journal.read(journal_path(state, name)) as journal:
            yield journal


def read_results(coalition: Coalition, state: Path) -> Results:
    return gather(local_journals(coalition, state), coalition.seed)
