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
from sutler.agents.deployment.compose import HEADER, Composition, as_yaml
from sutler.protocols.errors import BadInput
from tests.agents.deployment.containers import CHECKOUT, PROVIDERS, Project, close_depots, outcome, plan_for
from tests.coalitions import write
from tests.namespaces import machines, says
from tests.network import sutler, wait_for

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
    shutil.copy(CHECKOUT / "examples" / "strategy.py", starter / "mine.py")
    (starter / "hours.csv").write_text("provider,location,hours\nnavy,port,1\n")
    (starter / "depot.csv").write_text("resource,quantity\nboat,4\n")
    seeker, provider = (starter / "members" / f"{name}.toml" for name in ("medical-team", "port-depot"))
    seeker.write_text(f'strategy = "mine:Bandit"\ntravel = "hours.csv"\n{seeker.read_text()}')
    provider.write_text('stock = "depot.csv"')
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
        assert set(seen.stdout.split()) - {"./state/.gitignore", "./state/watermarks/navy.json"} == {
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
        (starter / "hours.csv").write_text("provider,location,hours\nnavy,port,2\n")
        (starter / "depot.csv").write_text("resource,quantity\nboat,4\ntents,731\n")
        says(running["medical-team"], "took up the edited files")
        wait_for(lambda: running["port-depot"].log.read_text().count("took up the edited files") == 2)
        assert "731" in host.run(*project.command("port-depot", "sutler", "stock", ".", "port-depot")).stdout
        invite = "sutler invite . sela-phone --host base.test -o /tmp/sela.zip"
        assert "ca.crt" in host.run(*project.command("server", *invite.split())).stdout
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


def project_name(folder, directory=None, chosen=None):
    directory = directory or folder
    name = Composition(load_coalition(folder), directory / "docker-compose.yml", 1000, CHECKOUT).write(chosen)
    assert re.findall("^COMPOSE_PROJECT_NAME=(.*)", (directory / ".env").read_text(), re.M) == [name]
    return name


def test_each_coalition_is_a_project_and_stays_the_same_one(tmp_path):
    first, second = (write(tmp_path / place / "flood", {".env": "SUTLER_XMPP_PORT=5333"}) for place in "ab")
    name = project_name(first)
    assert name == project_name(first) != project_name(second)
    assert project_name(shutil.copytree(first, tmp_path / "copy")) != name
    moved = first.rename(tmp_path / "moved")
    assert project_name(write(first)) != name
    assert project_name(moved) == name
    assert (moved / ".env").read_text().endswith("\nSUTLER_XMPP_PORT=5333")
    with pytest.raises(BadInput, match="holds the Compose project of"):
        project_name(second, moved)
    (second / ".env").write_text('export COMPOSE_PROJECT_NAME="mine"')
    assert project_name(second) == "mine"


def test_the_user_says_whether_a_folder_whose_original_has_gone_is_a_copy(tmp_path):
    name = project_name(original := write(tmp_path / "flood"))
    copy = shutil.copytree(original, tmp_path / "copy")
    original.rename(tmp_path / "moved")
    with pytest.raises(BadInput, match=f"--project {name}"):
        project_name(copy)
    with pytest.raises(BadInput, match="--project takes"):
        project_name(copy, chosen="Two words")
    assert project_name(copy, chosen="drill") == project_name(copy) == "drill"


def test_compose_stops_if_the_name_is_overwritten_until_it_is_put_back(tmp_path):
    name = project_name(write(tmp_path))
    (tmp_path / ".env").write_text("SUTLER_XMPP_PORT=5333\n")
    refusal = subprocess.run(["docker-compose", "config", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert refusal.returncode and "run sutler compose again" in refusal.stderr
    assert project_name(tmp_path) == name


def test_a_project_that_ran_under_its_folders_name_keeps_it_but_its_copy_does_not(tmp_path):
    folder = write(tmp_path / "_Flood 2", {"docker-compose.yml": HEADER})
    assert project_name(folder) == "flood2"
    assert project_name(shutil.copytree(folder, tmp_path / "copy" / folder.name)) != "flood2"


@given(
    st.text(max_size=40) | st.sampled_from(["no", "Null", "1e3", "0x1f", "12:30", "2027-01-02", ".inf", "~"])
)
def test_any_text_stays_text_in_yaml(text):
    document = {"key": text, "inner": {text: [text]}, "list": [{"a": text}]}
    assert yaml.safe_load(as_yaml(document)) == document


def test_a_renamed_member_keeps_its_journal_s_volume(tmp_path):
    path = write(tmp_path) / "coalition.toml"
    renamed = '[renamed]\nmembers = { shed = "store", hut = "shed" }\n'
    path.write_text(path.read_text() + renamed)
    document = yaml.safe_load(
        Composition(load_coalition(tmp_path), tmp_path / "out.yml", 1000, CHECKOUT).text()
    )
    assert "journal-hut" in document["volumes"] and "journal-store" not in document["volumes"]
    assert any(str(mount).startswith("journal-hut:") for mount in document["services"]["store"]["volumes"])
