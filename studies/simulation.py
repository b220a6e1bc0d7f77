"""A user's coalition, run in memory from fresh state."""

import dataclasses
import time
from functools import partial

import msgspec

from sutler.agents.common.files.coalition import Coalition
from sutler.agents.coordinator.core import Coordinator
from sutler.agents.coordinator.desk import consult_of
from sutler.agents.coordinator.file import CoordinatorFile
from sutler.agents.launcher.check import load_files
from sutler.agents.launcher.results import Results
from sutler.agents.seeker.file import SeekerFile
from sutler.agents.seeker.queue import urgency
from sutler.studies.memory import Rehearsal

OBSERVATIONS = 12
"""How many routine observations the coordinators make before the first task."""
LONGEST_INTERVAL = 60.0
MAX_ROUNDS = 200
"""A coordinator with a much shorter interval than another's doesn't run longer than this many of its own."""


def simulate(
    coalition: Coalition, strategy: str | None = None, seed: int | None = None, approve: bool = True
) -> Results:
    """Tasks go one at a time, most urgent first, with the seekers taking turns.

    Owners answer at once: they give approvals or deny them as `approve` says, and know no missing fact.
    """
    if seed is not None:
        coalition = dataclasses.replace(coalition, seed=seed)
    files = load_files(coalition, list(coalition.members))
    for name, file in files.members.items():
        if isinstance(file, SeekerFile):
            files.members[name] = msgspec.structs.replace(
                file, concurrency=1, strategy=strategy or file.strategy
            )
        elif isinstance(file, CoordinatorFile):
            files.members[name] = msgspec.structs.replace(file, interval=min(file.interval, LONGEST_INTERVAL))
    coordinators = [file for file in files.members.values() if isinstance(file, CoordinatorFile)]
    intervals = [file.interval for file in coordinators if file.sensors] or [0]
    warm_up = min((OBSERVATIONS - 0.5) * max(intervals), MAX_ROUNDS * min(intervals))
    rehearsal = Rehearsal(
        coalition, files.members, now=time.time() - warm_up
    )  # tasks then start at today's time
    rehearsal.outsiders = {
        file.owner: partial(_play_owner, rehearsal, approve) for file in coordinators if file.owner
    }
    rehearsal.run(seconds=warm_up)
    turns = [
        (urgency(task), place, name, task)
        for name, plan in files.plans.items()
        for place, task in enumerate(plan)
    ]
    for _, _, name, task in sorted(turns, key=lambda turn: turn[:2]):
        rehearsal.resource(name, [task])
    results = rehearsal.results()
    places = {(name, task.id): place for place, (_, _, name, task) in enumerate(turns)}
    results.tasks.sort(key=lambda result: places[result.seeker, result.id])
    return results


def _play_owner(rehearsal: Rehearsal, approve: bool, sender: str, text: str) -> None:
    core = rehearsal.cores[rehearsal.coalition.by_address[sender]]
    assert isinstance(core, Coordinator) and core.file.owner
    for label, question in core.desk.asked().items():
        answer = ("yes" if approve else "no") if consult_of(question).required else "don't know"
        rehearsal.in_transit.append((core.file.owner, sender, f"#{label} {answer}"))
