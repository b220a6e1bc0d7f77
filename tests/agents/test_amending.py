"""A task is a standing need: edits, by the plan's file or by `request`, and the queue."""

import time

import pytest

from sutler.protocols.control import GiveBack, Issue, Restock
from sutler.protocols.errors import BadInput
from tests.office import ANYTHING, STOCK, Office

HEAD = "id,resource,quantity,priority,purpose,place,deadline\n"
NO_FARM = """
    stock = { sandbags = 1000, pump = 4 }
    rules = [{ name = "all", effect = "permit" }, { name = "farm", effect = "forbid", place = "farm" }]
"""


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.fixture(params=["plan", "submit"])
def way(request):
    """An edit has the same effect whichever way it comes."""
    return request.param


def test_a_higher_quantity_keeps_what_is_held_and_a_lower_gives_the_surplus_back(office, way):
    give = getattr(office, way)
    give(HEAD + "t,sandbags,300")
    first = office.number("t")
    give(HEAD + "t,sandbags,400")
    assert (office.held("t"), office.level("sandbags")) == ([400], (1000, 400))
    assert office.result("t").bookings[0].booking == first
    give(HEAD + "t,sandbags,120")
    assert (office.held("t"), office.level("sandbags")) == ([120], (1000, 120))


def test_handed_over_units_stay_when_the_quantity_falls_and_count_when_it_rises_again(office, way):
    give = getattr(office, way)
    give(HEAD + "t,sandbags,300")
    office.do("yard", Issue(office.number("t"), 200))
    give(HEAD + "t,sandbags,50")
    assert (office.held("t"), office.level("sandbags")) == ([200], (800, 0))
    assert "150 more than it needs" in office.result("t").notes[0]
    give(HEAD + "t,sandbags,250")
    assert (office.held("t"), office.level("sandbags")) == ([250], (800, 50))


def test_an_edit_made_while_everyone_is_stopped_is_taken_up_at_the_start(office):
    office.plan(HEAD + "t,sandbags,300")
    (office.coalition.folder / "crew.csv").write_text(HEAD + "t,sandbags,400")
    office.restart_all()
    assert office.level("sandbags") == (1000, 400)


def test_a_new_priority_reaches_the_depot_and_reorders_its_queue(office, way):
    give = getattr(office, way)
    give(HEAD + "a,pump,5,routine\nb,pump,1,low")
    give(HEAD + "a,pump,5,low\nb,pump,1,urgent")
    assert [line.priority for line in office.books().bookings] == ["low"]
    office.do("yard", Restock("add", "pump", 1))
    assert office.held("a", "b") == [4, 1]


def test_a_new_fact_is_decided_again_and_never_gets_round_a_policy(tmp_path, way):
    office = Office(tmp_path, {"members/yard.toml": NO_FARM})
    give = getattr(office, way)
    give(HEAD + "t,pump,4,,,dike")
    give(HEAD + "t,pump,4,,,farm")
    assert (office.held("t"), office.level("pump")) == ([0], (4, 0))
    give(HEAD + "t,pump,4,,,town")
    assert office.held("t") == [4]


def test_a_booking_that_is_decided_again_neither_blocks_its_task_nor_goes_to_another(tmp_path, way):
    office = Office(tmp_path, {"members/yard.toml": NO_FARM})
    give = getattr(office, way)
    give(HEAD + "t,pump,4,low,,dike")
    office.plan(HEAD + "r,pump,4,urgent,,dike", "rival")
    give(HEAD + "t,pump,4,low,,town")
    assert (office.held("t"), office.held("r", seeker="rival")) == ([4], [0])


def test_a_new_resource_gives_the_old_back(office, way):
    give = getattr(office, way)
    give(HEAD + "t,pump,3")
    give(HEAD + "t,sandbags,3")
    assert (office.level("pump"), office.level("sandbags")) == ((4, 0), (1000, 3))
    assert office.result("t").outcome == "granted"


def test_a_row_that_leaves_keeps_what_it_holds_and_seeks_no_more_until_it_is_back(office):
    office.plan(HEAD + "t,pump,6")
    office.plan(HEAD)
    office.do("yard", Restock("add", "pump", 2))
    office.restart_all()
    result = office.result("t")
    assert (office.held("t"), result.dropped, result.queued) == ([4], True, False)
    assert "no longer in the plan" in result.notes[0]
    office.plan(HEAD + "t,pump,6")
    assert (office.held("t"), office.result("t").dropped) == ([6], False)


@pytest.mark.parametrize("text", ["", "id,reso", HEAD + 't,pump,"6', HEAD + "t,pmp,6", HEAD + "t,pump,six"])
def test_a_plan_that_cannot_be_used_is_reported_and_changes_nothing(office, text):
    office.plan(HEAD + "t,pump,6")
    office.plan(text)
    office.restart_all()
    assert office.seeker("crew").status.plan_problems
    office.do("yard", Restock("add", "pump", 2))
    assert (office.held("t"), office.result("t").dropped) == ([6], False)


def test_a_bad_row_stops_no_other_in_the_plans_file_and_all_in_a_request(office):
    with pytest.raises(BadInput, match="row 3, resource"):
        office.submit(HEAD + "a,pump,1\nb,pmp,1")
    assert office.level("pump") == (4, 0)
    office.plan(HEAD + "a,pump,1\nb,pmp,1")
    assert office.level("pump") == (4, 1)


def test_a_released_id_starts_afresh_by_request_but_not_by_staying_in_the_plan(office):
    office.plan(HEAD + "t,pump,2")
    office.do("yard", Issue(office.number("t"), 1))
    office.do("crew", GiveBack("t"))
    office.plan(HEAD + "t,pump,2\nu,sandbags,1")
    office.restart_all()
    assert (office.result("t").outcome, office.level("pump")) == ("released", (3, 0))
    office.submit(HEAD + "t,pump,2")
    assert (office.held("t"), office.level("pump")) == ([2], (3, 2))


def test_the_plans_file_does_not_undo_a_request_until_its_own_row_changes(office):
    office.plan(HEAD + "t,sandbags,100")
    office.submit(HEAD + "t,sandbags,150")
    office.plan(HEAD + "t,sandbags,100\nu,pump,1")
    office.restart_all()
    assert office.held("t") == [150]
    office.plan(HEAD + "t,sandbags,110")
    assert office.held("t") == [110]


def test_a_value_that_is_retired_stops_no_one(office):
    office.plan(HEAD + "t,pump,2,,survey\nu,pump,1,,rescue")
    office.rewrite({"coalition.toml": (', "survey"', "")})
    office.restart_all()
    assert office.held("t", "u") == [2, 1]
    assert "'survey' is unknown" in office.seeker("crew").status.plan_problems[0]


@pytest.fixture
def move_machine(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("setting", ["", 'timezone = "Pacific/Efate"\n'])
def test_an_unchanged_row_is_unchanged_on_a_machine_in_another_zone(tmp_path, move_machine, setting):
    move_machine("Pacific/Efate")
    office = Office(tmp_path, {"coalition.toml": ("resources", setting + "resources")})
    office.plan(HEAD + "t,pump,5,,,,2027-01-20")
    before = office.result("t")
    move_machine("America/Lima")
    office.restart_all()
    assert office.result("t") == before
    office.wait_until("2027-01-20 12:59")
    assert office.result("t").queued
    office.wait_until("2027-01-20 13:01")  # midnight on Efate has passed
    assert not office.result("t").queued


def test_the_queue_ends_at_the_deadline_and_a_later_deadline_rejoins_it(office, way):
    give = getattr(office, way)
    give(HEAD + "t,pump,5,,,,2027-01-16 12:00Z")
    office.wait_until("2027-01-17")
    office.do("yard", Restock("add", "pump", 1))
    assert (office.held("t"), office.books().waiting) == ([4], [])
    assert "the deadline passed" in office.result("t").why
    give(HEAD + "t,pump,5,,,,2027-01-18 12:00Z")
    assert office.held("t") == [5]


@pytest.mark.parametrize("restart", [False, True])
def test_a_delivery_goes_to_the_most_urgent_and_then_the_oldest_ahead_of_a_newcomer(office, restart):
    office.plan(HEAD + "first,pump,4\nlow,pump,2,low\nold,pump,2")
    office.plan(HEAD + "new,pump,2\nurgent,pump,2,urgent", "rival")
    if restart:
        office.restart_all()
    office.cores["yard"].commands.execute(Restock("add", "pump", 5))
    office.submit(HEAD + "newcomer,pump,5,low")
    assert office.held("low", "old", "newcomer") == [0, 2, 0]
    assert office.held("new", "urgent", seeker="rival") == [1, 2]
    assert (office.result("low").outcome, office.result("low").queued) == ("unresourced", True)


def test_a_release_and_a_rule_that_opens_each_fill_a_waiting_task(tmp_path):
    office = Office(tmp_path, {"members/yard.toml": NO_FARM})
    office.plan(HEAD + "a,pump,4,,,dike\nb,pump,3,,,dike\nfarm,sandbags,9,,,farm")
    office.do("crew", GiveBack("a"))
    assert office.held("b", "farm") == [3, 0]
    office.rewrite({"members/yard.toml": STOCK + ANYTHING})
    assert office.held("farm") == [9]


def test_a_depot_that_never_had_the_resource_fills_a_waiting_task_too(office):
    office.plan(HEAD + "t,pump,6")
    office.do("store", Restock("add", "pump", 5))
    assert (office.held("t"), office.level("pump", "store")) == ([6], (5, 2))


def test_a_thousand_waiting_tasks_send_and_store_nothing(office):
    office.plan(HEAD + "".join(f"t{number},pump,1\n" for number in range(1004)))
    office.run(seconds=60)
    before = office.activity()
    office.run(seconds=7 * 86400)
    assert office.activity() == before
    assert len(office.books().waiting) == 1000
    office.do("yard", Restock("add", "pump", 2))
    assert office.held("t4", "t5", "t6") == [1, 1, 0]
    assert office.carried - before[0] < 40


def test_releasing_a_task_whose_provider_has_left_ends_and_says_so(office):
    office.plan(HEAD + "t,pump,2")
    del office.cores["yard"]
    office.rewrite({"coalition.toml": ("yard = ", "# yard = ")})
    office.do("crew", GiveBack("t"))
    assert "yard has left the coalition" in office.result("t").why
    before = office.activity()
    office.run(seconds=86400)
    assert (office.activity(), office.at_rest()) == (before, True)


def test_a_file_that_is_cut_short_anywhere_gives_nothing_back(office):
    text = (
        "id,resource,place,day,quantity\nt1,sandbags,dike,2027-02-15,300\nt12,sandbags,town,2027-02-16,250\n"
    )
    text += "last,pump,,,1\n"
    office.plan(text)
    for length in range(len(text)):
        office.plan(text[:length])
        office.restart("crew")
        office.plan(text)
    assert [line.movement for line in office.ledger()] == ["reserve"] * 3
    office.plan(text[: text.index("00")])
    assert "cut short" in office.seeker("crew").status.plan_problems[0]


def test_a_priority_that_is_never_told_waits_as_routine(tmp_path):
    office = Office(tmp_path, {"members/crew.toml": 'plan = "crew.csv"\ndisclosure.priority = "never"'})
    office.plan(HEAD + "t,pump,5,urgent")
    books = office.books()
    assert [line.priority for line in (*books.bookings, *books.waiting)] == ["routine", "routine"]


def test_a_provider_that_was_out_of_reach_is_asked_once_it_is_back(tmp_path):
    office = Office(tmp_path, {"members/store.toml": STOCK + ANYTHING})
    away = office.cores.pop("store")
    office.plan(HEAD + "t,pump,6")
    office.run(seconds=600)
    assert office.result("t").outcome == "partial"
    office.cores["store"] = away
    office.restart("store")
    office.run(seconds=600)
    assert office.held("t") == [6]


def test_a_holder_that_is_short_itself_holds_up_no_one_who_wants_room(office):
    office.plan(HEAD + "low,pump,9,low")
    office.cores["store"].commands.execute(Restock("add", "pump", 1))
    office.plan(HEAD + "low,pump,10,low\nurgent,pump,3,urgent")
    assert (office.at_rest(), office.held("low", "urgent")) == (True, [4, 1])
