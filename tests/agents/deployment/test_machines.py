"""Two machines, with a partition that heals. Run with -s to see how soon work resumes."""

import json
import os
import shutil
import time

import pytest

from tests.coalitions import write
from tests.namespaces import Switch, machines, says
from tests.network import SUTLER, wait_for

PARTITION_SECONDS = float(os.environ.get("PARTITION_SECONDS", "2"))
PAIR = {
    "coalition.toml": """
        name = "pair"
        resources = ["pump"]
        timeouts = { reply = 300 }

        [members]
        crew = { role = "seeker", organisation = "red" }
        yard = { role = "provider", organisation = "green" }
    """,
    "members/crew.toml": "",
    "members/yard.toml": 'stock = { pump = 5 }\nrules = [{ name = "anything", effect = "permit" }]',
}
SITES = """
[sites]
"red.test" = { host = "192.0.2.1", organisations = ["red"] }
"green.test" = { host = "192.0.2.2", organisations = ["green"] }
"""


@pytest.fixture
def network(tmp_path):
    with machines(3, tmp_path) as (hub, here, there):
        yield here, there, Switch(hub, here, there)


def negotiate_through_a_partition(here, seekers, there, providers, switch, cut_off=None):
    """The partition lasts until the process that is `cut_off` has taken its link for dead."""

    def plan(task):
        (seekers / "plan.csv").write_text(f"id,resource\n{task},pump\n")
        return "request", seekers, "crew", seekers / "plan.csv", "--json"

    def outcomes():
        return [
            task["outcome"] for task in json.loads(here.sutler("results", seekers, "--json").stdout)["tasks"]
        ]

    here.sutler(*plan("before"))
    switch.cut()
    cut = time.monotonic()
    request = here.start(SUTLER, *plan("during"))
    wait_for(lambda: outcomes() == ["granted", "pending"])
    time.sleep(PARTITION_SECONDS)
    if cut_off:
        says(cut_off, "lost the server")
    assert request.poll() is None
    switch.heal()
    healed = time.monotonic()
    assert request.wait(60) == 0
    print(f"\nwork resumed {time.monotonic() - healed:.1f} s after a partition of {healed - cut:.0f} s")
    assert outcomes() == ["granted", "granted"]
    assert len(json.loads(there.sutler("stock", providers, "yard", "--json").stdout)["bookings"]) == 2


def test_an_invited_laptop_joins_and_outlasts_a_partition(network, tmp_path):
    here, laptop, switch = network
    folder, guest = write(tmp_path / "base", base=PAIR), tmp_path / "yard"
    base = here.start(SUTLER, "up", folder, "--only", "crew", "--listen", "0.0.0.0", "--port", 5222)
    says(base, "members ready: 1")
    assert "server: 0.0.0.0:5222" in base.log.read_text()
    here.sutler("invite", folder, "yard", "--host", "192.0.2.1", cwd=tmp_path)
    laptop.run("tar", "xf", "yard.tgz", cwd=tmp_path)
    says(visiting := laptop.start(SUTLER, "up", guest), "members ready: 1")
    negotiate_through_a_partition(here, folder, laptop, guest, switch, cut_off=visiting)
    assert not (guest / "state" / "server").exists()


def test_two_sites_swap_authorities_and_outlast_a_partition(network, tmp_path):
    here, there, switch = network
    files = PAIR | {"coalition.toml": PAIR["coalition.toml"] + SITES}
    red, green = write(tmp_path / "red", base=files), write(tmp_path / "green", base=files)
    (red / "members" / "yard.toml").unlink()
    (green / "members" / "crew.toml").unlink()
    first = here.start(SUTLER, "up", red, "--site", "red.test", "--listen", "192.0.2.1")
    second = there.start(SUTLER, "up", green, "--site", "green.test", "--listen", "192.0.2.2")
    for site in (first, second):
        says(site, "members ready: 1")
        assert "has yet to come" in site.log.read_text()
    shutil.copy(red / "sites" / "red.test.pem", green / "sites")
    shutil.copy(green / "sites" / "green.test.pem", red / "sites")
    for site in (first, second):
        says(site, "connected again")
    negotiate_through_a_partition(here, red, there, green, switch)
    assert "red.test is served" in here.sutler("health", red).stdout
    assert "serves red.test" in here.sutler("up", red, "--site", "green.test", status=2).stderr
    assert "another server" in here.sutler("credentials", red, "yard", "--change", status=2).stderr
    assert [path.name for path in (red / "state" / "secrets").iterdir()] == ["crew"]
