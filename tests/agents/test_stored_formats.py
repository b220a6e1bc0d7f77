"""What users stored with a release must open, whole, in every later one. Never edit or remake a sample."""

import json
import os
import pkgutil
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from sutler.agents.launcher.results import read_results
from sutler.agents.provider.queries import ledger_lines, read_inventory
from sutler.agents.runtime import migrations
from sutler.agents.runtime.journal import Journal, Schema, journal_path
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.dashboard.live import serving
from sutler.protocols.control import Restock, Resume
from sutler.protocols.errors import Failure
from tests.coalitions import load
from tests.dashboard.scenes import fetch, words
from tests.network import sutler

SAMPLES = Path(__file__).parents[1] / "samples"
AGENTS = Path(__file__).parents[2] / "agents"
STOPPED_AT = 1_800_000_545.0


def unpack(folder, state):
    for dump in (folder / "journals").iterdir():
        path = journal_path(state, dump.stem)
        path.parent.mkdir(parents=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(dump.read_text())
    return folder


@pytest.fixture(params=sorted(SAMPLES.glob("format-*")), ids=lambda folder: folder.name)
def any_sample(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.fixture
def sample(tmp_path):
    """The oldest."""
    return unpack(SAMPLES / "format-1", tmp_path)


def holds(new, old):
    """Whether all of the old value is in the new one, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_every_record_is_read_whole(any_sample, tmp_path):
    sources = (path for path in AGENTS.rglob("*.py") if "schema(" in path.read_text().lower())
    names = (".".join(path.relative_to(AGENTS).with_suffix("").parts) for path in sources)
    modules = [pkgutil.resolve_name(f"sutler.agents.{name}") for name in names]
    schemas = {
        schema.name: schema
        for module in modules
        for schema in vars(module).values()
        if isinstance(schema, Schema)
    }
    seen = set()
    for path in tmp_path.glob("journals/*/*.sqlite"):
        with Journal.open(path) as journal:
            for (table,) in journal.connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                stored = dict(journal.connection.execute(f"SELECT key, body FROM {table}"))
                for _, key, record in journal.rows(schemas[table]):
                    assert holds(json.loads(msgspec.json.encode(record)), json.loads(stored[key]))
                    seen.add(table)
    assert len(seen) >= 14


def leaves(value):
    if isinstance(value, dict | list):
        return {
            leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves(item)
        }
    return {value}


def test_a_migration_drops_no_value(any_sample, tmp_path):
    def values(path):
        with closing(sqlite3.connect(path)) as connection:
            tables = {name for (name,) in connection.execute("SELECT tbl_name FROM sqlite_master")} - {
                "results"
            }
            bodies = [body for table in tables for (body,) in connection.execute(f"SELECT body FROM {table}")]
        return leaves(list(map(json.loads, bodies)))

    for path in tmp_path.glob("journals/*/*.sqlite"):
        before = values(path)
        Journal.open(path).close()
        assert before <= values(path)


def test_results_and_stock_are_as_they_were_and_the_work_goes_on(sample, tmp_path):
    coalition, files = load(sample)
    expected = json.loads((sample / "results.json").read_text())
    results = json.loads(msgspec.json.encode(read_results(coalition, tmp_path)))
    for task in (*results["tasks"], *expected["tasks"]):
        task["why"] = sorted(task["why"].split("; "))
    assert holds(results, expected)
    assert sum(entry.issued for entry in read_inventory(coalition, tmp_path, "yard").bookings) == 7

    network = InMemoryNetwork(coalition, {}, now=STOPPED_AT + 1)
    for name in ("crew", "yard", "store", "olga", "piet"):
        network.start(name, files[name], Journal.open(journal_path(tmp_path, name)))
    stock = network.cores["yard"].responder.stock
    assert stock.free("pump", "") == 0, "an offer holds them"
    network.in_transit.append(("olga-phone@localhost/phone", "olga@localhost", "#2 yes"))
    network.run(seconds=61)
    assert network.seeker("crew").scheduler.tasks.find("town").outcome == "granted"
    assert (stock.free("pump", ""), stock.free("boat", "2027-03-01")) == (3, 1)


@pytest.mark.parametrize("lost", [False, True])
def test_a_task_that_was_under_way_joins_the_queues_even_of_a_provider_that_forgot_it(sample, tmp_path, lost):
    coalition, files = load(sample)
    network = InMemoryNetwork(coalition, {}, now=STOPPED_AT + 1)
    for name in ("crew", "yard", "store", "olga"):
        path = journal_path(tmp_path, name)
        network.start(
            name, files[name], Journal.in_memory() if lost and name == "yard" else Journal.open(path)
        )
    network.in_transit.append(("olga-phone@localhost/phone", "olga@localhost", "#2 no"))
    network.run(seconds=10)
    network.cores["yard"].commands.execute(Resume())
    network.run(seconds=1000)
    assert network.seeker("crew").result("town").queued
    assert network.seeker("crew").scheduler.tasks.find("town").places.keys() == {"yard", "store"}


def test_queues_loans_ledgers_and_chat_are_as_they_were_and_the_work_goes_on(tmp_path):
    sample = unpack(SAMPLES / "format-2", tmp_path)
    coalition, files = load(sample)

    def as_stored(value, name):
        return holds(json.loads(msgspec.json.encode(value)), json.loads((sample / name).read_text()))

    assert as_stored(
        msgspec.structs.replace(read_results(coalition, tmp_path), version="0.2.0"), "results.json"
    )
    network = InMemoryNetwork(coalition, {}, now=1_800_000_051.0)
    for name, config in files.items():
        network.start(name, config, Journal.open(journal_path(tmp_path, name)))
    ledgers = {
        name: ledger_lines(coalition, network.cores[name].context.journal) for name in ("yard", "store")
    }
    assert as_stored(ledgers, "ledgers.json")
    network.in_transit.append(("olga-phone@localhost/phone", "olga@localhost", "#1 yes"))
    network.in_transit.append(("visitor@localhost/phone", "crew@localhost", "yes"))
    network.cores["store"].commands.execute(Restock("add", "sandbags", 25))
    network.run(seconds=10)
    crew, rival = network.seeker("crew"), network.seeker("rival")
    assert (crew.result("town").outcome, rival.result("early").outcome) == ("granted", "granted")
    assert (crew.result("chat2").quantity, crew.result("ferry").handed_over) == (2, 1)
    assert network.cores["yard"].stock.free("boat", "2027-03-02") == 0


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def test_readers_leave_an_old_journal_as_it_is(sample, tmp_path):
    before = {path: dump(path) for path in tmp_path.glob("journals/*/*.sqlite")}
    assert "99 sandbags from yard" in sutler("results", sample, "--state", tmp_path).stdout
    bookings = json.loads(sutler("stock", sample, "yard", "--json", "--state", tmp_path).stdout)["bookings"]
    assert [(line["booking"], line["quantity"], line["state"]) for line in bookings] == [
        (1, 1, "granted"),
        (2, 99, "granted"),
        (6, 3, "offered"),
    ]
    sutler("report", sample, "--private", "-o", tmp_path / "report.html", "--state", tmp_path)
    assert "99 sandbags from yard" in words((tmp_path / "report.html").read_text())
    with serving(sample, tmp_path, 0) as url:
        assert "99 sandbags" in words(fetch(url, "/members/yard").text)
        assert "The place is farm" in words(fetch(url, "/dialogues?outcome=alternative").text)
    assert {path: dump(path) for path in before} == before


@pytest.mark.parametrize("name", ["yard", "crew"])
def test_a_kill_at_any_statement_leaves_the_old_format_whole(sample, tmp_path, name):
    path = journal_path(tmp_path, name)
    before, unharmed = dump(path), shutil.copytree(tmp_path / "journals", tmp_path / "copy/journals")
    Journal.open(unharmed / name / path.name).close()

    def killed_at(statement):
        if not (child := os.fork()):
            statements = iter(range(1000))
            connection = sqlite3.connect(path)
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1")
            connection.set_trace_callback(
                lambda _: next(statements) == statement and os.kill(os.getpid(), signal.SIGKILL)
            )
            migrations.migrate(connection)
            os._exit(0)
        return os.waitpid(child, 0)[1] != 0

    statement = 0
    while killed_at(statement):
        assert dump(path) == before
        statement += 1
    assert statement > 8
    assert dump(path) == dump(unharmed / name / path.name) != before


def test_a_damaged_record_stops_the_migration_and_changes_nothing(sample, tmp_path):
    path = journal_path(tmp_path, "crew")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("UPDATE jobs SET body = '[' WHERE number = 3")
    before = dump(path)
    with pytest.raises(Failure, match="is damaged"):
        Journal.open(path)
    assert dump(path) == before
