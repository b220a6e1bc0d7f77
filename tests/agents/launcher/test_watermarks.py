"""Journals on disk that are deleted, restored or swapped."""

import shutil

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.launcher.memory import doubts, edit_problems
from sutler.agents.runtime.journal import journal_path
from sutler.protocols.control import Restock
from sutler.protocols.errors import BadInput
from tests.agents.launcher.test_edits import edit, running, with_bookings


@pytest.fixture
def folder(tmp_path):
    return with_bookings(tmp_path)


@pytest.mark.parametrize("restored", [False, True])
@pytest.mark.parametrize("counted", [False, True])
def test_the_watermark_shows_a_journal_that_was_deleted_or_restored(folder, restored, counted):
    journals = journal_path(folder / "state", "yard").parent
    backup = shutil.copytree(journals, folder / "backup")
    with running(folder) as network:
        assert not network.cores["yard"].recovery.record.cause
        if counted:
            network.cores["yard"].commands.execute(Restock("count", "pump", 20))
    shutil.rmtree(journals)
    if restored:
        backup.rename(journals)
    assert (
        f"yard: its journal {'is an old copy' if restored else 'was lost'}"
        in doubts(load_coalition(folder), folder / "state")[0]
    )
    with running(folder) as network:
        assert network.cores["yard"].allocator.suspended
        network.run(seconds=10)
        assert network.cores["yard"].stock.free("boat", "mon") == 0
    assert len(doubts(load_coalition(folder), folder / "state")) == counted


def test_another_member_s_journal_is_refused_and_left_as_it_is(folder):
    ours, theirs = (journal_path(folder / "state", name) for name in ("crew", "yard"))
    shutil.copyfile(theirs, ours)
    assert "is yard's journal, not crew's" in edit_problems(load_coalition(folder), folder / "state")[0]
    with pytest.raises(BadInput, match="is yard's journal"), running(folder):
        pass
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_forgotten_recount_is_still_owed_after_a_rename_and_a_second_loss(folder):
    with running(folder) as network:
        network.cores["yard"].commands.execute(Restock("count", "pump", 20))
    edit(folder, "yard", "depot", renamed='members = { yard = "depot" }')
    for name in ("yard", "depot"):
        shutil.rmtree(journal_path(folder / "state", name).parent)
        assert doubts(load_coalition(folder), folder / "state")
        with running(folder) as network:
            network.run(seconds=10)
            assert "a recount" in network.cores["depot"].recovery.record.advice
