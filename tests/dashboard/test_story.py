"""A task's own page."""

from datetime import UTC, datetime, timedelta

import pytest

from sutler.agents.seeker.records import PlaceRecord, PlanRow, TaskRecord
from sutler.protocols.control import Cancel, Firm, GiveBack, Issue, Receive, Restock, Return, Undo
from tests.dashboard.scenes import CHANGES, Scene, shown, task


def story(scene, id, part="story", seeker="crew"):
    return shown(scene, f"/task?seeker={seeker}&task={id}", part)


def in_order(text, *phrases):
    for phrase in phrases:
        assert phrase in text
        text = text.partition(phrase)[2]


def test_a_task_is_told_from_its_first_request_to_its_last_return(operation):
    operation.do("crew", Receive("levee", 5, undo=True))
    operation.do("yard", Return(1, 2))
    operation.do("yard", Cancel(7, 10))
    operation.do("crew", Firm("levee"))
    operation.do("crew", GiveBack("levee"))
    operation.work("crew", task("levee", "pump"))
    in_order(
        story(operation, "LEVEE"),
        "Asked for 30 sandbags.",
        "Attempt 1. Asked yard for 30 sandbags granted",
        "Changed: quantity 30 → 200.",
        "Attempt 2. Asked yard for 170 sandbags; offered 70 sandbags partial",
        "Queued at store, yard.",
        "yard handed over 25 sandbags.",
        "Received 20 sandbags from yard.",
        "Booked 15 sandbags at yard.",
        "Did not give way",
        "Reversed a receipt of 5 sandbags from yard.",
        "yard took back 2 sandbags.",
        "yard can no longer supply 10 sandbags (booking 7). That leaves 107 at yard.",
        "at yard firm.",
        "Released.",
        "which leaves 25 there.",
        "Asked afresh for 1 pump.",
        "Booked 1 pump at yard.",
    )


def test_a_reversed_hand_over_is_told(operation):
    operation.do("yard", Undo(7))
    in_order(story(operation, "launch"), "yard handed over 1 boat.", "yard reversed a hand-over of 1 boat.")


def test_a_move_is_told(tmp_path):
    with Scene(tmp_path) as scene:
        scene.work("crew", task("first", "sandbags", quantity=100))
        scene.do("store", Restock("add", "sandbags", 50))
        scene.work("crew", task("walls", "sandbags", quantity=50))
        scene.do("yard", Restock("add", "sandbags", 30))
        scene.work("crew", task("survey", "sandbags", "survey", quantity=80))
        in_order(
            story(scene, "walls"),
            "to make room",
            "Moved 30 sandbags from store to yard",
            "leaves 20 at store",
        )
        assert "No longer holds" not in story(scene, "walls")


def test_an_approval_names_who_gave_it_as_far_as_the_journals_here_tell(operation):
    in_order(
        story(operation, "evacuate"), "Attempt 1.", "answered #1", "olga-phone answered yes", "Booked 1 boat"
    )
    operation.move_away("olga")
    assert "The answer was yes" in story(operation, "evacuate")
    operation.move_away("yard")
    assert "It had to wait for an approval there" in story(operation, "evacuate")


def test_it_says_what_would_unblock_a_task(operation):
    soon = datetime.now(UTC) - timedelta(seconds=1)
    operation.work("crew", task("late", "pump", deadline=soon), task("barred", "pump", "survey"))
    operation.work("crew", task("truck", "pump", together="trip"), task("fuel", "sandbags", together="trip"))
    operation.work("crew", task("asking", "boat", place="town"))
    operation.work("rival", task("secret", "pump"))
    in_order(story(operation, "levee", "unblock"), "yard gave only 115 A delivery there", "place 2 store")
    assert "What it would take" not in story(operation, "truck", "unblock")
    for seeker, id, remedy in [
        ("crew", "late", "Its deadline has passed."),
        ("crew", "barred", "A change to its policy, or to the task's facts."),
        ("crew", "truck", "Also short: fuel."),
        ("crew", "asking", "on its way #2 at olga"),
        ("rival", "secret", "Telling it the purpose."),
    ]:
        assert remedy in story(operation, id, "unblock", seeker)
    operation.move_away("yard")
    operation.stop("crew")
    in_order(story(operation, "levee", "unblock"), "crew is stopped", "policy. queued store")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_late_answer_is_awaited_and_then_told(tmp_path, elsewhere):
    with Scene(tmp_path) as scene:
        scene.work("crew", task("night", "boat", place="town"), seconds=1000)
        assert "Overdue, but an answer counts until" in story(scene, "night", "unblock")
        assert shown(scene, "/", "questions").count("From yard") == 1
        scene.answer("#1 yes")
        scene.move_away(*["olga"] * elsewhere)
        in_order(story(scene, "night"), "Attempt 1.", "answered", "yes.", "Booked 1 boat at yard.")
        assert story(scene, "night").count("From yard") == 1


def test_a_wait_for_room_is_not_taken_for_an_approval(tmp_path):
    rival = 'give_way = "low"\nstrategy = "tests.dashboard.scenes:InTurn"'
    crew = 'coordinator = "olga"' + CHANGES["members/crew.toml"]
    changes = {"members/rival.toml": rival, "members/crew.toml": crew}
    with Scene(tmp_path, changes=CHANGES | changes) as scene:
        scene.work("rival", task("meek", "sandbags", quantity=100, priority="low"))
        scene.work("crew", task("proud", "sandbags", quantity=50, priority="low"))
        scene.work("crew", task("urgent", "sandbags", quantity=120, priority="urgent"), seconds=20)
        meek, urgent = story(scene, "meek", "unblock", "rival"), story(scene, "urgent", "unblock")
        assert "A delivery there" in meek
        assert "promise" not in meek
        assert "approval" not in meek + urgent
        in_order(urgent, "crew has been asked to give up", "of booking #1, and has yet to answer.")


def test_stock_is_not_blamed_where_some_is_free(tmp_path):
    with Scene(tmp_path) as scene:
        scene.do("yard", Restock("add", "boat", 3))
        scene.work("crew", task("fleet", "boat", place="town", quantity=3), seconds=20)
        scene.answer("yes 2")
        scene.wait(2)
        assert "yard gave only 2 Its owner's approval. Request it again" in story(scene, "fleet", "unblock")
    yard = CHANGES["members/yard.toml"].replace("explain = true", "")
    with Scene(tmp_path / "silent", changes=CHANGES | {"members/yard.toml": yard}) as scene:
        scene.work("crew", task("barred", "pump", "survey"))
        assert "It has 3 free, so its rules" in story(scene, "barred", "unblock")


def test_only_what_serves_the_task_is_counted_and_a_return_is_not_on_its_way(scene):
    scene.work("crew", task("walls", "sandbags", quantity=10))
    booking = scene.seeker("crew").scheduler.tasks.find("walls").holdings[0].booking
    scene.do("yard", Issue(booking))
    assert "Received 0 10 on the way" in story(scene, "walls", "")
    scene.do("yard", Return(booking, 4))
    assert "Received 0 6 on the way" in story(scene, "walls", "")
    scene.work("crew", task("walls", "pump"))
    assert "Handed over 0 0 returned" in story(scene, "walls", "")


def test_a_task_in_many_queues_has_one_step_for_them_all():
    record = TaskRecord(PlanRow("t", "pump"), 0, "1")
    record.places = {f"depot{number}": PlaceRecord("pump", 1, "low") for number in range(60)}
    for now in range(3):
        record.record_steps(now)
    record.places = {}
    record.record_steps(3)
    queued = [(step.time, step.units, step.provider) for step in record.steps if step.kind == "queued"]
    assert queued == [(0, 1, "60 providers"), (3, -1, "60 providers")]
