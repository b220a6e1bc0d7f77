"""What people ask of a member, as commands. The CLI and the Python API both give theirs through here."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

import msgspec

from sutler.agents.files.text import printable, quoted
from sutler.agents.seeker.dispatch import urgency
from sutler.protocols.control import Firm, GiveBack, Outcomes, Receive, Report, Submit
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move
from sutler.protocols.tasks import MAX_NAME, Task, TaskResult

Item = TypeVar("Item")

REPORT_BATCH = 40
"""Tasks to a message: even with long facts or reasons, well within what a server carries."""

log = logging.getLogger("sutler")


class Channel(Protocol):
    """A way to a member's commands: over XMPP, or within its process."""

    batch: int
    """How many tasks one command may carry."""

    async def call(self, command: Move) -> Move:
        """The member's reply. A rejection is raised as `BadInput`."""


async def send(channel: Channel, command: Move) -> Move:
    """Commands are held to the wire's limits, whichever way they go."""
    return await channel.call(checked(command, type(command)))


async def request(
    channel: Channel,
    tasks: Sequence[Task],
    retry: bool = False,
    prune: Sequence[str] = (),
    progress: Callable[[int], None] = lambda done: None,
) -> list[TaskResult]:
    """Submit all of the tasks or none, release those in `prune`, and wait until nothing is in motion.

    `progress` is told how many have an outcome.
    """
    ordered = sorted(tasks, key=urgency)
    if len(tasks) > channel.batch or prune:
        await _check(channel, ordered)
    for ids in _batches(prune, REPORT_BATCH):
        await asyncio.gather(*(send(channel, GiveBack(id)) for id in ids))
    for batch in _batches(ordered, channel.batch):
        await send(channel, Submit(batch, retry))
    batches = list(_batches([task.id for task in ordered], REPORT_BATCH))
    results = await _await_outcomes(channel, batches, progress)
    if len(batches) > 1:  # a later task may have moved an earlier one's bookings
        results |= await _await_outcomes(channel, batches[:-1], lambda done: None)
    return [results[task.id] for task in tasks]


async def about_task(channel: Channel, command: GiveBack | Firm | Receive) -> TaskResult:
    return (await _outcomes(channel, command))[0]


async def _await_outcomes(
    channel: Channel, batches: Sequence[list[str]], progress: Callable[[int], None]
) -> dict[str, TaskResult]:
    results: dict[str, TaskResult] = {}
    told = {""}
    for pending in batches:
        while pending:
            outcomes = await _outcomes(channel, Report(pending))
            results |= {result.id: result for result in outcomes if result.outcome != "pending"}
            pending = [id for id in pending if id not in results]
            progress(len(results))
            if (why := next((result.why for result in outcomes if result.id in pending), "")) not in told:
                log.info("%s", why)
                told.add(why)
    return results


def name(text: str) -> str:
    if not isinstance(text, str) or not 0 < len(text) <= MAX_NAME or printable(text) != text:
        raise BadInput(f"{quoted(str(text))} is no name: one has 1 to {MAX_NAME} printable characters")
    return text


def checked(value: object, shape: type[Item]) -> Item:
    try:
        return msgspec.json.decode(msgspec.json.encode(value), type=shape)
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise BadInput(str(error)) from None


async def _check(channel: Channel, tasks: Sequence[Task]) -> None:
    problems: list[str] = []
    for batch in _batches(tasks, channel.batch):
        try:
            await send(channel, Submit(batch, check=True))
        except BadInput as error:
            problems += error.problems
    if problems:
        raise BadInput(*problems)


async def _outcomes(channel: Channel, move: Move) -> list[TaskResult]:
    reply = await send(channel, move)
    assert isinstance(reply, Outcomes), "the table allows nothing else"
    return reply.tasks


def _batches(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))
