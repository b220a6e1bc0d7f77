import re
import zipfile
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec
import openpyxl
import pytest

from sutler.agents.files import sheets, workbooks
from sutler.agents.files.attributes import Attribute
from sutler.agents.files.plans import read_plan
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.agents.files.damage import fuzz

ATTRIBUTES = {
    "drop-zone": Attribute("drop-zone", "choice", ("Höfn", "東京")),
    "day": Attribute("day", "date"),
    "weight": Attribute("weight", "number"),
}
SAMPLES = Path(__file__).parents[2] / "samples"
HEADER = "id,resource,quantity,benefit,priority,deadline,drop-zone,day,weight"
CLEAN = f"{HEADER}\nt1,jeep,1200,90.5,urgent,2027-04-23 14:30,Höfn,2027-04-03,1.125\n2,blankets,,0,,,東京,,\n"
DEADLINE = datetime(2027, 4, 23, 14, 30)
FACTS = {"drop-zone": "Höfn", "day": "2027-04-03", "weight": 1.125}
TASKS = [
    Task("t1", "jeep", 1200, 90.5, FACTS, "urgent", DEADLINE.astimezone(), local_deadline=True),
    Task("2", "blankets", benefit=0, facts={"drop-zone": "東京"}),
]


def load(path, **options):
    plan = read_plan(path, ["jeep", "blankets"], ATTRIBUTES, **options)
    if plan.problems:
        raise BadInput(*plan.problems)
    return plan.tasks


def problems(path, **options):
    with pytest.raises(BadInput) as caught:
        load(path, **options)
    return [problem.removeprefix(str(path))[2:] for problem in caught.value.problems]


@pytest.fixture
def save(tmp_path):
    def save(content):
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "plan.xlsx")
        else:
            path = tmp_path / "plan.csv"
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , ").replace("jeep", '"jeep"'),
    "case": CLEAN.upper().replace("T1", "t1").replace("DROP-ZONE", "Drop zone"),
    "title": "Plan; week 3, north\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "hxl": CLEAN.replace("\n", "\n#meta+id,#item,,,,#date +due\n", 1),
    "extra": "".join(f'"a ""note"",\nhere",quality,{line}\n' for line in CLEAN.splitlines()),
    "reordered": "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
    "total": CLEAN + "Total,,1201,90.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_csv_gives_the_same_tasks(save, form):
    assert load(save(FORMS[form])) == TASKS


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


def test_two_columns_are_enough_and_others_are_dropped(save):
    assert load(save("id,resource,quality,secret\nt1,jeep,good,x")) == [Task("t1", "jeep")]


def test_all_problems_come_at_once_in_row_order(save):
    rows = "t1,jep,1,03/04/2027\n\nT1,jeep,0,\n,jeep,2.5,\nt4,jeep,1,200,x\nt5,jeep,1,200,"
    assert problems(save(f"id,resource,quantity,day\n{rows}")) == [
        "row 2, resource: 'jep' is unknown; did you mean 'jeep'?",
        "row 2, day: '03/04/2027' is ambiguous; write 2027-04-03 or 2027-03-04",
        "row 4, id: 'T1' is a duplicate of the id in row 2",
        "row 4, quantity: must be at least 1, not '0'",
        "row 5, id: is blank",
        "row 5, quantity: '2.5' is not a whole number",
        "row 6: more cells than the header has; quote any that holds ','",
        "row 7: more cells than the header has; quote any that holds ','",
    ]


@pytest.mark.parametrize("heading", ["quantitiy", "Quantité", "Quantity (units)"])
def test_a_misspelt_heading_is_refused_unless_the_real_column_is_there(save, heading):
    [problem] = problems(save(f"id,resource,{heading}\nt1,jeep,5"))
    assert f"'{heading}' looks like 'quantity'" in problem
    assert load(save(f"id,resource,{heading},quantity,benefit\nt1,jeep,5,6"))[0].quantity == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "found no header row"),
        ('id,resource\nt6,"jeep\nt7,jeep', 'row 2: a quote (") is left open'),
        ("id,quantity\nt1,1", "row 1: the column 'resource' is missing"),
        ("id,resource,day,Day\n", "'day' appears more than once"),
        (CLEAN.replace("東京", "").encode("cp1252"), "row 2: this is not UTF-8 text; save it as 'CSV UTF-8'"),
        (CLEAN.encode("utf-16-le"), "row 1: this is not UTF-8"),
        ("id,resource\n#REF!,jeep", "spreadsheet error"),
        ("id,resource,quantity\nt1,jeep,1.200\nt2,jeep,3.0", "not a whole number"),
        ("id;resource;quantity\nt1;jeep;1,000", "ambiguous; write 1000 or 1"),
        ("id,resource,quantity\nt1,jeep,1.000", "ambiguous"),
        ("id;resource;weight\nt1;jeep;1.250", "ambiguous"),
        ('id,resource,weight\nt1,jeep,1.250\nt2,jeep,"0,5"', "ambiguous"),
        (b"PK\3\4 and no more", "can't be read as a workbook"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(save, content, cause):
    [problem] = problems(save(content))
    assert cause in problem


def test_the_rest_of_a_column_settles_a_doubtful_number(save):
    plan = "id;resource;benefit;weight\nt1;jeep;1.250;1.250\nt2;jeep;0,5;0.5"
    first = load(save(plan))[0]
    assert (first.benefit, first.facts["weight"]) == (1250, 1.25)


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


def test_rows_bytes_and_problems_are_limited(save, monkeypatch):
    path = save("id,resource\n" + "t,tank\n" * 500)
    assert problems(path)[100:] == ["only the first 100 problems are shown"]
    monkeypatch.setattr(sheets, "MAX_ROWS", 499)
    assert problems(path) == ["the table is over the limit of 499 rows; split it"]
    with path.open("ab") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    assert problems(path) == ["the file is larger than the limit of 32 MB"]


def test_damaged_csv_gives_valid_tasks_or_a_message(tmp_path):
    plans = fuzz(load, tmp_path / "plan.csv", CLEAN.encode(), 400)
    assert any(plans)
    for tasks in plans:
        assert msgspec.json.decode(msgspec.json.encode(tasks), type=list[Task]) == tasks


def test_a_damaged_workbook_gives_the_same_tasks_or_a_message(save):
    path = save(workbook(["id", "resource"], ["t1", "jeep"]))
    assert all(tasks == [Task("t1", "jeep")] for tasks in fuzz(load, path, path.read_bytes(), 6))


def usable(path, attributes=ATTRIBUTES, zone=None):
    return read_plan(path, ["jeep", "blankets"], attributes, zone)


def test_a_loan_has_a_last_day_and_a_set_has_one_spelling(save):
    rows = "a,jeep,2027-04-03,2027-04-03,Convoy\nb,jeep,2027-04-03,3 April 2028,convoy \nc,jeep,,,"
    assert [
        (task.until, task.together) for task in load(save(f"id,resource,day,until,together\n{rows}"))
    ] == [
        (date(2027, 4, 3), "Convoy"),
        (date(2028, 4, 3), "Convoy"),
        (None, None),
    ]


@pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("2027-04-11", "until: 2027-04-10 is before"),
        ("2026-04-08", "more than 366 days after"),
        ("", "needs its first day in 'day'"),
        ("soon", "day: 'soon' is not a date"),
    ],
)
def test_an_impossible_loan_is_its_rows_problem(save, day, cause):
    plan = usable(save(f"id,resource,day,until\na,jeep,{day},2027-04-10\nb,jeep,,"))
    [problem] = plan.problems
    assert cause in problem
    assert (plan.tasks, plan.unusable) == ([Task("b", "jeep")], {"a"})


def test_until_needs_a_date_attribute_and_gives_way_to_an_attribute_of_its_name(save):
    path = save("id,resource,until,together\na,jeep,2027-04-10,yes")
    assert "no attribute of type date" in usable(path, {}).problems[0]
    own = {"Until": Attribute("Until", "date"), "together": Attribute("together", "choice", ("yes", "no"))}
    assert usable(path, own).tasks == [Task("a", "jeep", facts={"Until": "2027-04-10", "together": "yes"})]


def test_a_bad_row_takes_its_namesakes_and_its_set_with_it(save):
    rows = "a,jeep,1,x\nA,jeep,1,\nb,jeep,1,X\nc,jeep,1,200,y\nd,jeep,1,y\ne,jeep,1,z\n,jeep,1,w\nf,jeep,1,w"
    plan = usable(save(f"id,resource,quantity,together\n{rows}"))
    assert ([task.id for task in plan.tasks], plan.unusable, plan.readable) == (["e"], set("abcdf"), True)
    assert "row 2, together: so no row of 'x' can be used" in plan.problems[0]
    assert not usable(save("id,quantity\na,1")).readable


def test_rows_beyond_the_listed_problems_are_still_told_apart(save):
    rows = "".join(f"bad{n},jeep,x{n}\ngood{n},jeep,{n + 2}\n" for n in range(300))
    plan = usable(save(f"id,resource,quantity\n{rows}"))
    assert plan.tasks == [Task(f"good{n}", "jeep", n + 2) for n in range(300)]
    assert (plan.unusable, len(plan.problems)) == ({f"bad{n}" for n in range(300)}, 101)


def test_the_zone_decides_what_a_bare_deadline_means(save):
    rows = "a,jeep,2027-01-10\nb,jeep,2027-11-07 01:30\nc,jeep,2027-01-10T08:00Z"
    path = save(f"id,resource,deadline\n{rows}")
    tasks = usable(path, zone=ZoneInfo("America/New_York")).tasks
    assert [(task.deadline.isoformat()[11:], task.local_deadline) for task in tasks] == [
        ("23:59:59-05:00", False),
        ("01:30:00-04:00", False),
        ("08:00:00+00:00", False),
    ]
    assert msgspec.json.decode(msgspec.json.encode(tasks), type=list[Task]) == tasks
    assert [task.local_deadline for task in usable(path).tasks] == [True, True, False]


@pytest.mark.parametrize(
    ("heading", "cells", "name"),
    [
        *((heading, ["400"], "quantity") for heading in ("Requested Qty", "Count", "数量", "No.")),
        ("Wanted", ["400 pcs", "tbc", "", "1.200"], "quantity"),
        ("Date Required", ["2027-04-23"], "deadline"),
        ("Need by", ["03/04/27", "23 April"], "deadline"),
        ("Échéance", ["23 avril 2027"], "deadline"),
        ("Score", ["0.5"], "quantity"),
        ("Amount", ["400", "tbc", "tbc"], "quantity"),
        ("Urgency", ["High", "low"], "priority"),
    ],
)
def test_an_unread_column_that_could_be_an_absent_one_is_refused(save, caplog, heading, cells, name):
    rows = "".join(f"\nt{index},jeep,{cell}" for index, cell in enumerate(cells))
    path = save(f"id,resource,{heading}{rows}")
    [problem] = problems(path)
    assert f"'{heading}' holds" in problem
    assert f"could be '{name}'" in problem
    ignored = read_plan(path, ["jeep"], {}, headings={heading: "ignore"})
    assert (len(ignored.tasks), caplog.messages) == (len(cells), [])


def test_a_blank_quantity_is_guarded_as_an_absent_one_is(save):
    [problem] = problems(save("id,resource,quantity,Qty needed\nt1,jeep,,400"))
    assert "could be 'quantity'" in problem


def test_a_loans_end_is_guarded_too_and_a_benefit_where_it_could_skip_a_task(save):
    [problem] = problems(save("id,resource,deadline,day,Back on\nt1,jeep,,2027-04-10,2027-04-12"))
    assert "could be 'until'" in problem
    path = save("id,resource,quantity,Worth\nt1,jeep,2,500")
    assert load(path) == [Task("t1", "jeep", 2)]
    assert "could be 'benefit'" in problems(path, abstains=True)[0]


def test_dropped_columns_are_named(save, caplog):
    plan = usable(save("#,id,resource,Pack,Phone,\n1,a,jeep,box of 10,+678 22 333,\n2,b,jeep,,0771234567,x"))
    assert [task.quantity for task in plan.tasks] == [1, 1]
    assert caplog.messages[0].endswith("plan.csv: dropped the columns '#', 'Pack', 'Phone', number 6")


def test_a_seekers_own_headings_come_first(save):
    path = save("ID,Ref.,Item,requested qty\n7,t1,jeep,400")
    headings = {"id": "ignore", "Ref": "id", "Item": "resource", "Requested Qty": "quantity", "Due": "day"}
    assert load(path, headings=headings) == [Task("t1", "jeep", 400)]


@pytest.mark.parametrize(
    ("other", "day"), [("23/04/2027", "2027-04-05"), ("4.23.2027", "2027-05-04"), ("2027-04-23", None)]
)
def test_a_column_settles_its_order_of_day_and_month(save, other, day):
    plan = usable(
        save(f"id,resource,day,deadline\nb,jeep,{other},{other} 9:00\na,jeep,05/04/2027,05/04/2027")
    )
    read = [(task.facts["day"], str(task.deadline.date())) for task in plan.tasks]
    assert read == [("2027-04-23", "2027-04-23"), *([(day, day)] if day else [])]


def test_a_column_with_both_orders_settles_nothing(save):
    assert usable(save("id,resource,day\na,jeep,23/04/2027\nb,jeep,4/23/2027\nc,jeep,5/4/2027")).unusable == {
        "c"
    }


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("mark", ",.")
def test_a_mark_in_a_whole_number_groups_its_digits(save, delimiter, mark):
    text = f'id|resource|quantity\na|jeep|"1{mark}200"\nb|jeep|"2{mark}000"'.replace("|", delimiter)
    assert [task.quantity for task in load(save(text))] == [1200, 2000]


@pytest.mark.parametrize(
    "header",
    [
        "id,resource,Need,\n,,quantity,day",
        "id,Need,,\n,resource,quantity,day",
        "id,resource,,Jour\n\n#meta+id,#item,#quantity,#date +day",
        "Réf,Article,Nombre,Jour\n#meta+id,#item +name,#item+num,#day",
        "#id,#resource,#quantity,#day",
    ],
)
def test_a_header_may_take_two_rows_or_be_hxl_tags(save, header):
    assert load(save(f"{header}\nt1,jeep,4,2027-04-03")) == [
        Task("t1", "jeep", 4, facts={"day": "2027-04-03"})
    ]


def test_headings_merged_down_two_rows_are_read(save):
    book = workbook(["id", "resource", "Need"], [None, None, "quantity", "weight"], ["t1", "jeep", 4, 2])
    for cells in ("A1:A2", "B1:B2", "C1:D1"):
        book.active.merge_cells(cells)
    assert load(save(book)) == [Task("t1", "jeep", 4, facts={"weight": 2})]


@pytest.mark.parametrize("name", ["plan.xls", "plan.ods"])
def test_other_workbooks_give_the_same_tasks(name):
    assert load(SAMPLES / name) == TASKS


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
