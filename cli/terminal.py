"""Printing. Whatever comes from files or peers passes through here, and stays text."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import lru_cache

import msgspec
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from sutler.agents.files.text import printable, spreadsheet_cell
from sutler.cli.layout import Row, lay_out

PIPED_WIDTH = 160

console = Console(
    markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH
)


def say(text: str = "", style: str = "") -> None:
    console.print(Text(printable(text), style), soft_wrap=True)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def note(text: str) -> None:
    """For the person watching, apart from any output that a program reads."""
    print(printable(text), file=sys.stderr, flush=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with ">" is a column of numbers. A `Text` cell keeps its style."""
    grid: list[Row] = [[Text(name.lstrip(">"), "bold dim") for name in headers]]
    grid += ([cell if isinstance(cell, Text) else printable(str(cell)) for cell in row] for row in rows)
    numeric = [name.startswith(">") for name in headers]
    console.print(Segments(lay_out(console, grid, numeric)), end="", crop=False)


def print_json(value: object) -> None:
    """In ASCII, so that neither the locale nor a control character can matter."""
    print(json.dumps(msgspec.to_builtins(value), indent=2 if sys.stdout.isatty() else None))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """No text in it can run as a spreadsheet's formula."""
    writer = csv.writer(sys.stdout)
    writer.writerow(header)
    writer.writerows([_csv_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


@lru_cache(maxsize=4096)
def _csv_text(text: str) -> str:
    return spreadsheet_cell(printable(text))


def when(time: datetime, zone: tzinfo | None) -> str:
    return f"{time.astimezone(zone):%d %b %H:%M}"


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. The result takes how many are done."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)
