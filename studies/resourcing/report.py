"""The findings as tables for a person, and as CSV files and plots."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sutler.studies.resourcing import plots
from sutler.studies.resourcing.figures import BLOCK, Reproduction, Standing
from sutler.studies.resourcing.study import StudyFindings
from sutler.studies.resourcing.trial import OMNISCIENT
from sutler.studies.resourcing.worlds import SEEKER
from sutler.studies.runs import write_csv

_INTERVALS = ("utility", "regret", "ratio", "early_regret", "early_ratio", "disclosure", "messages")


class TextTable(NamedTuple):
    title: str
    headers: list[str]
    """One that starts with ">" heads a column of numbers."""
    rows: list[list[str]]


def tables(findings: StudyFindings) -> Iterator[TextTable]:
    if findings.paper:
        yield _messages(findings.paper)
        rows = [
            [row.strategy, f"{row.utility[-1]:.1f}", f"{row.published.utility}"] for row in findings.paper
        ]
        yield TextTable("Figure 6: utility per task after 1,000 tasks", ["strategy", ">ours", ">paper"], rows)
    for world in dict.fromkeys(row.world for row in findings.standings):
        yield from _comparison(world, [row for row in findings.standings if row.world == world])


def _messages(paper: Sequence[Reproduction]) -> TextTable:
    columns = [
        [f"to {BLOCK * (block + 1)}" for block in range(len(paper[0].messages))] + ["after 100", "gap"]
    ]
    for row in paper:
        gap = row.later_messages.value / row.published_later - 1
        columns.append([*(f"{block:.0f}" for block in (*row.messages, row.later_messages)), f"{gap:+.0%}"])
        columns.append([*(f"{block:.0f}" for block in (*row.published.messages, row.published_later)), ""])
    headers = ["tasks", *(header for row in paper for header in (f">{row.strategy}", ">paper"))]
    return TextTable(
        "Table II: messages per 100 tasks", headers, [list(line) for line in zip(*columns, strict=True)]
    )


def _comparison(world: str, rows: Sequence[Standing]) -> Iterator[TextTable]:
    times, tasks = f">× {rows[0].strategy}'s", len(rows[0].curve)
    messages = ">later messages" if tasks > BLOCK else ">messages"
    yield TextTable(
        f"The {world} world: regret per task",
        ["strategy", ">all tasks", times, f">first {min(BLOCK, tasks)}", times],
        [
            [
                row.strategy,
                f"{row.regret:.2f}",
                f"{row.ratio:.2f}",
                f"{row.early_regret:.1f}",
                f"{row.early_ratio:.2f}",
            ]
            for row in rows
            if row.strategy != OMNISCIENT
        ],
    )
    yield TextTable(
        f"The {world} world: per task",
        ["strategy", ">utility", ">disclosure", messages, ">calibration", ">CPU ms"],
        [
            [
                row.strategy,
                f"{row.utility:.1f}",
                f"{row.disclosure:.2f}",
                f"{row.messages:.2f}",
                f"{row.calibration:.3f}",
                f"{row.milliseconds:.2f}",
            ]
            for row in rows
        ],
    )


def write(findings: StudyFindings, folder: Path) -> None:
    if findings.paper:
        _write_paper(findings, folder)
    intervals = [f"{name}{part}" for name in _INTERVALS for part in ("", "_margin")]
    header = ["world", "strategy", *intervals, "calibration", "cpu_ms"]
    write_csv(folder / "comparison.csv", header, map(_standing, findings.standings))
    plots.regret(findings.standings, folder / "regret.png")
    header = ["world", "strategy", "seed", "number", "seeker", "task"]
    write_csv(
        folder / "tasks.csv", [*header, "utility", "regret", "messages", "disclosure"], _tasks(findings)
    )


def _write_paper(findings: StudyFindings, folder: Path) -> None:
    figures = ["messages", "messages_margin", "utility", "utility_margin"]
    blocks = (
        [row.strategy, BLOCK * (block + 1), published, *row.messages[block], *row.utility[block]]
        for row in findings.paper
        for block, published in enumerate(row.published.messages)
    )
    write_csv(folder / "paper.csv", ["strategy", "tasks", "published_messages", *figures], blocks)
    tasks = (
        [row.strategy, seed, number, *task]
        for row in findings.paper
        for seed, run in enumerate(row.runs, findings.first_seed)
        for number, task in enumerate(zip(run.utility, run.messages, run.disclosure, strict=True), 1)
    )
    header = ["strategy", "seed", "number", "utility", "messages", "disclosure"]
    write_csv(folder / "paper-tasks.csv", header, tasks)
    plots.messages(findings.paper, folder / "figure-5.png")
    plots.utility(findings.paper, folder / "figure-6.png")


def _standing(row: Standing) -> list[object]:
    intervals = (part for name in _INTERVALS for part in getattr(row, name))
    return [row.world, row.strategy, *intervals, row.calibration, row.milliseconds]


def _tasks(findings: StudyFindings) -> Iterator[list[object]]:
    for world, strategies in findings.runs.items():
        for strategy, runs in strategies.items():
            for seed, (run, ideal) in enumerate(
                zip(runs, strategies[OMNISCIENT], strict=True), findings.first_seed
            ):
                columns = run.utility, ideal.utility - run.utility, run.messages, run.disclosure
                for number, figures in enumerate(zip(*columns, strict=True), 1):
                    task = run.order[number - 1] if run.order else (SEEKER, f"t{number}")
                    yield [world, strategy, seed, number, *task, *figures]
