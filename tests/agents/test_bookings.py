"""A booking follows its goods, and both sides see the same."""

import pytest

from sutler.protocols.control import Cancel, Firm, GiveBack, Issue, Receive, Restock, Return, Undo
from sutler.protocols.errors import BadInput
from tests.office import ANYTHING, STOCK, Office

HEAD = "id,resource,quantity,priority,day,until,together\n"
STORE = "members/store.toml"


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def stages(office, task="t"):
    """As the seeker sees its first booking, and as the depot does."""
    ours = office.result(task).bookings[0]
    return ours.stage, next(line.stage for line in office.books().bookings if line.booking == ours.booking)


def test_both_sides_see_each_stage_of_the_goods_way(office):
    office.plan(HEAD + "t,sandbags,100,urgent")
    number, seen = office.number("t"), [stages(office)]
    assert office.books().bookings[0].priority == "urgent"
    for name, command in [
        ("crew", Firm("t")),
        ("yard", Issue(number)),
        ("crew", Receive("t")),
        ("yard", Return(number)),
    ]:
        office.do(name, command)
        office.restart_all()
        seen.append(stages(office))
    assert seen == [(stage, stage) for stage in ("reserved", "firm", "handed over", "received", "returned")]
    result = office.result("t")
    assert (result.handed_over, result.received, result.returned) == (100, 100, 100)
    assert [line.movement for line in office.ledger()] == ["reserve", "firm", "issue", "receive", "return"]
    assert office.level("sandbags") == (1000, 0)


def test_goods_may_be_received_before_the_depot_records_them_and_then_cannot_be_cut(office):
    office.plan(HEAD + "t,sandbags,100")
    office.do("crew", Receive("t", 60))
    office.do("yard", Cancel(office.number("t")))
    assert office.held("t") == [60]
    office.do("yard", Issue(1))
    assert (office.result("t").handed_over, office.level("sandbags")) == (60, (940, 0))


@pytest.mark.parametrize(
    ("name", "command", "message"),
    [
        ("yard", Issue(1, 71), "has 70 sandbags left to hand over"),
        ("yard", Return(1, 31), "has 30 sandbags out"),
        ("yard", Cancel(1, 71), "has 70 sandbags left to cancel"),
        ("yard", Issue(2), "no granted booking number 2"),
        ("yard", Undo(99), "no entry 99"),
        ("yard", Restock("add", "sandbag", 1), "did you mean 'sandbags'"),
        ("crew", Receive("t", 101), "has 100 left to receive"),
        ("crew", Receive("t", undo=True), "has received 0"),
        ("crew", Firm("u"), "no task 'u'"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(office, name, command, message):
    office.plan(HEAD + "t,sandbags,100")
    office.do("yard", Issue(1, 30))
    before = office.activity()
    with pytest.raises(BadInput, match=message):
        office.do(name, command)
    office.settle()
    assert office.activity() == before


def test_a_cancelled_promise_is_told_and_sought_elsewhere(tmp_path):
    office = Office(tmp_path)
    office.plan(HEAD + "t,sandbags,100")
    office.do("store", Restock("add", "sandbags", 30))
    office.do("yard", Cancel(1, 40))
    result = office.result("t")
    assert [(share.provider, share.quantity) for share in result.grants] == [("yard", 60), ("store", 30)]
    assert (result.queued, result.notes) == (True, ["yard can no longer supply 40 sandbags (booking 1)"])
    office.do("yard", Restock("add", "sandbags", 1))
    assert office.held("t") == [100]


def test_a_recount_below_a_grant_leaves_the_rest_sought(office):
    office.plan(HEAD + "t,sandbags,900")
    office.do("yard", Restock("count", "sandbags", 200))
    result = office.result("t")
    assert (result.outcome, result.shortfall, result.queued) == ("partial", 700, True)
    office.do("store", Restock("add", "sandbags", 700))
    assert office.result("t").outcome == "granted"


def test_a_recount_shrinks_the_least_urgent_then_the_newest_and_firm_ones_last(office):
    for row in ("firm,sandbags,100,low", "old,sandbags,100", "low,sandbags,100,low", "new,sandbags,100"):
        office.submit(HEAD + row)
    office.submit(HEAD + "urgent,sandbags,100,urgent")
    office.do("crew", Firm("firm"))
    seen = []
    for count in (450, 350, 250, 150, 50):
        office.do("yard", Restock("count", "sandbags", count))
        seen.append(office.held("low", "new", "old", "urgent", "firm"))
    assert seen == [
        [50, 100, 100, 100, 100],
        [0, 50, 100, 100, 100],
        [0, 0, 50, 100, 100],
        [0, 0, 0, 50, 100],
        [0, 0, 0, 0, 50],
    ]


@pytest.mark.parametrize("as_table", [False, True])
def test_a_changed_number_in_the_stock_file_is_a_recount_and_an_unchanged_one_is_not(tmp_path, as_table):
    def files(sandbags, pumps):
        if as_table:
            table = f"Item;In stock\nsandbags;{sandbags}\npump;{pumps}"
            return {"members/yard.toml": 'stock = "yard.csv"\n' + ANYTHING, "yard.csv": table}
        return {"members/yard.toml": f"stock = {{ sandbags = {sandbags}, pump = {pumps} }}\n" + ANYTHING}

    office = Office(tmp_path, files(1000, 4))
    office.plan(HEAD + "t,sandbags,900")
    office.do("yard", Restock("add", "pump", 3))
    office.rewrite(files(200, 4))
    office.restart_all()
    assert (office.held("t"), office.level("pump")) == ([200], (7, 0))
    office.rewrite(files(950, 4))
    assert office.held("t") == [900]


def test_a_mistake_is_reversed_and_the_ledger_shows_both(office):
    office.plan(HEAD + "t,sandbags,900")
    office.do("yard", Restock("count", "sandbags", 100))
    count = next(line.entry for line in office.ledger() if line.movement == "count")
    office.do("yard", Undo(count))
    assert (office.held("t"), office.level("sandbags")) == ([900], (1000, 900))
    office.do("yard", Issue(1))
    office.do("yard", Undo(office.ledger()[-1].entry))
    assert (office.result("t").handed_over, office.level("sandbags")) == (0, (1000, 900))
    lines = [(line.movement, line.units) for line in office.ledger() if line.reverses or line.reversed_by]
    assert lines == [
        ("count", -900),
        ("shrink", 800),
        ("count", 900),
        ("shrink", -800),
        ("issue", 900),
        ("issue", -900),
    ]


def test_a_loan_needs_every_day_of_its_span_free(office):
    office.submit(HEAD + "a,boat,1,,2027-02-03,2027-02-05")
    office.submit(HEAD + "b,boat,1,,2027-02-01,2027-02-03\nc,boat,1,,2027-02-05\nd,boat,1,,2027-02-06")
    assert office.held("a", "b", "c", "d") == [1, 0, 0, 1]
    office.submit(HEAD + "a,boat,1,,2027-02-04,2027-02-04")
    assert office.held("a", "b", "c", "d") == [1, 1, 1, 1]


def test_a_loan_needs_every_day_of_its_span_permitted(tmp_path):
    rules = ANYTHING.replace("]", ', { name = "service", effect = "forbid", day = 2027-02-04 }]')
    office = Office(
        tmp_path, {"members/yard.toml": 'stock = { boat = { quantity = 1, per = "day" } }\n' + rules}
    )
    office.submit(HEAD + "t,boat,1,,2027-02-03,2027-02-05")
    assert office.held("t") == [0]


@pytest.mark.parametrize("out", [False, True])
def test_a_loan_is_extended_where_it_can_be_and_otherwise_keeps_its_days(office, out):
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-16\nnext,boat,1,,2027-01-19")
    if out:
        office.do("yard", Issue(office.number("t")))
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-18")
    assert office.result("t").outcome == "granted"
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-20")
    assert (office.result("t").shortfall, office.result("t").queued) == (1, True)
    assert str(office.books().bookings[0].until) == "2027-01-18"
    office.do("crew", GiveBack("next"))
    assert office.result("t").outcome == "granted"
    assert [str(line.until) for line in office.books().bookings] == ["2027-01-20"]


def test_an_early_return_frees_the_remaining_days_and_the_task_wants_no_other(office):
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-19")
    office.do("yard", Issue(1))
    office.submit(HEAD + "u,boat,1,,2027-01-18")
    office.wait_until("2027-01-17")
    office.do("yard", Return(1))
    assert (office.result("t").returned, office.result("t").queued, office.held("u")) == (1, False, [1])


def test_a_released_loan_is_free_only_once_it_is_back(office):
    office.submit(HEAD + "t,boat,1,,2027-01-15")
    office.do("yard", Issue(1))
    office.do("crew", GiveBack("t"))
    office.submit(HEAD + "today,boat,1,,2027-01-15\ntomorrow,boat,1,,2027-01-16")
    assert office.held("today", "tomorrow") == [0, 0]
    office.do("yard", Return(1))
    assert office.held("today", "tomorrow") == [1, 1]


def test_a_loan_is_overdue_from_midnight_in_the_coalitions_zone_and_is_not_lent(tmp_path):
    office = Office(tmp_path, {"coalition.toml": ("resources", 'timezone = "Pacific/Efate"\nresources')})
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-16")
    office.do("yard", Issue(1))
    office.wait_until("2027-01-16 12:58")
    office.submit(HEAD + "early,boat,1,,2027-01-25")
    office.wait_until("2027-01-16 13:01")
    office.submit(HEAD + "late,boat,1,,2027-01-26")
    assert office.held("early", "late") == [1, 0]
    with pytest.raises(BadInput, match="out on loan"):
        office.do("yard", Issue(office.number("early")))
    office.do("yard", Return(1))
    assert office.held("late") == [1]


def test_a_set_is_whole_or_holds_nothing(office):
    office.plan(HEAD + "a,pump,5,,,,kit\nb,sandbags,10,,,,kit")
    assert (office.held("a", "b"), office.level("pump"), office.level("sandbags")) == (
        [0, 0],
        (4, 0),
        (1000, 0),
    )
    office.restart_all()
    office.do("store", Restock("add", "pump", 1))
    assert office.held("a", "b") == [5, 10]
    office.do("yard", Restock("count", "sandbags", 9))
    assert office.held("a", "b") == [0, 0]
    office.plan(HEAD + "a,pump,5\nb,sandbags,10,,,,kit")
    assert office.held("a", "b") == [5, 0]


def test_a_short_set_keeps_what_is_firm_until_that_is_undone(office):
    office.plan(HEAD + "a,sandbags,10,,,,kit\nb,pump,1,,,,kit")
    office.do("crew", Firm("a"))
    office.plan(HEAD + "a,sandbags,10,,,,kit\nb,pump,1000,,,,kit")
    assert office.held("a") == [10]
    office.do("crew", Firm("a", firm=False))
    assert office.held("a", "b") == [0, 0]


def test_a_set_that_cannot_be_whole_keeps_nothing_from_others_and_falls_silent(office):
    office.plan(HEAD + "a,pump,5,urgent,,,kit\nb,sandbags,1000,urgent,,,kit")
    office.plan(HEAD + "r,pump,4,low\ns,sandbags,1000,low", "rival")
    assert office.held("r", "s", seeker="rival") == [4, 1000]
    office.run(seconds=60)
    before = office.activity()
    office.run(seconds=86400)
    assert office.activity() == before


@pytest.mark.parametrize("seed", range(4))
def test_two_sets_that_want_the_same_things_do_not_starve_each_other(tmp_path, seed):
    office = Office(tmp_path, {"coalition.toml": ("resources", f"seed = {seed}\nresources")})
    rows = ["p,pump,4,,,,kit\n", "s,sandbags,1000,,,,kit\n"]
    office.settle = lambda: None  # both begin at once, each with what the other wants last
    office.plan(HEAD + "".join(rows))
    office.plan(HEAD + "".join(reversed(rows)), "rival")
    office.run(seconds=5)
    holdings = {seeker: office.held("p", "s", seeker=seeker) for seeker in ("crew", "rival")}
    assert sorted(holdings.values()) == [[0, 0], [4, 1000]]
    loser, winner = sorted(holdings, key=holdings.get)
    for task in "ps":
        office.do(winner, GiveBack(task))
    office.run(seconds=5)
    assert office.held("p", "s", seeker=loser) == [4, 1000]


@pytest.mark.parametrize("firm", [False, True])
def test_a_firm_booking_stays_where_it_is(tmp_path, firm):
    only_red = ANYTHING.replace(" }", ', organisation = "red" }')
    office = Office(tmp_path, {STORE: only_red})
    office.plan(HEAD + "t,pump,4")
    office.do("store", Restock("add", "pump", 4))
    office.do("crew", Firm("t", firm))
    office.plan(HEAD + "r,pump,4", "rival")
    assert [share.provider for share in office.result("t").grants] == ["yard" if firm else "store"]
    assert office.held("r", seeker="rival") == [0 if firm else 4]


def test_a_loan_that_is_out_is_still_due_back_when_its_row_moves_to_a_later_week(office):
    office.plan(HEAD + "t,boat,1,,2027-01-15,2027-01-16")
    office.do("yard", Issue(1))
    office.plan(HEAD + "t,boat,1,,2027-01-25,2027-01-26")
    assert [line.slot for line in office.books().bookings] == ["2027-01-15", "2027-01-25"]
    office.do("yard", Return(1))
    assert office.result("t").outcome == "granted"
    assert [office.free("boat", day) for day in ("2027-01-16", "2027-01-25")] == [1, 0]


def test_a_set_that_a_cap_keeps_short_falls_silent(tmp_path):
    capped = STOCK + 'rules = [{ name = "cap", effect = "permit", quantity = { max = 35 } }]'
    office = Office(tmp_path, {"members/yard.toml": capped})
    office.plan(HEAD + "first,sandbags,34\na,sandbags,8,,,,kit\nb,pump,1,,,,kit")
    office.plan(HEAD + "other,sandbags,30", "rival")
    office.run(seconds=10)
    before = office.activity()
    office.run(seconds=10)
    assert (office.activity(), office.held("a", "b")) == (before, [0, 0])


def test_a_loan_whose_days_pass_while_it_waits_is_not_granted(office):
    office.submit(HEAD + "t,boat,1,,2027-01-15,2027-01-19")
    office.do("yard", Issue(1))
    office.submit(HEAD + "missed,boat,1,,2027-01-16\ntoday,boat,1,,2027-01-17")
    office.wait_until("2027-01-17 12:00")
    office.do("yard", Return(1))
    assert office.held("missed", "today") == [0, 1]


@pytest.mark.parametrize("span", ["2027-01-20,2027-01-25", "2027-01-17,2027-01-21", "2027-01-17,2027-01-25"])
def test_a_loan_that_cannot_be_extended_at_its_first_edit_keeps_its_days(office, span):
    office.submit(
        HEAD + "t,boat,1,,2027-01-20,2027-01-21\nbefore,boat,1,,2027-01-18\nafter,boat,1,,2027-01-24"
    )
    booking = office.number("t")
    office.submit(HEAD + "rival,boat,1,,2027-01-20", "rival")
    office.submit(HEAD + f"t,boat,1,,{span}")
    assert (office.result("t").queued, office.held("rival", seeker="rival")) == (True, [0])
    office.submit(HEAD + "t,boat,1,,2027-01-20,2027-01-21")
    assert (office.result("t").outcome, office.number("t")) == ("granted", booking)


@pytest.mark.parametrize("restart", [False, True])
def test_a_set_leaves_the_queue_once_its_days_have_passed_and_rejoins_it_for_later_ones(office, restart):
    rows = "boat,boat,2,,2027-01-16,{0},set\npump,pump,1,,2027-01-16,{0},set"
    office.submit(HEAD + rows.format("2027-01-17"))
    if restart:
        office.restart_all()
    office.wait_until("2027-01-17 23:00")
    assert [office.result(task).queued for task in ("boat", "pump")] == [True, True]
    office.wait_until("2027-01-18 01:00")
    assert [office.result(task).queued for task in ("boat", "pump")] == [False, False]
    assert "its days have passed" in office.result("boat").why
    assert office.books().waiting == []
    office.submit(HEAD + rows.format("2027-01-19"))
    office.do("yard", Restock("add", "boat", 1))
    assert office.held("boat", "pump") == [2, 1]


def test_a_surplus_that_has_been_returned_is_no_longer_noted(office):
    office.submit(HEAD + "t,pump,4")
    office.do("yard", Issue(1))
    office.submit(HEAD + "t,pump,1")
    assert "3 more than it needs" in office.result("t").notes[0]
    office.do("yard", Return(1, 3))
    assert office.result("t").notes == ["changed: quantity 4 → 1"]
