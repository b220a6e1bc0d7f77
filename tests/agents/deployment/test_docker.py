"""The starter on a real Docker engine, by the commands in docs/operating.md."""

import os
import re
import shutil
import subprocess
from urllib.request import urlopen

import pytest

from sutler.server import ports
from tests.agents.deployment.containers import PROVIDERS, close_depots, outcome, plan_for
from tests.network import sutler, wait_for


def succeeds(*command):
    return subprocess.run(command, capture_output=True, timeout=30).returncode == 0


@pytest.fixture
def compose(tmp_path):
    if not shutil.which("docker") or not succeeds("docker", "compose", "version"):
        pytest.skip("Docker was not tested: `docker compose` is not installed")
    if not succeeds("docker", "info"):
        pytest.skip("Docker was not tested: no engine answers")
    sutler("init", tmp_path / "relief")
    # The user's number is part of the image's tag, so the image that is removed afterwards is no one else's.
    sutler("compose", tmp_path / "relief", "--uid", "54321")
    free = {f"SUTLER_{name}_PORT": str(ports.require("127.0.0.1", 0)) for name in ("XMPP", "DASHBOARD")}
    env = {name: value for name, value in os.environ.items() if not name.startswith("COMPOSE_")}
    env |= free | {"SUTLER_LISTEN": "127.0.0.1"}

    def run(*words, input=""):
        command, folder = ["docker", "compose", *words], tmp_path / "relief"
        done = subprocess.run(command, cwd=folder, env=env, input=input, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    yield run
    run("down", "--volumes", "--remove-orphans", "--rmi", "all")
    assert not run("ps", "--all", "--quiet").strip()


@pytest.mark.timeout(1200)
def test_the_starter_is_built_takes_up_an_edit_and_survives_a_restart(compose, tmp_path):
    def logged(service, text, times=1):
        wait_for(lambda: compose("logs", service).count(text) >= times, 180)

    def request(task):
        command = "sutler", "request", ".", "shelter-team", "/dev/stdin", "--json"
        return outcome(compose("exec", "-T", "shelter-team", *command, input=plan_for(task)))

    def bookings():
        return [compose("exec", "-T", name, "sutler", "stock", ".", name, "--json") for name in PROVIDERS]

    compose("up", "--detach", "--build")
    for seeker in ("medical-team", "shelter-team"):
        logged(seeker, "finished")
    assert request("extra") == "granted"
    logged("dashboard", "?token=")
    with urlopen(re.search(r"http\S+", compose("logs", "dashboard"))[0]) as page:
        assert b"shelter-team" in page.read()

    close_depots(tmp_path / "relief")
    for provider in PROVIDERS:
        logged(provider, "took up the edited files")
    assert request("late") == "unresourced"

    before = bookings()
    compose("restart", "warehouse")
    logged("warehouse", "warehouse: ready", 2)
    assert bookings() == before
