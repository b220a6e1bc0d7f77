import json
import math
from random import Random

from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.advice import Experience, advise
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.cli.advice import show_advice
from sutler.protocols.tasks import Task
from tests.agents.seeker.strategies.settings import ANYTHING, Operation
from tests.coalitions import load, write
from tests.network import sutler


def test_advice_names_the_likeliest_provider_and_the_facts_that_it_would_cost(capsys):
    providers = {
        "north": [ANYTHING, {"effect": "forbid", "place": "vik"}],
        "south": [{"effect": "permit", "place": "vik"}],
        "west": [{"effect": "permit", "purpose": "press"}],
    }
    operation = Operation(providers, costs={"west": {"purpose": math.inf}, "south": {"purpose": 9}})
    operation.resource(operation.draw(Random(0), 60))
    tasks = [Task(place, "jeep", facts={"purpose": "press", "place": place}) for place in ("vik", "hofn")]
    config = operation.network.seeker("us").config
    vik, hofn = advice = advise(
        operation.coalition, "us", config, Experience(operation.encounters, {}), tasks
    )
    assert (vik.leads[0].provider, vik.leads[0].volunteer) == ("south", ("place",))
    assert hofn.leads[0].provider == "north"
    assert vik.leads[0].chance > 0.85 > 0.5 > vik.leads[1].chance
    assert not any(
        "purpose" in lead.volunteer + lead.may_ask for lead in vik.leads if lead.provider == "west"
    )
    show_advice(advice)
    assert f"vik south {vik.leads[0].chance:.0%}" in " ".join(capsys.readouterr().out.split())


def test_a_dry_run_advises_from_a_peers_lessons_with_no_one_running(tmp_path):
    files = {
        "members/crew.toml": 'share_with = "coalition"',
        "members/rival.toml": 'share_with = ["red"]',
        "coalition.toml": ('organisation = "blue" }\nyard', 'organisation = "red" }\nyard'),
        "plan.csv": "id,resource,purpose\nwork,sandbags,repair\nlook,sandbags,survey\n",
    }
    folder = write(tmp_path, files)
    network = InMemoryNetwork(*load(folder, "crew", "yard"))
    (folder / "state").mkdir()
    with Journal.open(journal_path(folder / "state", "rival")) as journal:
        network.start("rival", load(folder, "rival")[1]["rival"], journal)
        facts = [{"purpose": purpose} for purpose in ("repair", "survey") * 5]
        network.resource("crew", [Task(f"t{n}", "sandbags", facts=each) for n, each in enumerate(facts)])
        network.run(seconds=10)
        journal.commit()

    printed = json.loads(
        sutler("request", folder, "rival", folder / "plan.csv", "--dry-run", "--json").stdout
    )
    assert [change["id"] for change in printed["changes"]] == ["work", "look"]
    work, look = (lead for row in printed["advice"] for lead in row["leads"] if lead["provider"] == "yard")
    assert work["chance"] > 0.8 > 0.2 > look["chance"]
    assert work["dialogues"] == 0
