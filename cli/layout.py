"""Lays a table out within a width. Rich's own takes ten times as long, and breaks words that would fit."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.text import Text

GAP = "  "
LONGEST_WORD = 24
"""A longer one may be broken."""
NARROWEST_PROSE = 25
INDENT = 2

Row = Sequence[str | Text]


def lay_out(console: Console, rows: Sequence[Row], numeric: Sequence[bool]) -> Iterator[Segment]:
    """The first row is the header. A `Text` cell keeps its style."""
    columns = [list(map(str, column)) for column in zip_longest(*rows, fillvalue="")]
    widths = _widths(columns, console.width - len(GAP) * (len(columns) - 1))
    # Prose that would be squeezed into a sliver goes under its row instead.
    below = len(columns) > 2 and widths[-1] < NARROWEST_PROSE < max(map(cell_len, columns[-1]))
    if below:
        widths = _widths(columns[:-1], console.width - len(GAP) * (len(columns) - 2))
    for number, row in enumerate(rows):
        yield from _row(console, row, widths, numeric)
        if below and number and (prose := row[len(widths) :]) and str(prose[0]):
            yield from _row(
                console, ["", *prose], [INDENT, console.width - INDENT - len(GAP)], [False, False]
            )


def _row(console: Console, row: Row, widths: Sequence[int], numeric: Sequence[bool]) -> Iterator[Segment]:
    styles = [console.get_style(cell.style) if isinstance(cell, Text) else None for cell in row]
    cells = (_lines(console, str(cell), width) for cell, width in zip(row, widths, strict=False))
    for line in zip_longest(*cells, fillvalue=""):
        spaces = ""
        for text, style, width, right in zip(line, styles, widths, numeric, strict=False):
            padding = " " * (width - cell_len(text))
            spaces += padding if right else ""
            if text:
                yield Segment(spaces + text, style)
                spaces = ""
            spaces += GAP if right else padding + GAP
        yield Segment.line()


def _widths(columns: Sequence[Sequence[str]], room: int) -> list[int]:
    """Headings wrap first, and then the widest columns. Words are broken only if nothing else fits."""
    whole = [max(map(cell_len, column)) for column in columns]
    if sum(whole) <= room:
        return whole
    widths = [max([_longest_word([heading]), *map(cell_len, cells)]) for heading, *cells in columns]
    floors = [_longest_word(column) for column in columns]
    if sum(floors) > room:
        floors = [2] * len(columns)  # one character can be that wide
    for limit in range(room, 0, -1):
        widths = [min(width, max(floor, limit)) for width, floor in zip(widths, floors, strict=True)]
        if sum(widths) <= room:
            break
    return widths


def _longest_word(texts: Sequence[str]) -> int:
    return min(LONGEST_WORD, max((cell_len(word) for text in texts for word in text.split()), default=0))


def _lines(console: Console, text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    return [line.plain.rstrip() for line in Text(text).wrap(console, width, overflow="fold")]
