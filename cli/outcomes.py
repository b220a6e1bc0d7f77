"""Results as a table, JSON or CSV."""

import csv
import sys
from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from sutler.agents.coordinator.records import OwnerResult
from sutler.agents.files.text import printable, spreadsheet_cell
from sutler.agents.launcher.results import Results
from sutler.cli.terminal import heading, print_json, say, table
from sutler.protocols.tasks import TaskResult

MAX_ROWS = 60
_COLOURS = {"granted": "green", "alternative": "cyan", "partial": "yellow", "unresourced": "red"}


def show(results: Results, as_json: bool) -> None:
    if as_json:
        print_json(results)
        return
    if results.tasks:
        show_tasks(results.tasks)
    else:
        say("No tasks yet.")
    if results.owners:
        heading("What the coordinators have learned about their owners (with 90% intervals)")
        show_owners(results.owners)
    methods = ", ".join(dict.fromkeys(results.methods.values()))
    say()
    say(
        f"Sutler {results.version}, seed {results.seed}" + (f", methods: {methods}" if methods else ""), "dim"
    )


def show_tasks(tasks: Sequence[TaskResult]) -> None:
    shown = tasks if len(tasks) <= MAX_ROWS else [task for task in tasks if task.shortfall][:MAX_ROWS]
    if shown:
        table(
            ["seeker", "task", "asked for", "outcome", "given", ">short", "why"],
            (
                [
                    task.seeker,
                    task.id,
                    f"{task.quantity} {task.resource}",
                    Text(task.outcome, _COLOURS.get(task.outcome, "dim")),
                    _given(task),
                    task.shortfall or "",
                    task.why,
                ]
                for task in shown
            ),
        )
    if len(shown) < len(tasks):
        say(f"Only tasks that fell short are listed, {MAX_ROWS} at most; --json has them all.", "dim")
    counts = ", ".join(
        f"{count} {outcome}" for outcome, count in Counter(task.outcome for task in tasks).most_common()
    )
    messages, cost = sum(task.messages for task in tasks), sum(task.disclosure_cost for task in tasks)
    utility = sum(task.utility for task in tasks)
    say(f"{counts}. Messages {messages}, disclosure cost {cost:.1f}, utility {utility:.1f}.", "bold")


def show_owners(owners: Sequence[OwnerResult]) -> None:
    table(
        ["coordinator", ">own values", ">peers' values", "interrupt at a cost up to", "chance of knowing"],
        (
            [
                owner.coordinator,
                owner.observations,
                owner.peer_observations,
                _estimate(owner.reservation_value, owner.reservation_interval, ".1f"),
                _estimate(owner.probability, owner.probability_interval, ".0%"),
            ]
            for owner in owners[:MAX_ROWS]
        ),
    )
    if len(owners) > MAX_ROWS:
        say(f"and {len(owners) - MAX_ROWS} more; --json has them all.", "dim")


def write_csv(tasks: Sequence[TaskResult]) -> None:
    fields = [name for name in TaskResult.__struct_fields__ if name != "grants"]
    writer = csv.writer(sys.stdout)
    writer.writerow([*fields, "grants"])
    for task in tasks:
        cells = [*(getattr(task, name) for name in fields), _given(task)]
        writer.writerow(
            spreadsheet_cell(printable(cell) if isinstance(cell, str) else cell) for cell in cells
        )


def _given(task: TaskResult) -> str:
    return ", ".join(f"{share.quantity} {share.resource} from {share.provider}" for share in task.grants)


def _estimate(value: float | None, interval: tuple[float, float] | None, form: str) -> str:
    if value is None or interval is None:
        return "unknown"
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})"
