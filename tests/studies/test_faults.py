import json

import pytest

from sutler.protocols.control import GiveBack, Issue
from sutler.studies.faults import audit
from sutler.studies.faults.injector import KINDS
from tests.network import sutler
from tests.office import Office


@pytest.mark.parametrize(("issued", "finding"), [(False, "7 were promised, of 4"), (True, "more had left")])
def test_the_audit_finds_an_excess_that_has_since_passed(tmp_path, issued, finding):
    office = Office(tmp_path)
    yard = office.cores["yard"]
    yard.stock.level("pump").on_hand += 3
    office.submit("id,resource,quantity\nt,pump,7")
    office.do(*(("yard", Issue(1)) if issued else ("crew", GiveBack("t"))))
    yard.context.journal.commit()
    assert finding in list(audit.audit_history({"yard": yard.context.journal.connection}, ["yard"]))[-1]


def test_every_kind_of_fault_leaves_the_journals_in_agreement():
    arguments = ("--tasks", 300, "--faults", len(KINDS), "--outages", 1, "--json")
    verdict = json.loads(sutler("study", "faults", *arguments).stdout)
    assert (verdict["problems"], verdict["tasks"], set(verdict["faults"])) == ([], 303, set(KINDS))
    assert verdict["approvals"] and verdict["chat_tasks"] and verdict["commands"]["amend"]
    assert verdict["movements"].keys() >= {"count", "lowered", "release"}
