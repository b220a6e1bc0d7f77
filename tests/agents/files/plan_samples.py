"""A small plan, and ways to read one."""

from datetime import datetime

import openpyxl
import pytest

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.plans import read_plan
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task

ATTRIBUTES = {
    "drop-zone": Attribute("drop-zone", "choice", ("Höfn", "東京")),
    "day": Attribute("day", "date"),
    "weight": Attribute("weight", "number"),
}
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


def usable(path, attributes=ATTRIBUTES, zone=None):
    return read_plan(path, ["jeep", "blankets"], attributes, zone)


def problems(path, **options):
    with pytest.raises(BadInput) as caught:
        load(path, **options)
    return [problem.removeprefix(str(path))[2:] for problem in caught.value.problems]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book
