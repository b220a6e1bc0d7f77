"""Several depots' stock from one table, whatever its headings.

The table is long (a row for each depot and item), or wide (a row for each depot and a column for each item,
or the other way round). Cells tell the columns of numbers from those of names, and words in the headings
tell which is which. Whoever calls this shows the user how the table was taken.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from sutler.agents.files.cells import as_text, name_reader
from sutler.agents.files.headers import HXL_TAG, Columns, Header, top_rows
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.spelling import fold, unaccented
from sutler.agents.files.stock import Count, count_reader
from sutler.agents.files.text import quoted
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_QUANTITY

_ITEM = "item|resource|commodit(y|ies)|product|produit|article|articulo|material|goods|description"
_DEPOT = "depot|deposito|warehouse|provider|store|hub|site|entrepot|almacen|owner|organi[sz]ation|agency"
_PLACE = "location|address|city|town|place|province|district|region"
_COUNT = "count|quantit[ye]|qty|cantidad|total|sum|stock|hand|balance|available|units|amount"
_MEASURE = (
    "id|no|nr|code|year|date|time|hours?|hrs|days|km|distance|lat|latitude|lon|lng|longitude|cost|price|"
    "value|usd|eur|weight|volume|capacity|population"
)
_ASIDE = r"row|line|index|unnamed|\d|phone|unit|uom|note|comment|remark|batch"
_FIGURE = re.compile(r"[-+–—]?[\d.,'’ ]*(e[-+]?\d+)?|unlimited", re.IGNORECASE)
_SUBTOTAL = re.compile(r"\b(sub-?)?totals?:?$", re.IGNORECASE)
_ADVICE = "head the columns depot, item and count, or have a column depot and one for each item"

Line = tuple[str | None, str | None, Count | None]


class Depots(Struct):
    stock: dict[str, dict[str, Count]]
    """By depot and item, as the table names them."""
    reading: list[str]
    """How the table was taken, in sentences."""


class _AnyColumns(Columns):
    """Every heading is a column. The header is the row with the most words that has figures beneath it."""

    def find_header(self, rows: Iterable[Sequence[object]]) -> Header:
        filled = list(top_rows(rows))
        best, most = Header(), 0
        for index, (number, cells) in enumerate(filled):
            following = filled[index + 1 : index + 4]
            count = sum(not _is_figure(cell) for cell in cells)
            if count > most and len(cells) > 1 and any(_has_figure(row) for _, row in following):
                if all(HXL_TAG.fullmatch(cell) for cell in following[0][1] if cell):
                    number = following[0][0]
                names = [cell or f"column {place}" for place, cell in enumerate(cells, 1)]
                best, most = Header(number, cells, names), count
        return best

    def complete(self, header: Header) -> bool:
        return bool(header.places)

    def faults(self, header: Header) -> Iterator[str]:
        return Columns(list(header.places)).faults(header)

    @property
    def sought(self) -> str:
        return "headings above counts of stock"


def read_depots(path: Path) -> Depots:
    """Raises BadInput where the table could be taken in two ways, or a cell can't be used."""
    sheet = Sheet(path, _AnyColumns(()))
    cells = {name: list(filter(None, map(as_text, column))) for name, column in sheet.cells.items()}
    useful = [name for name in cells if cells[name] and (_names_depots(name) or not _is_incidental(name))]
    figures = [name for name in useful if _mostly_figures(cells[name]) and not _names_depots(name)]
    texts = [name for name in useful if name not in figures]
    variety = {name: len(set(map(fold, cells[name]))) for name in texts}

    def choose(names: Iterable[str], *vocabularies: str) -> str | None:
        """The likeliest column that is headed by one of the words. One that never varies says least."""
        ranked = [
            (variety[name] > 1, -rank, _is_just(name, words), variety[name], name)
            for rank, words in enumerate(vocabularies)
            for name in names
            if _mentions(name, words)
        ]
        return max(ranked, key=lambda entry: entry[:-1])[-1] if ranked else None

    item = choose([name for name in texts if not _mentions(name, _DEPOT)], _ITEM)
    others = [name for name in texts if name != item]
    depot = choose(others, _DEPOT, _PLACE)
    counts = [name for name in figures if _is_just(name, f"{_COUNT}|in|on|of|grand|number")]
    across = [name for name in figures if name not in counts and not name.startswith("column ")]
    if item and (depot or not across or (len(figures) == 1 and others)):
        count = _only(
            path, "counts", counts or [name for name in figures if _mentions(name, _COUNT)] or figures
        )
        varying = [name for name in others if variety[name] > 1]
        depot = depot or _only(path, "depots", varying or others)
        read = count_reader(sheet, count)
        columns = (_names(sheet, depot), _names(sheet, item), sheet.column(count, read))
        lines: list[Line] = list(zip(*columns, strict=True))
        used, taken = [depot, item, count], f"depots from {quoted(depot)}, items from {quoted(item)}"
        taken += f" and counts from {quoted(count)}"
    else:
        down = item or depot or _only(path, "depots", others)
        lines = [(b, a, count) if item else (a, b, count) for a, b, count in _wide(sheet, path, down, across)]
        first, second = ("items", "depots") if item else ("depots", "items")
        used, taken = [down, *across], f"{first} from {quoted(down)}, and {second} from {_listed(across)}"
    sheet.check()
    reading = [f"Took {taken}."]
    if dropped := [name for name in cells if cells[name] and name not in used]:
        reading.append(f"Dropped {_listed(dropped)}.")
    return _added_up(path, lines, reading)


def _wide(sheet: Sheet, path: Path, down: str, across: Sequence[str]) -> Iterator[Line]:
    """Each cell with its row's name and its column's."""
    if not across:
        raise BadInput(f"{path}: can't tell which column has the items; {_ADVICE}")
    names = _names(sheet, down)
    sheet.forbid_repeats(down, names, remark=f"; {_ADVICE}")
    read_heading = name_reader()
    for heading in across:
        try:
            other = read_heading(heading)
        except ValueError as error:
            raise BadInput(f"{path}: the heading {error}") from None
        for name, count in zip(names, sheet.column(heading, count_reader(sheet, heading)), strict=True):
            yield name, other, count


def _added_up(path: Path, lines: Iterable[Line], reading: list[str]) -> Depots:
    """A depot may list an item once for each batch. A blank count says that it doesn't carry the item."""
    stock: dict[str, dict[str, Count]] = {}
    repeats = 0
    for depot, item, count in lines:
        if depot and item and count is not None:
            items = stock.setdefault(depot, {})
            repeats += item in items
            before = items.get(item, 0)
            items[item] = "unlimited" if before == "unlimited" or count == "unlimited" else before + count
            if isinstance(total := items[item], int) and total > MAX_QUANTITY:
                raise BadInput(f"{path}: {quoted(depot)} has over {MAX_QUANTITY:,} of {quoted(item)}")
    if not stock:
        raise BadInput(f"{path}: the table has no counts")
    if repeats:
        reading.append(f"Added up the rows that repeat a depot and an item ({repeats:,}).")
    return Depots(stock, reading)


def _names(sheet: Sheet, column: str) -> list[str | None]:
    """Less any subtotals, which would count the same stock twice."""
    names = sheet.column(column, name_reader(), required=True)
    return [None if name and _SUBTOTAL.search(name) else name for name in names]


def _only(path: Path, noun: str, names: Sequence[str]) -> str:
    if len(names) != 1:
        among = f", of {_listed(names)}" if names else ""
        raise BadInput(f"{path}: can't tell which column has the {noun}{among}; {_ADVICE}")
    return names[0]


def _listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(map(quoted, names[:most])) + (f" and {len(names) - most} more" if names[most:] else "")


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", unaccented(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


def _mentions(heading: str, vocabulary: str) -> bool:
    return any(re.fullmatch(f"({vocabulary})s?", word) for word in _words(heading))


def _is_just(heading: str, vocabulary: str) -> bool:
    return all(re.fullmatch(f"({vocabulary})s?", word) for word in _words(heading))


def _is_incidental(heading: str) -> bool:
    """As 'Unit cost' and 'drivingTime_hrs' are, while 'Fishing line' is an item."""
    return _is_just(heading, _ASIDE) or bool(re.fullmatch(_MEASURE, _words(heading)[-1]))


def _names_depots(heading: str) -> bool:
    """Even if it does so by number."""
    return _mentions(heading, _DEPOT) and _is_just(heading, f"{_DEPOT}|id|no|code|name")


def _is_figure(cell: object) -> bool:
    return bool(_FIGURE.fullmatch(str(cell)))


def _mostly_figures(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_is_figure, cells)) >= len(cells)


def _has_figure(cells: Sequence[str]) -> bool:
    return any(cell and _is_figure(cell) for cell in cells)
