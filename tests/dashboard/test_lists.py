"""The overview, the tasks, and the pages of depots and coordinators."""

import os
import re
from datetime import date, timedelta

from sutler.agents.runtime.journal import journal_path
from sutler.protocols.control import GiveBack, Issue, Return, Undo
from tests.dashboard.scenes import CHANGES, Scene, shown, task


def numbers(text):
    return [int(number) for number in re.findall(r"#(\d+)", text)]


def test_a_storekeeper_sees_what_is_next_who_waits_and_what_is_overdue(operation):
    def depot(part, query=""):
        return shown(operation, f"/members/yard{query}", part)

    assert numbers(depot("next")) == [5, 1, 7, 8, 2, 4, 6]
    assert "#5 urgent crew task cellar 1 pump" in depot("next")
    assert "5 sandbags of 30" in depot("next")
    assert "1 urgent rival task Évacuation-школа 795 sandbags … 2 crew task levee 35" in depot("waiting")
    assert re.search(r"#3 crew task launch 1 boat \S+ overdue", depot("loans"))
    assert numbers(depot("next", "?booking=%237")) == [7]
    assert numbers(depot("ledger", "/ledger?booking=1")) == [1, 1]
    assert numbers(depot("bookings", f"/bookings?day={date.today() + timedelta(3)}")) == [6, 4]

    for command in [Issue(5), Return(3), Issue(2), Undo(10)]:
        operation.do("yard", command)
    assert numbers(depot("next")) == [1, 7, 8, 2, 4, 6]
    assert "task cellar 1 pump handed over" in depot("bookings")
    assert "11 hand-over reverses 10 −1 pump #2 for crew" in depot("ledger")
    assert "Overdue" not in depot("")
    operation.move_away("crew")
    assert "#1 crew 5 sandbags" in depot("next")


def test_loans_are_on_a_calendar_and_never_shown_as_free_stock(scene):
    days = [date.today() + timedelta(number) for number in range(20)]
    scene.work("crew", task("season", "boat", quantity=2, day=days[0], until=days[-1]))
    calendar = shown(scene, "/members/yard", "calendar")
    assert re.findall(r"(\d) free", calendar)[:20] == ["0"] * 20
    assert "17 May 2031 1 free" in calendar
    assert "boat 2 to lend Booked for 21 days, 20 in full sandbags 99 of 100" in shown(scene, "/", "stock")


def test_need_is_set_against_stock_and_a_part_is_never_shown_as_the_whole(operation):
    whole = shown(operation, "/", "balance")
    assert "sandbags 995 830 795 0 830 more are needed than are free." in whole
    assert "pump 2 0 1" in whole
    assert "Only part" not in whole
    operation.move_away("rival", "store")
    part = shown(operation, "/", "balance")
    assert (
        "Only part of the coalition: the needs of 1 of 2 seekers, and the stock of 1 of 2 providers" in part
    )
    assert "sandbags 200 35 at least 0 Seekers elsewhere are queued here for 795. Not counted: store." in part
    assert "Still short 1 in whole or in part, at 1 of 2 seekers" in shown(operation, "/")
    assert "Online 4 of 6 members, with 2 not on this machine" in shown(operation, "/")


def test_a_depot_alone_shows_its_queues_and_no_false_zero(operation):
    operation.move_away("crew", "rival")
    page = shown(operation, "/")
    assert "sandbags unknown unknown 0 Seekers elsewhere are queued here for 830." in page
    assert "Still short unknown" in page
    assert "Nothing has fallen short" not in page


def test_a_booking_that_was_given_back_is_found_by_its_number(operation):
    operation.do("crew", GiveBack("cellar"))
    operation.work("crew", task("missed", "boat", day=date.today() - timedelta(2)))
    listed = shown(operation, "/members/yard", "bookings")
    assert "cellar" not in listed
    assert re.search(r"task missed 1 boat \S+ not collected", listed)
    assert "task cellar 0 pump released" in shown(operation, "/members/yard?booking=5", "bookings")


def test_short_tasks_are_listed_by_urgency_with_their_count_and_shortfall(scene):
    priorities = ["urgent", "routine", "low", "urgent"] * 16
    wanted = [task(f"s{n}", "boat", "survey", quantity=2, priority=each) for n, each in enumerate(priorities)]
    scene.work("crew", *wanted)
    assert "The first 12 of 67, by priority and then age. 20 of the rest are urgent too." in shown(scene, "/")
    pages = [shown(scene, f"/tasks?outcome=short&page={page}", "found") for page in (1, 2)]
    listed = [int(number) for page in pages for number in re.findall(r" s(\d+) ", page)]
    assert listed == sorted(range(64), key=lambda n: ["urgent", "routine", "low"].index(priorities[n]))
    assert "67 tasks , short of 129 boat, 10 sandbags, 1 pump." in pages[1]
    assert "16 tasks , short of 32 boat." in shown(scene, "/tasks?outcome=short&priority=low")


def test_a_search_is_blind_to_case_and_accents(operation):
    for text in ["évac", "EVACUATION", "ШКОЛА"]:
        assert "Évacuation-школа" in shown(operation, f"/tasks?task={text}", "found")
    assert "1 task " in shown(operation, "/tasks?task=LEV", "found")


def test_a_question_waits_even_if_its_coordinator_is_stopped(scene):
    scene.stop("olga")
    scene.work("crew", task("second", "boat", place="town", day="2031-06-01"))
    waiting = shown(scene, "/", "questions")
    assert "olga is stopped, so no answer can be taken. #1" in waiting
    assert "olga is stopped, so no one has been asked." in waiting
    assert waiting.count("held up") == 2


def test_a_coordinator_shows_who_was_asked_when_and_who_answered(tmp_path):
    changes = {
        "members/olga.toml": ("serves", 'deputies = ["visitor@localhost"]\nserves'),
        "members/crew.toml": 'coordinator = "piet"' + CHANGES["members/crew.toml"],
        "members/piet.toml": 'serves = "coalition"',
    }
    with Scene(tmp_path, changes=CHANGES | changes) as scene:
        scene.work("crew", task("approval", "boat", place="town"), seconds=500)
        page = shown(scene, "/members/olga", "questions")
        assert "#1 at olga . Put to olga-phone at …, and not known to have arrived. Then to visitor" in page
        assert "on its way" in page
        olga = scene.cores["olga"]
        olga.responder.arrived("visitor@localhost", olga.questions.find(1).topic)
        scene.commit()
        assert "asked #1" in shown(scene, "/members/olga", "questions")
        scene.in_transit.append(("visitor@localhost/phone", "olga@localhost", "#1 no, we need it"))
        scene.wait(1)
        page = shown(scene, "/members/olga")
        assert "visitor answered no: we need it." in page
        assert page.count("From yard") == 1

        blank = task("blank", "boat")
        del blank.facts["purpose"]
        scene.work("crew", blank)
        assert "not asked This coordinator has no owner." in shown(scene, "/members/piet")


def test_a_frozen_agent_is_not_online(scene):
    os.utime(journal_path(scene.state, "yard").with_suffix(".lock"), (0, 0))
    page = shown(scene, "/")
    assert "yard is not responding." in page
    assert "Online 5 of 6" in page


def test_slots_that_are_not_dates_keep_the_coalitions_order(tmp_path):
    yard = CHANGES["members/yard.toml"].replace('per = "day"', 'per = "place"')
    with Scene(tmp_path, changes=CHANGES | {"members/yard.toml": yard}) as scene:
        scene.work("crew", task("both", "boat", quantity=2))
        assert "dike 0 free town 2 free farm 2 free" in shown(scene, "/members/yard", "calendar")
