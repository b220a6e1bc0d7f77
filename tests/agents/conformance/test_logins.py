"""The kit as its users run it: the command, through Prosody."""

import asyncio
import json
import os
import shutil
from contextlib import asynccontextmanager
from xml.etree.ElementTree import parse

from sutler.agents.launcher.member import open_member
from sutler.agents.launcher.starter import write_starter
from tests import coalitions
from tests.agents.conformance.faults import FAULTS
from tests.examples.foreign import spade_provider
from tests.network import plain, serving, sutler


async def kit(*arguments, **options):
    return await asyncio.to_thread(sutler, "conformance", *arguments, **options)


async def test_our_three_agents_and_the_stock_spade_provider_pass_in_the_fixture(tmp_path):
    """All at once, since each run mostly waits for time-outs."""

    async def run(folder, name, agent):
        write_starter(folder, "conformance")
        with serving(folder):
            async with agent(folder, name):
                done = await kit(folder, name, "--json", "--strict", "--seed", "10", "--runs", "2")
        cases = json.loads(done.stdout)["cases"]
        assert sum(case["verdict"] == "passed" for case in cases) > 100
        return {
            case["detail"] for case in cases if case["verdict"] != "passed" and case["requirement"] != "L3"
        }

    *ours, foreign = await asyncio.gather(
        *(run(tmp_path / role, role, open_member) for role in ("provider", "seeker", "coordinator")),
        run(tmp_path / "spade", "provider", spade_provider),
    )
    assert ours == [set()] * 3
    assert foreign == {
        "provider doesn't speak sutler.control/1",
        "provider doesn't show the full level",
        "needs wait, and the agent chose refuse, as it may",
    }


@asynccontextmanager
async def live_provider(folder):
    """In the fixture under another name, where the kit knows nothing and may leave no mark."""
    write_starter(folder, "conformance")
    path = folder / "coalition.toml"
    path.write_text(path.read_text().replace("conformance-fixture", "live"))
    with serving(folder):
        async with open_member(folder, "provider"):
            yield folder


async def test_a_failure_exits_with_1_and_shows_its_transcript(tmp_path, monkeypatch):
    FAULTS["grants_after_a_withhold"].apply(monkeypatch)
    async with live_provider(tmp_path) as folder:
        picked = ("--only", "an answer after a withhold", "--junit", tmp_path / "ci" / "kit.xml")
        report = (await kit(folder, "provider", *picked, status=1)).stdout
        cut_short = (await kit(folder, "provider", "--budget", "0", status=1)).stdout
    assert "Not passed: the run was cut short. Level reached: none." in cut_short
    assert "R4: `withhold`" in parse(tmp_path / "ci" / "kit.xml").findtext("*/*/failure")
    assert "FAILED  an answer after a withhold: expected not-understood, but got grant" in report
    assert "R4: `withhold` gets `ack`" in report
    assert report.index('"move": "withhold"') < report.index('"move":"grant"')


async def test_it_never_speaks_as_a_member_that_is_online(tmp_path):
    async with live_provider(tmp_path) as folder, plain(folder, "seeker") as seeker:
        absent = await kit(folder, "coordinator", status=1)
        named = await kit(folder, "provider", "--as", "seeker", status=2)
        chosen = await kit(folder, "provider", "--only", "R3", "--json")
        assert seeker.inbox.empty()
    assert json.loads(chosen.stdout)["spoke_as"]["member"] == "kit-seeker"
    assert "seeker is online" in named.stderr
    assert "nothing is logged in as coordinator@localhost" in absent.stderr


async def test_without_the_providers_file_it_needs_leave_to_risk_an_interruption(tmp_path):
    async with live_provider(tmp_path / "there") as folder:
        here = tmp_path / "here"
        here.mkdir()
        shutil.copy(folder / "coalition.toml", here)
        login = json.loads(sutler("credentials", folder, "seeker", "--json").stdout)
        settings = {f"SUTLER_{key.upper()}": str(login[key]) for key in ("host", "port", "ca", "password")}
        arguments, options = (
            (here, "provider", "--as", "seeker", "--only", "R2"),
            {"env": os.environ | settings},
        )
        refused = await kit(*arguments, status=2, **options)
        allowed = await kit(*arguments, "--may-interrupt", **options)
    assert "--may-interrupt" in refused.stderr
    assert "2 passed, 0 failed" in allowed.stdout


def test_init_writes_the_fixture_once(tmp_path):
    sutler("conformance", tmp_path, "--init")
    assert coalitions.load(tmp_path, "provider")[0].name == "conformance-fixture"
    assert (
        "every case"
        in sutler("conformance", tmp_path, "seeker", "--level", "full", "--runs", 1, status=2).stderr
    )
    assert "exists already" in sutler("conformance", tmp_path, "--init", status=2).stderr
