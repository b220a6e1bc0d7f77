import math
from random import Random

from sutler.agents.seeker.advice import advise
from sutler.cli.advice import show_advice
from sutler.protocols.tasks import Task
from tests.agents.seeker.strategies.settings import ANYTHING, Operation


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
    vik, hofn = advice = advise(operation.coalition, "us", config, operation.encounters, {}, tasks)
    assert (vik.leads[0].provider, vik.leads[0].volunteer) == ("south", ("place",))
    assert hofn.leads[0].provider == "north"
    assert vik.leads[0].chance > 0.85 > 0.5 > vik.leads[1].chance
    assert not any(
        "purpose" in lead.volunteer + lead.may_ask for lead in vik.leads if lead.provider == "west"
    )
    lessons = {"us": [encounter.lesson() for encounter in operation.encounters]}
    (taught,) = advise(operation.coalition, "us", config, [], lessons, tasks[:1])
    assert (taught.leads[0].provider, taught.leads[0].dialogues) == ("south", 0)
    assert taught.leads[0].chance > 0.85
    show_advice(advice)
    assert f"vik south {vik.leads[0].chance:.0%}" in " ".join(capsys.readouterr().out.split())
