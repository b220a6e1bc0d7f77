import msgspec
import pytest

from sutler.agents.files import sheets
from sutler.protocols.tasks import Task
from tests.agents.files.damage import fuzz
from tests.agents.files.plan_samples import CLEAN, TASKS, load, problems, usable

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


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "found no header row"),
        ('id,resource\nt6,"jeep\nt7,jeep', 'row 2: a quote (") is left open'),
        ("id,quantity\nt1,1", "row 1: the column 'resource' is missing"),
        ("id,resource,day,Day\nt1,jeep,2027-04-03,2027-04-04", "'day' appears more than once"),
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


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("mark", ",.")
def test_a_mark_in_a_whole_number_groups_its_digits(save, delimiter, mark):
    text = f'id|resource|quantity\na|jeep|"1{mark}200"\nb|jeep|"2{mark}000"'.replace("|", delimiter)
    assert [task.quantity for task in load(save(text))] == [1200, 2000]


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
