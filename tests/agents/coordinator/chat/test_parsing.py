"""What an answer says: a part, a reason or a value."""

from datetime import datetime

import pytest

from sutler.protocols.consult import Reply
from tests.agents.coordinator.phones import NO, YES, Phones


@pytest.fixture
def stage(tmp_path):
    return Phones(tmp_path)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("yes 200", Reply("yes", 200)),
        ("Yes, but only 200.", Reply("yes", 200)),
        ("#1 yes 1", Reply("yes", 1)),
        ("yes 200 #1", Reply("yes", 200)),
        ("yes 500", YES),
        ("No, we need them here", Reply("no", reason="we need them here")),
        ("#1 no because of the flood", Reply("no", reason="because of the flood")),
        ("no, we have only 1", Reply("no", reason="we have only 1")),
        ("No, thanks", NO),
        ("no, we are fine", Reply("no", reason="we are fine")),
        *(
            (text, None)
            for text in ["yes 1.000", "#1 no, #2 yes", "#1 no, #2 no", "No. 1 yes", "No, I mean yes"]
        ),
        *((text, None) for text in ["yes 501", "yes 0", "yes 2.5", "yes 1", "yes 200 tomorrow", "no 200"]),
        *((text, None) for text in ["Yes but only in the morning", "no problem", "no, go ahead"]),
    ],
)
def test_an_approver_gives_part_or_a_reason(stage, text, reply):
    stage.consult(quantity=500)
    assert stage.write(text).endswith("Thank you.") == bool(reply)
    assert stage.asker.answers == ([("a", reply)] if reply else [])


def test_an_asker_that_takes_no_part_is_never_given_one(stage):
    stage.consult()
    assert "all or nothing" in stage.write("yes 200")
    assert stage.asker.answers == []


def test_a_number_in_a_reason_is_no_label(stage):
    stage.consult("a"), stage.consult("b")
    for text in ("no, give them to #2", "no, we have only 2"):
        assert "Which question" in stage.write(text)
    assert stage.asker.answers == []


def test_a_coalition_has_its_own_words(tmp_path):
    words = '[words]\nyes = ["eny"]\nno = ["tsia"]\n[members]'
    stage = Phones(tmp_path, {"coalition.toml": ("[members]", words)})
    stage.consult("a", quantity=50), stage.consult("b")
    stage.write("#1 Eny 20"), stage.write("#2 tsia, lavitra")
    assert stage.asker.answers == [("a", Reply("yes", 20)), ("b", Reply("no", reason="lavitra"))]


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("Yes, 60 water tanks", 60),
        ("yes 1,200 water-tank only", 1200),
        ("yes 60 pumps", 0),
        ("yes 60 today", 0),
    ],
)
def test_a_part_may_name_what_is_counted_and_nothing_else(stage, text, part):
    stage.consult(text="crew asks for 5000 water-tank, urgent priority.", quantity=5000)
    stage.write(text)
    assert stage.asker.answers == ([("a", Reply("yes", part))] if part else [])


def test_a_fact_may_be_typed_without_accents_and_a_date_as_tomorrow(stage):
    stage.consult("a", options=["abri", "évacuation"]), stage.consult("b", options=[], kind="date")
    assert "use one of abri" in stage.write("#1 yes")
    stage.write("#1 Evacuation"), stage.write("#2 tomorrow")
    tomorrow = datetime.fromtimestamp(stage.now + 86400, stage.coalition.zone).date()
    assert stage.asker.answers == [("a", Reply("évacuation")), ("b", Reply(str(tomorrow)))]
