"""Amending a plan from the terminal and from Python."""

import asyncio
import json
from datetime import date

import pytest

from sutler import BadInput, Task, open_member
from sutler.agents.seeker import queries
from tests.coalitions import write
from tests.network import eventually, serving, sutler
from tests.office import FILES

MAPPED = '[columns]\n"Requested Qty" = "quantity"\nHouseholds = "ignore"'
ALONE = {"coalition.toml": ("store = ", "# store = ")}


async def test_request_maps_headings_shows_changes_and_prunes_only_by_a_whole_plan(tmp_path):
    write(tmp_path, FILES | ALONE | {"members/crew.toml": MAPPED})
    plan = tmp_path / "plan.csv"

    def request(rows, *options, status=0):
        plan.write_text(f"id,resource,Requested Qty,Households,Pack\n{rows}")
        return asyncio.to_thread(sutler, "request", tmp_path, "crew", plan, *options, status=status)

    with serving(tmp_path):
        async with open_member(tmp_path, "yard") as yard, open_member(tmp_path, "crew") as crew:
            await crew.request([Task("a", "sandbags", 300), Task("b", "pump", 2)])
            shown = await request("a,sandbags,400,7,box of 10", "--dry-run", "--prune", "--json")
            assert "dropped the column 'Pack'" in shown.stderr
            changes = [tuple(change.values()) for change in json.loads(shown.stdout)["changes"]]
            assert changes == [("a", "amend", "quantity 300 → 400"), ("b", "release", "holds 2 pump")]
            assert "row 3, resource" in (await request("a,sandbags,400\nb,pmp,2", "--prune", status=2)).stderr
            with pytest.raises(BadInput, match="row 3, resource"):
                await crew.request(plan, prune=True)
            assert [line.reserved for line in (await yard.stock()).stock] == [300, 2, 0]
            assert "lacks them: b" in (await request("a,sandbags,400", "--prune")).stderr
            assert [line.reserved for line in (await yard.stock()).stock] == [400, 0, 0]


async def test_a_large_plan_sends_only_what_would_change_and_gives_every_result(tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "LARGE_PLAN", 2)
    with serving(write(tmp_path, FILES | ALONE)):
        async with open_member(tmp_path, "yard") as yard, open_member(tmp_path, "crew") as crew:
            tasks = [Task(id, "sandbags", 5) for id in "abc"]
            await crew.request(tasks)
            await crew.release("a")
            tasks[2] = Task("c", "sandbags", 7)
            assert queries.worth_sending(crew.agent.core.context.journal, tasks) == tasks[::2]
            assert [result.quantity - result.shortfall for result in await crew.request(tasks)] == [5, 5, 7]

            [booking] = (await crew.firm("b")).bookings
            await yard.issue(booking.booking, 4)
            await yard.cancel(booking.booking)
            await yard.take_back(booking.booking, 1)
            await yard.undo((await yard.ledger())[-1].entry)
            assert (await crew.receive("b", 3)).received == 3
            line = next(each for each in (await yard.stock()).bookings if each.booking == booking.booking)
            assert (line.firm, line.issued, line.cut, line.returned, line.received) == (True, 4, 1, 0, 3)


async def test_a_table_is_followed_though_it_is_named_before_it_exists(tmp_path, caplog):
    with serving(write(tmp_path, FILES)):
        async with open_member(tmp_path, "store") as store:
            core = store.agent.core
            (tmp_path / "members/store.toml").write_text('stock = "store.csv"')
            await eventually(lambda: "no such file" in core.status.problem)
            (tmp_path / "store.csv").write_text("item,count,damaged\npump,7,2\n")
            await eventually(lambda: core.stock.free("pump", "") == 7)
    assert "store.csv: dropped the column 'damaged'" in caplog.text


def test_check_names_a_column_that_could_be_the_quantity(tmp_path):
    write(tmp_path, FILES | {"crew.csv": "id,resource,Quantité demandée\nt1,pump,400"})
    assert "'Quantité demandée' holds numbers" in sutler("check", tmp_path, status=2).stderr
    for command in (["simulate"], ["up", "--once", "--only", "crew"]):
        [problem] = json.loads(sutler(*command, tmp_path, "--json", status=2).stdout)["problems"]
        assert "'Quantité demandée' holds numbers" in problem
    write(tmp_path, FILES | {"crew.csv": "id,resource\nt1,pump\nt2,no such thing"})
    assert len(json.loads(sutler("simulate", tmp_path, "--json").stdout)["problems"]) == 1


async def test_a_delivery_is_shown_as_the_queue_leaves_it_and_waiting_loans_with_their_days(tmp_path):
    def stock(*words, status=0):
        return asyncio.to_thread(sutler, "stock", tmp_path, "yard", *words, status=status)

    with serving(write(tmp_path, FILES | ALONE)):
        async with open_member(tmp_path, "yard"), open_member(tmp_path, "crew") as crew:
            loan = Task("loan", "Boat", 2, facts={"Day": "2035-01-01"}, until=date(2035, 1, 3))
            await crew.request([Task("a", "SANDBAGS", 1500, facts={"purpose": "Rescue"}), loan])
            assert "whole number" in (await stock("add", "sandbags", "1.5", status=2)).stderr
            shown = json.loads((await stock("add", "sandbags", "1,200", "--json")).stdout)
    assert (shown["stock"][0]["on_hand"], shown["stock"][0]["reserved"]) == (2200, 1500)
    assert [(line["slot"], line["until"]) for line in shown["waiting"]] == [("2035-01-01", "2035-01-03")]
    assert "is unknown" in sutler("stock", tmp_path, "", "add", "pump", "1", status=2).stderr
    assert "Is yard running?" in (await stock("add", "pump", "1", status=1)).stderr


def test_check_reports_a_plan_that_is_cut_short_and_no_amendment(tmp_path):
    write(tmp_path, FILES | ALONE | {"crew.csv": "id,resource,quantity\na,sandbags,300\nb,pump,1\n"})
    sutler("up", tmp_path, "--once", "--only", "crew,yard")
    (tmp_path / "crew.csv").write_text("id,resource,quantity\na,sandbags,30")
    checked = sutler("check", tmp_path, status=2)
    assert "crew.csv: task 'a': the file seems cut short" in checked.stderr
    assert "amended" not in checked.stdout


def test_check_reports_a_stock_table_that_is_cut_short(tmp_path):
    table = {
        "members/yard.toml": 'stock = "yard.csv"',
        "yard.csv": "resource,quantity\nsandbags,300\npump,1\n",
    }
    write(tmp_path, FILES | ALONE | table)
    sutler("up", tmp_path, "--once", "--only", "crew,yard")
    (tmp_path / "yard.csv").write_text("resource,quantity\nsandbags,30")
    assert "yard.csv: the file seems cut short" in sutler("check", tmp_path, status=2).stderr


def test_of_a_long_plan_the_terminal_shows_the_rows_that_change_and_the_urgent_shortfalls(tmp_path):
    rows = "id,resource,quantity,priority\n" + "".join(f"t{number},pump,50,low\n" for number in range(70))
    write(tmp_path, FILES | ALONE | {"crew.csv": f"{rows}last,pump,900,urgent\n"})
    shown = sutler("up", tmp_path, "--once", "--only", "crew,yard").stdout
    assert shown.splitlines()[1].split()[:2] == ["crew", "last"]
    (tmp_path / "more.csv").write_text(f"{rows}last,pump,950,urgent\n")
    shown = sutler("request", tmp_path, "crew", tmp_path / "more.csv", "--dry-run").stdout
    assert shown.splitlines()[4].split()[:2] == ["last", "yard"]
    assert "These are 20 of 71 rows" in shown
