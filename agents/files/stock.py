"""A provider's stock as a table: one resource a row."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sutler.agents.files.cells import as_text, name_reader
from sutler.agents.files.headers import Columns
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.spelling import fold
from sutler.agents.files.text import quoted
from sutler.protocols.tasks import MAX_QUANTITY

Count = int | Literal["unlimited"]

COLUMNS = ("resource", "quantity", "per", "provider")
ALIASES = {
    "resource": ("item", "item name", "itemname", "commodity", "product", "article", "#item", "#item+name"),
    "quantity": ("count", "qty", "total", "stock", "in stock", "on hand", "balance", "units"),
    "provider": ("depot", "warehouse"),
}


class StockRow(NamedTuple):
    quantity: Count
    per: str | None


class StockTable(NamedTuple):
    rows: dict[str, StockRow]
    """By resource."""
    open_row: str | None
    """The last row's resource, if that row has no line break, as in a file that was cut short."""


def read_stock(
    path: Path, resources: Sequence[str], attributes: Sequence[str], headings: Mapping[str, str]
) -> StockTable:
    """Raises BadInput with every problem in the file."""
    sheet = Sheet(path, Columns(COLUMNS[:2], COLUMNS[2:], ALIASES, headings, guarded=False))
    names = sheet.choices("resource", resources, required=True)
    counts = sheet.column("quantity", count_reader(sheet, "quantity"), required=True)
    pers = sheet.choices("per", attributes)
    depots = list(dict.fromkeys(filter(None, sheet.column("provider", name_reader()))))
    if len(depots) > 1:  # two providers that shared such a table would each promise all of it
        both = f"{quoted(depots[0])} and {quoted(depots[1])}"
        sheet.refuse([f"the table holds the stock of {both}; give each provider a table of its own"])
    sheet.forbid_repeats("resource", names, remark="; add them up")
    sheet.check()
    sheet.name_dropped()
    cells = zip(names, counts, pers, strict=True)
    rows = {name: StockRow(count, per) for name, count, per in cells if name and count is not None}
    return StockTable(rows, names[-1] if sheet.open_ended and names else None)


def count_reader(sheet: Sheet, column: str) -> Callable[[object], Count]:
    """Reads a column's counts. Accountants write a dash for 0."""
    read_number = sheet.number_reader(column, 0, MAX_QUANTITY, whole=True)

    def read(cell: object) -> Count:
        word = fold(as_text(cell))
        if word == "unlimited":
            return "unlimited"
        return 0 if word in ("-", "–", "—") else int(read_number(cell))

    return read
