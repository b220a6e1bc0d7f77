from random import Random

import pytest
from msgspec.structs import replace

from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.queries import beliefs
from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker
from sutler.agents.seeker.strategy import Encounter
from sutler.cli.beliefs import show_beliefs
from tests.agents.seeker.strategies.settings import ANYTHING, RESOURCES, Operation

GRANT = Encounter("north", "jeep", 5, {"purpose": "relief", "place": "vik"}, (), (), "grant")
SILENT, FORBIDDEN, EMPTY = (
    replace(GRANT, ending="refuse", cause=cause) for cause in ("none", "policy", "unavailable")
)
SHORT = replace(GRANT, ending="alternative", offered="jeep", offered_quantity=2)


def believed(encounters):
    strategy = BayesianSeeker(Operation({"north": []}).setting, Random(0))
    for encounter in encounters:
        strategy.learn(encounter)
    return strategy.beliefs("north")


def test_one_dialogue_makes_no_rule_and_nothing_is_said_of_a_resource_never_asked_for():
    assert believed([GRANT]).rules == ()
    others = [replace(EMPTY, resource=resource) for resource in ("jeep", "tent", "pump")] * 4
    assert {(rule.resource, rule.kind, rule.text, rule.dialogues) for rule in believed(others).rules} == {
        (resource, "stock", "has none to give", 4) for resource in ("jeep", "tent", "pump")
    }


@pytest.mark.parametrize(
    ("latest", "words"),
    [
        ([FORBIDDEN] * 30, "a quota was reached, or a rule changed"),
        ([SILENT] * 30, "stock, a quota or a changed rule"),
        ([SHORT], "stock ran out, or a quota was reached"),
        ([SHORT, *[SILENT] * 30], "stock ran out, or a quota was reached"),
    ],
)
def test_when_grants_stop_it_says_what_it_cannot_tell_apart(latest, words):
    *rules, last = believed([GRANT] * 10 + latest).rules
    assert (last.kind, last.dialogues) == ("unclear", len(latest))
    assert last.text.endswith(words)
    assert {rule.text for rule in rules} <= {"permits most requests"}


def test_a_shelf_that_was_bare_for_a_while_does_not_hide_the_rule():
    (rule,) = believed([GRANT] * 10 + [SILENT] * 8 + [GRANT] * 4).rules
    assert (rule.text, rule.agreeing, rule.dialogues) == ("permits most requests", 14, 14)


def test_policy_and_stock_are_shown_apart_with_their_evidence(capsys):
    asked = replace(GRANT, resource="boat", questions=("place",))
    show_beliefs({"north": believed([asked] + [GRANT] * 12 + [EMPTY] * 3)})
    policy, stock = (" ".join(part.split()) for part in capsys.readouterr().out.split("\n\n"))
    assert "north boat asks for place north jeep permits most requests 12 of 12" in policy
    assert "north jeep has none to give last 3" in stock


def test_a_chance_is_for_all_kinds_of_task_and_not_just_the_latest():
    operation = Operation({"north": [{"effect": "permit", "purpose": "rescue"}]})
    needs = operation.draw(Random(0), 82)
    operation.resource(sorted(needs, key=lambda need: need[1]["purpose"] != "rescue"))
    assert operation.strategy.beliefs("north").chances["jeep"] == pytest.approx(0.25, abs=0.08)


def test_a_restart_changes_no_statement():
    operation = Operation({"north": [ANYTHING, {"effect": "forbid", "place": "vik", "purpose": "press"}]})
    operation.resource(operation.draw(Random(0), 90, RESOURCES))
    seeker = operation.network.seeker("us")
    seeker.stop()
    before = beliefs(operation.journal)["north"].rules
    Learner(seeker.context, seeker.config).publish()
    assert len(before) >= 4
    assert set(before) <= set(beliefs(operation.journal)["north"].rules)
