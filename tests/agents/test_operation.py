"""Everything at once on the real cores: edits, queues, loans, sets, recounts and making room, with faults.

`SUTLER_SEEDS=100-400` plays other seeds.
"""

import os
import sqlite3
from datetime import date, timedelta
from random import Random

import pytest
from msgspec.structs import replace

from sutler.agents.provider.records import LEDGER, REQUESTS
from sutler.agents.runtime.chat.events import Arrived, Line
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.recovery import record_doubt
from sutler.protocols.control import (
    Cancel,
    Firm,
    GiveBack,
    Issue,
    Receive,
    Restock,
    Resume,
    Return,
    Submit,
    Undo,
)
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from sutler.studies.faults import audit
from tests.stage import Stage

OPENING = {"yard": {"pump": 6, "boat": 2, "sandbags": 60}, "store": {"pump": 4, "boat": 1, "sandbags": 50}}
SEEKER = """
operators = "visitor@localhost"
strategy = "nl+dt"
coordinator = "olga"
give_way = "{}"
[substitutes]
pump = {{ sandbags = 0.5 }}
"""
FILES = {
    "coalition.toml": ("[members]", "[timeouts]\nreply = 6\nquestion = 9\noffer = 4\nwait = 12\n[members]"),
    "members/crew.toml": SEEKER.format("routine"),
    "members/rival.toml": SEEKER.format("ask") + '[disclosure]\nplace = { store = "never" }',
    "members/yard.toml": """
        coordinator = "olga"
        operators = "visitor@localhost"
        stock = { pump = 6, boat = { quantity = 2, per = "day" }, sandbags = 60 }
        alternatives = { pump = ["sandbags"] }
        rules = [
            { name = "work", effect = "permit", purpose = ["rescue", "repair"] },
            { name = "farm", effect = "forbid", resource = "pump", place = "farm" },
            { name = "town", effect = "ask", resource = "boat", place = "town" },
        ]
    """,
    "members/store.toml": """
        explain = true
        operators = "visitor@localhost"
        stock = { pump = 4, boat = { quantity = 1, per = "day" }, sandbags = 50 }
        rules = [
            { name = "a share", effect = "permit", quantity = { max = 35 } },
            { name = "dike", effect = "forbid", resource = "boat", place = "dike" },
        ]
    """,
}
RARE_SEEDS = {
    1083: "an old dialogue lapses after a newer place",
    1119: "a hand-over overtakes a forgotten booking's release",
    1190: "a phone's receipt is the last thing that a seeker hears",
    4085: "a booking that was decided again is released after its goods arrived",
    4119: "a restored journal repeats a call to compare that was answered before",
    5063: "a task waits for more after its booking was decided again",
    5271: "a request that was held back is forgotten by its seeker",
    6229: "a set's only firm booking is given back",
}
FIRST_DAY = date(2027, 3, 1)


class Operation(Stage):
    """With `faults`, mail is lost, repeated and delayed, and members crash before and after they commit."""

    def __init__(self, folder, seed):
        self.rng, self.faults, self.delayed, self.carried = Random(seed), False, [], []
        self.tasks = {"crew": {}, "rival": {}}
        self.backups, self.forgetful = {}, set()
        super().__init__(folder, "crew", "rival", "yard", "store", "olga", changes=FILES)

    def happens(self, chance):
        return self.faults and self.rng.random() < chance

    def collect(self, core):
        journal = core.context.journal
        if self.happens(0.01):
            journal.connection.rollback()
        else:
            journal.commit()
            if not self.happens(0.01):
                return super().collect(core)
        return self.start(core.context.name, core.config, Journal(journal.connection, "reopened"))

    def deliver(self, letter):
        self.carried.append(letter)
        assert len(self.carried) < 40_000, "the talking never ends"
        if self.happens(0.1):
            self.delayed.append(letter)
        if self.delayed and self.rng.random() < 0.1:
            self.in_transit.append(self.delayed.pop(self.rng.randrange(len(self.delayed))))
        if self.happens(0.12):
            return
        if letter[1].startswith("olga-phone") and " from " in letter[2]:
            answer = self.rng.choice(["yes", "yes", "no"])
            self.in_transit.append((letter[1], letter[0], f"{letter[2].split()[0]} {answer}"))
        if letter[1].startswith("visitor"):
            self.read(letter[0], letter[2])
        super().deliver(letter)

    def read(self, sender, text):
        if isinstance(text, Line):
            core = self.cores[sender.partition("@")[0]]
            core.contacts.receive("visitor@localhost/phone", "visitor@localhost", Arrived(text.id))
            core.context.journal.commit()
        if text.endswith(("Reply yes or no.", "reply: again.")):
            self.type(sender, self.rng.choice(["yes", "again", "again", "no"]))

    def type(self, address, text):
        self.in_transit.append(("visitor@localhost/phone", address, text))

    def chat(self, seeker, provider, task):
        """Field staff and storekeepers give by phone what others give by command."""
        rng = self.rng
        number = rng.randint(1, self.cores[provider].stock.last_booking + 1)
        name, text = rng.choice(
            [
                (seeker, f"need {rng.randint(1, 20)} sandbags repair dike {rng.choice(['urgent', 'low'])}"),
                (seeker, f"{rng.choice(['firm', 'received', 'cancel', 'where'])} {rng.choice([task, 1])}"),
                (provider, f"{rng.choice(['issue', 'return', 'cancel'])} {number}"),
                (provider, f"{rng.choice(['add', 'count'])} sandbags {rng.randint(1, 40)}"),
            ]
        )
        self.type(f"{name}@localhost", text)

    def give(self, name, command):
        try:
            self.cores[name].commands.execute(command)
        except BadInput:
            return False
        self.cores[name].context.journal.commit()
        return True

    def random_task(self, id):
        rng = self.rng
        resource, most = rng.choice([("pump", 4), ("boat", 2), ("sandbags", 45)])
        day = FIRST_DAY + timedelta(rng.randrange(4))
        facts = {
            "purpose": rng.choice(["rescue", "repair", "survey"]),
            "place": rng.choice(["dike", "town", "farm"]),
            "day": day.isoformat(),
        }
        return Task(
            id,
            resource,
            rng.randint(1, most),
            facts=facts,
            priority=rng.choice(["urgent", "routine", "low"]),
            until=day + timedelta(rng.randrange(3)) if resource == "boat" else None,
            together=rng.choice([None] * 6 + ["a", "b"]),
        )

    def act(self):
        rng, seeker, provider = (
            self.rng,
            self.rng.choice(["crew", "rival"]),
            self.rng.choice(["yard", "store"]),
        )
        tasks, draw = self.tasks[seeker], rng.random()
        known = rng.choice(list(tasks)) if tasks else None
        if known and rng.random() < 0.15:
            return self.chat(seeker, provider, known)
        if draw < 0.3 or not known:
            task = self.random_task(f"t{len(tasks)}")
        elif draw < 0.55:
            fields = rng.choice(
                [
                    ["quantity"],
                    ["priority"],
                    ["together"],
                    ["facts", "until"],
                    ["resource", "quantity", "facts", "until"],
                ]
            )
            other = self.random_task(known)
            task = replace(tasks[known], **{name: getattr(other, name) for name in fields})
        elif draw < 0.7:
            return self.give(seeker, rng.choice([GiveBack, GiveBack, Firm, Receive])(known))
        elif draw < 0.8:
            resource = rng.choice(list(OPENING[provider]))
            quantity = rng.randint(0, OPENING[provider][resource])
            return self.give(provider, Restock(rng.choice(["add", "count"]), resource, quantity))
        else:
            number = rng.randint(1, self.cores[provider].stock.last_booking + 1)
            some = rng.choice([None, 1])
            return self.give(
                provider,
                rng.choice(
                    [
                        Issue(number, some),
                        Issue(number),
                        Return(number, some),
                        Cancel(number, some),
                        Undo(number),
                    ]
                ),
            )
        if self.give(seeker, Submit([task])):
            tasks[task.id] = task
        return None

    def back_up(self):
        for name in (*self.tasks, *OPENING):
            journal = self.cores[name].context.journal
            journal.commit()
            self.backups[name] = journal.connection.serialize()

    def lose_a_journal(self):
        """It is deleted or restored, and half of the time a watermark shows that."""
        rng = self.rng
        name, connection = rng.choice([*self.tasks, *OPENING]), sqlite3.connect(":memory:")
        restored = name in self.backups and rng.random() < 0.7
        if restored:
            connection.deserialize(self.backups[name])
        journal = Journal(connection, "lost")
        if noticed := rng.random() < 0.5:
            record_doubt(journal, "its journal is behind")
        self.forgetful.add(name)
        self.faults, faults = False, self.faults
        self.start(name, self.cores[name].config, journal)
        self.in_transit.extend(self.delayed)
        self.delayed.clear()
        if name in self.tasks:
            self.give(name, Submit(list(self.tasks[name].values())))
        if not noticed:  # no one may know of it until they next speak
            for peer in OPENING if name in self.tasks else self.tasks:
                self.restart(peer)
        self.faults = faults

    def settle(self):
        """An operator resumes a provider that asks for it."""
        self.faults = False
        self.run(seconds=100)
        self.in_transit.extend(self.delayed)
        self.delayed.clear()
        self.run(seconds=50)
        for provider in OPENING:
            record = self.cores[provider].recovery.record
            assert not (record.waiting if provider in self.forgetful else record.cause)
            self.give(provider, Resume())
        self.run(seconds=100)

    def play(self, steps, faults, losses=0):
        """A journal is lost only once the last loss has been mended."""
        for _ in range(losses + 1):
            backed_up, lost = sorted(self.rng.sample(range(steps // (losses + 1)), 2))
            for step in range(steps // (losses + 1)):
                self.act()
                self.faults = faults
                if losses and step == backed_up:
                    self.run(until=lambda: self.rng.random() < 0.5, seconds=1)
                    self.back_up()
                if losses and step == lost:
                    self.lose_a_journal()
                self.run(seconds=self.rng.choice([0, 0.5, 3]))
            self.settle()

    def records(self, name, schema):
        return list(self.cores[name].context.journal.records(schema))


SEEDS = [*range(*map(int, os.environ.get("SUTLER_SEEDS", "0-16").split("-"))), *RARE_SEEDS]


@pytest.fixture(params=SEEDS, ids=RARE_SEEDS.get)
def played(request, tmp_path):
    operation = Operation(tmp_path, request.param)
    operation.play(70, faults=request.param % 2 == 1, losses=request.param % 4 // 2)
    return operation


def test_whatever_happens_the_books_agree_and_every_promise_is_kept(played):
    for check in (
        books_agree,
        falls_silent,
        sets_are_whole,
        policies_hold,
        firm_units_stay,
        no_stock_lies_idle,
    ):
        check(played)


def books_agree(played):
    journals = {name: core.context.journal.connection for name, core in played.cores.items()}
    assert [
        *audit.audit_tasks(journals, played.tasks),
        *audit.audit_grants(journals, played.forgetful),
        *audit.audit_queues(journals, played.tasks),
        *audit.audit_stock(journals, OPENING),
        *audit.audit_history(journals, OPENING.keys() - played.forgetful),
    ] == []


def falls_silent(played):
    def activity():
        journals = [played.cores[name].context.journal for name in (*played.tasks, *OPENING)]
        return [letter for letter in played.carried if "olga" not in letter[0] + letter[1]], [
            each.connection.total_changes for each in journals
        ]

    before = activity()
    played.run(seconds=3600)
    assert activity() == before


def sets_are_whole(played):
    for seeker, tasks in played.tasks.items():
        for name in "ab":
            results = [played.result(id, seeker) for id, task in tasks.items() if task.together == name]
            results = [result for result in results if result.outcome != "released"]
            records = [played.seeker(seeker).scheduler.tasks.find(result.id) for result in results]
            kept = any(
                each.firm or each.fixed for record in records for each in record.holdings if not each.former
            )
            if any(result.shortfall for result in results) and not kept:
                assert not any(result.grants for result in results)


def policies_hold(played):
    """By the task as it now reads, for all that hasn't left."""
    assert not any(
        letter[0].startswith("rival") and "store" in letter[1] and '"place":' in letter[2]
        for letter in played.carried
    )
    for seeker, tasks in played.tasks.items():
        for id, task in tasks.items():
            for booking in played.result(id, seeker).bookings:
                if booking.quantity > max(booking.handed_over, booking.received):
                    policy, organisation = (
                        played.cores[booking.provider].config.policy,
                        played.coalition.members[seeker].organisation,
                    )
                    assert policy.judge(organisation, booking.resource, 1, task.facts).effect != "forbid"
    if not any(entry.reverses for entry in played.records("store", LEDGER)):
        assert all(
            taken.get("", 0) <= 35 for taken in played.cores["store"].stock.level("sandbags").taken.values()
        )


def firm_units_stay(played):
    for provider in OPENING:
        firm = set()
        for entry in played.records(provider, LEDGER):
            if entry.kind == "firm":
                (firm.add if entry.units > 0 else firm.discard)(entry.booking)
            late = entry.kind in ("moved", "gave-way") and entry.booking in firm
            assert not late


def no_stock_lies_idle(played):
    """No task waits for goods that a provider has free and would give it outright."""
    for seeker, tasks in played.tasks.items():
        for id, task in tasks.items():
            result = played.result(id, seeker)
            if result.shortfall and not task.together and task.resource != "boat":
                assert result.queued
                for provider in OPENING:
                    core, organisation = played.cores[provider], played.coalition.members[seeker].organisation
                    total = 1 + core.stock.taken(organisation, task.resource, "")
                    permitted = (
                        core.config.policy.judge(organisation, task.resource, total, task.facts).effect
                        == "permit"
                    )
                    paused = any(each.note.paused is not None for each in played.records(provider, REQUESTS))
                    assert paused or not (permitted and core.stock.free(task.resource, "")), (
                        seeker,
                        id,
                        provider,
                    )
