import sys
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sutler.agents.coordinator.records import CONSULTATIONS
from sutler.agents.runtime.core import ENCRYPTED
from tests.stage import CONSULT, Stage, own_fields

OLGA = "members/olga.toml"
WAIT = {"move": "wait"}


def consult(stage, dialogue="d", options=("yes", "no"), value=100, deadline=600, **fields):
    fields = {"text": "May I?", "options": list(options), "value": value, "deadline": deadline, **fields}
    return stage.ask("crew", "olga", dialogue, 0, "consult", CONSULT, **fields)


def write(stage, text):
    """The last thing that the owner is told."""
    return stage.send("olga-phone", "olga", text)[-1]


def replies(stage):
    return [own_fields(message) for message in stage.take("crew")]


def sensing(folder, values):
    folder.joinpath("costs.csv").write_text(
        "owner,step,value\n" + "".join(f"o,{n},{v}\n" for n, v in enumerate(values))
    )
    sensor = 'interval = 10\nmethod = "self"\nsensors.interruption-cost.replay = "costs.csv"\n'
    return Stage(folder, "olga", changes={OLGA: ("serves", sensor + "serves")})


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path, "olga")


@pytest.mark.parametrize("text", ["yes", " YES! ", "Y", "#1 yes", "1 yes", "1: Yes.", "yes #1", "approve"])
def test_the_owner_answers_in_plain_words(stage, text):
    assert consult(stage) == WAIT
    due = datetime.fromtimestamp(stage.now + 600).astimezone()
    [question] = stage.take("olga-phone")
    assert question.startswith(f"#1 from crew: May I? Reply by {due:%H:%M %Z}")
    assert write(stage, text) == "#1: yes. Thank you."
    assert replies(stage) == [{"move": "reply", "answer": "yes"}]


@pytest.mark.parametrize(
    ("fields", "text", "reply"),
    [
        ({"options": ["Vík", "later"]}, "VÍK", {"move": "reply", "answer": "Vík"}),
        ({"options": ["Vík", "later"]}, "later", {"move": "reply", "answer": "later"}),
        ({"options": ["1 north", "north"]}, "1 north", {"move": "reply", "answer": "1 north"}),
        ({"options": [], "kind": "date"}, "1 March 2027", {"move": "reply", "answer": "2027-03-01"}),
        ({"options": [], "kind": "number"}, "#1 -2.5", {"move": "reply", "answer": "-2.5"}),
        ({}, "Don’t know", {"move": "declined", "cause": "unknown"}),
    ],
)
def test_values_are_understood(stage, fields, text, reply):
    consult(stage, **fields)
    write(stage, text)
    assert replies(stage) == [reply]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("maybe", "yes, no"),
        ("yes, but only tomorrow", "didn't follow"),
        ("not yes", "didn't follow"),
        ("#7 yes", "#7 is not open"),
        (ENCRYPTED, "encrypted"),
        ("?OTRv3?", "encrypted"),
        ("HELP", "don't know"),
        ("status", "1 open: #1 from crew"),
        ("y" * 999, "too long"),
    ],
)
def test_anything_else_gets_help_and_answers_nothing(stage, text, hint):
    consult(stage)
    assert hint in write(stage, text)
    assert replies(stage) == []


def test_only_the_owner_is_obeyed_and_a_new_one_is_asked_again(stage):
    consult(stage)
    assert stage.send("visitor", "olga", "yes") == []
    stage.edit("olga", {OLGA: ("olga-phone", "visitor")})
    stage.take("olga-phone")
    assert stage.send("olga-phone", "olga", "yes") == []
    assert stage.take("visitor")[0].startswith("#1 from crew")
    assert replies(stage) == []


def test_a_bare_answer_is_never_guessed_at(stage):
    consult(stage, "a")
    consult(stage, "b")
    assert "Which question" in write(stage, "yes")
    stage.ask("crew", "olga", "a", 1, "release", CONSULT)
    assert stage.take("olga-phone") == ["#1 is no longer needed."]
    assert "Which question" in write(stage, "yes"), "it may have been meant for the first"
    write(stage, "2 no")
    assert [(message["dialogue"], message["answer"]) for message in stage.take("crew")] == [("b", "no")]


def test_later_asks_again_and_silence_ends_at_the_deadline(stage):
    consult(stage)
    write(stage, "later")
    stage.run(seconds=301)
    assert stage.take("olga-phone")[0].startswith("#1 from crew")
    stage.run(seconds=300)
    assert replies(stage) == [{"move": "declined", "cause": "deadline"}]
    assert "No question is open" in write(stage, "yes")


def test_a_question_survives_a_restart_under_the_same_id_and_is_answered_once(stage):
    consult(stage)
    stage.restart("olga")
    stage.run(seconds=1)
    assert [text[:7] for text in stage.take("olga-phone")] == ["#1 from"] * 2
    write(stage, "no")
    assert "not open" in write(stage, "#1 yes")
    assert replies(stage) == [{"move": "reply", "answer": "no"}] == [consult(stage)]


def test_saying_how_busy_one_is_counts_as_an_observation(stage):
    write(stage, "very busy")
    assert consult(stage, "cheap", value=50) == {"move": "declined", "cause": "not-worth-it"}
    assert consult(stage, "needed", value=0, required=True) == WAIT
    write(stage, "Busy 12")
    assert consult(stage, "now", value=50) == WAIT
    assert stage.cores["olga"].model.own["interruption-cost"].values == [95, 12]


def test_it_waits_for_a_cheap_moment_and_records_why(tmp_path):
    stage = sensing(tmp_path, [5, 90, 5, 90, 80, 85, 4])
    stage.run(seconds=35)
    assert consult(stage) == WAIT
    stage.run(seconds=10)
    assert stage.take("olga-phone") == []
    stage.run(seconds=10)
    assert len(stage.take("olga-phone")) == 1
    [record] = stage.cores["olga"].context.journal.records(CONSULTATIONS)
    assert (record.note.decision, record.note.cost, record.note.readings) == ("asked", 4, 3)


def test_a_question_that_waits_for_a_cheap_moment_is_not_put_to_an_owner_who_has_left(tmp_path):
    stage = sensing(tmp_path, [5, 90, 5, 90, 80, 85, 4])
    stage.run(seconds=35)
    assert consult(stage) == WAIT
    write(stage, "away 2h")
    stage.run(seconds=30)
    assert stage.take("olga-phone") == []
    assert replies(stage) == [{"move": "declined", "cause": "not-worth-it"}]


def test_a_question_worth_less_than_it_costs_is_declined_unless_required(tmp_path):
    stage = sensing(tmp_path, [20, 21, 22, 23, *[95] * 50])
    stage.run(seconds=35)
    assert consult(stage, "a", value=15) == {"move": "declined", "cause": "not-worth-it"}
    assert consult(stage, "b", value=15, deadline=100, required=True) == WAIT
    stage.run(seconds=50)
    assert "#1 from crew" in stage.take("olga-phone")[0]


def test_a_command_is_a_sensor_and_a_broken_one_only_loses_readings(tmp_path, caplog):
    sensors = f"""[sensors]
    interruption-cost = {{ command = ['{sys.executable}', '-c', 'print(12.5)'] }}
    communication = {{ command = "echo nan" }}"""
    stage = Stage(tmp_path, "olga", changes={OLGA: sensors})
    stage.run(seconds=61)
    assert [window.values for window in stage.cores["olga"].model.own.values()] == [[12.5, 12.5], []]
    assert caplog.text.count("the communication sensor failed") == 1


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(
        st.sampled_from(["#", "1", "2", " ", "busy ", "-", ".", "1e999", "later", "é"]) | st.text(max_size=3)
    )
)
def test_any_text_gets_one_reply_and_no_crash(stage, pieces):
    for label, kind in enumerate(["date", "number"]):
        if len(stage.cores["olga"].responder.open) < 2:
            consult(stage, f"{label}-{stage.now}", options=[], kind=kind, required=True, deadline=600_000)
    stage.run(seconds=60)
    stage.take("olga-phone")
    assert len(stage.send("olga-phone", "olga", "".join(pieces))) == 1
