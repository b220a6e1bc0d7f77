"""What was learned follows a renaming."""

import json

import pytest

from sutler.agents.seeker import lessons
from sutler.agents.seeker.queries import beliefs
from sutler.protocols.tasks import Task
from tests.agents.launcher.test_edits import edit, running
from tests.coalitions import write
from tests.network import sutler

FILES = {
    "coalition.toml": """
        name = "flood"
        resources = ["boat"]
        [attributes]
        purpose = ["rescue", "survey"]
        [members]
        crew = { role = "seeker", organisation = "red" }
        mate = { role = "seeker", organisation = "red" }
        yard = { role = "provider", organisation = "green" }
    """,
    "members/crew.toml": "concurrency = 1",
    "members/mate.toml": "",
    "members/yard.toml": """
        explain = true
        stock = { boat = "unlimited" }
        rules = [{ name = "lives", effect = "permit", purpose = "rescue" }]
    """,
    "plan.csv": "id,resource,purpose\nt0,boat,rescue\nnew,boat,rescue\n",
}


def work(network, seeker, prefix):
    purposes = enumerate(network.coalition.attributes["purpose"].values * 5)
    network.resource(seeker, [Task(f"{prefix}{n}", "boat", facts={"purpose": each}) for n, each in purposes])
    network.run(seconds=10)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "KEPT", 10)
    with running(write(tmp_path, base=FILES)) as network:
        work(network, "crew", "t")
    return tmp_path


def test_rules_are_worded_with_a_values_new_name(folder):
    edit(folder, "survey", "look", renamed='values.purpose = { survey = "look", rescue = "save" }')
    for path in folder.rglob("*.toml"):
        path.write_text(path.read_text().replace('"rescue"', '"save"'))
    with running(folder) as network:
        network.run(seconds=10)
        rules = beliefs(network.seeker("crew").context.journal)["yard"].rules
    assert rules[0].text in ("permits when purpose is save", "refuses when purpose is look")


def test_a_renamed_peers_new_lessons_replace_its_old_ones(folder):
    edit(folder, "crew", "team", renamed='members = { crew = "team" }')
    with running(folder) as network:
        work(network, "team", "u")
        stored = lessons.stored_lessons(network.seeker("mate").context.journal)
    assert {peer: len(own) for peer, own in stored.items()} == {"team": 10}


@pytest.mark.parametrize(("old", "new"), [("crew", "team"), ("yard", "depot")])
def test_a_dry_run_follows_new_names_before_the_seeker_has_run_with_them(folder, old, new):
    edit(folder, old, new, renamed=f'members = {{ {old} = "{new}" }}')
    seeker = new if old == "crew" else "crew"
    printed = json.loads(sutler("request", folder, seeker, folder / "plan.csv", "--dry-run", "--json").stdout)
    assert [change["id"] for change in printed["changes"]] == ["new"]
    (lead,) = printed["advice"][1]["leads"]
    assert lead["dialogues"] == 10 and lead["chance"] > 0.8
