"""The cells of a workbook, read in a child process whose memory and time are bounded.

A few kilobytes can describe a sheet of gigabytes, and calamine aborts its process when it can't
allocate one. So this file is also the child's script: a workbook on stdin, its pickled sheets on stdout.
"""

import io
import pickle
import re
import resource
import subprocess
import sys
import zipfile
from contextlib import suppress
from xml.etree.ElementTree import Element, fromstring

MAX_CELLS = 5_000_000
MAX_UNPACKED = 200 * 2**20
MAX_MEMORY = 2**30
MAX_SECONDS = 30

Grid = list[list[object]]

_TOO_LARGE = (
    f"the workbook is over the limit of {MAX_CELLS:,} cells or {MAX_UNPACKED // 2**20} MB unpacked; "
    "delete any stray cells far from the table, or save the sheet as CSV UTF-8"
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_UNCALCULATED = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(content: bytes) -> dict[str, Grid]:
    """The visible sheets by name, each from cell A1, or a ValueError that names the cause."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__], input=content, capture_output=True, timeout=MAX_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise ValueError(_TOO_LARGE) from None
    # A failed allocation ends the child by a signal or a MemoryError, unless calamine foresees it.
    if child.returncode < 0 or re.search(b"MemoryError|limit exceeded", child.stderr):
        raise ValueError(_TOO_LARGE)
    if child.returncode > 0:
        raise ValueError("this can't be read as a workbook; save it again as xlsx, with no password")
    sheets: dict[str, Grid] = pickle.loads(child.stdout)
    return sheets


def _sheets(content: bytes) -> dict[str, Grid]:
    """The visible sheets, or a MemoryError if they are over a limit."""
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None  # xls is no zip
    if archive and sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise MemoryError
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    is_ods = archive is not None and "content.xml" in archive.namelist()
    tables = fromstring(archive.read("content.xml")).findall(".//{*}table") if archive and is_ods else []
    sheets: dict[str, Grid] = {}
    cells = 0
    for index, about in enumerate(workbook.sheets_metadata):
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=not is_ods)
        last_row, last_column = sheet.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        if cells > MAX_CELLS:
            raise MemoryError
        grid: Grid = [
            [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        with suppress(KeyError):
            _mark_uncalculated(grid, archive.read(f"xl/worksheets/sheet{index + 1}.xml") if archive else b"")
        for (top, left), (bottom, _) in () if is_ods else sheet.merged_cell_ranges:
            _fill_down(grid[top : bottom + 1], left)
        if is_ods:
            _mend_ods(grid, tables[index])
        sheets[about.name] = grid
    return sheets


def _mark_uncalculated(grid: Grid, xml: bytes) -> None:
    """A script saves formulas without their results, and those would otherwise pass for blank cells."""
    for letters, digits in _UNCALCULATED.findall(xml) if b"<f>" in xml else ():
        row = int(digits) - 1
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
        if row < len(grid) and column < len(grid[row]):
            grid[row][column] = "#UNCALCULATED_FORMULA!"


def _mend_ods(grid: Grid, table: Element) -> None:
    """calamine shows neither an ods sheet's merged cells nor its errors, and both would pass for blanks."""
    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        left, height = 0, int(row.get(f"{_ODS}number-rows-repeated", 1))
        for cell in row:
            if top < len(grid) and left < len(grid[top]):
                if cell.get(f"{_ODS}formula") and grid[top][left] == "":
                    grid[top][left] = cell.findtext("{*}p", "")
                _fill_down(grid[top : top + int(cell.get(f"{_ODS}number-rows-spanned", 1))], left)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += height


def _fill_down(rows: Grid, column: int) -> None:
    """A cell merged over several rows holds for each of them."""
    for row in rows[1:]:
        if column < len(row):
            row[column] = rows[0][column]


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is in force already, or the system has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    pickle.dump(_sheets(sys.stdin.buffer.read()), sys.stdout.buffer)
