import os
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal, Schema, in_use, journal_path
from sutler.agents.runtime.migrations import FORMAT
from sutler.protocols.errors import Failure

NOTES = Schema("notes", list[str])


@pytest.fixture
def path(tmp_path):
    path = journal_path(tmp_path / "state ?#%", "yard")
    with Journal.open(path) as journal:
        for number in range(500):
            journal.table(NOTES).put(str(number), ["x" * 100], live=number == 7)
        journal.commit()
    return path


def test_only_what_was_committed_is_kept_and_only_its_user_may_read_it(path):
    with Journal.open(path) as journal:
        journal.table(NOTES).put("7", ["changed"])
        assert journal.find(NOTES, "7") == ["changed"]
        assert all(
            not stat.S_IMODE(file.stat().st_mode) & 0o077 for file in [*path.parent.iterdir(), path.parent]
        )
    with Journal.open(path) as journal:
        assert journal.table(NOTES).live() == {"7": ["x" * 100]}


def test_a_second_writer_is_refused_and_readers_are_not(path):
    with Journal.open(path):
        assert in_use(path)
        with pytest.raises(Failure, match="yard is already running"):
            Journal.open(path)
        with Journal.read(path) as reader:
            assert reader.find(NOTES, "1")
    assert not in_use(path)


def test_a_newer_format_is_refused_untouched(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = path.read_bytes()
    for opening in (Journal.open, Journal.read):
        with pytest.raises(Failure, match="upgrade Sutler"):
            opening(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: b"junk" * 999,
        lambda data: data[:9000],
        lambda data: data[:16384] + b"\xff" * 4096 + data[20480:],
    ],
    ids=["emptied", "overwritten", "cut short", "a bad page"],
)
def test_a_damaged_journal_is_refused_untouched(path, damage):
    path.write_bytes(before := damage(path.read_bytes()))
    with pytest.raises(Failure, match="is damaged"):
        Journal.open(path)
    assert path.read_bytes() == before


def test_a_damaged_record_is_no_traceback(path):
    with Journal.open(path) as journal:
        journal.connection.execute("UPDATE notes SET body = '[1'")
        with pytest.raises(Failure, match="is damaged"):
            journal.table(NOTES).get("1")


def test_nothing_is_handed_over_for_sending_before_it_is_on_the_disk(path, monkeypatch):
    flushed = []
    monkeypatch.setattr(
        "sutler.agents.runtime.journal.flush_to_disk",
        lambda descriptor: flushed.append(os.read(descriptor, 2**24)),
    )
    with Journal.open(path) as journal:
        context = Context(Coalition("test", (), {}), "yard", journal, time.time)
        journal.table(NOTES).put("new", ["a promise"])
        assert (context.drain(), flushed) == ([], [])
        context.outbox.append(("crew@localhost", "yes"))
        assert context.drain()
        assert b"a promise" in flushed[0]
