import json

from sutler.studies.faults.injector import KINDS
from tests.network import sutler


def test_every_kind_of_fault_leaves_the_journals_in_agreement():
    arguments = ("--tasks", 300, "--faults", len(KINDS), "--outages", 1, "--json")
    verdict = json.loads(sutler("study", "faults", *arguments).stdout)
    assert (verdict["problems"], verdict["tasks"], set(verdict["faults"])) == ([], 303, set(KINDS))
    assert verdict["approvals"] and verdict["chat_tasks"] and verdict["commands"]["amend"]
    assert verdict["movements"].keys() >= {"count", "lowered", "release"}
