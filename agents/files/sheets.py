"""A table from CSV or a workbook, read column by column, with its problems gathered in row order."""

import csv
import io
import logging
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, islice
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.cells import as_text, notation
from sutler.agents.files.dates import read_date, shown_order
from sutler.agents.files.headers import Columns, Header
from sutler.agents.files.source import MAX_PROBLEMS, MEGABYTE, capped, decode, read_bytes
from sutler.agents.files.text import printable, quoted
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Value

MAX_BYTES = 32 * MEGABYTE
MAX_ROWS = 250_000
MAX_SHEET_ROWS = 2**20
"""With empty rows. A spreadsheet may export all that it has."""

WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
"""A zip archive, as xlsx and ods are, and the older container of xls."""
_TOTAL = re.compile(r"(grand total|totals?|sum):?(\|[-\d.,' ]+)*", re.IGNORECASE)
_SPLIT_NUMBER = re.compile(r",\d{1,3},\d{3}[,.]")

Read = TypeVar("Read")
Row = Sequence[object]


class Sheet:
    """The rows below a header, by index. Opening one raises BadInput for trouble with the file as a whole.

    A cell with a problem reads as None, so call `check`, or leave out the `faulty` rows.
    """

    def __init__(self, path: Path, columns: Columns) -> None:
        content = read_bytes(path, MAX_BYTES)
        self.source, self._delimiter = str(path), ""
        self.open_ended = False
        """Whether it is text whose last line has no end, as in a file that was cut short."""
        is_workbook = content.startswith(WORKBOOK_STARTS) or path.suffix.lower() == ".xlsx"
        self._header, rows = (self._open_workbook if is_workbook else self._open_text)(content, columns)
        if not self._header.places:
            raise BadInput(f"{path}: found no header row with {columns.sought}")
        body, headed = self._body(rows), self._header.places
        self.row_numbers, self._rows = list(body), list(body.values())
        self._header = columns.without_blanks(self._header, self._is_blank, bool(body))
        self.blank = headed.keys() - self._header.places.keys()
        """The optional columns that have a heading and nothing else."""
        self.refuse(columns.faults(self._header))
        self.cells = {
            name: [row[place] if place < len(row) else "" for row in self._rows]
            for name, place in self._header.places.items()
        }
        """Those of each known column that is there."""
        self.unread = self._unread()
        """Each dropped column's filled cells by index, under its heading as a message shows it."""
        self._shifted = self._find_shifted()
        cause = f"more cells than the header has; quote any that holds {self._delimiter!r}"
        self._problems: list[tuple[int, str, object]] = [(index, "", cause) for index in self._shifted]

    def refuse(self, faults: Iterable[str]) -> None:
        """Raises BadInput if the header has any faults."""
        if problems := [f"{self.source}, row {self._header.row}: {fault}" for fault in faults]:
            raise BadInput(*capped(problems, self.source))

    def name_dropped(self) -> None:
        if self.unread:
            what = f"column{'s' * (len(self.unread) > 1)} {', '.join(self.unread)}"
            logging.getLogger("sutler").warning("%s: dropped the %s", printable(self.source), what)

    def column(self, name: str, read: Callable[[object], Read], required: bool = False) -> list[Read | None]:
        """Each row's value. A blank cell gives None, as does a cell that `read` refuses with a ValueError."""

        causes: dict[object, object] = {}

        @lru_cache(maxsize=None, typed=not self._delimiter)  # a workbook's TRUE must not pass for 1
        def read_cell(cell: object) -> Read | None:
            try:
                if not _blank(cell):
                    return read(cell)
                if required:
                    causes[cell] = "is blank"
            except ValueError as error:
                causes[cell] = error.with_traceback(None)
            return None

        cells = self.cells.get(name, [""] * len(self._rows))
        values = list(map(read_cell, cells))
        for index, cell in enumerate(cells) if causes or self._shifted else ():
            if index in self._shifted:
                values[index] = None
            elif values[index] is None and cell in causes:
                self.complain(index, name, causes[cell])
        return values

    def candidates(self, index: int, name: str) -> list[str]:
        """The texts in a row that may belong in a column: several, if the row has shifted."""
        row, place = self._rows[index], self._header.places[name]
        surplus = len(row) - len(self._header.headings) if place and index in self._shifted else 0
        return _texts(row, range(place, place + surplus + 1))

    def numbers(
        self, name: str, least: float, most: float, whole: bool = False, required: bool = False
    ) -> list[float | None]:
        return self.column(name, self.number_reader(name, least, most, whole), required)

    def number_reader(self, name: str, least: float, most: float, whole: bool) -> Callable[[object], float]:
        """Reads a column's numbers. Its other cells settle what 1,234 means, or else the delimiter does."""
        parse = notation(self.cells.get(name, ()), "," if self._delimiter == ";" else ".", whole)

        def read(cell: object) -> float:
            number = parse(cell)
            if whole and not number.is_integer():
                raise ValueError(f"{quoted(as_text(cell))} is not a whole number")
            if not least <= number <= most:
                bound = f"at least {least:,.0f}" if number < least else f"at most {most:,.0f}"
                raise ValueError(f"must be {bound}, not {quoted(as_text(cell))}")
            return number

        return read

    def choices(self, name: str, names: Iterable[str], required: bool = False) -> list[str | None]:
        """A column of known names, each in its own spelling."""
        read = Attribute(name, "choice", tuple(names)).read
        return self.column(name, lambda cell: str(read(cell)), required)

    def values(self, attribute: Attribute, required: bool = False) -> Sequence[Value | None]:
        """The column of an attribute."""
        if attribute.kind == "number":
            return self.numbers(attribute.name, -math.inf, math.inf, required=required)
        if attribute.kind == "date":
            return self.dates(attribute.name, lambda cell, order: str(read_date(cell, order)), required)
        return self.column(attribute.name, attribute.read, required)

    def dates(self, name: str, read: Callable[..., Read], required: bool = False) -> list[Read | None]:
        """A column of dates. Its other cells settle whether 05/04/2027 has the day first."""
        day_first = shown_order(self.cells.get(name, ()))
        return self.column(name, lambda cell: read(cell, day_first), required)

    def forbid_repeats(self, name: str, *keys: Sequence[Hashable | None], remark: str = "") -> None:
        """Complains of a column's cell wherever a row has all the keys of an earlier one."""
        seen: dict[Hashable, int] = {}
        for index, key in enumerate(zip(*keys, strict=True)):
            if (first := seen.setdefault(key, index)) != index and None not in key:
                cause = f"is a duplicate of the {name} in row {self.row_numbers[first]}{remark}"
                self.complain(index, name, f"{quoted(as_text(self.cells[name][index]))} {cause}")

    def complain(self, index: int, column: str, cause: object) -> None:
        self._problems.append((index, f", {column}", cause))

    @property
    def faulty(self) -> set[int]:
        return {index for index, _, _ in self._problems}

    def problems(self) -> list[str]:
        """As many as a person will read, in row order."""
        first = sorted(self._problems, key=itemgetter(0))[: MAX_PROBLEMS + 1]
        texts = [f"{self.source}, row {self.row_numbers[row]}{where}: {why}" for row, where, why in first]
        return capped(texts, self.source)

    def check(self) -> None:
        """Raises BadInput with the problems so far, if there are any."""
        if self._problems:
            raise BadInput(*self.problems())

    def _open_text(self, content: bytes, columns: Columns) -> tuple[Header, Iterable[Row]]:
        """The delimiter is the one under which a header appears."""
        text = decode(content, Path(self.source), "row", "save it as 'CSV UTF-8' or xlsx")
        self.open_ended = not text.endswith("\n")
        start = text[:MEGABYTE]
        headers = {delimiter: Header() for delimiter in ",;\t|" if delimiter in start} or {",": Header()}
        for delimiter in headers:
            with suppress(csv.Error):
                records = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
                headers[delimiter] = columns.find_header(records)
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
            raise BadInput(f"{self.source}, row {number}: {cause}") from None

    def _open_workbook(self, content: bytes, columns: Columns) -> tuple[Header, Iterable[Row]]:
        """The table is on the one visible sheet that has its header."""
        from sutler.agents.files.workbooks import read_workbook

        try:
            sheets = read_workbook(content) or {"": []}
        except ValueError as error:
            raise BadInput(f"{self.source}: {error}") from None
        headers = {name: columns.find_header(grid) for name, grid in sheets.items()}
        fitting = [quoted(name) for name, header in headers.items() if columns.complete(header)]
        if len(fitting) > 1:
            raise BadInput(
                f"{self.source}: the sheets {fitting[0]} and {fitting[1]} both have {columns.sought}; "
                "hide or delete all but one"
            )
        name = max(headers, key=lambda name: columns.fit(headers[name]))
        if len(sheets) > 1:
            self.source += f", sheet {quoted(name)}"
        return headers[name], sheets[name]

    def _body(self, rows: Iterable[Row]) -> dict[int, Row]:
        """The rows that say something in a known column, by their number in a spreadsheet."""
        body: dict[int, Row] = {}
        places = [place for place, name in enumerate(self._header.names) if name]
        for number, row in islice(enumerate(rows, 1), self._header.row, None):
            if not all(map(_blank, compress(row, self._header.names))):
                body[number] = row
            if len(body) > MAX_ROWS or number > MAX_SHEET_ROWS:
                raise BadInput(f"{self.source}: the table is over the limit of {MAX_ROWS:,} rows; split it")
        if body and _TOTAL.fullmatch("|".join(_texts(body[max(body)], places))):
            body.popitem()
        return body

    def _is_blank(self, place: int) -> bool:
        return all(_blank(row[place]) for row in self._rows if place < len(row))

    def _unread(self) -> dict[str, dict[int, object]]:
        unread: dict[str, dict[int, object]] = {}
        rows = dict(enumerate(self._rows))
        for place, heading in enumerate(self._header.headings):
            if self._header.names[place] is None:
                rows = {index: row for index, row in rows.items() if place < len(row)}
                cells = {index: row[place] for index, row in rows.items() if not _blank(row[place])}
                if heading or cells:
                    by_name = heading and quoted(heading) not in unread
                    unread[quoted(heading) if by_name else f"number {place + 1}"] = cells
        return unread

    def _find_shifted(self) -> set[int]:
        """The rows in which an unquoted delimiter, as in 1,200, has pushed cells to the right."""
        width = len(self._header.headings)
        long = {index: row for index, row in enumerate(self._rows) if len(row) > width}
        uneven = self._delimiter == "," and len(long) < len(self._rows)
        return {
            index
            for index, row in long.items()
            if not all(map(_blank, row[width:]))
            or (uneven and _SPLIT_NUMBER.search(f",{','.join(map(str, row))}"))
        }


def _texts(row: Row, places: Iterable[int]) -> list[str]:
    return [as_text(row[place]) for place in places if place < len(row) and not _blank(row[place])]


def _blank(cell: object) -> bool:
    return isinstance(cell, str) and not (cell.strip() if cell.isascii() else as_text(cell))
