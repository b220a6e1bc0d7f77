"""Whatever befalls a task that waits, it keeps what is its own and is served once it can be."""

from datetime import date

import pytest

from sutler.protocols.control import Cancel, Firm, Restock, Undo
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.agents.test_allocation import (
    ANYTHING,
    CREW,
    NO_RESCUE,
    RIVAL,
    STORE,
    TRAVEL,
    YARD,
    Depots,
    bags,
    depot,
    held_in_three_bookings,
    late_rescue,
    questions_put,
)

PLAIN = TRAVEL + 'strategy = "nl+dt"\n'
"""It volunteers no fact."""
SUBSTITUTES = "[substitutes]\npump = { sandbags = 0.9 }"
NO_PUMPS = {YARD: depot(100, more='alternatives = { pump = ["sandbags"] }'), STORE: depot(0)}


def asking(stock):
    return depot(
        stock, ANYTHING, '{ name = "ask", effect = "ask", purpose = "survey" }', more='coordinator = "olga"'
    )


def cut_off_at(stage, move, name):
    """The member hears nothing from the first such move on."""
    deliver = stage.deliver

    def until_then(letter):
        if f'"move":"{move}"' in letter[2] and letter[1].startswith(name):
            stage.offline.add(name)
            stage.deliver = deliver
        deliver(letter)

    stage.deliver = until_then


def come_back(stage, name):
    stage.offline.clear()
    stage.restart(name)
    stage.run(seconds=60)


@pytest.mark.parametrize("restarted", ["yard", "crew"])
def test_an_invitation_outlasts_a_depot_that_goes_down(tmp_path, restarted):
    stage = Depots(tmp_path, {YARD: depot(0), STORE: depot(0)})
    stage.submit("crew", bags("t", 50))
    cut_off_at(stage, "request", "yard")
    stage.do("yard", Restock("add", "sandbags", 100))
    stage.run(seconds=300)
    come_back(stage, restarted)
    assert stage.held("t") == {"yard": 50}


def test_a_question_that_lapsed_is_no_refusal(tmp_path):
    stage = Depots(tmp_path, {CREW: PLAIN, YARD: depot(100, ANYTHING, NO_RESCUE), STORE: depot(0)})
    cut_off_at(stage, "question", "crew")
    stage.submit("crew", bags("t", 50), seconds=0)
    crew = stage.cores.pop("crew")
    stage.run(seconds=7200)
    stage.cores["crew"] = crew
    come_back(stage, "crew")
    assert stage.held("t") == {"yard": 50}


def test_tasks_that_meet_a_providers_rate_limit_are_served_later(tmp_path):
    limited = {"coalition.toml": ("[members]", "[limits]\nrate = 5\n[members]")}
    stage = Depots(tmp_path, {CREW: PLAIN, STORE: depot(0), **limited})
    stage.submit("crew", *(bags(f"t{number}", 1) for number in range(100)), seconds=600)
    assert any("not-understood" in body for _, _, body in stage.sent)
    assert stage.free("sandbags") == 0


def test_an_edit_while_the_depot_is_down_keeps_the_booking_and_holds_up_nothing(tmp_path):
    stage = Depots(tmp_path, {CREW: PLAIN + "concurrency = 1", STORE: depot(0)})
    stage.submit("crew", bags("t", 100))
    stage.submit("rival", bags("waiting", 100))
    stage.offline.add("yard")
    stage.submit("crew", bags("t", 100, purpose="survey"), bags("other", 5, "low"), seconds=1200)
    assert (stage.held("t"), stage.result("other").outcome) == ({"yard": 100}, "unresourced")
    come_back(stage, "yard")
    assert (stage.result("t").outcome, stage.held("t")) == ("granted", {"yard": 100})


def test_an_edit_does_not_get_round_a_rule_that_is_newer_than_the_booking(tmp_path):
    stage = Depots(tmp_path, {CREW: PLAIN, STORE: depot(0)})
    stage.submit("crew", bags("t", 50))
    stage.edit("yard", stage.files | {YARD: depot(100, ANYTHING, NO_RESCUE)})
    stage.submit("crew", bags("t", 50, purpose="rescue"))
    assert (stage.held("t"), stage.free("sandbags")) == ({}, 100)


def test_a_set_is_not_invited_by_what_it_gave_back_as_a_substitute(tmp_path):
    stage = Depots(tmp_path, {CREW: PLAIN + SUBSTITUTES, **NO_PUMPS})
    pumps = Task("pumps", "pump", 100, facts={"place": "dike"}, together="x")
    stage.submit("crew", pumps, bags("bags", 100, together="x"), seconds=30)
    assert stage.at_rest() and stage.free("sandbags") == 100
    stage.do("yard", Restock("add", "sandbags", 100))
    assert (stage.result("pumps").outcome, stage.result("bags").outcome) == ("alternative", "granted")


def test_a_holder_that_declined_is_asked_again_once_its_file_allows_more(tmp_path):
    stage = Depots(tmp_path, {STORE: depot(0)})
    late_rescue(stage)
    stage.seeker("crew").intake.submit([bags("late", 80, "urgent", "rescue")], retry=True)
    stage.run(seconds=1)
    assert "could give way" in stage.result("late").why
    stage.edit("rival", stage.files | {RIVAL: TRAVEL + 'give_way = "low"'})
    stage.run(seconds=1)
    assert stage.held("late") == {"yard": 80}


def test_room_is_made_once_a_holder_is_less_urgent(tmp_path):
    stage = Depots(tmp_path, {RIVAL: TRAVEL + 'give_way = "low"', STORE: depot(0)})
    late_rescue(stage, priority="urgent")
    stage.submit("rival", bags("early", 100, "low"))
    assert stage.held("late") == {"yard": 80}


def test_room_is_made_once_a_booking_is_no_longer_firm(tmp_path):
    stage = Depots(tmp_path)
    stage.submit("rival", bags("early", 100, "low"))
    stage.do("rival", Firm("early"))
    stage.submit("crew", bags("late", 80, "urgent", "rescue"))
    stage.do("rival", Firm("early", firm=False))
    assert stage.held("late") == {"yard": 80}


def test_room_is_made_once_a_rule_opens_where_the_holder_could_go(tmp_path):
    no_repair = '{ name = "no repair", effect = "forbid", purpose = "repair" }'
    stage = Depots(tmp_path, {STORE: depot(100, ANYTHING, NO_RESCUE, no_repair)})
    late_rescue(stage)
    stage.edit("store", stage.files | {STORE: depot(100, ANYTHING, NO_RESCUE)})
    stage.run(seconds=1)
    assert stage.held("late") == {"yard": 80}


def test_a_priority_that_is_raised_in_mid_dialogue_reaches_the_booking(tmp_path):
    stage = Depots(tmp_path, {YARD: asking(100), STORE: depot(0)})
    stage.submit("rival", bags("routine", 50))
    stage.submit("crew", bags("t", 50, "low", "survey"))
    stage.answer = "yes"
    stage.submit("crew", bags("t", 50, "urgent", "survey"), seconds=200)
    stage.do("yard", Restock("count", "sandbags", 50))
    assert (stage.held("t"), stage.held("routine", "rival")) == ({"yard": 50}, {})


def test_a_task_that_waits_for_our_owner_holds_up_no_other_after_a_restart(tmp_path):
    files = {CREW: PLAIN + 'coordinator = "olga"', YARD: depot(100, ANYTHING, NO_RESCUE), STORE: depot(0)}
    stage = Depots(tmp_path, files)
    stage.submit("crew", Task("blank", "sandbags", 5, 10_000, {"place": "dike"}, "urgent"))
    stage.restart("crew")
    stage.submit("crew", bags("routine", 5))
    assert (stage.result("blank").outcome, stage.held("routine")) == ("pending", {"yard": 5})


def test_a_substitute_that_is_allowed_while_the_seeker_is_stopped_is_sought(tmp_path):
    stage = Depots(tmp_path, {CREW: PLAIN, **NO_PUMPS})
    stage.submit("crew", Task("t", "pump", 10, facts={"place": "dike"}))
    (tmp_path / CREW).write_text(PLAIN + SUBSTITUTES)
    come_back(stage, "crew")
    assert stage.result("t").outcome == "alternative"


def invited_while_an_owner_is_asked(folder):
    stage = Depots(folder, {YARD: asking(0), STORE: depot(0)})
    stage.submit("crew", bags("t", 100, "urgent", "survey"))
    stage.submit("rival", bags("low", 90, "low"))
    stage.do("yard", Restock("add", "sandbags", 10))
    stage.do("store", Restock("add", "sandbags", 90))
    return stage


def test_a_task_that_waits_for_one_approval_keeps_its_place_elsewhere(tmp_path):
    stage = invited_while_an_owner_is_asked(tmp_path)
    stage.run(seconds=200)
    stage.answer = "yes"
    stage.run(seconds=400)
    assert stage.held("t") == {"yard": 10, "store": 90}


def test_a_provider_may_leave_with_its_invitation_open(tmp_path):
    stage = invited_while_an_owner_is_asked(tmp_path)
    public = tmp_path / "coalition.toml"
    public.write_text(public.read_text().replace("store = ", "# store = "))
    (tmp_path / "hours.csv").write_text("provider,place,hours\nyard,dike,1\n")
    del stage.cores["store"], stage.cores["rival"]
    stage.restart("crew")
    stage.answer = "yes"
    stage.run(seconds=300)
    assert (stage.result("t").outcome, stage.held("t")) == ("partial", {"yard": 10})


def test_undoing_a_cancellation_passes_no_cap(tmp_path):
    capped = depot(500, '{ name = "a share", effect = "permit", quantity = { max = 60 } }')
    stage = Depots(tmp_path, {YARD: capped, STORE: depot(0)})
    stage.submit("crew", bags("first", 60))
    stage.do("yard", Cancel(1))
    stage.submit("crew", bags("second", 60))
    with pytest.raises(BadInput, match="no longer permits"):
        stage.do("yard", Undo(2))


def test_neither_a_move_nor_a_loans_last_day_gives_a_secret_away(tmp_path):
    secrets = '[disclosure]\npriority = { store = "never" }\nday = { store = "never" }'
    dates = ('day = { type = "date" }', 'day = { type = "date" }\nordered = { type = "date" }')
    stage = Depots(tmp_path, {CREW: TRAVEL + secrets, "coalition.toml": dates})
    late_rescue(stage, "crew")
    stage.submit("crew", Task("loan", "boat", facts={"day": "2027-03-01"}, until=date(2027, 3, 1)))
    told = [body for _, recipient, body in stage.sent if recipient.startswith("store")]
    assert any('"moving"' in body for body in told) and any('"boat"' in body for body in told)
    assert not any("urgent" in body or "2027-" in body for body in told)


def test_an_owner_is_asked_to_give_up_no_more_than_is_still_needed(tmp_path):
    stage = Depots(tmp_path, {RIVAL: TRAVEL + 'coordinator = "olga"', STORE: depot(0)})
    late_rescue(stage)
    stage.run(seconds=10)
    stage.do("store", Restock("add", "sandbags", 60))
    stage.answer = "yes"
    stage.run(seconds=200)
    assert stage.held("late") == {"store": 60, "yard": 20}
    assert [note for note in stage.result("early", "rival").notes if "gave up" in note] == [
        "gave up 20 sandbags at yard to a more urgent task"
    ]


def test_a_holder_that_is_unstuck_before_its_answer_has_left_still_answers(tmp_path):
    stage = Depots(tmp_path, {STORE: depot(0)})
    cut_off_at(stage, "update", "rival")
    late_rescue(stage)
    rival, [(sender, _, ask), *_] = (
        stage.seeker("rival"),
        [each for each in stage.sent if '"ask":' in each[2]],
    )
    rival.receive(sender, ask)
    record = rival.scheduler.tasks.find("early")
    rival.scheduler.asks.answer(record, record.holdings[0])
    record.holdings[0].may_be_asked_again()
    stage.offline.clear()
    stage.run(seconds=30)
    assert stage.cores["yard"].stock.bookings[1].ask is None


def test_a_slow_holder_delays_one_request_only_and_brings_no_offer_of_a_substitute(tmp_path):
    yard = depot(100, more='alternatives = { sandbags = ["pump"] }').replace("100", "100, pump = 5")
    stage = Depots(tmp_path, {RIVAL: TRAVEL + 'coordinator = "olga"', YARD: yard, STORE: depot(0)})
    late_rescue(stage)
    stage.run(seconds=10)
    assert sum('"move":"alternative"' in body for _, _, body in stage.sent) == 1
    stage.submit("crew", bags("later", 10, "urgent", "rescue"), seconds=0.5)
    assert stage.result("later").outcome == "unresourced"


CAP = '{ name = "cap", effect = "forbid", quantity = { above = 100 } }'
SURVEYS = '{ name = "ask", effect = "ask", purpose = "survey" }'
CAPPED_YARD = {YARD: depot(1000, ANYTHING, CAP, SURVEYS, more='coordinator = "olga"'), STORE: depot(0)}


def test_an_edit_loses_no_booking_to_a_claim_under_the_cap(tmp_path):
    stage = Depots(tmp_path, CAPPED_YARD)
    stage.submit("crew", bags("held", 50, "low"))
    for priority in ("routine", "urgent"):
        stage.submit("crew", bags(priority, 50, priority, "survey"))
    stage.submit("crew", bags("held", 50, "low", place="farm"))
    assert stage.held("held") == {"yard": 50}


def test_room_is_made_for_a_task_whose_room_under_the_cap_is_claimed(tmp_path):
    stage = Depots(tmp_path, CAPPED_YARD | {CREW: TRAVEL + 'give_way = "low"'})
    for task in (bags("low", 50, "low"), bags("asking", 50, "urgent", "survey"), bags("next", 50)):
        stage.submit("crew", task)
    assert (stage.held("low"), stage.held("next")) == ({}, {"yard": 50})


def test_a_claim_that_ends_frees_its_room_under_a_cap_that_the_owner_may_waive(tmp_path):
    share = '{ name = "a share", effect = "permit", quantity = { max = 100 } }'
    stage = Depots(
        tmp_path, {YARD: depot(1000, share, SURVEYS, more='coordinator = "olga"'), STORE: depot(0)}
    )
    stage.submit("crew", bags("asking", 100, "urgent", "survey"))
    stage.submit("crew", bags("next", 50))
    assert stage.held("next") == {}
    stage.answer = "no"
    stage.run(seconds=200)
    assert stage.held("next") == {"yard": 50}


def test_a_loan_that_a_rule_wants_whole_is_served_by_anothers_release(tmp_path):
    convoy = '{ name = "convoy", effect = "permit", quantity = { min = 3 } }'
    stage = Depots(tmp_path, {YARD: f'stock.boat = {{ quantity = 5, per = "day" }}\nrules = [{convoy}]'})
    for seeker in ("rival", "crew"):
        stage.submit(seeker, Task("t", "boat", 3, 100, {"day": "2027-03-01", "place": "dike"}))
    assert stage.held("t") == {}
    stage.seeker("rival").scheduler.release("t")
    stage.run(seconds=1)
    assert stage.held("t") == {"yard": 3}


def test_an_edit_while_the_owner_is_asked_to_give_way_is_no_refusal(tmp_path):
    stage = held_in_three_bookings(tmp_path)
    stage.submit("crew", bags("late", 80, "urgent", "rescue"), seconds=10)
    stage.submit("rival", bags("early", 100, place="farm"))
    stage.answer = "yes"
    stage.run(seconds=600)
    assert stage.held("late") == {"yard": 80}


def test_an_owners_no_holds_for_the_other_tasks_that_ask_meanwhile(tmp_path):
    stage = held_in_three_bookings(tmp_path)
    stage.submit("crew", *(bags(f"late{number}", 30, "urgent", "rescue") for number in range(3)), seconds=10)
    stage.answer = "no"
    stage.run(seconds=600)
    assert len(questions_put(stage)) == 1
    assert not any(each.ask for each in stage.cores["yard"].stock.loose_bookings("sandbags"))
