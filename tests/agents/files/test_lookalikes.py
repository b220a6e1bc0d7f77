import pytest

from sutler.agents.files.plans import read_plan
from sutler.protocols.tasks import Task
from tests.agents.files.plan_samples import load, problems, usable


@pytest.mark.parametrize(
    ("heading", "cells", "name"),
    [
        *((heading, ["400"], "quantity") for heading in ("Requested Qty", "Count", "数量", "No.")),
        ("Wanted", ["400 pcs", "tbc", "", "1.200"], "quantity"),
        *(("Qty", [cell], "quantity") for cell in ("10-20", "400+", "3 boxes of 10", "400 tents (family)")),
        *(("Amount", [cell], "quantity") for cell in ("12500.00 kg", '"1,500,000 L"', "1500000 litres")),
        ("Need by", ["10-12 April"], "deadline"),
        ("Due", ["by 23 April 2027", "ASAP"], "deadline"),
        ("Date Required", ["2027-04-23"], "deadline"),
        ("Need by", ["03/04/27", "23 April"], "deadline"),
        ("Échéance", ["23 avril 2027"], "deadline"),
        ("Score", ["0.5"], "quantity"),
        ("Amount", ["400", "tbc", "tbc"], "quantity"),
        ("Urgency", ["High", "low"], "priority"),
        ("Urgency", ["1", "3"], "priority"),
        ("Urgent?", ["yes", "no"], "priority"),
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


@pytest.mark.parametrize(
    ("name", "heading", "cell"),
    [
        ("quantity", "Qty needed", "400"),
        ("deadline", "Need by", "2027-04-23"),
        ("until", "Return date", "2027-04-23"),
        ("priority", "Level", "urgent"),
    ],
)
def test_a_blank_column_is_guarded_as_an_absent_one_is_and_gives_way_to_a_mapping(save, name, heading, cell):
    meant = load(save(f"id,resource,day,{name}\nt1,jeep,2027-04-10,{cell}"))
    for headings, cells in ((f"{name},{heading}", f",{cell}"), (f"{heading},{name}", cell)):
        path = save(f"id,resource,day,{headings}\nt1,jeep,2027-04-10,{cells}")
        assert f"map it to '{name}'" in problems(path)[0]
        assert load(path, headings={heading: name}) == meant
        emptied = save(f"id,resource,day,{headings}\n")
        assert load(emptied) == load(emptied, headings={heading: name}) == []


@pytest.mark.parametrize(
    ("name", "first", "cell"),
    [
        ("quantity", "4,", "400"),
        ("quantity", "4,4", "400"),
        ("deadline", "2027-04-22,2027-04-22", "2027-04-23"),
    ],
)
def test_a_row_is_left_out_if_an_unread_column_fills_its_gap(save, name, first, cell):
    plan = usable(save(f"id,resource,{name},Other\nt1,jeep,{first}\nt2,jeep,,{cell}\nt3,jeep,,"))
    assert ([task.id for task in plan.tasks], plan.unusable) == (["t1", "t3"], {"t2"})
    [problem] = plan.problems
    assert f"row 3, {name}: is blank, but the column 'Other' has '{cell}'" in problem


def test_a_column_that_differs_from_the_quantity_leaves_its_default_alone(save):
    path = save("id,resource,quantity,Households\na,jeep,4,30\nb,jeep,,12\nc,jeep,2,2\nd,jeep,3,9\ne,jeep,5,")
    assert [task.quantity for task in load(path)] == [4, 1, 2, 3, 5]


def test_a_loans_end_is_guarded_too_and_a_benefit_where_it_could_skip_a_task(save):
    [problem] = problems(save("id,resource,deadline,day,Back on\nt1,jeep,2027-04-09,2027-04-10,2027-04-12"))
    assert "could be 'until'" in problem
    path = save("id,resource,quantity,Worth\nt1,jeep,2,500")
    assert load(path) == [Task("t1", "jeep", 2)]
    assert "could be 'benefit'" in problems(path, abstains=True)[0]


def test_dropped_columns_are_named(save, caplog):
    plan = usable(save("#,id,resource,Pack,Phone,\n1,a,jeep,box of 10,+678 22 333,\n2,b,jeep,,0771234567,x"))
    assert [task.quantity for task in plan.tasks] == [1, 1]
    assert caplog.messages[0].endswith("plan.csv: dropped the columns '#', 'Pack', 'Phone', number 6")


@pytest.mark.parametrize("cell", ["077 123 4567", "+678 22333", "14:30", "2027-0001", "seen on 23 April"])
def test_a_column_of_codes_or_notes_is_no_lookalike(save, cell):
    assert load(save(f"id,resource,Other\nt1,jeep,{cell}")) == [Task("t1", "jeep")]


@pytest.mark.parametrize("cells", ["400,tents", "by Ann,400"])
def test_a_column_is_not_hidden_by_another_with_the_same_heading(save, cells):
    rows = "".join(f"\nt{number},jeep,{cells}" for number in range(300))
    [problem] = problems(save(f"id,resource,Need,Need{rows}"))
    assert "could be 'quantity'" in problem


@pytest.mark.parametrize(
    "table",
    [
        "priority,Priority reason\nt1,jeep,,the bridge is down\nt2,jeep,,",
        "deadline,Date delivered\nt1,jeep,2027-04-23,\nt2,jeep,,2027-04-01",
    ],
)
def test_a_template_s_blanks_are_no_fault_beside_its_other_columns(save, table):
    assert [task.id for task in load(save(f"id,resource,{table}"))] == ["t1", "t2"]
