"""Two copies of one member, and a journal that is deleted, through real servers."""

import asyncio
import json
import shutil
import signal

import pytest

from sutler.agents.launcher.member import open_member
from sutler.agents.runtime.journal import Journal, in_use, journal_path
from sutler.agents.runtime.recovery import read_recovery
from sutler.agents.runtime.status import STATUS
from sutler.protocols.errors import Failure
from sutler.protocols.tasks import Task
from sutler.server.access import Access
from tests.cli.test_running import NO_PROSODY, holder
from tests.coalitions import write
from tests.network import background, eventually, plain, serving, sutler
from tests.stage import REPAIR, RESOURCING


def join_from_elsewhere(folder, monkeypatch):
    access = Access(folder / "state")
    host, port = access.address()
    settings = {"HOST": host, "PORT": port, "CA": access.ca, "PASSWORD_FILE": access.password_file("store")}
    for name, value in settings.items():
        monkeypatch.setenv(f"SUTLER_{name}", str(value))


@pytest.fixture(params=["prosody", "embedded"])
async def folder(request, tmp_path):
    options = {"env": NO_PROSODY} if request.param == "embedded" else {}
    with background("up", write(tmp_path), "--only", "piet", log=tmp_path / "log", **options):
        await eventually(journal_path(tmp_path / "state", "piet").exists)
        yield tmp_path


async def test_of_two_copies_one_stops(folder, monkeypatch):
    async def run(state):
        async with open_member(folder, "store", state=state) as member:
            online.append(state)
            await member.run_forever()

    online, copy = [], folder / "copy"
    async with open_member(folder, "store"):
        pass
    shutil.copytree(folder / "state/journals/store", copy / "journals/store")
    join_from_elsewhere(folder, monkeypatch)
    copies = {asyncio.create_task(run(state)): state for state in (folder / "state", copy)}
    (stopped,), (left,) = await asyncio.wait(copies, timeout=30, return_when=asyncio.FIRST_COMPLETED)
    assert "already running elsewhere" in str(stopped.exception())
    await eventually(lambda: online == [copies[left]])
    with Journal.read(journal_path(copies[stopped], "store")) as journal:
        assert "another copy" in read_recovery(journal).cause
    left.cancel()
    await asyncio.wait([left])


async def test_a_frozen_copy_that_wakes_stops_for_good(tmp_path, monkeypatch):
    log = tmp_path / "log"
    with serving(write(tmp_path)), background("up", tmp_path, "--only", "store", log=log) as up:
        async with plain(tmp_path, "crew") as crew:
            path = journal_path(tmp_path / "state", "store")
            await eventually(lambda: path.exists() and is_online(path))
            join_from_elsewhere(tmp_path, monkeypatch)
            first = holder(up, path)
            first.send_signal(signal.SIGSTOP)
            try:
                second = open_member(tmp_path, "store", state=tmp_path / "copy")
                await second.__aenter__()
            finally:
                first.send_signal(signal.SIGCONT)
            await eventually(lambda: "will not be started again" in log.read_text() and not in_use(path))
            crew.say("store", {"protocol": RESOURCING, "dialogue": "d", "n": 0, "move": "release"})
            while (reply := json.loads(await crew.hear()))["protocol"] != RESOURCING:
                pass  # a new journal away from the server first asks its seekers what they hold
            assert reply["move"] == "ack"
            await second.__aexit__(None, None, None)
        assert "starting it again" not in log.read_text()


def is_online(path):
    with Journal.read(path) as journal:
        return any(status.online for status in journal.records(STATUS))


async def test_a_provider_whose_journal_is_deleted_says_what_to_do(tmp_path):
    with serving(write(tmp_path, {"coalition.toml": ("yard =", "# yard =")})):
        async with open_member(tmp_path, "crew") as crew:
            async with open_member(tmp_path, "store"):
                await crew.request([Task("t1", "sandbags", 30, facts=REPAIR)])
            shutil.rmtree(tmp_path / "state/journals/store")
            async with open_member(tmp_path, "store") as store:
                (result,) = await crew.request([Task("t2", "sandbags", 50, facts=REPAIR)])
                assert result.shortfall == 50 and len((await store.stock()).bookings) == 1
                checked = await asyncio.to_thread(sutler, "check", tmp_path)
                assert "compare bookings with rival" in " ".join(checked.stdout.split())
                await asyncio.to_thread(sutler, "resume", tmp_path, "store")
                await eventually(lambda: crew.agent.core.result("t2").shortfall == 30)


async def test_up_runs_the_others_when_one_member_runs_elsewhere(tmp_path, monkeypatch):
    log = tmp_path / "log"
    with serving(write(tmp_path)):
        with monkeypatch.context() as patch:
            join_from_elsewhere(tmp_path, patch)
            guest = open_member(tmp_path, "store", state=tmp_path / "guest")
            await guest.__aenter__()
        with background("up", tmp_path, "--only", "store", "--only", "crew", log=log) as up:
            await eventually(journal_path(tmp_path / "state", "crew").exists)
            assert "store is already running elsewhere" in log.read_text() and up.poll() is None
        await guest.__aexit__(None, None, None)


async def test_a_copy_of_a_running_folder_is_refused_and_so_is_running_on_a_deleted_journal(tmp_path):
    folder = write(tmp_path / "original")
    with serving(folder):
        copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.sock"))
        with pytest.raises(Failure, match="is a copy of a coalition that is running"), serving(copy):
            pass
        with pytest.raises(Failure, match="deleted or replaced"):
            async with open_member(folder, "store") as store:
                shutil.rmtree(folder / "state/journals/store")
                await store.run_forever()
