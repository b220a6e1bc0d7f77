"""The commands, as a user waits for them: on the starter coalition, and on inputs ten times apart in size."""

import csv
import subprocess
import time
from pathlib import Path

from sutler.agents.launcher.starter import write_starter
from sutler.protocols.errors import Failure
from sutler.studies.bench.figures import Figure
from sutler.studies.bench.processes import SUTLER
from sutler.studies.scenario import ATTRIBUTES, Scenario

RULES, ROWS = 1000, 100_000


def small(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    write_starter(folder)
    seconds_of("up", folder, "--once")
    lines: list[list[object]] = [
        ["--help"],
        ["check", folder],
        ["results", folder],
        ["stock", folder, "warehouse"],
        ["policy", folder, "navy", "resource=boat"],
        ["why", folder, "medical-team", "m1"],
        ["simulate", folder],
        ["report", folder, "--private", "-o", folder / "report.html"],
        ["up", folder, "--once"],
    ]
    return [Figure(f"sutler {line[0]}", "s", [seconds_of(*line) for _ in range(rounds)]) for line in lines]


def large(folder: Path, rounds: int, size: float, seed: int) -> list[Figure]:
    """Each once. Time should grow no faster than the input."""
    figures = []
    for part in (size / 10, size):
        rules, rows, place = int(RULES * part), int(ROWS * part), folder / str(part)
        _write_plan(Scenario(1, 1, 0, seed, exceptions=rules), place / "rules", rows // 10)
        _write_plan(Scenario(1, 4, 0, seed), place / "rows", rows)
        lines: list[tuple[str, list[object]]] = [
            (f"{rules:,} rules", ["policy", place / "rules", "provider-0", "resource=fuel"]),
            (f"{rules:,} rules and {rows // 10:,} rows", ["check", place / "rules"]),
            (f"{rules:,} rules and {rows // 10:,} rows", ["simulate", place / "rules"]),
            (f"{rows:,} rows", ["check", place / "rows"]),
            (f"{rows:,} rows", ["up", place / "rows", "--once"]),
            (f"{rows:,} rows", ["results", place / "rows", "--csv"]),
            (f"{rows:,} rows", ["stock", place / "rows", "provider-0"]),
            (f"{rows:,} rows", ["report", place / "rows", "-o", place / "report.html"]),
        ]
        figures += [Figure(f"sutler {line[0]}, {what}", "s", [seconds_of(*line)]) for what, line in lines]
    return figures


def _write_plan(scenario: Scenario, folder: Path, rows: int) -> None:
    scenario.write(folder)
    seeker = folder / "members" / "seeker-0.toml"
    seeker.write_text('plan = "plan.csv"\n' + seeker.read_text())
    with (folder / "plan.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "resource", "quantity", "benefit", *ATTRIBUTES])
        for task in scenario.tasks("plan", rows):
            writer.writerow([task.id, task.resource, task.quantity, task.benefit, *task.facts.values()])


def seconds_of(*arguments: object) -> float:
    start = time.perf_counter()
    done = subprocess.run([*SUTLER, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"sutler {arguments[0]} failed: {done.stderr}")
    return time.perf_counter() - start
