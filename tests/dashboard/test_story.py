"""A task's own page."""

from datetime import UTC, datetime, timedelta

import pytest

from sutler.protocols.control import Cancel, Firm, GiveBack, Receive, Restock, Return, Undo
from tests.dashboard.scenes import Scene, shown, task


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
        "Joined the queue at yard.",
        "yard handed over 25 sandbags.",
        "Received 20 sandbags from yard.",
        "Booked 15 sandbags at yard.",
        "Did not give way",
        "Reversed a receipt of 5 sandbags from yard.",
        "yard took back 2 sandbags.",
        "yard can no longer supply 10 sandbags (booking 7).",
        "at yard firm.",
        "Released.",
        "which leaves 25 there.",
        "Asked for afresh.",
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
        in_order(story(scene, "walls"), "to make room", "Moved 30 sandbags from store to yard")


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
    assert "yard had only 15 More stock there, or a change to its policy. place 2" in story(
        operation, "levee", "unblock"
    )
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
