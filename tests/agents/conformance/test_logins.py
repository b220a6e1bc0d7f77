"""The kit as its users run it: the command, through Prosody."""

import asyncio
import json
import os
import shutil
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from xml.etree.ElementTree import parse

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.conformance.logins import open_session
from sutler.agents.conformance.runner import Runner, RunOptions
from sutler.agents.conformance.session import REPLY_TIMEOUT
from sutler.agents.launcher.member import open_member
from sutler.agents.launcher.starter import write_starter
from sutler.protocols.cases import cases_for
from sutler.protocols.errors import BadInput
from tests import coalitions
from tests.agents.conformance.faults import FAULTS
from tests.examples.foreign import spade_provider
from tests.network import plain, serving, sutler


async def kit(*arguments, **options):
    return await asyncio.to_thread(sutler, "conformance", *arguments, **options)


WAITING = {
    "provider": {"D17", "D19", "B4"},
    "seeker": {"D11", "D16", "D18", "B4"},
    "spade": {"D17", "D19", "R10"},
}
"""The requirements whose cases take about half of an agent's time, in waiting."""


async def test_our_three_agents_and_the_stock_spade_provider_pass_in_the_fixture(tmp_path):
    """Every case but the flood, whose verdict depends on the machine's speed.

    A run mostly waits for time-outs, so each is split between two coalitions, and all are played at once.
    """

    async def play(agent, folder, name, only):
        patience = REPLY_TIMEOUT if agent == "spade" else 30  # its silence in control has to be waited out
        async with open_session(
            load_coalition(folder), folder / "state", name, None, patience, False
        ) as session:
            report = await Runner(session, RunOptions(sorted(only), seed=10, runs=2)).run()
        for case in report.cases:
            details[agent].append(case.detail)

    details, runs = defaultdict(list), []
    async with AsyncExitStack() as stack:
        for agent in ("provider", "seeker", "coordinator", "spade"):
            name, waiting = agent.replace("spade", "provider"), WAITING.get(agent, set())
            others = {case.requirement for case in cases_for(name)} - waiting - {"L3"}
            for only in filter(None, (waiting, others)):
                folder = tmp_path / str(len(runs))
                write_starter(folder, "conformance")
                stack.enter_context(serving(folder))
                runs.append((agent, folder, name, only))
        for agent, folder, name, _ in runs:
            await stack.enter_async_context(
                (spade_provider if agent == "spade" else open_member)(folder, name)
            )
        await asyncio.gather(*(play(*run) for run in runs))
    assert all(each.count("") > 100 for each in details.values())
    assert {agent: set(each) - {""} for agent, each in details.items()} == {
        "provider": set(),
        "seeker": set(),
        "coordinator": set(),
        "spade": {
            "provider doesn't speak sutler.control/1",
            "provider doesn't show the full level",
            "needs wait, and the agent chose refuse, as it may",
        },
    }


async def test_in_the_fixture_it_speaks_only_as_the_cases_expect(tmp_path):
    write_starter(tmp_path, "conformance")

    async def begin(speaker):
        async with open_session(load_coalition(tmp_path), tmp_path / "state", "provider", speaker, 5, False):
            pass

    with pytest.raises(BadInput, match="name kit-seeker"):
        await begin("kit-rival")
    with serving(tmp_path):
        async with plain(tmp_path, "provider"), plain(tmp_path, "kit-seeker"):
            with pytest.raises(BadInput, match=r"kit-seeker is online.*one run"):
                await begin(None)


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


def test_init_writes_the_fixture_once_and_bad_input_leaves_no_earlier_pass(tmp_path):
    sutler("conformance", tmp_path, "--init")
    assert coalitions.load(tmp_path, "provider")[0].name == "conformance-fixture"
    assert (
        "every case"
        in sutler("conformance", tmp_path, "seeker", "--level", "full", "--runs", 1, status=2).stderr
    )
    (earlier := tmp_path / "kit.xml").write_text("<testsuites/>")
    unserved = sutler("conformance", tmp_path, "provider", "--junit", earlier, status=2).stderr
    assert unserved.count("no server has been started") == 1
    assert parse(earlier).find("*/*/failure") is not None
    assert "exists already" in sutler("conformance", tmp_path, "--init", status=2).stderr
