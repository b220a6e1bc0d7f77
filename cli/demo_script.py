"""The demo's script: what happens after the plans, and which dialogues are worth showing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from sutler.agents.coalition.public import Coalition
from sutler.agents.coordinator.records import WINDOWS
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import command
from sutler.agents.launcher.results import local_journals
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.config import load_plan, load_seeker
from sutler.agents.seeker.records import ATTEMPTS, Attempt
from sutler.agents.xmpp.login import find_credentials
from sutler.agents.xmpp.stanzas import stanza
from sutler.agents.xmpp.stream import Stream
from sutler.protocols.control import Restock
from sutler.protocols.resourcing import Alternative, Explain, Question, ResourcingState
from sutler.protocols.tasks import TaskResult

SEEKER, PLAN, OWNER = "medical-team", "plans/night-flight.csv", "sela-phone"
LATE_SEEKER, LATE_PLAN = "shelter-team", "plans/late-need.csv"
UNLOADING, CARGO = "port-depot", Restock("add", "water-kits", 600)
"""Its policy rules out the late need, but not the tasks that hold the other depot's stock."""
OBSERVATIONS = 10
"""How many each coordinator makes before the demo ends."""


async def consultation(
    coalition: Coalition, state: Path, hear: Callable[[str], None], answer: Callable[[], Awaitable[str]]
) -> TaskResult:
    """Submit a task that needs approval, with the owner on a connection of their own."""
    inbox: asyncio.Queue[tuple[str, str]] = asyncio.Queue()
    heard: list[str] = []

    def deliver(sender: str, text: str) -> None:
        if text not in heard[:1]:  # this client sends no receipts, so the question is repeated
            heard.append(text)
            hear(text)
            inbox.put_nowait((sender, text))

    async def converse() -> None:
        coordinator, reply = (await inbox.get())[0], ""
        while not reply.startswith("#"):  # until the question is closed
            phone.write(stanza(coordinator, await answer()))
            _, reply = await inbox.get()
        await inbox.get()  # what came of the answer

    tasks = load_plan(coalition.folder / PLAN, coalition, load_seeker(coalition, SEEKER))
    phone = Stream(f"{coalition.address(OWNER)}/phone", deliver, lambda: None)
    await phone.log_in(find_credentials(coalition, state, OWNER))
    phone.write("<presence/>")
    conversation = asyncio.create_task(converse())
    try:
        async with command(coalition, state, SEEKER) as client:
            [result] = await calls.request(client, tasks)
        await asyncio.wait([conversation], timeout=2)
        return result
    finally:
        conversation.cancel()
        await phone.hang_up(grace=0.2)


async def late_need(coalition: Coalition, state: Path) -> TaskResult:
    """A ship unloads at one depot. Then comes an urgent need that only another may serve."""
    async with command(coalition, state, UNLOADING) as client:
        await calls.send(client, CARGO)
    tasks = load_plan(coalition.folder / LATE_PLAN, coalition, load_seeker(coalition, LATE_SEEKER))
    async with command(coalition, state, LATE_SEEKER) as client:
        return (await calls.request(client, tasks))[0]


def observed_enough(coalition: Coalition, state: Path) -> bool:
    for name in coalition.named("coordinator"):
        with Journal.read(journal_path(state, name)) as journal:
            own = journal.find(WINDOWS, f"{name} interruption-cost")
        if not own or own.end < OBSERVATIONS:
            return False
    return True


def highlights(coalition: Coalition, state: Path) -> Iterator[tuple[str, str, Dialogue[Attempt]]]:
    """A title, the seeker and the dialogue, for the most telling one of each kind that took place."""
    dialogues = [
        (Path(journal.name).parent.name, dialogue)
        for journal in local_journals(coalition, state)
        for dialogue in journal.records(ATTEMPTS)
    ]
    for title, fits in (
        ("Questions, a refusal, and why", _explained),
        ("An alternative, accepted", _substituted),
    ):
        if found := [entry for entry in dialogues if fits(entry[1])]:
            yield title, *max(found, key=lambda entry: len(entry[1].turns))


def _explained(dialogue: Dialogue[Attempt]) -> bool:
    replies = [turn.reply for turn in dialogue.turns]
    kinds = set(map(type, replies))
    return (
        Question in kinds
        and Alternative not in kinds
        and isinstance(replies[-1], Explain)
        and bool(replies[-1].reason)
    )


def _substituted(dialogue: Dialogue[Attempt]) -> bool:
    offers = [turn.reply.resource for turn in dialogue.turns if isinstance(turn.reply, Alternative)]
    return dialogue.state == ResourcingState.GRANTED and any(
        offer != dialogue.note.need.resource for offer in offers
    )
