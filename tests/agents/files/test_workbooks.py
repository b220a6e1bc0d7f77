import re
import zipfile
from datetime import date
from pathlib import Path

import pytest

from sutler.agents.files import workbooks
from sutler.protocols.tasks import Task
from tests.agents.files.damage import fuzz
from tests.agents.files.plan_samples import (
    DEADLINE,
    HEADER,
    TASKS,
    load,
    problems,
    usable,
    workbook,
)

SAMPLES = Path(__file__).parents[2] / "samples"


def test_a_workbook_gives_the_same_tasks(save):
    book = workbook(
        ["Plan"],
        HEADER.split(","),
        ["t1", "Jeep", 1200, 90.5, "urgent", DEADLINE, "Höfn", date(2027, 4, 3), 1.125],
        [],
        [2, "blankets", None, 0, None, None, "東京"],
    )
    book.create_sheet("Notes", 0).append(["Read me"])
    book.copy_worksheet(book["Sheet"]).sheet_state = "hidden"
    assert load(save(book)) == TASKS


@pytest.mark.parametrize("name", ["plan.xls", "plan.ods"])
def test_other_workbooks_give_the_same_tasks(name):
    assert load(SAMPLES / name) == TASKS


def test_errors_and_uncalculated_formulas_are_not_taken_for_blanks(save):
    book = workbook(["id", "resource", "quantity"], ["a", "jeep", "#N/A"], ["b", "jeep", "=2*3"])
    assert problems(save(book)) == [
        "row 2, quantity: '#N/A' is not a number",
        "row 3, quantity: '#UNCALCULATED_FORMULA!' is not a number",
    ]


def test_a_merged_cell_holds_for_each_of_its_rows(save):
    book = workbook(["id", "resource", "drop-zone"], ["a", "jeep", "Höfn"], ["b", "jeep"], ["c", "jeep"])
    book.active.merge_cells("C2:C3")
    assert [task.facts.get("drop-zone") for task in load(save(book))] == ["Höfn", "Höfn", None]


def test_an_ods_sheets_merged_cells_and_errors_are_not_taken_for_blanks(tmp_path):
    def text(word, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{word}</text:p></table:table-cell>'
        )

    rows = [
        [text("id"), text("resource"), text("priority"), text("quantity")],
        [text("a"), text("jeep"), text("low", 'table:number-rows-spanned="2"')],
        [text("b"), text("jeep"), "<table:covered-table-cell/>", text("4")],
        [
            text("c"),
            text("jeep"),
            text("low"),
            text("#N/A", 'table:formula="of:=NA()" office:string-value=""'),
        ],
    ]
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(SAMPLES / "plan.ods") as sample, zipfile.ZipFile(tmp_path / "p.ods", "w") as copy:
        for name in sample.namelist():
            copy.writestr(
                name, re.sub("<table:table-row.*</table:table-row>", table, sample.read(name).decode())
            )
    plan = usable(tmp_path / "p.ods")
    assert plan.tasks == [Task("a", "jeep", priority="low"), Task("b", "jeep", 4, priority="low")]
    assert "row 4, quantity: '#N/A' is not a number" in plan.problems[0]


def test_two_sheets_that_could_be_the_plan_are_refused(save):
    book = workbook(["id", "resource"])
    book.copy_worksheet(book.active)
    assert "hide or delete all but one" in problems(save(book))[0]


@pytest.mark.parametrize("cell", ["XFD1048576", "BZ1000000", "F1000000"])
def test_a_sparse_sheet_is_refused(save, cell):
    book = workbook(["id", "resource"])
    book.active[cell] = "stray"
    assert "over the limit" in problems(save(book))[0]


def test_a_workbook_that_unpacks_to_too_much_is_refused(save):
    path = save(workbook(["id", "resource"]))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("padding", b"")
        archive.getinfo("padding").file_size = workbooks.MAX_UNPACKED
    assert "over the limit" in problems(path)[0]


def test_a_damaged_workbook_gives_the_same_tasks_or_a_message(save):
    path = save(workbook(["id", "resource"], ["t1", "jeep"]))
    assert all(tasks == [Task("t1", "jeep")] for tasks in fuzz(load, path, path.read_bytes(), 6))
