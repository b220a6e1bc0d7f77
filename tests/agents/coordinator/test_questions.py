"""A question's course: delivery, deputies, late answers and outcomes."""

import pytest

from sutler.agents.coordinator.records import CONSULTATIONS
from sutler.agents.runtime.chat.events import Presence, Subscribe
from sutler.protocols.consult import Declined, Reply
from sutler.protocols.errors import BadInput
from tests.agents.coordinator.phones import DEPUTY, NO, OLGA, OWNER, WITH_DEPUTY, YES, Phones

LAPSED = Declined("deadline")


@pytest.fixture
def stage(tmp_path):
    return Phones(tmp_path)


@pytest.fixture
def deputised(tmp_path):
    return Phones(tmp_path, WITH_DEPUTY)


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


def test_a_former_deputy_is_no_longer_heard_owed_or_shown_our_presence(deputised):
    deputised.do(Subscribe(), DEPUTY), deputised.write("away 1h"), deputised.consult()
    deputised.mail.clear()
    deputised.edit("olga", {})
    deputised.run(seconds=100)
    assert deputised.take(DEPUTY) == ["unsubscribed", "unsubscribe"]
    assert deputised.send(DEPUTY, "olga", "#1 yes") == []
    assert deputised.read()[0].startswith("#1 from")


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
