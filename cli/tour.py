"""What the demo shows."""

import asyncio
import shlex
import sys
import threading
from pathlib import Path

from sutler.agents.coalition.public import Coalition
from sutler.agents.launcher.results import read_results
from sutler.agents.seeker import queries
from sutler.agents.seeker.strategy import Beliefs
from sutler.cli import demo_script
from sutler.cli.beliefs import show_beliefs
from sutler.cli.explanations import show_dialogue, show_line
from sutler.cli.outcomes import show
from sutler.cli.terminal import heading, note, say
from sutler.dashboard.report import write_report

RULES_SHOWN = 2


def show_dialogues(coalition: Coalition, state: Path) -> None:
    for title, seeker, dialogue in demo_script.highlights(coalition, state):
        heading(f"{title} (task {dialogue.note.task})")
        show_dialogue(seeker, dialogue)


def consult(coalition: Coalition, state: Path, be_owner: bool, quiet: bool) -> None:
    def hear(text: str) -> None:
        if quiet:
            note(text)
        else:
            show_line("coordinator", text, ours=False)

    async def simulated() -> str:
        if not quiet:
            show_line("its owner", "yes", ours=True)
        return "yes"

    if not quiet:
        heading("A request that needs a person's approval")
    asyncio.run(demo_script.consultation(coalition, state, hear, _typed if be_owner else simulated))


def make_room(coalition: Coalition, state: Path, quiet: bool) -> None:
    late = asyncio.run(demo_script.late_need(coalition, state))
    if quiet:
        return
    cargo = demo_script.CARGO
    heading(f"Room is made for a late urgent need (task {late.id})")
    show_line(demo_script.UNLOADING, f"(unloads {cargo.quantity} {cargo.resource})", ours=False)
    show_line(
        late.seeker, f"(needs {late.quantity} {late.resource}, for a purpose that it rules out)", ours=True
    )
    for result in read_results(coalition, state).tasks:
        for text in result.notes if result.resource == late.resource else ():
            show_line(result.seeker, f"(task {result.id} {text})", ours=True)
    for share in late.grants:
        show_line(share.provider, f"(grants {share.quantity} {share.resource})", ours=False)


def conclude(coalition: Coalition, state: Path, as_json: bool) -> None:
    if not as_json:
        heading(f"Some of what {demo_script.SEEKER} has learned")
        with queries.read_journal(state, demo_script.SEEKER) as journal:
            beliefs = queries.beliefs(journal)
        surest = {
            name: sorted(held.rules, key=lambda rule: -rule.confidence) for name, held in beliefs.items()
        }
        show_beliefs({name: Beliefs(tuple(rules[:RULES_SHOWN])) for name, rules in surest.items()})
        heading("The plans")
    show(read_results(coalition, state), as_json)
    report = coalition.folder.absolute() / "report.html"
    write_report(coalition, state, report, private=True)
    if not as_json:
        say(f"Try next: sutler why {shlex.quote(str(coalition.folder))} {demo_script.SEEKER} m1", "dim")
    (note if as_json else say)(f"The full report: {report}")


async def _typed() -> str:
    """A line from the terminal, read by a thread that can't hold up Ctrl-C."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str] = loop.create_future()
    print(f"{'you':>16}: ", end="", file=sys.stderr, flush=True)

    def read() -> None:
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:
            loop.call_soon_threadsafe(line.set_result, terminal.readline().decode(errors="replace"))

    threading.Thread(target=read, daemon=True).start()
    typed = await line
    return typed.strip() or ("help" if typed else "don't know")
