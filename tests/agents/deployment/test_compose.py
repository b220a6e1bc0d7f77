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
from tests.agents.deployment.containers import CHECKOUT, Project, parsed
from tests.coalitions import write
from tests.namespaces import machines, says
from tests.network import sutler

COMMITTED = CHECKOUT / "docker-compose.yml"
FETCH = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).read().decode())"


def test_the_committed_file_is_fresh():
    starter = load_coalition(CHECKOUT / "examples" / "starter")
    fresh = Composition(starter, COMMITTED, 1000, CHECKOUT).text({})
    assert COMMITTED.read_text() == fresh, (
        "run: sutler compose examples/starter -o docker-compose.yml --source . --uid 1000"
    )


def test_every_service_of_the_starter_runs_with_only_its_own_mounts(tmp_path):
    with machines(1, tmp_path) as (host,):
        project = Project(COMMITTED, tmp_path)
        running = {"server": host.start(*project.command("server"))}
        says(running["server"], "Serving")
        host.run(*project.health_check("server"))
        running |= {name: host.start(*project.command(name)) for name in project.services if name != "server"}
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
        plan = "id,resource,purpose,location,day\nextra,tarpaulins,shelter,port,monday\n"
        assert parsed(host.run(*request, input=plan))["tasks"][0]["outcome"] == "granted"
        login = parsed(
            host.run(*project.command("server", "sutler", "credentials", ".", "sela-phone", "--json"))
        )
        assert project.services["server"]["ports"] == [f"{login['host']}:{login['port']}:{login['port']}/tcp"]
        agents = [process for name, process in running.items() if name != "dashboard"]
        for process in reversed(agents):
            process.terminate()
        assert [process.wait(20) for process in agents] == [0] * len(agents)
        assert "extra" in host.run(sys.executable, "-c", FETCH, "http://127.0.0.1:8642/tasks").stdout


def test_a_users_coalition_with_awkward_names_and_a_shared_replay_file(tmp_path):
    members = 'server = { role = "seeker", organisation = "red" }\nrival ='
    changes = {
        "coalition.toml": ("rival =", members),
        "members/server.toml": 'plan = "$HOME: #1 é.csv"',
        "$HOME: #1 é.csv": "id,resource\nt1,pump\n",
        "members/piet.toml": 'sensors.communication = { replay = "all.csv", owner = "piet" }',
        "all.csv": "owner,step,value\npiet,1,11\nolga,1,22\n",
    }
    folder = write(tmp_path / "flood", changes)
    assert "called server-agent" in sutler("compose", folder).stdout
    subprocess.run(["docker-compose", "config", "-q"], cwd=folder, check=True)
    services = yaml.safe_load((folder / "docker-compose.yml").read_text())["services"]
    assert services["server-agent"]["volumes"][2]["source"] == "./$$HOME: #1 é.csv"
    rows = services["piet"]["volumes"][2]
    assert (folder / rows["source"]).read_text().split() == ["owner,step,value", "piet,0,11.0"]
    context = folder / services["server"]["build"]["context"]
    assert (context / services["server"]["build"]["dockerfile"]).exists()
    project, ours = (tomllib.loads((root / "pyproject.toml").read_text()) for root in (context, CHECKOUT))
    assert project["tool"]["setuptools"]["package-dir"] == ours["tool"]["setuptools"]["package-dir"]
    assert "spade==4.1.4" in project["project"]["dependencies"]


def test_it_refuses_to_replace_a_strangers_file_or_to_mount_an_unreadable_one(tmp_path):
    coalition = load_coalition(write(tmp_path, {"mine.yml": "services: {}"}))
    with pytest.raises(BadInput, match="not written by this command"):
        Composition(coalition, tmp_path / "mine.yml", 1000).write()
    coalition.member_path("yard").chmod(0o600)
    with pytest.raises(BadInput, match=r"can't read .*yard\.toml"):
        Composition(coalition, tmp_path / "new.yml", 54321).write()


@given(
    st.text(max_size=40) | st.sampled_from(["no", "Null", "1e3", "0x1f", "12:30", "2027-01-02", ".inf", "~"])
)
def test_any_text_stays_text_in_yaml(text):
    document = {"key": text, "inner": {text: [text]}, "list": [{"a": text}]}
    assert yaml.safe_load(as_yaml(document)) == document
