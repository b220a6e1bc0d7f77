"""What the commands `request`, `release` and `stock` say to a running agent."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.text import printable, quoted
from sutler.agents.launcher.control_client import FIRST_SILENCE_LIMIT, ControlClient, command
from sutler.agents.seeker.dispatch import urgency
from sutler.protocols.control import Cancel, GiveBack, Issue, Outcomes, Report, Restock, Submit
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.moves import Move
from sutler.protocols.tasks import MAX_NAME, Task, TaskResult

Item = TypeVar("Item")

BATCH = 40
"""Tasks to a message: even with long facts or reasons, well within what a server carries."""


async def request(
    coalition: Coalition,
    state: Path,
    seeker: str,
    tasks: Sequence[Task],
    retry: bool,
    progress: Callable[[int], None],
) -> list[TaskResult]:
    """Submit all of the tasks or none, and wait for their outcomes, telling `progress` how many there are."""
    ordered = sorted(tasks, key=urgency)
    async with command(coalition, state, seeker) as client:
        if len(tasks) > BATCH:
            await _check(client, ordered)
        for batch in _batches(ordered):
            await client.call(Submit(batch, retry))
        results: dict[str, TaskResult] = {}
        told = {""}
        for batch in _batches(ordered):
            pending = [task.id for task in batch]
            while pending:
                outcomes = await _outcomes(client, Report(pending))
                results |= {result.id: result for result in outcomes if result.outcome != "pending"}
                pending = [id for id in pending if id not in results]
                progress(len(results))
                if (why := next((result.why for result in outcomes if result.id in pending), "")) not in told:
                    client.context.log.info("%s", why)
                    told.add(why)
    return [results[task.id] for task in tasks]


async def release(coalition: Coalition, state: Path, seeker: str, task: str) -> TaskResult:
    move = GiveBack(_name(task))
    async with command(coalition, state, seeker) as client:
        return (await _outcomes(client, move))[0]


async def change_stock(
    coalition: Coalition, state: Path, provider: str, change: Restock | Issue | Cancel
) -> None:
    async with command(coalition, state, provider) as client:
        if not isinstance(change, Cancel):  # which does no harm twice
            change = msgspec.structs.replace(change, expires=time.time() + FIRST_SILENCE_LIMIT - 1)
        try:
            await client.call(change)
        except Failure as error:
            raise Failure(
                f"{error}\nIf it was running, look at `sutler stock` before you record this again."
            ) from None


async def _check(client: ControlClient, tasks: Sequence[Task]) -> None:
    problems: list[str] = []
    for batch in _batches(tasks):
        try:
            await client.call(Submit(batch, check=True))
        except BadInput as error:
            problems += error.problems
    if problems:
        raise BadInput(*problems)


async def _outcomes(client: ControlClient, move: Move) -> list[TaskResult]:
    reply = await client.call(move)
    assert isinstance(reply, Outcomes), "the table allows nothing else"
    return reply.tasks


def _batches(items: Sequence[Item]) -> Iterator[list[Item]]:
    return (list(items[start : start + BATCH]) for start in range(0, len(items), BATCH))


def stock_change(change: str, subject: str | None, quantity: int | None) -> Restock | Issue | Cancel:
    """The command that the words after `sutler stock DIR PROVIDER` mean."""
    if change in ("add", "count"):
        if subject is None or quantity is None:
            raise BadInput(f"{change} takes a resource and a quantity, such as: {change} blankets 200")
        return Restock("add" if change == "add" else "count", _name(subject), quantity)
    number = (subject or "").removeprefix("#")
    if not number.isdecimal() or len(number) > 15:
        raise BadInput(f"{change} takes a booking's number, as `sutler stock` lists it")
    if quantity == 0 or (quantity and change == "cancel"):
        raise BadInput("issue takes a quantity of 1 or more, and cancel takes none")
    return Issue(int(number), quantity) if change == "issue" else Cancel(int(number))


def _name(text: str) -> str:
    if not 0 < len(text) <= MAX_NAME or printable(text) != text:
        raise BadInput(f"{quoted(text)} is no name: one has 1 to {MAX_NAME} printable characters")
    return text
