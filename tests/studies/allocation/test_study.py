import csv
from random import Random

import pytest

from sutler.agents.launcher.check import load_configs
from sutler.agents.runtime.journal import Journal
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.control import Firm
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Task
from sutler.studies.allocation import methods
from sutler.studies.allocation.planner import Allocation, Planner
from sutler.studies.allocation.vanuatu import read_vanuatu
from sutler.studies.allocation.worlds import Conditions, Depot, World, random_world
from tests.network import sutler

SMALL = Conditions(demand=1.1, caps=True, waves=3, depots=6, seekers=3, tasks=36)


def tiny_world():
    """Only the near depot serves a medical task."""

    def depot(hours, purposes, capped):
        return Depot({"tents": 100}, {"bay": hours}, purposes, ["bay"], ["team"], capped)

    def task(id, quantity, purpose, priority):
        return "team", Task(id, "tents", quantity, 100, {"purpose": purpose, "district": "bay"}, priority)

    depots = {"near": depot(1, ["medical", "shelter"], False), "far": depot(3, ["shelter"], True)}
    return World(
        0,
        depots,
        ["team"],
        [[task("a", 100, "shelter", "low")], [task("b", 50, "medical", "urgent")]],
        "never",
    )


def test_the_planner_agrees_with_a_reckoning_by_hand():
    planner = Planner(tiny_world())
    assert (planner.most_worth, planner.most_units) == (9 * 50 + 50 + 35, 135)
    assert planner.compare(Allocation({("a", "near"): 65, ("a", "far"): 35})) == pytest.approx(
        (100 / 535, 100 / 135, 170 / 100)
    )
    for broken in (
        {("b", "far"): 1},
        {("a", "far"): 36},
        {("b", "near"): 51},
        {("a", "near"): 60, ("b", "near"): 50},
    ):
        with pytest.raises(Failure):
            planner.compare(Allocation(broken))


@pytest.mark.parametrize(
    ("method", "urgent"),
    [("offer the share", 0), (methods.CONTRACT_NET, 0), ("make room", 35), (methods.THROUGH_PROSODY, 35)],
)
def test_only_making_room_serves_the_late_task(method, urgent):
    assert methods.allocate(tiny_world(), method).allocation["b", "near"] == urgent


class Faulty(InMemoryNetwork):
    """Mail is lost, repeated and delayed, and members crash. Each holder is watched after every message."""

    def __init__(self, coalition, files, seed):
        self.rng, self.faults, self.delayed, self.sent = Random(seed), False, [], []
        self.most = {}
        super().__init__(coalition, files, now=0.0)

    def happens(self, chance):
        return self.faults and self.rng.random() < chance

    def collect(self, core):
        journal = core.context.journal
        journal.commit()
        if self.happens(0.003):
            return self.start(core.context.name, core.config, Journal(journal.connection, "reopened"))
        return super().collect(core)

    def deliver(self, letter):
        self.sent.append(letter)
        assert len(self.sent) < 30_000, "moving never ends"
        if self.happens(0.05):
            self.delayed.append(letter)
        if self.delayed and self.rng.random() < 0.05:
            self.in_transit.append(self.delayed.pop(0))
        if not self.happens(0.07):
            super().deliver(letter)
        for (seeker, task), most in self.most.items():
            if letter[1].startswith(f"{seeker}@"):
                record = self.seeker(seeker).scheduler.tasks.find(task)
                assert record.held >= most, "a holder was left with less"
                self.most[seeker, task] = min(record.held, record.task.quantity)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_making_room_keeps_every_promise_through_faults(seed):
    world = random_world(SMALL, seed)
    with methods.written(world) as coalition:
        for seeker in world.seekers:
            path = coalition.member_path(seeker)
            path.write_text(
                path.read_text() + '\nstrategy = "nl+dt"\n[disclosure]\npurpose = { depot-1 = "never" }'
            )
        network = Faulty(coalition, load_configs(coalition, list(coalition.members)).members, seed)
    firm = {}
    for wave in world.waves:
        for seeker, task in wave:
            network.seeker(seeker).intake.submit([task])
            network.cores[seeker].context.journal.commit()
            network.most[seeker, task.id] = 0
        network.faults = True
        network.run(seconds=60)
        network.faults = False
        network.run(seconds=200)
        for seeker, task in wave[:4]:
            if bookings := network.seeker(seeker).result(task.id).bookings:
                network.cores[seeker].commands.execute(Firm(task.id))
                firm[seeker, task.id] = {(each.provider, each.booking, each.quantity) for each in bookings}
    network.run(seconds=200)
    results = {(seeker, task.id): network.seeker(seeker).result(task.id) for seeker, task in world.tasks}
    assert network.at_rest() and any("moved" in note for each in results.values() for note in each.notes)
    for key, bookings in firm.items():
        assert bookings <= {(each.provider, each.booking, each.quantity) for each in results[key].bookings}
    assert not any(to.startswith("depot-1@") and '"purpose":' in body for _, to, body in network.sent)
    allocation = methods.allocation_of(results.values())
    Planner(world).compare(allocation)  # it fails if a policy, a cap or a count was passed
    for name, depot in world.depots.items():
        for resource, count in depot.stock.items():
            given = sum(allocation[task.id, name] for _, task in world.tasks if task.resource == resource)
            assert network.cores[name].stock.free(resource, "") == count - given


def test_the_command_writes_rows_that_give_its_figures(tmp_path):
    shown = sutler("study", "allocation", "--world", "caps", "--runs", 1, "--no-steps", "-o", tmp_path).stdout
    [ours, net] = csv.DictReader((tmp_path / "runs.csv").open())
    assert f"{float(ours['worth']):.3f}" in shown and float(ours["worth"]) > float(net["worth"])
    rows = [row for row in csv.DictReader((tmp_path / "tasks.csv").open()) if row["method"] == ours["method"]]
    most = Planner(random_world(Conditions(caps=True), 0)).most_units
    assert sum(int(row["given"]) for row in rows) / most == pytest.approx(float(ours["units"]), 1e-4)
    assert "--vanuatu" in sutler("study", "allocation", "--world", "vanuatu", status=2).stderr


def test_vanuatu_has_its_real_stock_and_needs(shared):
    world = read_vanuatu(shared / "data").world(SMALL, 0)
    assert sum(depot.stock["blankets"] for depot in world.depots.values()) == 4744
    assert sum(task.quantity for _, task in world.tasks) == pytest.approx((28870 + 42148) / 0.6, abs=36)


@pytest.mark.parametrize(
    ("name", "row", "problem"),
    [
        ("stock", "Tents,Bay,5", "no depot has any blankets"),
        ("hours", "Bay,Hill,2", "no hours from 'bay' to 'bay'"),
        ("disasters", "storm,Bay,0", "no disaster affects anyone"),
    ],
)
def test_data_that_makes_no_world_is_refused_by_name(tmp_path, name, row, problem):
    tables = {
        "stock": ("ItemName,gglAddress,Total", "Blankets,Bay,5"),
        "hours": ("depot,province,hours", "Bay,Bay,0"),
        "disasters": ("disaster,province,people_affected", "storm,Bay,9"),
    }
    for table, (header, sound) in tables.items():
        (tmp_path / f"vanuatu_{table}.csv").write_text(f"{header}\n{row if table == name else sound}\n")
    with pytest.raises(BadInput, match=f"vanuatu_{name}.csv: .*{problem}"):
        read_vanuatu(tmp_path)
