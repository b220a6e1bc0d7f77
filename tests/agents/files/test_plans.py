from datetime import date
from zoneinfo import ZoneInfo

import msgspec
import pytest

from sutler.agents.files.attributes import Attribute
from sutler.protocols.tasks import Task
from tests.agents.files.plan_samples import load, usable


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


def test_a_shifted_row_says_which_set_it_takes_with_it(save):
    plan = usable(save("id,resource,quantity,together\na,jeep,1,200,x\nb,jeep,1,x"))
    assert plan.tasks == []
    assert "row 2, together: so no row of 'x' can be used" in plan.problems[1]
