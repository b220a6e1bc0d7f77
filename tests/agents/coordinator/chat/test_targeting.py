"""Which question an answer is for."""

import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.runtime.chat.events import Arrived, Said
from sutler.agents.runtime.journal import Journal
from tests.agents.coordinator.phones import NO, OWNER, YES, Phones


@pytest.fixture
def stage(tmp_path):
    return Phones(tmp_path)


def test_a_bare_yes_that_was_written_before_its_question_came_is_not_for_it(stage):
    stage.consult("a")
    stage.read(), stage.write("yes"), stage.run(seconds=400), stage.consult("b")
    [question] = stage.take(OWNER)
    assert "Which question" in stage.write("yes"), "this client sends receipts, and has sent none"
    stage.mail[OWNER] = [question]
    stage.read()
    assert "Which question" in stage.write("yes", written=stage.now - 30)
    assert stage.write("yes") == "#2: yes. Thank you."


def test_a_yes_from_someone_who_may_have_missed_a_closing_is_not_for_the_next_question(stage):
    stage.consult("a")
    stage.run(seconds=700)
    stage.consult("b")
    assert "Which question" in stage.write("yes")
    stage.run(seconds=15), stage.read()
    assert stage.write("yes") == "#2: yes. Thank you."


def test_a_message_is_known_again_after_a_restart(stage):
    stage.consult("a"), stage.write("yes", id="m")
    stage.restart("olga")
    stage.run(seconds=60), stage.consult("b"), stage.read()
    assert stage.write("yes", id="m") == ""
    assert stage.asker.answers == [("a", YES)]


@given(
    st.lists(
        st.sampled_from(["ask", "yes", "#1 yes", "#2 no", "repeat", "edit", "wait", "read"]), max_size=12
    ),
    st.sampled_from(["yes", "#1 yes", "#2 yes", "#3 no"]),
)
def test_a_repeat_or_an_edit_of_an_answer_never_answers_anything(tmp_path_factory, steps, edit):
    stage, answer = Phones(tmp_path_factory.mktemp("chat")), None
    for number, step in enumerate(["ask", *steps]):
        before = len(stage.asker.answers)
        if step == "ask":
            stage.consult(str(number))
        elif step == "wait":
            stage.run(seconds=100)
        elif step == "read":
            stage.read()
        elif step in ("repeat", "edit"):
            if answer:
                stage.do(answer if step == "repeat" else Said(edit, f"e{number}", corrects=answer.id))
            assert len(stage.asker.answers) == before
        else:
            stage.do(said := Said(step, str(number)))
            answer = said if len(stage.asker.answers) > before else answer


def test_ok_to_something_else_approves_nothing(stage):
    stage.consult()
    stage.write("later")
    assert "Which question" in stage.write("ok")
    stage.run(seconds=300)
    assert stage.write("ok") == "#1: yes. Thank you."


def test_an_edit_is_for_the_question_that_the_message_was_for(stage):
    stage.consult("a")
    stage.write("yse", id="m1"), stage.consult("b")
    assert stage.write("yes", id="m2", corrects="m1") == "#1: yes. Thank you."
    assert "Which question" in stage.write("yes", id="m3", corrects="unheard")
    stage.write("#7 no", id="m4")
    assert stage.write("#2 no", id="m5", corrects="m4") == "#2: no. Thank you."


def test_a_restored_journal_reuses_no_number(stage):
    backup, journal = sqlite3.connect(":memory:"), stage.cores["olga"].context.journal
    journal.commit()
    journal.connection.backup(backup)
    labels = []
    for restore in (False, False, True):
        if restore:
            stage.start("olga", stage.cores["olga"].config, Journal(backup, "restored"))
        stage.consult()
        labels.append(stage.read()[0].split()[0])
        stage.write("yes"), stage.run(seconds=1)
    assert labels == ["#1", "#2", "#29"]


def test_a_second_yes_is_not_for_a_question_that_no_ping_has_confirmed(stage):
    stage.consult("a")
    stage.do(Arrived(stage.take(OWNER)[0].id, by_receipt=False)), stage.write("yes")
    stage.run(seconds=400), stage.consult("b"), stage.run(seconds=5)
    assert "Which question" in stage.write("yes")
    assert stage.asker.answers == [("a", YES)]


def test_ok_to_an_outcome_or_to_the_time_being_up_approves_nothing(stage):
    first = stage.consult("a")
    stage.write("yes"), stage.run(seconds=400)
    stage.asker.consulter.report(first, "Booked."), stage.consult("b"), stage.read()
    assert "Which question" in stage.write("ok thanks")
    assert stage.write("thanks") == "" and stage.write("no") == "#2: no. Thank you."
    assert stage.write("👍") == ""
    stage.run(seconds=400), stage.consult("c", late=1000), stage.run(seconds=601), stage.read()
    assert "Which question" in stage.write("ok") and not stage.asker.late


def test_a_reply_to_a_lost_journals_question_is_not_for_todays(tmp_path_factory):
    lost, stage = (Phones(tmp_path_factory.mktemp("journal")) for _ in range(2))
    lost.consult(), stage.run(seconds=1), stage.consult()
    assert "earlier question" in stage.write("👍", points_at=lost.read()[0].id, reaction=True)
    assert not stage.asker.answers


def test_insisting_on_a_closed_question_is_not_for_the_one_listed_beside_it(stage):
    stage.consult("a"), stage.consult("b", text="May I? It is raining."), stage.read(), stage.write("#1 no")
    stands = stage.write("#1 yes")
    assert stands.endswith("1 open: #2 from yard: May I?") and "raining" in stage.write("status")
    assert "Which question" in stage.write("yes", points_at="~line", quote=f"> {stands}")
    assert stage.asker.answers == [("a", NO)]


def test_an_id_that_comes_again_much_later_is_not_dropped_in_silence(stage):
    stage.consult("a"), stage.write("yes", id="1"), stage.run(seconds=86400), stage.consult("b"), stage.read()
    assert "say it again" in stage.write("yes", id="1")
    assert stage.asker.answers == [("a", YES)]


@pytest.mark.parametrize("second", ["yes", "no"])
@pytest.mark.parametrize("on_the_way", [0, 200])
def test_an_answer_given_again_is_not_for_a_question_that_has_only_just_come(stage, second, on_the_way):
    stage.consult("a"), stage.read(), stage.write("yes")
    (
        stage.consult("b"),
        stage.run(seconds=on_the_way),
        stage.read(),
        stage.restart("olga"),
        stage.run(seconds=3),
    )
    assert "Which question" in stage.write(second)
    assert stage.asker.answers == [("a", YES)]
    stage.run(seconds=15)
    assert stage.write(second) == f"#2: {second}. Thank you."


@pytest.mark.parametrize(("pause", "options"), [(301, ["yes", "no"]), (0, ["town", "dike"])])
def test_a_quick_answer_counts_if_it_can_be_no_repeat(stage, pause, options):
    stage.consult("a"), stage.read(), stage.write("yes"), stage.run(seconds=pause)
    stage.consult("b", options=options), stage.read()
    assert stage.write(options[0]) == f"#2: {options[0]}. Thank you."
