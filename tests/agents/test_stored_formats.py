"""What users stored with a release must open, whole, in every later one. Never edit or remake a sample."""

import json
import pkgutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from sutler.agents.launcher.results import read_results
from sutler.agents.provider.queries import read_inventory
from sutler.agents.runtime.journal import FORMAT, Journal, Schema, journal_path
from sutler.agents.simulation.network import InMemoryNetwork
from tests.coalitions import load

SAMPLES = Path(__file__).parents[1] / "samples"
STOPPED_AT = 1_800_000_545.0
MODULES = ["runtime.status", "runtime.commands", "runtime.consulting"]
MODULES += [f"{role}.records" for role in ("provider", "seeker", "coordinator")]


@pytest.fixture(params=range(1, FORMAT + 1))
def sample(request, tmp_path):
    folder = SAMPLES / f"format-{request.param}"
    for dump in (folder / "journals").iterdir():
        path = journal_path(tmp_path, dump.stem)
        path.parent.mkdir(parents=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(dump.read_text())
    return folder


def holds(new, old):
    """Whether all of the old value is in the new one, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_every_record_is_read_whole(sample, tmp_path):
    modules = [pkgutil.resolve_name(f"sutler.agents.{name}") for name in MODULES]
    kinds = {
        kind.name: kind for module in modules for kind in vars(module).values() if isinstance(kind, Schema)
    }
    seen = set()
    for path in tmp_path.glob("journals/*/*.sqlite"):
        with Journal.open(path) as journal:
            for (table,) in journal.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                stored = dict(journal.connection.execute(f"SELECT key, body FROM {table}"))
                for _, key, record in journal.rows(kinds[table]):
                    assert holds(json.loads(msgspec.json.encode(record)), json.loads(stored[key]))
                    seen.add(table)
    assert len(seen) >= 14


def test_results_and_stock_are_as_they_were_and_the_work_goes_on(sample, tmp_path):
    coalition, files = load(sample)
    expected = json.loads((sample / "results.json").read_text())
    assert holds(json.loads(msgspec.json.encode(read_results(coalition, tmp_path))), expected)
    assert sum(entry.issued for entry in read_inventory(coalition, tmp_path, "yard").bookings) == 7

    network = InMemoryNetwork(coalition, {}, now=STOPPED_AT + 1)
    for name in ("crew", "yard", "store", "olga", "piet"):
        network.start(name, files[name], Journal.open(journal_path(tmp_path, name)))
    stock = network.cores["yard"].responder.stock
    assert stock.free("pump", "") == 0, "an offer holds them"
    network.in_transit.append(("olga-phone@localhost/phone", "olga@localhost", "#2 yes"))
    network.run(seconds=61)
    assert network.seeker("crew").scheduler.find("town").outcome == "granted"
    assert (stock.free("pump", ""), stock.free("boat", "2027-03-01")) == (3, 1)
