"""Dialogues and choices, for the terminal."""

from collections.abc import Iterable
from datetime import tzinfo

from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.narration import narrate
from sutler.agents.seeker.queries import TaskHistory
from sutler.agents.seeker.records import Attempt
from sutler.agents.seeker.steps import NAMES_LISTED
from sutler.agents.seeker.strategy import Option
from sutler.agents.seeker.transcript import purpose, request_of
from sutler.cli.outcomes import show_bookings, show_tasks
from sutler.cli.terminal import heading, say, table, when
from sutler.protocols.resourcing import Refuse


def show_line(speaker: str, words: str, ours: bool) -> None:
    say(f"{speaker:>16}: {words}", "" if ours else "cyan")


def show_dialogue(seeker: str, dialogue: Dialogue[Attempt]) -> None:
    for ours, words in narrate(dialogue):
        show_line(seeker if ours else dialogue.note.provider, words, ours)


def show_history(history: TaskHistory, zone: tzinfo | None) -> None:
    show_tasks([history.result])
    if history.result.bookings:
        heading("Bookings")
        show_bookings(history.result)
    if history.events:
        heading("Changes")
        table(
            ["when", "what"],
            ([when(time, zone), text] for time, text in history.events),
        )
    empty = {
        dialogue.id: dialogue.note.provider for dialogue in history.dialogues if _refused_at_once(dialogue)
    }
    folded = empty if len(empty) > NAMES_LISTED else {}
    for number, dialogue in enumerate(history.dialogues, 1):
        if dialogue.id in folded:
            continue
        asked = f"Attempt {number}: asked {dialogue.note.provider}"
        heading(", ".join(filter(None, [asked, purpose(request_of(dialogue))])))
        _show_options(dialogue.note.options)
        say()
        show_dialogue(history.result.seeker, dialogue)
    if folded:
        heading(f"{len(folded)} more attempts, refused at once")
        say(", ".join(dict.fromkeys(folded.values())))
    if history.passed_over:
        heading("Not worth asking")
        _show_options(history.passed_over)


def _refused_at_once(dialogue: Dialogue[Attempt]) -> bool:
    """With no question and no reason."""
    first, *rest = (turn.reply for turn in dialogue.turns)
    return isinstance(first, Refuse) and not any(getattr(reply, "reason", None) for reply in rest)


def _show_options(options: Iterable[Option]) -> None:
    table(
        ["provider", ">chance", ">disclosure cost", ">expected utility", "would volunteer"],
        (
            [
                option.provider,
                f"{option.chance:.0%}",
                f"{option.cost:.1f}",
                f"{option.utility:.1f}",
                ", ".join(option.volunteer),
            ]
            for option in options
        ),
    )
