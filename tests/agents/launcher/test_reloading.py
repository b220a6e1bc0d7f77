"""A stock table that is caught half written, by a running provider and by one that starts."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from sutler.agents.launcher import reloading
from sutler.agents.launcher.member import open_member
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.agents.launcher.test_edits import FILES, running
from tests.coalitions import write
from tests.network import eventually

PUMPS_FIRST = "resource,quantity,per\npump,500,\nboat,1,day\n"
POLICY = 'stock = "stock.csv"\nrules = [{ name = "all", effect = "permit" }]'


@pytest.fixture
def folder(tmp_path):
    with running(write(tmp_path, {"members/yard.toml": POLICY, "stock.csv": PUMPS_FIRST}, FILES)) as network:
        network.resource("crew", [Task("p", "pump", 300)])
    return tmp_path


@pytest.mark.parametrize(
    ("ending", "refused", "held"),
    [
        ("pump,5", True, 300),
        ("pump,50", True, 300),
        ("pump,500,\nboat,1", True, 300),
        ("pump,50\n", False, 50),
        ("pump,200", False, 200),
        ("pump,400,\nboat,1,day", False, 300),
    ],
)
async def test_only_a_whole_table_is_a_recount(folder, monkeypatch, ending, refused, held):
    monkeypatch.setattr(reloading, "POLL_SECONDS", 0.01)
    with running(folder) as network:
        yard, reloads = network.cores["yard"], []
        shell = SimpleNamespace(commit_and_send=lambda reload: reloads.append(reload()))
        watching = asyncio.create_task(reloading.Reloader(folder, "yard").watch(yard, shell))
        (folder / "stock.csv").write_text(f"resource,quantity,per\n{ending}")
        await eventually(lambda: reloads)
        watching.cancel()
        with suppress(asyncio.CancelledError):
            await watching
        network.run(seconds=10)
        assert ("seems cut short" in yard.status.problem) == refused
        assert 300 - network.seeker("crew").result("p").shortfall == held


async def test_a_provider_does_not_start_on_half_a_table(folder):
    (folder / "stock.csv").write_text(PUMPS_FIRST.partition("00,")[0])
    with pytest.raises(BadInput, match=r"stock\.csv: the file seems cut short in the row of pump"):
        async with open_member(folder, "yard", patience=0):
            pass
