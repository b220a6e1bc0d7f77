"""Journals that are lost or old, on the real cores in memory."""

import sqlite3
from random import Random

import pytest

from sutler.agents.files.plans import Plan
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.notices import HEARD_KEPT, NOTICES_HEARD
from sutler.agents.runtime.recovery import record_doubt
from sutler.protocols.control import Firm, GiveBack, Issue, Restock, Resume, Submit
from sutler.protocols.tasks import Task
from tests.stage import REPAIR, Stage

BOOKING = "sutler.booking/1"


class Depot(Stage):
    """`store` has 50 sandbags."""

    def __init__(self, folder, *seekers):
        self.carried = []
        super().__init__(folder, *seekers, "store", changes={"coalition.toml": ("yard =", "# yard =")})

    def deliver(self, letter):
        self.carried.append(letter)
        super().deliver(letter)

    def want(self, seeker, task, quantity, seconds=10):
        self.seeker(seeker).intake.submit([Task(task, "sandbags", quantity, facts=REPAIR)])
        self.run(seconds=seconds)
        return self.held(seeker, task)

    def held(self, seeker, task):
        return sum(share.quantity for share in self.result(task, seeker).grants)

    def give(self, name, command):
        self.cores[name].commands.execute(command)
        self.run(seconds=10)

    def back_up(self, name):
        journal = self.cores[name].context.journal
        journal.commit()
        return journal.connection.serialize()

    def lose(self, name, backup=None, noticed=False):
        connection = sqlite3.connect(":memory:")
        if backup:
            connection.deserialize(backup)
        journal = Journal(connection, name)
        if noticed:
            record_doubt(journal, "its journal was lost")
        self.start(name, self.cores[name].config, journal)

    @property
    def left(self):
        return self.free("sandbags", provider="store")

    @property
    def advice(self):
        return self.cores["store"].recovery.record.advice


@pytest.fixture
def depot(tmp_path):
    return Depot(tmp_path, "crew", "rival")


@pytest.mark.parametrize(("restored", "noticed"), [(False, False), (False, True), (True, True)])
def test_a_provider_takes_back_what_it_forgot_before_it_promises_more(depot, restored, noticed):
    depot.want("rival", "early", 5)
    backup = depot.back_up("store")
    depot.want("crew", "t1", 30)
    depot.give("store", Issue(2, 10))
    depot.give("rival", GiveBack("early"))
    depot.lose("store", backup if restored else None, noticed)
    depot.carried.clear()
    depot.want("rival", "t2", 50)
    if not noticed:  # so nothing tells whether a recount was lost too
        assert depot.held("rival", "t2") == 0 and "a recount" in depot.advice
        depot.give("store", Resume())
    assert depot.held("rival", "t2") == 20
    assert not any('"grant"' in body for _, _, body in depot.carried)
    stock = depot.cores["store"].stock
    assert (stock.bookings[2].quantity, stock.bookings[2].issued, stock.level("sandbags").on_hand) == (
        30,
        10,
        40,
    )
    assert not depot.advice
    depot.give("crew", GiveBack("t1"))
    assert depot.held("rival", "t2") == 40


def test_an_absent_seeker_stops_a_provider_only_until_a_person_says_otherwise(depot):
    depot.want("crew", "t1", 30)
    crew = depot.cores.pop("crew")
    depot.lose("store", noticed=True)
    assert depot.want("rival", "t2", 50) == 0
    depot.restart("store")
    depot.run(seconds=100)
    assert depot.held("rival", "t2") == 0
    assert "crew" in depot.advice and "sutler resume" in depot.advice and "rival" not in depot.advice
    depot.give("store", Resume())
    assert depot.held("rival", "t2") == 50

    depot.cores["crew"] = crew
    depot.restart("crew")
    depot.run(seconds=10)
    assert depot.held("rival", "t2") + depot.held("crew", "t1") == 50
    assert not depot.advice


def test_a_provider_in_doubt_explains_its_refusals(tmp_path):
    stage = Stage(tmp_path, "crew", "yard")
    record_doubt(stage.cores["yard"].context.journal, "its journal was lost")
    stage.restart("yard")
    stage.seeker("crew").intake.submit([Task("t", "pump", facts=REPAIR)])
    stage.run(seconds=60)
    assert "until our records have been checked" in stage.result("t").why


def test_a_rehearsal_with_the_kit_is_no_sign_that_the_provider_forgot(depot):
    depot.want("crew", "t1", 10)
    journal = depot.back_up("store")
    depot.lose("store", journal)  # stands in for the kit
    depot.seeker("crew").intake.submit([Task("rehearsed", "pump", facts=REPAIR)], rehearse="store")
    depot.run(seconds=10)
    depot.lose("store", journal)
    assert (depot.want("crew", "t2", 10), depot.advice) == (10, "")


def test_a_forgotten_recount_waits_for_a_person(depot):
    depot.want("crew", "t1", 40)
    backup = depot.back_up("store")
    depot.give("store", Restock("count", "sandbags", 10))
    depot.lose("store", backup)
    depot.run(seconds=100)
    assert depot.held("crew", "t1") == 10 and "a recount" in depot.advice
    depot.give("store", Restock("count", "sandbags", 15))
    depot.give("store", Resume())
    assert depot.held("crew", "t1") == 15


def test_a_rollback_shows_though_nothing_is_booked_and_only_once(depot):
    depot.want("crew", "t1", 5)
    depot.give("crew", GiveBack("t1"))
    backup = depot.back_up("store")
    depot.give("store", Restock("count", "sandbags", 10))
    depot.want("crew", "t2", 5)
    depot.give("crew", GiveBack("t2"))
    depot.lose("store", backup)
    depot.run(seconds=10)
    assert "a recount" in depot.advice
    depot.give("store", Resume())
    depot.restart("store")
    depot.run(seconds=10)
    assert not depot.advice


def test_a_comparison_begins_again_if_a_reply_from_before_the_loss_cuts_it_short(depot):
    depot.want("crew", "t1", 30)
    depot.restart("crew")
    tally = depot.in_transit.pop()
    depot.deliver(tally)
    agreed = depot.in_transit.pop()
    depot.lose("store", noticed=True)
    depot.in_transit.popleft()  # its greeting to crew is lost
    depot.in_transit.extend([tally, agreed])
    depot.run(seconds=60)
    assert (depot.left, depot.advice) == (20, "")


def test_a_restored_seeker_that_has_a_booking_decided_again_holds_it_once(tmp_path):
    depot = Depot(tmp_path, "crew")
    edited = [Task("t1", "sandbags", 30, facts=REPAIR | {"place": "town"})]
    depot.want("crew", "t1", 30)
    backup = depot.back_up("crew")
    depot.give("crew", Submit(edited))
    depot.lose("crew", backup)
    depot.restart("store")
    depot.give("crew", Submit(edited))
    assert (len(depot.seeker("crew").scheduler.tasks.find("t1").holdings), depot.left) == (1, 20)


def test_a_seeker_that_was_excused_stays_so_through_a_second_doubt(tmp_path):
    depot = Depot(tmp_path, "crew", "rival")
    depot.want("rival", "early", 5)
    depot.want("crew", "t1", 30)
    depot.give("store", Issue(2))
    away = {name: depot.cores.pop(name) for name in ("rival", "crew")}
    depot.lose("store", noticed=True)
    depot.give("store", Restock("count", "sandbags", 20))
    depot.give("store", Resume())
    depot.cores["store"].recovery.doubt("rival@localhost", recount=True)
    depot.give("store", Resume())
    for name, core in away.items():
        depot.cores[name] = core
        depot.restart(name)
        depot.run(seconds=10)
    assert (depot.left, depot.advice) == (15, "")


def test_a_row_does_not_inherit_goods_that_were_granted_on_a_fact_that_it_lacks(tmp_path):
    depot = Stage(tmp_path, "crew", "yard", changes={"coalition.toml": ("store =", "# store =")})
    plan = [Task("vague", "pump", 2), Task("repair", "pump", 2, facts=REPAIR)]
    depot.seeker("crew").follow_plan(Plan(plan[1:]))
    depot.run(seconds=20)
    depot.cores["yard"].commands.execute(Issue(1))
    depot.restart("crew", forget=True)
    depot.seeker("crew").follow_plan(Plan(plan))
    depot.run(seconds=60)
    assert [depot.result(task.id).handed_over for task in plan] == [0, 2]


@pytest.mark.parametrize("noticed", [False, True])
def test_a_seeker_that_lost_its_journal_does_not_book_its_plan_again(depot, noticed):
    plan = [Task("t1", "sandbags", 20, facts=REPAIR)]
    depot.seeker("crew").follow_plan(Plan(plan))
    for task in ("loose", "firm"):
        depot.want("crew", task, 5)
    depot.give("crew", Firm("firm"))
    depot.give("store", Issue(1, 15))
    depot.lose("crew", noticed=noticed)
    depot.seeker("crew").follow_plan(Plan(plan))
    depot.run(seconds=20)
    result = depot.result("t1")
    assert (result.outcome, result.handed_over, [each.booking for each in result.bookings]) == (
        "granted",
        15,
        [1],
    )
    assert (depot.held("crew", "recovered-store-3"), depot.left) == (5, 25)
    depot.give("crew", GiveBack("recovered-store-3"))
    assert depot.left == 30


def test_a_forgotten_delivery_that_was_handed_over_waits_for_a_person(depot):
    depot.want("rival", "early", 10)
    backup = depot.back_up("store")
    depot.give("store", Restock("add", "sandbags", 100))
    depot.want("crew", "t1", 100)
    depot.give("store", Issue(2))
    depot.lose("store", backup, noticed=True)
    depot.run(seconds=60)
    assert "a recount" in depot.advice
    depot.give("store", Restock("count", "sandbags", 50))
    depot.give("store", Resume())
    assert (depot.want("crew", "t2", 50), depot.held("rival", "early")) == (40, 10)


def test_goods_that_a_recount_allowed_for_are_not_taken_off_again(depot):
    backup = depot.back_up("store")
    depot.want("crew", "t1", 30)
    depot.give("store", Issue(1))
    crew = depot.cores.pop("crew")
    depot.lose("store", backup, noticed=True)
    depot.give("store", Restock("count", "sandbags", 20))
    depot.give("store", Resume())
    assert depot.want("rival", "t2", 19) == 19
    depot.cores["crew"] = crew
    depot.restart("crew")
    depot.run(seconds=10)
    assert (depot.held("rival", "t2"), depot.left, depot.result("t1").handed_over) == (19, 1, 30)
    assert not depot.advice


@pytest.mark.parametrize("seed", range(8))
def test_at_no_moment_do_seekers_hold_more_than_there_ever_was(depot, seed):
    rng, tasks, away, backup = Random(seed), [], {}, None
    for step in range(50):
        seeker, draw = rng.choice(["crew", "rival"]), rng.random()
        if seeker in away:
            if draw < 0.3:
                depot.cores[seeker] = away.pop(seeker)
                depot.restart(seeker)
        elif draw < 0.45:
            tasks.append((seeker, f"t{step}"))
            depot.want(*tasks[-1], rng.randint(5, 25), seconds=rng.choice([0, 5]))
        elif draw < 0.65:
            for _, task in [each for each in tasks if each[0] == seeker][-2:]:
                depot.give(seeker, GiveBack(task))
        elif draw < 0.75:
            away[seeker] = depot.cores.pop(seeker)
        elif draw < 0.85:
            backup = depot.back_up("store")
        else:
            depot.lose("store", rng.choice([backup, None]), noticed=True)
        depot.run(seconds=rng.choice([0, 5]))
        results = [(depot.cores | away)[name].result(task) for name, task in tasks]
        assert (
            sum(share.quantity for each in results if each.outcome != "released" for share in each.grants)
            <= 50
        )


def test_bookings_find_their_tasks_though_a_row_was_inserted(depot):
    plan = [Task("t0", "sandbags", 5, facts=REPAIR), Task("t1", "sandbags", 20, facts=REPAIR)]
    for rows in (plan[1:], plan):
        depot.seeker("crew").follow_plan(Plan(rows))
        depot.run(seconds=10)
    depot.give("store", Issue(1))
    depot.lose("crew", noticed=True)
    depot.seeker("crew").follow_plan(Plan(plan))
    depot.run(seconds=20)
    assert [[each.booking for each in depot.result(id).bookings] for id in ("t0", "t1")] == [[2], [1]]
    assert depot.left == 25


def test_a_new_task_does_not_inherit_a_forgotten_one_s_goods(depot):
    depot.want("crew", "old", 5)
    depot.give("store", Issue(1))
    depot.lose("crew")
    depot.run(seconds=1)
    assert depot.want("crew", "new", 5) == 5
    assert (depot.result("new").handed_over, depot.result("recovered-store-1").handed_over) == (0, 5)


def test_a_restart_costs_one_checksum_and_a_first_start_nothing(depot):
    depot.run(seconds=100)
    assert not depot.carried
    for number in range(20):
        depot.want("crew", f"t{number}", 3, seconds=0)
    depot.run(seconds=10)
    for name in ("crew", "store"):
        depot.carried.clear()
        depot.restart(name)
        depot.run(seconds=3600)
        bodies = "".join(body for _, _, body in depot.carried)
        assert '"agreed"' in bodies and '"entries"' not in bodies


def test_a_core_seeker_is_not_greeted_or_kept_waiting_after_a_restart(tmp_path):
    depot = Depot(tmp_path)
    depot.request("a", "sandbags", provider="store")
    depot.restart("store")
    assert depot.request("b", "sandbags", provider="store")["move"] == "grant"
    depot.run(seconds=100)
    assert not any(BOOKING in body for _, _, body in depot.carried)


def test_an_entry_is_no_way_round_the_policy(tmp_path):
    stage = Stage(tmp_path, "yard")
    entry = {"dialogue": "made-up", "resource": "pump", "quantity": 3, "facts": {"purpose": "survey"}}
    stage.ask("crew", "yard", "a", 0, "amend", BOOKING, entries=[entry])
    assert stage.free("pump") == 3


def test_only_a_peer_s_latest_notices_are_kept(tmp_path):
    depot = Depot(tmp_path)
    for number in range(HEARD_KEPT + 20):
        depot.ask("crew", "store", f"d{number}", 0, "amend", BOOKING)
    assert len(list(depot.cores["store"].context.journal.records(NOTICES_HEARD))) == HEARD_KEPT
