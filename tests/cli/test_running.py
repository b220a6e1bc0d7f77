"""The commands that run agents, as real processes."""

import csv
import json
import os
import signal
import socket
import time
from pathlib import Path

import psutil
import pytest

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.records import WINDOWS
from sutler.agents.launcher.results import local_journals
from sutler.agents.runtime.journal import journal_path
from tests.coalitions import load, write
from tests.network import SUTLER, background, serving, sutler, wait_for

PLAN = "id,resource,quantity,purpose,place\nt1,sandbags,120,repair,dike\n=t2,boat,3,rescue,dike\n"
NO_PROSODY = {**os.environ, "PATH": str(Path(SUTLER).parent)}


def holder(parent, path):
    """The descendant that has the file open."""
    for child in psutil.Process(parent.pid).children(recursive=True):
        try:
            if any(file.path == str(path) for file in child.open_files()):
                return child
        except psutil.Error:
            continue
    return None


def running(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(alive, processes))


def test_the_demo_tells_its_story_on_prosody(tmp_path):
    shown = sutler("demo", tmp_path).stdout
    for part in (
        "Questions, a refusal, and why",
        "An alternative, accepted",
        "Do you approve?",
        "believed rule",
    ):
        assert part in shown
    assert Path(shown.split("The full report: ")[1].strip()).stat().st_size
    results = json.loads(sutler("results", tmp_path, "--json").stdout)
    assert {task["id"]: task["outcome"] for task in results["tasks"]}["m10"] == "granted"
    for journal, owner in zip(list(owners_windows(tmp_path)), results["owners"], strict=True):
        own = journal.pop(owner["coordinator"])
        assert owner["peer_observations"] == sum(map(len, journal.values())) > 0
        assert owner["reservation_value"] == estimate(own, journal, seed=0).reservation_value(2)
    assert "expected utility" in sutler("why", tmp_path, "medical-team", "m1").stdout
    beliefs = json.loads(sutler("beliefs", tmp_path, "medical-team", "--json").stdout)
    assert "helicopter" in [rule["resource"] for rule in beliefs["warehouse"]["rules"]], "it has none"


def owners_windows(folder):
    for journal in local_journals(load(folder, "sela")[0], folder / "state"):
        if windows := [window for window in journal.records(WINDOWS) if window.series == "interruption-cost"]:
            yield {window.coordinator: window.values for window in windows}


def test_the_demo_runs_without_prosody_and_the_user_may_be_the_owner(tmp_path):
    done = sutler("demo", tmp_path, "--json", "--be-owner", env=NO_PROSODY, input="hmm\nno\n")
    assert "embedded fallback" in done.stderr
    assert "didn't follow" in done.stderr
    assert {task["id"]: task["outcome"] for task in json.loads(done.stdout)["tasks"]}["m10"] == "unresourced"
    assert "apt install prosody" in sutler("server", tmp_path, env=NO_PROSODY, status=1).stderr


def test_a_days_work(tmp_path):
    folder, log, plan = write(tmp_path / "flood"), tmp_path / "log", tmp_path / "plan.csv"
    plan.write_text(PLAN)
    with background("up", folder, log=log) as up:
        wait_for(lambda: "members ready" in log.read_text())
        first = json.loads(sutler("request", folder, "crew", plan, "--json").stdout)["tasks"]
        assert [(task["outcome"], task["shortfall"]) for task in first] == [("granted", 0), ("partial", 1)]

        holder(up, journal_path(folder / "state", "yard")).kill()
        sutler("stock", folder, "yard", "add", "boat", 1)
        assert "yard stopped (signal 9); starting it again" in log.read_text()
        assert "2 granted" in sutler("request", folder, "crew", plan, "--retry").stdout

        bookings = json.loads(sutler("stock", folder, "yard", "--json").stdout)["bookings"]
        number = next(entry["booking"] for entry in bookings if entry["resource"] == "sandbags")
        sutler("stock", folder, "yard", "issue", number, 20)
        assert "had handed over 20 sandbags" in sutler("release", folder, "crew", "t1").stdout
        plan.write_text(PLAN.replace("boat,3", "boat,2"))
        assert "quantity 3 → 2" in sutler("request", folder, "crew", plan, "--dry-run").stdout
        assert "already running" in sutler("run", folder, "yard", status=1).stderr

        (folder / "members/shed.toml").touch()
        with (folder / "coalition.toml").open("a") as public:
            public.write('shed = { role = "provider", organisation = "grey" }')
        wait_for(lambda: holder(up, journal_path(folder / "state", "shed")))

        password = json.loads(sutler("credentials", folder, "yard", "--json").stdout)["password"]
        family = psutil.Process(up.pid).children(recursive=True)
        assert password not in str([process.cmdline() for process in running(family)])
        up.send_signal(signal.SIGINT)
        assert up.wait(30) == 0
        assert running(family) == []
    assert password not in log.read_text() + (folder / "state/server/server.log").read_text()
    assert "Traceback" not in log.read_text()
    stock = json.loads(sutler("stock", folder, "yard", "--json").stdout)["stock"]
    assert [(line["on_hand"], line["free"]) for line in stock] == [(3, 3), (3, 0), (80, 80)]
    rows = list(csv.DictReader(sutler("results", folder, "--csv").stdout.splitlines()))
    assert [(row["id"], row["outcome"]) for row in rows] == [("t1", "released"), ("'=t2", "granted")]


def test_up_once_books_nothing_twice_and_an_edited_coalition_keeps_its_history(tmp_path):
    write(tmp_path, {"plan.csv": PLAN, "members/crew.toml": 'plan = "plan.csv"'})
    (tmp_path / "sutler").mkdir()  # as beside a clone: nothing is imported from the current folder
    (tmp_path / "csv.py").write_text("raise SystemExit")
    first = json.loads(sutler("up", ".", "--once", "--json", "--processes", 1, cwd=tmp_path).stdout)["tasks"]
    public = tmp_path / "coalition.toml"
    edited = (
        public.read_text().replace('"dike"', '"polder", "dike"').replace("place =", 'team = ["a"]\nplace =')
    )
    public.write_text(edited + 'shed = { role = "provider", organisation = "grey" }')
    (tmp_path / "members/shed.toml").touch()
    second = json.loads(sutler("up", tmp_path, "--once", "--json", "--processes", 2).stdout)["tasks"]
    assert second[0] == first[0]
    assert second[1]["bookings"] == first[1]["bookings"]
    assert "shed" in second[1]["why"], "a task that is short asks the new provider"
    assert len(json.loads(sutler("stock", tmp_path, "yard", "--json").stdout)["bookings"]) == 2


def test_agents_start_in_any_order_each_with_only_its_own_file(tmp_path):
    lone = {"coalition.toml": ('store = { role = "provider", organisation = "blue" }', "")}
    for name in ("crew", "yard"):
        folder = write(tmp_path / name, {**lone, "plan.csv": PLAN, "members/crew.toml": 'plan = "plan.csv"'})
        for path in (folder / "members").iterdir():
            if path.stem != name:
                path.unlink()
    state, log = ("--state", tmp_path / "state"), tmp_path / "log"
    with background("run", tmp_path / "crew", "crew", "--once", "--wait", 100, *state, log=log) as crew:
        wait_for(lambda: "no server has been started" in log.read_text())
        with background("server", tmp_path / "yard", *state, log=log) as server:
            wait_for(lambda: "crew: ready" in log.read_text())
            with background("run", tmp_path / "yard", "yard", *state, log=log) as yard:
                assert "2 partial" in crew.communicate(timeout=60)[0]
    assert [process.returncode for process in (crew, server, yard)] == [0, 0, 0]


def test_a_member_that_keeps_crashing_is_reported(tmp_path):
    (tmp_path / "crash.py").write_text(
        "from sutler.agents.seeker.strategy import Strategy\n"
        "class Crash(Strategy):\n"
        "    def learn(self, encounter): pass\n"
        "    def choose(self, need): __import__('os')._exit(7)\n"
    )
    write(tmp_path, {"plan.csv": PLAN, "members/crew.toml": 'plan = "plan.csv"\nstrategy = "crash:Crash"'})
    done = sutler("up", ".", "--once", "--only", "crew", cwd=tmp_path, status=1)
    assert "crew keeps crashing (exit status 7)" in done.stderr


def test_nothing_outlives_a_supervisor_that_is_killed(tmp_path):
    log = tmp_path / "log"
    with background("up", write(tmp_path), "--only", "yard,olga", log=log) as up:
        wait_for(lambda: "members ready" in log.read_text())
        family = psutil.Process(up.pid).children(recursive=True)
        up.kill()
        wait_for(lambda: not running(family))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_start_up_leaves_nothing_behind(tmp_path, number):
    log = tmp_path / "log"
    with background("demo", tmp_path / "demo", log=log, start_new_session=True) as demo:
        wait_for(lambda: len(psutil.Process(demo.pid).children(recursive=True)) > 4)
        time.sleep(0.1)
        family = psutil.Process(demo.pid).children(recursive=True)
        os.killpg(demo.pid, number)
        demo.wait(30)
        assert running(family) == []
    assert "Traceback" not in log.read_text()


def test_a_busy_port_and_an_absent_agent_get_their_own_messages(tmp_path):
    write(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in sutler("server", tmp_path, "--port", port, status=1).stderr
    with serving(tmp_path):
        assert "yard: ready" in sutler("run", tmp_path, "yard", "--once").stderr
        assert "Is it running?" in sutler("release", tmp_path, "crew", "t1", status=1).stderr
