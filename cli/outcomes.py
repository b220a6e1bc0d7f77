"""Results as a table, JSON or CSV."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from rich.text import Text

from sutler.agents.coordinator.records import OwnerResult
from sutler.agents.launcher.results import Results
from sutler.agents.seeker.revisions import Change
from sutler.cli.terminal import heading, print_csv, print_json, say, table
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import URGENCY, TaskResult

MAX_ROWS = 60
_ACTIONS = {
    "add": "new",
    "amend": "amended",
    "restart": "started afresh",
    "resume": "back in the plan",
    "drop": "left the plan",
    "release": "released",
}
_COLOURS = {"granted": "green", "alternative": "cyan", "partial": "yellow", "unresourced": "red"}


def show(results: Results, as_json: bool) -> None:
    if as_json:
        print_json(results)
        return
    show_tasks(results.tasks)
    for problem in results.problems:
        say(f"not followed: {problem}", "yellow")
    if results.owners:
        heading("What the coordinators have learned about their owners (with 90% intervals)")
        show_owners(results.owners)
    methods = ", ".join(dict.fromkeys(results.methods.values()))
    say()
    say(
        f"Sutler {results.version}, seed {results.seed}" + (f", methods: {methods}" if methods else ""), "dim"
    )


def fail_if_refused(seekers: Sequence[str]) -> None:
    """A script looks only at the exit status, and must not take a refused plan for an empty one."""
    if seekers:
        raise BadInput(*(f"the plan of {name} can't be used; `sutler check` says why" for name in seekers))


def show_tasks(tasks: Sequence[TaskResult]) -> None:
    if not tasks:
        say("No tasks yet.")
        return
    shown = tasks
    if len(tasks) > MAX_ROWS:
        troubled = [task for task in tasks if task.shortfall or task.dropped or task.late]
        shown = sorted(troubled, key=lambda task: URGENCY[task.priority])[:MAX_ROWS]
    if shown:
        table(
            ["seeker", "task", "asked for", "outcome", "given", ">short", "why"],
            (
                [
                    task.seeker,
                    task.id,
                    f"{task.quantity} {task.resource}",
                    Text(task.outcome, _COLOURS.get(task.outcome, "dim")),
                    _booked(task),
                    task.shortfall or "",
                    "; ".join(filter(None, [task.why, *task.notes])),
                ]
                for task in shown
            ),
        )
    if len(shown) < len(tasks):
        say(
            "Only the most urgent tasks that are short, late or dropped are listed; --json has all.",
            "dim",
        )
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


def show_changes(changes: Sequence[Change]) -> None:
    if not changes:
        say("Nothing would change.")
        return
    table(
        ["task", "change", ""], ([each.id, _ACTIONS[each.action], each.detail] for each in changes[:MAX_ROWS])
    )
    if len(changes) > MAX_ROWS:
        counts = Counter(_ACTIONS[change.action] for change in changes)
        say(f"In all: {', '.join(f'{count} {action}' for action, count in counts.items())}.", "dim")


def show_bookings(result: TaskResult) -> None:
    table(
        ["provider", ">booking", "resource", ">quantity", ">handed over", ">received", "stage", "may move"],
        (
            [
                each.provider,
                each.booking or "",
                each.resource,
                each.quantity,
                each.handed_over,
                each.received,
                each.stage,
                "yes" if each.movable else "no",
            ]
            for each in result.bookings
        ),
    )


def write_csv(tasks: Sequence[TaskResult]) -> None:
    """The lists are spelled out, and `grants` follows `finished`."""
    fields = [name for name in TaskResult.__struct_fields__ if name != "grants"]
    fields.insert(fields.index("finished") + 1, "grants")
    spelled = {"grants": _given, "bookings": _booked, "notes": lambda task: "; ".join(task.notes)}
    readers = [spelled.get(name) or attrgetter(name) for name in fields]
    print_csv(fields, ([read(task) for read in readers] for task in tasks))


def _booked(task: TaskResult) -> str:
    return ", ".join(
        f"{each.quantity} {each.resource} from {each.provider}"
        + (f" #{each.booking}" if each.booking else "")
        + ("" if each.stage == "reserved" else f" ({each.stage})")
        for each in task.bookings
        if each.quantity
    )


def _given(task: TaskResult) -> str:
    return ", ".join(f"{share.quantity} {share.resource} from {share.provider}" for share in task.grants)


def _estimate(value: float | None, interval: tuple[float, float] | None, form: str) -> str:
    if value is None or interval is None:
        return "unknown"
    return f"{value:{form}} ({interval[0]:{form}} to {interval[1]:{form}})"
