"""The commands that need no server."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from sutler.agents.launcher.check import check
from sutler.agents.simulation.run import simulate
from sutler.protocols.errors import BadInput
from tests.coalitions import load, write
from tests.network import sutler

YARD, CREW, OLGA = "members/yard.toml", "members/crew.toml", "members/olga.toml"


def test_the_starter_is_valid_and_never_overwritten(tmp_path):
    sutler("init", tmp_path)
    assert "Policy tests passed: 2" in sutler("check", tmp_path).stdout
    assert "exists already" in sutler("init", tmp_path, status=2).stderr


def test_simulate_repeats_itself_and_writes_nothing(tmp_path):
    sutler("init", tmp_path)
    before = sorted(tmp_path.rglob("*"))
    runs = [json.loads(sutler("simulate", tmp_path, "--json", "--seed", 3).stdout) for _ in range(2)]
    tasks = [[{**task, "submitted": 0, "finished": 0} for task in run["tasks"]] for run in runs]
    assert (tasks[0], runs[0]["owners"]) == (tasks[1], runs[1]["owners"])
    assert (runs[0]["seed"], len(tasks[0]), runs[0]["owners"][0]["observations"]) == (3, 17, 12)
    assert sorted(tmp_path.rglob("*")) == before
    assert "unknown strategy" in sutler("simulate", tmp_path, "--strategy", "luck", status=2).stderr


def test_the_reference_example_loads_unchanged(shared):
    findings = check(load(shared / "example")[0])
    assert (len(findings.files.members), findings.warnings) == (5, [])


def test_policy_shows_the_decision_its_rules_and_what_would_be_asked(tmp_path):
    write(tmp_path)
    decided = sutler("policy", tmp_path, "yard", "resource=Pump", "place=farm").stdout
    assert "for red, blue: forbid\n  rule: no power at the farm" in decided
    assert (
        "would still ask, as far as needed: purpose, place"
        in sutler("policy", tmp_path, "yard", "resource=pump").stdout
    )
    assert (
        "did you mean 'farm'"
        in sutler("policy", tmp_path, "yard", "resource=pump", "place=frm", status=2).stderr
    )


def test_check_fails_a_test_case_and_reports_a_dead_rule(tmp_path):
    extra = """
[[rules]]
name = "pumps to the farm"
effect = "permit"
resource = "pump"
place = "farm"

[[tests]]
resource = "pump"
purpose = "repair"
place = "farm"
expect = "permit"
[[rules]]
name = "boats in town\""""
    done = sutler("check", write(tmp_path, {YARD: ('[[rules]]\nname = "boats in town"', extra)}), status=1)
    assert "'pumps to the farm' can never apply" in done.stdout
    assert "expects permit, but red gets forbid by 'no power at the farm'" in done.stderr


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("coalition.toml", ("accounts", "acounts"), "line 4, acounts: .*did you mean 'accounts'"),
        ("coalition.toml", ("crew =", '"../crew" ='), "small letters"),
        ("coalition.toml", ('"dike"', '"Town"'), "are the same name"),
        ("coalition.toml", ("place =", "quantity ="), "already use this word"),
        ("coalition.toml", ('"visitor"', '"crew"'), "used twice"),
        (YARD, ('place = "farm"', 'plaice = "farm"'), "line 22, rules.2..plaice: .*did you mean 'place'"),
        (YARD, ('place = "farm"', 'place = "fram"'), "did you mean 'farm'"),
        (YARD, ('place = "farm"', "place = []"), "matches nothing"),
        (YARD, ('place = "farm"', 'place = { min = "dike" }'), "take a range"),
        (YARD, ('place = "farm"', 'day = { from = "2027-01-01" }'), "min and max"),
        (YARD, ('place = "farm"', 'day = "03/04/2027"'), "03/04/2027"),
        (YARD, ('place = "farm"', "quantity = { min = 5, max = 4 }"), "empty"),
        (YARD, ('effect = "forbid"', ""), "no effect"),
        (YARD, ('coordinator = "olga"', ""), "someone to ask"),
        (YARD, ("pump = 3", "pump = -3"), "stock.pump"),
        (YARD, ("pump = 3", "pump = 3\nPump = 4"), "set twice"),
        (CREW, ("place = 4", 'place = { yrad = "never" }'), "did you mean 'yard'"),
        (CREW, 'strategy = "no_such_module:Thing"', "can't load the strategy"),
        (CREW, 'strategy = "os:getcwd"', "can.t build the strategy"),
        (OLGA, 'sensors.communication.command = " "', "command is empty"),
        (OLGA, ("olga-phone", "crew"), "an agent's address"),
        (OLGA, "[sensors]\ncommunication = { rectangles = [[0, 9, 0.5]] }", "line 2.*sum to 0.5"),
        (OLGA, '[sensors]\ncommunication = { replay = "gone.csv" }', "gone.csv"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, file, change, message):
    with pytest.raises(BadInput, match=message) as error:
        load(write(tmp_path, {file: change}))
    assert str(tmp_path / file) in str(error.value)


def test_groups_ranges_and_loose_spelling(tmp_path):
    rules = """
    [groups]
    lowland = ["dike", "Farm"]
    [[rules]]
    name = "march"
    effect = "Permit"
    Place = " LOWLAND"
    day = { min = 2027-03-01, below = "1 April 2027" }
    """
    policy = load(write(tmp_path, {YARD: rules}))[1]["yard"].policy
    cases = [("farm", "2027-03-01"), ("dike", "2027-03-31"), ("dike", "2027-04-01"), ("town", "2027-03-05")]
    effects = [policy.judge("red", "pump", 1, {"place": place, "day": day}).effect for place, day in cases]
    assert effects == ["permit", "permit", "forbid", "forbid"]


def test_simulate_starts_its_tasks_now_however_long_the_coordinators_observe(tmp_path):
    soon = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
    changes = {
        OLGA: "interval = 86400\nsensors.communication.rectangles = [[0, 9, 1]]",
        CREW: 'plan = "plan.csv"',
        "plan.csv": f"id,resource,purpose,deadline\nt,sandbags,repair,{soon}",
    }
    assert simulate(load(write(tmp_path, changes))[0]).tasks[0].outcome == "granted"
