"""How soon a running coalition takes up one edit of a large plan, and a delivery with a long queue."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sutler.agents.seeker.queries import read_journal, task_results
from sutler.protocols.errors import Failure
from sutler.studies.bench import processes
from sutler.studies.bench.commands import seconds_of
from sutler.studies.bench.figures import Figure

ROWS, WAITING, DELIVERED = 100_000, 10_000, 100
PATIENCE = 600

_FILES = {
    "coalition.toml": """\
name = "revisions"
timezone = "UTC"
resources = ["water"]
attributes = { purpose = ["relief", "training"], district = ["north", "south", "east"] }
members.team = { role = "seeker", organisation = "team" }
members.depot = { role = "provider", organisation = "depot" }
""",
    "members/team.toml": 'plan = "plan.csv"',
    "members/depot.toml": """\
stock.water = STOCK
rules = [{ name = "relief", effect = "permit", purpose = "relief" }]
""",
}
_HEADER = "id,resource,quantity,priority,deadline,purpose,district\n"


def amendment(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """From saving the file, or starting the command, until the row's new quantity is held."""
    count = int(ROWS * size)
    rows = _settled(folder, count, stock=10 * ROWS)
    edit, alone, whole = (
        Figure(f"One row of {count:,} amended {how}", "s")
        for how in ("in the plan's file", "by a request of that row", "by a request of the whole plan")
    )
    with processes.ours("up", folder):
        request = partial(seconds_of, "request", folder, "team", folder / "request.csv")
        for number in range(rounds):
            rows[number] = _row(number, 2)
            edit.ours.append(_until_granted(folder, number, 2, partial(_save, folder / "plan.csv", rows)))
            _save(folder / "request.csv", [_row(number, 3)])
            alone.ours.append(_until_granted(folder, number, 3, request))
            rows[number] = _row(number, 4)
            _save(folder / "request.csv", rows)
            whole.ours.append(_until_granted(folder, number, 4, request))
            rows[number] = _row(number, 2)
            _save(folder / "request.csv", [rows[number]])
            request()
    return [edit, alone, whole]


def delivery(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """From starting `sutler stock add` until the last task that the delivery can fill is granted."""
    count, units = int(WAITING * size), max(1, int(DELIVERED * size))
    _settled(folder, count, stock=0)
    some = Figure(f"A delivery for {units:,} of {count:,} waiting tasks", "s")
    with processes.ours("up", folder):
        add = partial(seconds_of, "stock", folder, "depot", "add", "water")
        for number in range(1, rounds + 1):
            some.ours.append(_until_granted(folder, number * units - 1, 1, partial(add, units)))
        rest = _until_granted(folder, count - 1, 1, partial(add, count))
    return [some, Figure("A delivery for all the rest", "s", [rest])]


def _settled(folder: Path, count: int, stock: int) -> list[str]:
    (folder / "members").mkdir(parents=True)
    for name, text in _FILES.items():
        (folder / name).write_text(text.replace("STOCK", str(stock)))
    rows = [_row(number, 1) for number in range(count)]
    _save(folder / "plan.csv", rows)
    seconds_of("up", folder, "--once")
    return rows


def _row(number: int, quantity: int) -> str:
    return f"t{number},water,{quantity},routine,2099-01-01,relief,{('north', 'south', 'east')[number % 3]}\n"


def _save(path: Path, rows: list[str]) -> None:
    path.write_text(_HEADER + "".join(rows))


def _until_granted(folder: Path, number: int, quantity: int, act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    while (seconds := time.perf_counter() - start) < PATIENCE:
        with read_journal(folder / "state", "team") as journal:
            [result] = task_results(journal, [f"t{number}"])
        if (result.outcome, result.quantity) == ("granted", quantity):
            return seconds
        time.sleep(0.02)
    raise Failure(f"task t{number} was not granted in {PATIENCE} s")
