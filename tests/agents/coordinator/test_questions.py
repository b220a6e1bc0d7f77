"""Parts, reasons, outcomes, deputies, late answers, and what an answer is for."""

import sqlite3
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.coordinator.records import CONSULTATIONS
from sutler.agents.runtime.chat.events import Arrived, Presence, Said, Subscribe
from sutler.agents.runtime.journal import Journal
from sutler.protocols.consult import Declined, Reply
from sutler.protocols.errors import BadInput
from tests.agents.coordinator.phones import DEPUTY, OLGA, OWNER, WITH_DEPUTY, Phones

YES, NO, LAPSED = Reply("yes"), Reply("no"), Declined("deadline")


@pytest.fixture
def stage(tmp_path):
    return Phones(tmp_path)


@pytest.fixture
def deputised(tmp_path):
    return Phones(tmp_path, WITH_DEPUTY)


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


def test_each_outcome_reaches_whoever_answered_even_across_restarts(deputised):
    first, second = deputised.consult("a"), deputised.consult("b")
    deputised.write("#1 yes"), deputised.write("away 1h"), deputised.write("#2 yes", DEPUTY)
    olga = deputised.cores.pop("olga")
    deputised.asker.consulter.report(first, "Granted 50.")
    deputised.asker.consulter.report(second, "Nothing was left.")
    deputised.run(seconds=3600)
    deputised.cores["olga"] = olga
    deputised.run(seconds=5)
    deputised.mail.clear()
    deputised.restart("olga")
    assert (deputised.read(), deputised.read(DEPUTY)) == (["#1: Granted 50."], ["#2: Nothing was left."])
    deputised.run(seconds=3600)
    assert not deputised.take(OWNER) and not deputised.asker.consulter.open


def test_an_answer_that_crosses_a_release_is_told_so(stage):
    id = stage.consult()
    stage.write("yes")
    stage.asker.consulter.release(id)
    assert stage.read() == ["#1: It is no longer needed."]


def test_silence_passes_a_question_on_and_the_first_answer_counts(deputised):
    deputised.consult()
    deputised.read()
    assert "not open" in deputised.write("#1 yes", DEPUTY)
    deputised.run(seconds=299)
    deputised.restart("olga")
    assert deputised.read(DEPUTY) == []
    deputised.run(seconds=2)
    assert deputised.read(DEPUTY)[0].startswith("#1 from yard")
    deputised.write("no", DEPUTY)
    assert deputised.read() == ["#1 was answered by visitor: no."]
    assert "the answer was no, and it stands" in deputised.write("#1 yes")
    assert deputised.asker.answers == [("a", NO)]


def test_away_passes_questions_on_until_it_ends(deputised):
    def holders(about):
        deputised.mail.clear()
        id = deputised.consult(about)
        found = [person for person in (OWNER, DEPUTY) if deputised.read(person)]
        deputised.asker.consulter.release(id)
        deputised.run(seconds=0)
        return found

    id = deputised.consult()
    assert "how long" in deputised.write("away")
    assert "Questions go to visitor" in deputised.write("I'm away for 1h 30m")
    assert deputised.read(DEPUTY)[0].startswith("#1 from")
    deputised.asker.consulter.release(id)
    deputised.run(seconds=5399)
    assert holders("b") == [DEPUTY]
    deputised.run(seconds=1)
    assert holders("c") == [OWNER]
    deputised.write("away 2h"), deputised.write("away 2 days", DEPUTY)
    assert holders("d") == [OWNER], "an approval must reach someone"
    deputised.consult("e", required=False)
    assert deputised.asker.answers == [("e", Declined("not-worth-it"))]
    deputised.write("back", DEPUTY)
    assert holders("f") == [DEPUTY]


def test_an_approval_that_the_owner_cannot_decide_goes_to_the_deputy(deputised):
    deputised.consult()
    assert deputised.write("don't know") == "#1: I'll ask visitor."
    deputised.write("don't know", DEPUTY)
    assert deputised.asker.answers == [("a", Declined("unknown"))]


@pytest.mark.parametrize("line", ['deputies = ["yard@localhost"]', 'deputies = "bob"'])
def test_a_deputy_is_a_person(tmp_path, line):
    with pytest.raises(BadInput, match=r"olga\.toml.*deputies"):
        Phones(tmp_path, {OLGA: ("serves", f"{line}\nserves")})


def test_a_late_yes_counts_once_and_waiting_for_it_costs_little(stage):
    id = stage.consult(late=86400, quantity=9)
    stage.run(seconds=601)
    assert stage.asker.answers == [("a", LAPSED)]
    assert "you can still reply" in stage.read()[-1]
    letters, deliver = [], stage.deliver
    stage.deliver = lambda letter: letters.append(letter) or deliver(letter)
    stage.run(seconds=3600)
    assert sum(sender.startswith("yard") for sender, _, _ in letters) <= 6
    stage.restart("olga"), stage.restart_asker()
    stage.write("yes 4"), stage.write("#1 yes")
    assert (stage.asker.answers, stage.asker.late) == ([], [("a", Reply("yes", 4))])
    stage.asker.consulter.report(id, "Granted 4.")
    assert stage.read() == ["#1: Granted 4."]


def test_a_late_yes_waits_for_an_asker_that_is_down(stage):
    stage.consult(late=86400)
    asker = stage.cores.pop("yard")
    stage.run(seconds=605)
    stage.write("yes")
    stage.cores["yard"] = asker
    stage.restart_asker()
    stage.run(seconds=5)
    assert (stage.asker.answers, stage.asker.late) == ([("a", LAPSED)], [("a", YES)])


@pytest.mark.parametrize("released", [True, False])
def test_a_late_yes_ends_with_a_release_or_in_time(stage, released):
    id = stage.consult(late=1000)
    stage.run(seconds=601)
    if released:
        stage.asker.consulter.release(id)
    stage.run(seconds=1 if released else 1001)
    assert stage.read()[-1] == ("#1 is no longer needed." if released else "#1 has run out of time.")
    assert "not open" in stage.write("#1 yes")
    assert not stage.asker.late and not stage.asker.consulter.open


def test_a_question_is_repeated_until_it_arrives_and_only_then_counts_as_asked(stage):
    def arrived():
        return next(stage.cores["olga"].context.journal.records(CONSULTATIONS)).note.arrived

    stage.consult()
    stage.run(seconds=110)
    copies = stage.take(OWNER)
    assert len(copies) == 4 and len({(line, line.id) for line in copies}) == 1 and not arrived()
    stage.do(Presence("online"))
    stage.run(seconds=2)
    assert len(stage.read()) == 1 and arrived() == stage.now
    stage.run(seconds=400)
    assert stage.take(OWNER) == []


def test_one_copy_is_kept_for_someone_seen_to_be_offline(stage):
    stage.do(Presence("online")), stage.do(Presence(None))
    stage.consult()
    stage.run(seconds=110)
    assert [line.store for line in stage.take(OWNER)] == [True, False, False, False]


def test_a_bare_yes_that_was_written_before_its_question_came_is_not_for_it(stage):
    stage.consult("a")
    stage.read(), stage.write("yes"), stage.run(seconds=60), stage.consult("b")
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


def test_a_former_deputy_is_no_longer_heard_owed_or_shown_our_presence(deputised):
    deputised.do(Subscribe(), DEPUTY), deputised.write("away 1h"), deputised.consult()
    deputised.mail.clear()
    deputised.edit("olga", {})
    deputised.run(seconds=100)
    assert deputised.take(DEPUTY) == ["unsubscribed", "unsubscribe"]
    assert deputised.send(DEPUTY, "olga", "#1 yes") == []
    assert deputised.read()[0].startswith("#1 from")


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


def test_a_second_yes_is_not_for_a_question_that_no_ping_has_confirmed(stage):
    stage.consult("a")
    stage.do(Arrived(stage.take(OWNER)[0].id, by_receipt=False)), stage.write("yes")
    stage.consult("b"), stage.run(seconds=5)
    assert "Which question" in stage.write("yes")
    assert stage.asker.answers == [("a", YES)]


def test_ok_to_an_outcome_or_to_the_time_being_up_approves_nothing(stage):
    first = stage.consult("a")
    stage.write("yes"), stage.asker.consulter.report(first, "Booked."), stage.consult("b"), stage.read()
    assert "Which question" in stage.write("ok thanks")
    assert stage.write("thanks") == "" and stage.write("no") == "#2: no. Thank you."
    assert stage.write("👍") == ""
    stage.run(seconds=60), stage.consult("c", late=1000), stage.run(seconds=601), stage.read()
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


def test_a_deputy_who_does_not_know_leaves_an_approval_to_the_owner(deputised):
    deputised.consult(), deputised.run(seconds=310)
    assert deputised.write("don't know", DEPUTY) == "#1: I'll leave it to olga-phone."
    deputised.write("#1 yes")
    assert deputised.asker.answers == [("a", YES)]


def test_later_outlasts_a_restart(stage):
    stage.consult(), stage.read(), stage.write("later"), stage.restart("olga")
    stage.run(seconds=299)
    assert stage.read() == []
    stage.run(seconds=2)
    assert stage.read()[0].startswith("#1 from yard")


def test_few_copies_pile_up_for_someone_whose_presence_is_unseen_and_a_word_brings_one(stage):
    stage.consult(deadline=86400), stage.run(seconds=80000)
    assert sum(line.store for line in stage.take(OWNER)) == 4
    stage.write("help"), stage.run(seconds=2)
    assert stage.read()[0].startswith("#1 from yard")


def test_an_id_that_comes_again_much_later_is_not_dropped_in_silence(stage):
    stage.consult("a"), stage.write("yes", id="1"), stage.run(seconds=86400), stage.consult("b"), stage.read()
    assert "say it again" in stage.write("yes", id="1")
    assert stage.asker.answers == [("a", YES)]


@pytest.mark.parametrize("restart", [False, True])
def test_a_late_yes_that_is_lost_on_the_way_comes_within_seconds(stage, restart):
    id = stage.consult(late=86400)
    stage.run(seconds=605)
    asker = stage.cores.pop("yard")
    stage.write("yes")
    stage.cores["yard"] = asker
    if restart:
        stage.restart("olga")
    stage.run(seconds=5)
    assert asker.late == [("a", YES)]
    asker.consulter.report(id, "Booked."), stage.run(seconds=20)
    assert asker.late == [("a", YES)] and not stage.cores["olga"].questions.state.unconfirmed
