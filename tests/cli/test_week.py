"""A week of revisions under `sutler up` and Prosody, checked against books that the test keeps itself."""

import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from functools import partial
from operator import add
from random import Random

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.agents.launcher.results import read_results
from sutler.agents.provider.queries import ledger_lines, read_inventory
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.protocols.control import Firm, GiveBack, Issue, Receive, Restock, Return
from tests.cli.reckoning import RANK, Reckoning, Row
from tests.network import background, sutler, wait_for

SEEKER, POOL = "field-team", "motor-pool"
POOL_FILE = """\
stock = { truck = { quantity = 1, per = "day" }, fuel = 500 }
rules = [{ name = "anything", effect = "permit" }]
"""
LEDGER_WORDS = {"lowered": "given back", "release": "given back"}


@pytest.fixture
def table(request, tmp_path):
    """Vanuatu's stock, or without the reference data a made-up table of the same shape."""
    with suppress(pytest.skip.Exception):
        return request.getfixturevalue("shared") / "data/vanuatu_stock.csv"
    rng, path = Random(0), tmp_path / "stock.csv"
    rows = (f'Blankets,Oceania,"Isle {name}, Utopia",Utopia,{rng.randint(150, 3000)}\n' for name in "ABCDEF")
    path.write_text("ItemName,Warehouse(Region),Address,Country,Total\n" + "".join(rows))
    return path


def added(bookings):
    """By depot, the units held, handed over and received. Units freed one by one may be booked one by one."""
    totals = {}
    for depot, *units in bookings:
        totals[depot] = [*map(add, totals.get(depot, (0, 0, 0)), units)]
    return {depot: units for depot, units in totals.items() if units[0]}


class Week:
    """Does each thing twice: to the coalition, and to the reckoning."""

    def __init__(self, folder, table):
        sutler("init", folder, "--stock", table)
        self.folder, self.state = folder, folder / "state"
        counts = [int(line.rpartition(",")[2]) for line in table.read_text().splitlines()[1:]]
        self.depots = list(load_coalition(folder).named("provider"))
        self.books = Reckoning(dict(zip(self.depots, counts, strict=True)))
        self.convoys, self.lent, self.released = {}, {}, set()
        self.edit("coalition.toml", '["Blankets"]\n', '["Blankets", "truck", "fuel"]\n')
        self.edit("coalition.toml", "purpose =", f'province = {self.depots}\nday.type = "date"\npurpose =')
        pool = f'{POOL} = {{ role = "provider", organisation = "works", offers = ["truck", "fuel"] }}'
        self.edit("coalition.toml", "[members]", f"[members]\n{pool}")
        self.edit(f"members/{SEEKER}.toml", "plan =", "concurrency = 1\nplan =")
        (folder / f"members/{POOL}.toml").write_text(POOL_FILE)
        for depot in self.depots:
            self.edit(
                f"members/{depot}.toml", 'purpose = "relief"', f'purpose = "relief"\nprovince = "{depot}"'
            )
        self.coalition = load_coalition(folder)
        self.monday = datetime.now(self.coalition.zone).date()

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new, 1))

    def save_plan(self):
        lines = ["id,resource,quantity,priority,purpose,province,day,until,together"]
        for id, row in self.books.rows.items():
            lines += [f"{id},Blankets,{row.quantity},{row.priority},relief,{row.province}"] * row.listed
        for name, days in self.convoys.items():
            first, last = (self.monday + timedelta(day) for day in days)
            lines += [f"{name}-truck,truck,1,,,,{first},{last},{name}", f"{name}-fuel,fuel,200,,,,,,{name}"]
        (self.folder / f"plans/{SEEKER}.csv").write_text("\n".join(lines))

    def revise(self):
        self.save_plan()
        self.agree()

    def tell(self, name, *commands):
        async def give(client):
            for command in commands:
                await calls.send(client, command)

        call_running(self.coalition, self.state, name, give)

    def results(self):
        return {task.id: task for task in read_results(self.coalition, self.state).tasks}

    def hand_over(self, task):
        bookings = [each for each in self.results()[task].bookings if each.quantity]
        self.tell(self.books.rows[task].province, *(Issue(each.booking) for each in bookings))
        for promise in self.books.of(task):
            self.books.hand_over(promise)

    def agree(self):
        """Wait until every task, shelf and ledger is as reckoned."""
        self.books.settle()
        expected, end = self.reckoned(), time.monotonic() + 30
        while (found := self.observed()) != expected and time.monotonic() < end:
            time.sleep(0.1)
        assert found == expected

    def reckoned(self):
        books = self.books
        facts = {f"{depot} {movement}": units for (depot, movement), units in books.ledger.items() if units}
        for task, row in books.rows.items():
            promises, short = books.of(task), books.held(task) < row.quantity
            outcome = "granted" if not short else "partial" if promises else "unresourced"
            bookings = [(each.depot, each.units, each.handed_over, each.received) for each in promises]
            facts[task] = (
                "released" if task in self.released else outcome,
                short and row.listed,
                added(bookings),
            )
        for depot in self.depots:
            promises = [each for each in books.promises if each.depot == depot]
            bookings = [(depot, each.units, each.handed_over, each.received) for each in promises]
            facts[depot] = books.on_hand[depot], books.reserved(depot), added(bookings)
        return facts | self.lent

    def observed(self):
        facts = Counter()
        for depot in self.depots:
            inventory = read_inventory(self.coalition, self.state, depot)
            bookings = [(depot, each.quantity, each.issued, each.received) for each in inventory.bookings]
            [shelf] = inventory.stock
            facts[depot] = shelf.on_hand, shelf.reserved, added(bookings)
            with Journal.read(journal_path(self.state, depot)) as journal:
                for line in ledger_lines(self.coalition, journal):
                    if line.movement not in ("opening", "firm", "revise"):
                        facts[f"{depot} {LEDGER_WORDS.get(line.movement, line.movement)}"] += line.units
        for id, task in self.results().items():
            bookings = [
                (each.provider, each.quantity, each.handed_over, each.received) for each in task.bookings
            ]
            facts[id] = task.outcome, task.queued, added(bookings)
        shelves = read_inventory(self.coalition, self.state, POOL).stock
        pool = {line.resource: line for line in shelves if not line.slot}
        days = sum(line.reserved for line in shelves if line.slot)
        facts[POOL] = {"days": days, "out": pool["truck"].out, "fuel": pool["fuel"].free}
        return dict(facts)

    def rows_of(self, depot):
        return [(id, row) for id, row in self.books.rows.items() if row.province == depot]

    def pick(self, depots, priority, place=0):
        """One listed row of each province."""
        return [
            [id for id, row in self.rows_of(depot) if row.listed and row.priority == priority][place]
            for depot in depots
        ]

    def expect_convoy(self, name, granted, handed_over=False):
        for part, units in (("truck", 1), ("fuel", 200)):
            bookings = [(POOL, units, units * handed_over, 0)] * granted
            self.lent[f"{name}-{part}"] = (
                "granted" if granted else "unresourced",
                not granted,
                added(bookings),
            )


def start(week, log, stack):
    log.write_text("")
    up = stack.enter_context(background("up", week.folder, "--processes", 2, log=log))
    wait_for(lambda: "members ready" in log.read_text())
    stack.callback(lambda: None if "Traceback" not in log.read_text() else pytest.fail(log.read_text()))
    return up


def monday(week):
    """108 rows, which ask half of the provinces for more than they have."""
    rng, books = Random(1), week.books
    for number in range(108):
        depot = week.depots[number % 6]
        mean = books.on_hand[depot] * (1.3 if number % 2 else 0.8) / 18
        quantity = max(2, round(mean * rng.uniform(0.5, 1.5)))
        books.rows[f"r{number}"] = Row(quantity, list(RANK)[number // 6 % 3], depot)
    week.lent[POOL] = {"days": 0, "out": 0, "fuel": 500}
    week.save_plan()


def tuesday(week):
    """Rows are raised, lowered and moved, and a truck is lent for five days with its fuel."""
    rows = week.books.rows
    for id in week.pick(week.depots, "urgent"):
        rows[id].quantity += 15
    week.revise()
    for id in week.pick(week.depots, "routine"):
        rows[id].quantity //= 2
    week.revise()
    for id, province in zip(week.pick(week.depots[:3], "urgent", 1), week.depots[3:], strict=True):
        rows[id].province = province
    week.convoys["north"] = 0, 4
    week.expect_convoy("north", granted=True)
    week.lent[POOL] = {"days": 5, "out": 0, "fuel": 300}
    week.revise()


def wednesday(week):
    """Goods and the truck leave. Rows are added and dropped, and a second convoy has to wait."""
    for id in week.pick(week.depots, "urgent"):
        week.hand_over(id)
    week.tell(POOL, *(Issue(week.results()[id].bookings[0].booking) for id in ("north-truck", "north-fuel")))
    week.expect_convoy("north", granted=True, handed_over=True)
    for id in week.pick(week.depots, "routine", 1):
        week.books.rows[id].listed = False
    for depot in week.depots:
        week.books.rows[f"new-{depot}"] = Row(40, "urgent", depot)
    week.convoys["south"] = 3, 5
    week.expect_convoy("south", granted=False)
    week.lent[POOL] = {"days": 5, "out": 1, "fuel": 300}
    week.revise()
    assert sum(task.dropped for task in week.results().values()) == 6


def thursday(week):
    """While all is stopped, a depot finds a third of its blankets damaged and edits its table."""
    depot = week.depots[1]
    count = week.books.on_hand[depot] * 2 // 3
    (week.folder / f"stock/{depot}.csv").write_text(f"resource,quantity\nBlankets,{count}\n")
    week.books.count(depot, count)


def friday(week):
    """Goods arrive, a low-priority task is made firm, and another depot recounts."""
    books, depot = week.books, week.depots[2]
    arrived, [firm] = week.pick(week.depots, "urgent"), week.pick([depot], "low")
    week.tell(SEEKER, *map(Receive, arrived), Firm(firm))
    for id in arrived:
        books.receive(id)
    for promise in books.of(firm):
        promise.firm = True
    held, count = books.held(firm), books.reserved(depot) // 2
    week.tell(depot, Restock("count", "Blankets", count))
    books.count(depot, count)
    week.agree()
    assert books.held(firm) == held > 0


def saturday(week):
    """Stock arrives late, too little for everyone, and the truck comes back early."""
    for depot in week.depots:
        week.tell(depot, Restock("add", "Blankets", 45))
        week.books.add(depot, 45)
    week.tell(POOL, Return(week.results()["north-truck"].bookings[0].booking))
    week.expect_convoy("south", granted=True)
    week.lent[POOL] = {"days": 3, "out": 0, "fuel": 100}
    week.agree()
    assert any(task.queued for task in week.results().values())


def sunday(week):
    """The dropped rows are pruned, a task that was handed over is released, and all that is short comes."""
    plan = week.folder / f"plans/{SEEKER}.csv"
    sutler("request", week.folder, SEEKER, plan, "--prune")
    week.released = {id for id, row in week.books.rows.items() if not row.listed}
    week.released.add(last := week.pick(week.depots, "urgent")[0])
    week.tell(SEEKER, GiveBack(last))
    for id in week.released:
        week.books.release(id)
    week.agree()
    for depot in week.depots:
        week.tell(depot, Restock("add", "Blankets", 5000))
        week.books.add(depot, 5000)
    week.agree()
    assert {task.outcome for task in week.results().values()} == {"granted", "released"}


def test_a_week(tmp_path, table):
    week = Week(tmp_path / "relief", table)
    up = partial(start, week, tmp_path / "log")
    monday(week)
    with ExitStack() as stack:
        supervisor = up(stack)
        week.agree()
        tuesday(week)
        wednesday(week)
        supervisor.send_signal(signal.SIGINT)
        assert supervisor.wait(30) == 0
    thursday(week)
    with ExitStack() as stack:
        up(stack)
        week.agree()
        friday(week)
        saturday(week)
        sunday(week)
