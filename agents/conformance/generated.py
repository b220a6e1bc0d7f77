"""Generated runs: random moves that a model judges, and the shrinking of a run that fails.

A player draws each action with the model's state in view, so it can aim at boundaries. It can also play any
list of actions, since the model judges every move in every state. That is what lets a run be shrunk by
leaving actions out.
"""

from collections.abc import Awaitable, Callable
from random import Random
from typing import Any

from sutler.agents.conformance.case_io import CaseIO
from sutler.agents.conformance.provider_runs import ProviderRun
from sutler.agents.conformance.seeker_runs import SeekerRun
from sutler.protocols.cases.script import Generate

Actions = list[Any]
"""Each has a `subject`: the number of its dialogue or task, or None for a pause."""


async def play_generated(io: CaseIO, step: Generate, full: bool) -> None:
    run: Any = await ProviderRun.begin(io, full) if io.session.role == "provider" else SeekerRun(io, full)
    for action in run.draw(step.seed, Random(step.seed)) if step.actions is None else step.actions:
        io.actions.append(action)
        await run.play(action)


async def shrink(actions: Actions, replay: Callable[[Actions], Awaitable[Actions | None]]) -> Actions:
    """Leave out all that isn't needed. `replay` gives the actions up to the same failure, or None."""

    async def cut_to(fewer: Actions) -> bool:
        nonlocal actions
        failing = await replay(fewer) if 0 < len(fewer) < len(actions) else None
        actions = failing or actions
        return bool(failing)

    await cut_to([action for action in actions if action.subject is not None])
    await cut_to([action for action in actions if action.subject in (None, actions[-1].subject)])
    # Most failures take just one other dialogue. Halving finds it in few replays, which may be slow.
    while len(others := _earlier_subjects(actions)) > 1:
        for half in (others[len(others) // 2 :], others[: len(others) // 2]):
            if await cut_to([action for action in actions if action.subject not in half]):
                break
        else:
            break
    size = len(actions) // 2
    while size:
        start, shrunk = 0, False
        while start < len(actions):
            if await cut_to(actions[:start] + actions[start + size :]):
                shrunk = True
            else:
                start += size
        if size == 1:
            for subject in dict.fromkeys(action.subject for action in actions):
                shrunk |= await cut_to([action for action in actions if action.subject != subject])
        size = 1 if size == 1 and shrunk else size // 2
    return actions


def _earlier_subjects(actions: Actions) -> list[int]:
    subjects = dict.fromkeys(action.subject for action in actions)
    return [subject for subject in subjects if subject not in (None, actions[-1].subject)]
