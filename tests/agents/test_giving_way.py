"""What an owner is asked, and what a waiting task is told, follows the tasks as they change."""

import pytest

from sutler.protocols.control import Firm, Issue, Restock
from tests.agents.test_allocation import RIVAL, STORE, TRAVEL, Depots, bags, depot, questions_put


def held_by(folder, setting, priority="routine"):
    stage = Depots(folder, {RIVAL: TRAVEL + setting, STORE: depot(0)})
    stage.submit("rival", bags("early", 100, priority))
    return stage


def asking_the_owner(folder):
    stage = held_by(folder, 'coordinator = "olga"', "low")
    stage.submit("crew", bags("late", 80), seconds=10)
    return stage


def answer_yes(stage):
    stage.answer = "yes"
    stage.run(seconds=300)


def test_a_priority_that_is_raised_after_a_restart_has_a_holder_give_way(tmp_path):
    stage = held_by(tmp_path, 'give_way = "routine"')
    stage.submit("crew", bags("late", 80), seconds=10)
    stage.restart("crew")
    stage.submit("crew", bags("late", 80, "urgent"), seconds=10)
    assert stage.held("late") == {"yard": 80}


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("seeker", "task"), [("rival", bags("early", 100, "urgent")), ("crew", bags("late", 80, "low"))]
)
def test_a_question_ends_once_the_holder_is_no_less_urgent(tmp_path, seeker, task, restart):
    stage = asking_the_owner(tmp_path)
    if restart:
        stage.restart("yard")
    stage.submit(seeker, task, seconds=10)
    answer_yes(stage)
    assert (stage.held("early", "rival"), stage.held("late")) == ({"yard": 100}, {})


def test_small_deliveries_leave_the_question_open_and_make_the_yes_cost_less(tmp_path):
    stage = asking_the_owner(tmp_path)
    for _ in range(3):
        stage.do("yard", Restock("add", "sandbags", 1))
    answer_yes(stage)
    assert len(questions_put(stage)) == 1
    assert (stage.held("early", "rival"), stage.held("late")) == ({"yard": 23}, {"yard": 80})


def test_why_follows_what_could_still_give_way(tmp_path):
    def hint():
        stage.run(seconds=5)
        return [part for part in stage.result("late").why.split("; ") if "give way" in part]

    stage = held_by(tmp_path, "")
    stage.submit("crew", bags("late", 80, "urgent"))
    stage.submit("rival", bags("early", 70))
    assert hint() == ["less urgent tasks hold 50 at yard, and could give way"]
    stage.do("yard", Issue(1, 60))
    assert hint() == ["less urgent tasks hold 10 at yard, and could give way"]
    stage.do("rival", Firm("early"))
    assert hint() == []
