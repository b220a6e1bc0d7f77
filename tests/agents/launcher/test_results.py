"""Results, as read from journals on disk."""

import sqlite3
from contextlib import closing

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.launcher.results import read_results
from sutler.agents.runtime.journal import journal_path
from sutler.protocols.control import Issue
from sutler.protocols.errors import Failure
from sutler.protocols.tasks import Task
from tests.agents.launcher.test_edits import FILES, edit, running
from tests.coalitions import write


def test_a_booking_at_a_provider_that_has_left_says_so(tmp_path):
    def notes():
        return [task.notes for task in read_results(load_coalition(tmp_path), tmp_path / "state").tasks]

    with running(write(tmp_path, base=FILES)) as network:
        network.resource("crew", [Task("p", "pump", 10)])
        network.cores["yard"].commands.execute(Issue(1, 4))
        network.run(seconds=10)
    edit(tmp_path, "yard", "depot", renamed='members = { yard = "depot" }')
    with running(tmp_path):
        pass
    assert notes() == [[]]
    public = tmp_path / "coalition.toml"
    public.write_text(FILES["coalition.toml"].replace("yard = {", "# yard = {"))
    with running(tmp_path) as network:
        told = network.seeker("crew").result("p").notes
    assert notes() == [told] == [["depot has left the coalition without recording the hand-over of 6 pump"]]


def test_a_row_that_cannot_be_read_is_named_as_damage(tmp_path):
    with running(write(tmp_path, base=FILES)) as network:
        network.resource("crew", [Task("p", "pump", 10)])
    with closing(sqlite3.connect(journal_path(tmp_path / "state", "crew"))) as connection, connection:
        connection.execute("UPDATE tasks SET body = '[]'")
    with pytest.raises(Failure, match=r"crew/journal.sqlite is damaged"):
        read_results(load_coalition(tmp_path), tmp_path / "state")
