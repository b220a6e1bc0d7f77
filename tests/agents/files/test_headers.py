import pytest

from sutler.protocols.tasks import Task
from tests.agents.files.plan_samples import load, problems, workbook


def test_two_columns_are_enough_and_others_are_dropped(save):
    assert load(save("id,resource,quality,secret\nt1,jeep,good,x")) == [Task("t1", "jeep")]


@pytest.mark.parametrize("heading", ["quantitiy", "Quantité", "Quantity (units)"])
def test_a_misspelt_heading_is_refused_unless_the_real_column_is_there(save, heading):
    [problem] = problems(save(f"id,resource,{heading}\nt1,jeep,5"))
    assert f"'{heading}' looks like 'quantity'" in problem
    assert load(save(f"id,resource,{heading},quantity,benefit\nt1,jeep,5,6"))[0].quantity == 6


def test_a_seekers_own_headings_come_first(save):
    path = save("ID,Ref.,Item,requested qty\n7,t1,jeep,400")
    headings = {"id": "ignore", "Ref": "id", "Item": "resource", "Requested Qty": "quantity", "Due": "day"}
    assert load(path, headings=headings) == [Task("t1", "jeep", 400)]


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


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("approved", [300, None])
def test_a_heading_over_two_columns_is_refused_until_they_are_mapped(save, merged, approved):
    book = workbook(
        ["id", "resource", "Quantity"], [None, None, "Requested", "Approved"], ["t1", "jeep", 400, approved]
    )
    for cells in ("A1:A2", "B1:B2", "C1:D1"):
        book.active.merge_cells(cells)
    path = save(
        book if merged else f"id,resource,Quantity,\n,,Requested,Approved\nt1,jeep,400,{approved or ''}"
    )
    [problem] = problems(path)
    assert "'quantity' appears more than once, as 'Requested' and 'Approved'; keep one, or map" in problem
    assert load(path, headings={"Requested": "quantity"}) == [Task("t1", "jeep", 400)]
    assert load(path, headings={"Approved": "quantity", "Requested": "ignore"})[0].quantity == (approved or 1)


def test_a_first_row_with_a_note_under_no_heading_is_no_part_of_the_header(save):
    path = save("id,resource,priority,\nt1,jeep,low,ask Ann")
    assert load(path) == [Task("t1", "jeep", priority="low")]
