"""A table from CSV or a workbook, read column by column, with its problems gathered in row order."""

import csv
import io
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sutler.agents.files.cells import as_text, read_number, shown_decimal_marks
from sutler.agents.files.headers import Columns, Header
from sutler.agents.files.source import MAX_PROBLEMS, MEGABYTE, capped, decode, read_bytes
from sutler.agents.files.text import quoted
from sutler.protocols.errors import BadInput

MAX_BYTES = 32 * MEGABYTE
MAX_ROWS = 250_000
MAX_SHEET_ROWS = 2**20
"""With empty rows. A spreadsheet may export all that it has."""

_HASHTAG = re.compile(r"#[a-z]|#$", re.IGNORECASE)
"""How every cell of an HXL row begins."""
_TOTAL = re.compile(r"(grand total|totals?|sum):?(\|[-\d.,' ]+)*", re.IGNORECASE)
_SPLIT = re.compile(r",\d{1,3},\d{3}[,.]")

Read = TypeVar("Read")
Row = Sequence[object]


class Sheet:
    """The rows below a header. A cell with a problem reads as None, so call `check` before using any."""

    def __init__(self, path: Path, columns: Columns) -> None:
        content = read_bytes(path, MAX_BYTES)
        self._problems: list[tuple[int, str]] = []
        self._source, self._delimiter = str(path), ""
        is_workbook = content.startswith(b"PK\3\4") or path.suffix.lower() in (".xlsx", ".xls")
        header, rows = (self._open_workbook if is_workbook else self._open_text)(content, columns)
        if not header.places:
            raise BadInput(f"{path}: found no header row with the columns {', '.join(columns.required)}")
        for fault in columns.faults(header):
            self._note(header.row, fault)
        if not columns.complete(header):
            self.check()
        self._places = {name: places[0] for name, places in header.places.items()}
        self._rows = self._body(header, rows)
        self.row_numbers = list(self._rows)

    def column(self, name: str, read: Callable[[object], Read], required: bool = False) -> list[Read | None]:
        """Each row's value. A blank cell gives None, as does a cell that `read` refuses with a ValueError."""

        @lru_cache(maxsize=None, typed=True)
        def read_cell(cell: object) -> Read | None:
            if not _blank(cell):
                return read(cell)
            if required:
                raise ValueError("is blank")
            return None

        if name not in self._places:
            return [None] * len(self._rows)
        values: list[Read | None] = []
        refused = 0
        for number, cell in zip(self.row_numbers, self._cells(name), strict=True):
            try:
                values.append(read_cell(cell) if refused <= MAX_PROBLEMS else None)
            except ValueError as error:
                self.complain(number, name, str(error))
                values.append(None)
                refused += 1
        return values

    def numbers(
        self, name: str, least: float, most: float, whole: bool = False, required: bool = False
    ) -> list[float | None]:
        """A column of numbers. Its other cells settle what 1,234 means, or else the file's delimiter does."""
        shown = shown_decimal_marks(self._cells(name)) if name in self._places else set()
        usual, other = (",", ".") if self._delimiter == ";" else (".", ",")
        if shown == {usual}:
            parse = partial(read_number, decimal_mark=usual, grouping_mark=other)
        elif shown == {other}:
            parse = partial(read_number, decimal_mark=other)
        else:
            parse = partial(read_number, decimal_mark=None if shown or whole else usual)

        def read(cell: object) -> float:
            number = parse(cell)
            if whole and not number.is_integer():
                raise ValueError(f"{quoted(as_text(cell))} is not a whole number")
            if not least <= number <= most:
                bound = f"at least {least:,.0f}" if number < least else f"at most {most:,.0f}"
                raise ValueError(f"must be {bound}, not {quoted(as_text(cell))}")
            return number

        return self.column(name, read, required)

    def repeats(self, keys: Iterable[Hashable | None]) -> Iterator[tuple[int, int]]:
        """Given each row's key, the index of every row that repeats one, and the row number of its first."""
        first: dict[Hashable, int] = {}
        for index, (number, key) in enumerate(zip(self.row_numbers, keys, strict=True)):
            if key is not None and first.setdefault(key, number) != number:
                yield index, first[key]

    def complain(self, row: int, column: str, cause: str) -> None:
        self._problems.append((row, f"{self._source}, row {row}, {column}: {cause}"))

    def check(self) -> None:
        """Raises BadInput with the problems so far, if there are any."""
        problems = [text for _, text in sorted(self._problems, key=lambda problem: problem[0])]
        if problems:
            raise BadInput(*capped(problems, self._source))

    def _cells(self, name: str) -> list[object]:
        place = self._places[name]
        return [row[place] if place < len(row) else "" for row in self._rows.values()]

    def _open_text(self, content: bytes, columns: Columns) -> tuple[Header, Iterable[Row]]:
        """The delimiter is the one under which a header appears."""
        text = decode(content, Path(self._source), "row", "save it as 'CSV UTF-8' or xlsx")
        headers = {delimiter: Header() for delimiter in ",;\t|"}
        for delimiter in headers:
            with suppress(csv.Error):
                start = io.StringIO(text[:MEGABYTE])
                headers[delimiter] = columns.find_header(
                    csv.reader(start, delimiter=delimiter, skipinitialspace=True)
                )
        self._delimiter = max(headers, key=lambda delimiter: columns.fit(headers[delimiter]))
        return headers[self._delimiter], self._records(text)

    def _records(self, text: str) -> Iterator[Row]:
        """Quotes are read strictly, since one left open would swallow the rows after it."""
        text = re.sub(rf'" +(?=[{self._delimiter}\n]|\Z)', '"', text)
        reader = csv.reader(io.StringIO(text), delimiter=self._delimiter, skipinitialspace=True, strict=True)
        number = 1
        try:
            for record in reader:
                yield record
                number += 1
        except csv.Error:
            cause = f'a quote (") is left open, or a cell is over {csv.field_size_limit():,} characters'
            self._note(number, cause)

    def _open_workbook(self, content: bytes, columns: Columns) -> tuple[Header, Iterable[Row]]:
        """The table is on the one visible sheet that has its header."""
        from sutler.agents.files.workbooks import read_workbook

        try:
            sheets = read_workbook(content) or {"": []}
        except ValueError as error:
            raise BadInput(f"{self._source}: {error}") from None
        headers = {name: columns.find_header(grid) for name, grid in sheets.items()}
        fitting = [quoted(name) for name, header in headers.items() if columns.complete(header)]
        if len(fitting) > 1:
            raise BadInput(
                f"{self._source}: the sheets {fitting[0]} and {fitting[1]} both have the columns "
                f"{', '.join(columns.required)}; hide or delete all but one"
            )
        name = max(headers, key=lambda name: columns.fit(headers[name]))
        if len(sheets) > 1:
            self._source += f", sheet {quoted(name)}"
        return headers[name], sheets[name]

    def _body(self, header: Header, rows: Iterable[Row]) -> dict[int, Row]:
        """The rows that say something in a known column, by their number in a spreadsheet."""
        body: dict[int, Row] = {}
        places = list(self._places.values())
        for number, row in islice(enumerate(rows, 1), header.row, None):
            if any(place < len(row) and not _blank(row[place]) for place in places):
                body[number] = row
            if len(body) > MAX_ROWS or number > MAX_SHEET_ROWS:
                raise BadInput(f"{self._source}: the table is over the limit of {MAX_ROWS:,} rows; split it")
        if body and all(map(_HASHTAG.match, self._known_texts(body[min(body)]))):
            del body[min(body)]
        if body and _TOTAL.fullmatch("|".join(self._known_texts(body[max(body)]))):
            del body[max(body)]
        for number in self._shifted(body, len(header.headings)):
            self._note(number, f"more cells than the header has; quote any that holds {self._delimiter!r}")
            del body[number]
        return body

    def _known_texts(self, row: Row) -> list[str]:
        cells = (row[place] for place in sorted(self._places.values()) if place < len(row))
        return [as_text(cell) for cell in cells if not _blank(cell)]

    def _shifted(self, body: dict[int, Row], width: int) -> list[int]:
        """The rows in which an unquoted delimiter, as in 1,200, has pushed cells to the right."""
        long = {number: row for number, row in body.items() if len(row) > width}
        uneven = self._delimiter == "," and len(long) < len(body)
        return [
            number
            for number, row in long.items()
            if not all(map(_blank, row[width:])) or (uneven and _SPLIT.search(f",{','.join(map(str, row))}"))
        ]

    def _note(self, row: int, cause: str) -> None:
        self._problems.append((row, f"{self._source}, row {row}: {cause}"))


def _blank(cell: object) -> bool:
    return isinstance(cell, str) and not (cell.strip() if cell.isascii() else as_text(cell))
