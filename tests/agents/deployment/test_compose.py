import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.coalition.public import load_coalition
from sutler.agents.deployment.compose import Composition, as_yaml
from sutler.protocols.errors import BadInput
from tests.agents.deployment.containers import CHECKOUT, PROVIDERS, Project, close_depots, outcome, plan_for
from tests.coalitions import write
from tests.namespaces import machines, says
from tests.network import sutler

COMMITTED = CHECKOUT / "docker-compose.yml"
FETCH = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).read().decode())"


def test_the_committed_file_is_fresh():
    starter = load_coalition(CHECKOUT / "examples" / "starter")
    fresh = Composition(starter, COMMITTED, 1000, CHECKOUT).text()
    assert COMMITTED.read_text() == fresh, (
        "run: sutler compose examples/starter -o docker-compose.yml --source . --uid 1000"
    )


def test_every_service_of_the_starter_runs_with_only_its_own_mounts(tmp_path):
    """The private files are another user's and closed to everyone else, as rootless Docker shows them."""
    sutler("init", starter := tmp_path / "relief", umask=0o077)
    sutler("compose", starter)
    with machines(1, tmp_path) as (host,):
        subprocess.run(["chown", "-R", "54321", starter], check=True)
        project = Project(starter / "docker-compose.yml", tmp_path)
        host.run(*project.health_check("files"), status=1)
        says(host.start(*project.command("files")), "delivered")
        host.run(*project.health_check("files"))
        host.run(*project.health_check("server"), status=1)
        running = {"server": host.start(*project.command("server"))}
        says(running["server"], "Serving")
        host.run(*project.health_check("server"))
        others = project.services.keys() - {"files", "server"}
        running |= {name: host.start(*project.command(name)) for name in others}
        for name in load_coalition(CHECKOUT / "examples" / "starter").members:
            says(running[name], "finished" if name.endswith("-team") else "ready")
        says(running["dashboard"], "The dashboard is at")

        seen = host.run(
            *project.command("navy", "find", ".", "-type", "f", "-not", "-path", "*/journals/navy/*")
        )
        assert set(seen.stdout.split()) - {"./state/.gitignore"} == {
            "./coalition.toml",
            "./members/navy.toml",
            "./state/public/address.json",
            "./state/public/ca.pem",
            "./state/secrets/navy/password",
        }
        request = project.command(
            "shelter-team", "sh", "-c", "cat | sutler request . shelter-team /dev/stdin --json"
        )
        assert outcome(host.run(*request, input=plan_for("extra")).stdout) == "granted"
        close_depots(starter)
        for name in PROVIDERS:
            says(running[name], "took up the edited files")
        assert outcome(host.run(*request, input=plan_for("late")).stdout) == "unresourced"
        credentials = project.command("server", "sutler", "credentials", ".", "sela-phone", "--json")
        login = json.loads(host.run(*credentials).stdout)
        assert project.services["server"]["ports"] == [f"{login['host']}:{login['port']}:{login['port']}/tcp"]
        agents = [process for name, process in running.items() if name != "dashboard"]
        for process in reversed(agents):
            process.terminate()
        assert [process.wait(20) for process in agents] == [0] * len(agents)
        address = re.search(r"http\S+", running["dashboard"].log.read_text())[0]
        assert "extra" in host.run(sys.executable, "-c", FETCH, address.replace("/?", "/tasks?")).stdout


def test_a_users_coalition_with_awkward_names_and_a_plan_outside_its_folder(tmp_path, monkeypatch):
    members = 'server = { role = "seeker", organisation = "red" }\nrival ='
    changes = {"coalition.toml": ("rival =", members), "members/server.toml": 'plan = "../$HOME: #1/é.csv"'}
    (tmp_path / "$HOME: #1").mkdir()
    (tmp_path / "$HOME: #1" / "é.csv").write_text("id,resource\nt1,pump\n")
    folder = write(tmp_path / "потоп", changes)
    monkeypatch.setenv("TZ", "America/Lima")
    said = " ".join(sutler("compose", folder).stdout.split())
    assert "called server-agent" in said
    assert said.endswith("&& docker compose up --remove-orphans")
    subprocess.run(["docker-compose", "config", "-q"], cwd=folder, check=True)
    services = yaml.safe_load((folder / "docker-compose.yml").read_text())["services"]
    assert services["server-agent"]["environment"]["TZ"] == "${TZ:-America/Lima}"
    files = services["files"]
    assert files["volumes"][1]["source"] == "./../$$HOME: #1"
    assert json.loads(files["command"][2]) == {
        "../$$HOME: #1/é.csv": f"{files['volumes'][1]['target']}/é.csv"
    }
    context = folder / files["build"]["context"]
    assert (context / files["build"]["dockerfile"]).exists()
    assert (context / "server" / "runtime.lock").exists()
    project, ours = (tomllib.loads((root / "pyproject.toml").read_text()) for root in (context, CHECKOUT))
    assert project["tool"]["setuptools"]["package-dir"] == ours["tool"]["setuptools"]["package-dir"]
    assert "spade==4.1.4" in project["project"]["dependencies"]


def test_the_image_gets_the_versions_that_are_tested():
    image, tested = (
        set((CHECKOUT / lock).read_text().splitlines())
        for lock in ("server/runtime.lock", "requirements.lock")
    )
    assert {"spade==4.1.4"} <= image <= tested, "run: make lock"


def test_it_refuses_to_replace_a_strangers_file(tmp_path):
    coalition = load_coalition(write(tmp_path, {"mine.yml": "services: {}"}))
    with pytest.raises(BadInput, match="not written by this command"):
        Composition(coalition, tmp_path / "mine.yml", 1000).write()


def project_name(folder, directory=None):
    directory = directory or folder
    Composition(load_coalition(folder), directory / "docker-compose.yml", 1000, CHECKOUT).write()
    env = directory / ".env"
    return re.findall("^COMPOSE_PROJECT_NAME=(.*)", env.read_text(), re.M) if env.exists() else []


def test_each_coalition_is_a_project_and_stays_the_same_one(tmp_path):
    first, second = (write(tmp_path / place / "flood", {".env": "SUTLER_XMPP_PORT=5333"}) for place in "ab")
    (name,) = project_name(first)
    assert [name] == project_name(first) != project_name(second)
    assert project_name(shutil.copytree(first, tmp_path / "copy")) != [name]
    moved = first.rename(tmp_path / "moved")
    assert project_name(moved) == [name]
    assert (moved / ".env").read_text().endswith("\nSUTLER_XMPP_PORT=5333")
    with pytest.raises(BadInput, match="holds the Compose project of"):
        project_name(second, moved)
    (second / ".env").write_text("COMPOSE_PROJECT_NAME=mine")
    assert project_name(second) == ["mine"]
    (second / ".env").unlink()  # as 0.1.0 left it, whose volumes go by the folder's name
    assert project_name(second) == []


@given(
    st.text(max_size=40) | st.sampled_from(["no", "Null", "1e3", "0x1f", "12:30", "2027-01-02", ".inf", "~"])
)
def test_any_text_stays_text_in_yaml(text):
    document = {"key": text, "inner": {text: [text]}, "list": [{"a": text}]}
    assert yaml.safe_load(as_yaml(document)) == document
