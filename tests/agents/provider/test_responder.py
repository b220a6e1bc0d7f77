import pytest

from sutler.agents.provider.records import BOOKINGS
from tests.stage import CONSULT, REPAIR, Stage, own_fields

YARD = "members/yard.toml"
ACK, REFUSE = {"move": "ack"}, {"move": "refuse"}
IN_TOWN = {"purpose": "rescue", "place": "town"}


def offer(move, resource, quantity):
    return {"move": move, "resource": resource, "quantity": quantity}


def answer_consult(stage, move, **fields):
    consult = stage.take("olga")[-1]
    stage.ask("olga", "yard", consult["dialogue"], 0, move, CONSULT, **fields)
    return own_fields(stage.take("crew")[-1])


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path, "yard")


def test_it_asks_only_what_can_change_the_decision(stage):
    assert stage.request("a", "sandbags", facts={}) == {"move": "question", "attribute": "purpose"}
    reply = stage.ask("crew", "yard", "a", 1, "answer", attribute="purpose", value="repair")
    assert reply == offer("grant", "sandbags", 1)


def test_a_withheld_misspelt_or_misplaced_fact_never_gets_past_a_forbid(stage):
    assert stage.request("a", "pump", facts={"purpose": "repair"})["attribute"] == "place"
    for attribute, value in [("place", "Farm "), ("place", 1), ("purpose", "rescue")]:
        assert (
            stage.ask("crew", "yard", "a", 1, "answer", attribute=attribute, value=value)["move"]
            == "not-understood"
        )
    assert stage.ask("crew", "yard", "a", 1, "withhold", attribute="place") == ACK
    assert (
        stage.ask("crew", "yard", "a", 2, "answer", attribute="place", value="dike")["move"]
        == "not-understood"
    )
    assert stage.free("pump") == 3


def test_an_alternative_holds_stock_until_it_is_answered_or_lapses(stage):
    at_farm = {"purpose": "repair", "place": "farm"}
    assert stage.request("a", "pump", 2, at_farm) == offer("alternative", "sandbags", 2)
    assert stage.free("sandbags") == 98
    assert stage.ask("crew", "yard", "a", 1, "reject") == ACK
    explained = stage.ask("crew", "yard", "a", 2, "why")
    assert explained == {"move": "explain", "cause": "policy", "reason": "The farm has no power."}
    stage.request("b", "pump", 2, at_farm)
    stage.restart("yard")
    stage.run(seconds=61)
    assert stage.free("sandbags") == 100
    assert stage.ask("crew", "yard", "b", 1, "accept") == REFUSE


def test_what_remains_is_offered_and_then_nothing_is_available(stage):
    assert stage.request("a", "boat", 5) == offer("alternative", "boat", 2)
    assert stage.ask("crew", "yard", "a", 1, "accept") == ACK
    assert stage.request("b", "boat", facts={}) == REFUSE
    assert stage.ask("crew", "yard", "b", 1, "why") == {"move": "explain", "cause": "unavailable"}


def test_splitting_a_request_does_not_get_round_a_rule_on_quantity(tmp_path):
    stage = Stage(tmp_path, "yard", changes={YARD: ('"permit"', '"permit"\nquantity = { max = 30 }')})
    assert [stage.request(id, "sandbags", 15)["move"] for id in "abc"] == ["grant", "grant", "refuse"]
    assert stage.request("d", "sandbags", 30, sender="rival")["move"] == "grant"
    assert stage.command("yard", "issue", booking=1)["move"] == "done"
    stage.ask("crew", "yard", "a", 1, "release")
    assert stage.request("e", "sandbags", 1) == REFUSE, "what was handed over still counts"
    stage.ask("crew", "yard", "b", 1, "release")
    assert stage.request("f", "sandbags", 15)["move"] == "grant"


def test_stock_lent_by_the_day_is_counted_for_each_day(tmp_path):
    stage = Stage(tmp_path, "yard", changes={YARD: ("boat = 2", 'boat = { quantity = 1, per = "day" }')})
    assert stage.request("a", "boat") == {"move": "question", "attribute": "day"}
    days = {"b": "2027-03-01", "c": "2027-03-02", "d": "2027-03-01"}
    moves = [stage.request(id, "boat", facts={**REPAIR, "day": day})["move"] for id, day in days.items()]
    assert moves == ["grant", "grant", "refuse"]
    assert stage.ask("crew", "yard", "a", 1, "answer", attribute="day", value="2027-03-02") == REFUSE


def test_units_handed_over_leave_the_count_and_cannot_be_released(stage):
    stage.request("a", "sandbags", 10)
    [(number, _, _)] = stage.cores["yard"].context.journal.rows(BOOKINGS)
    assert stage.command("yard", "issue", booking=number, quantity=11)["move"] == "rejected"
    assert stage.command("yard", "issue", booking=number, quantity=4)["move"] == "done"
    assert stage.free("sandbags") == 90
    for _ in range(2):
        assert stage.ask("crew", "yard", "a", 1, "release") == {"move": "ack", "kept": 4}
    assert stage.free("sandbags") == 96


def test_the_journal_keeps_the_count_until_the_files_number_changes(stage):
    stage.command("yard", "restock", change="add", resource="PUMP", quantity=4)
    stage.request("a", "pump", 2)
    stage.restart("yard")
    assert stage.free("pump") == 5
    stage.edit("yard", {YARD: ("pump = 3", "pump = 50")})
    assert stage.free("pump") == 48
    stage.command("yard", "restock", change="count", resource="pump", quantity=1)
    assert stage.free("pump") == 0
    stage.edit("yard", {YARD: ("boat = 2", "")})
    assert stage.request("b", "boat") == REFUSE


@pytest.mark.parametrize(
    ("move", "fields", "cause"),
    [("reply", {"answer": "no"}, "policy"), ("declined", {"cause": "deadline"}, "unanswered")],
)
def test_without_approval_the_answer_is_no(stage, move, fields, cause):
    assert stage.request("a", "boat", facts=IN_TOWN) == {"move": "wait"}
    assert answer_consult(stage, move, **fields) == REFUSE
    assert stage.ask("crew", "yard", "a", 1, "why") == {"move": "explain", "cause": cause}


def test_a_wait_holds_nothing_and_stock_is_checked_again_when_it_ends(stage):
    stage.request("a", "boat", 2, IN_TOWN)
    assert "boats in town" not in str(stage.mail), "a rule's name stays with the provider"
    assert stage.request("a", "boat", 2, IN_TOWN) == {"move": "wait"}
    assert stage.request("b", "boat", sender="rival")["move"] == "grant"
    assert answer_consult(stage, "reply", answer="yes") == offer("alternative", "boat", 1)


def test_policy_is_checked_again_when_a_wait_ends(stage):
    stage.request("a", "boat", facts=IN_TOWN)
    stage.edit("yard", {YARD: ('"ask"', '"forbid"')})
    assert answer_consult(stage, "reply", answer="yes") == REFUSE


def test_release_cancels_what_was_being_waited_for(stage):
    stage.request("a", "boat", facts=IN_TOWN)
    assert stage.ask("crew", "yard", "a", 1, "release") == ACK
    consult, release = stage.take("olga")
    assert release["move"] == "release"
    stage.ask("olga", "yard", consult["dialogue"], 0, "reply", CONSULT, answer="yes")
    assert (stage.take("crew"), stage.free("boat")) == ([], 2)


def test_an_alternative_that_needs_approval_is_not_offered(tmp_path):
    stage = Stage(tmp_path, "yard", changes={YARD: ('pump = ["sandbags"]', 'pump = ["boat"]')})
    stage.request("a", "pump", 3)
    assert stage.request("b", "pump", facts=IN_TOWN) == REFUSE
    assert stage.request("c", "pump") == offer("alternative", "boat", 1)


def test_a_provider_explains_nothing_unless_its_file_says_so(tmp_path):
    stage = Stage(tmp_path, "yard", changes={YARD: ("explain = true", "")})
    stage.request("a", "boat", facts={"purpose": "survey", "place": "dike"})
    assert stage.ask("crew", "yard", "a", 1, "why") == {"move": "explain", "cause": "none"}


def test_a_value_that_leaves_the_coalition_mid_dialogue_is_refused(stage):
    stage.request("a", "pump", facts={"place": "dike"})
    stage.edit("yard", {"coalition.toml": ('"dike", ', "")})
    assert stage.ask("crew", "yard", "a", 1, "answer", attribute="purpose", value="repair") == REFUSE


def lent(per):
    return {YARD: ("boat = 2", f'boat = {{ quantity = 1, per = "{per}" }}')}


@pytest.mark.parametrize(
    ("changes", "resource", "place"),
    [
        ({**lent("place"), "coalition.toml": ('"boat"', '"Boat"')}, "Boat", "dike"),
        ({**lent("place"), "coalition.toml": ('"dike"', '"Dike"')}, "boat", "Dike"),
        (lent("purpose"), "boat", "dike"),
    ],
)
def test_no_edit_frees_what_is_booked(tmp_path, changes, resource, place):
    stage = Stage(tmp_path, "yard", changes=lent("place"))
    assert stage.request("a", "boat")["move"] == "grant"
    stage.edit("yard", changes)
    assert stage.request("b", resource, facts={**REPAIR, "place": place}) == REFUSE
    stage.ask("crew", "yard", "a", 1, "release")
    assert stage.request("c", resource, facts={**REPAIR, "place": place})["move"] == "grant"


def test_the_count_outlasts_a_spell_of_being_unlimited(stage):
    stage.command("yard", "restock", change="count", resource="pump", quantity=1)
    stage.edit("yard", {YARD: ("pump = 3", 'pump = "unlimited"')})
    stage.edit("yard", {})
    assert stage.free("pump") == 1


def test_a_resource_that_comes_back_by_delivery_is_no_longer_lent(tmp_path):
    stage = Stage(tmp_path, "yard", changes=lent("day"))
    stage.edit("yard", {YARD: ("boat = 2", ""), "coalition.toml": ('day = { type = "date" }', "")})
    stage.command("yard", "restock", change="add", resource="boat", quantity=1)
    assert stage.request("a", "boat")["move"] == "grant"


def test_a_seeker_that_has_left_gets_no_more_and_its_bookings_can_be_cancelled(stage):
    stage.request("a", "pump", 3)
    stage.request("b", "boat", facts=IN_TOWN)
    stage.edit("yard", {"coalition.toml": ("crew = ", "# crew = ")})
    assert stage.command("yard", "cancel", booking=1)["move"] == "done"
    assert (stage.take("olga")[-1]["move"], stage.free("pump")) == ("release", 3)


def test_a_delivery_that_arrives_after_its_sender_gave_up_is_not_counted(stage):
    reply = stage.command("yard", "restock", change="add", resource="pump", quantity=9, expires=stage.now - 1)
    assert (reply["move"], stage.free("pump")) == ("rejected", 3)
