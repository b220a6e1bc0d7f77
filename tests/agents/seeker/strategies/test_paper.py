import math
from random import Random

import pytest

from sutler.agents.seeker.strategies import STRATEGIES, find_strategy
from sutler.protocols.errors import BadInput
from tests.agents.seeker.strategies.settings import ANYTHING, Operation, granted

PROVIDERS = {
    "north": [ANYTHING, {"effect": "forbid", "place": "vik"}],
    "south": [{"effect": "permit", "place": "vik"}],
}


@pytest.mark.parametrize(("strategy", "messages"), [("rl+dt", 2), ("rl-dt", 4)])
def test_rules_are_used_from_the_first_refit(strategy, messages):
    operation = Operation(PROVIDERS, strategy=strategy)
    results = operation.resource(operation.draw(Random(0), 130))
    assert granted(results[:100]) < 0.7
    assert {(result.outcome, result.messages) for result in results[100:]} == {("granted", messages)}
    assert "refuses when place is vik" in [rule.text for rule in operation.strategy.beliefs("north").rules]


def test_the_lookup_table_does_not_generalise():
    operation = Operation(PROVIDERS, strategy="nl+dt")
    seen, unseen = (("jeep", {"purpose": purpose, "place": "vik"}) for purpose in ("relief", "press"))
    operation.resource([seen] * 100)
    assert granted(operation.resource([seen] * 20)) == 1
    assert granted(operation.resource([unseen] * 20)) < 0.9


def test_tuned_covering_learns_before_a_hundred_tasks():
    operation = Operation(PROVIDERS, strategy="covering")
    assert granted(operation.resource(operation.draw(Random(0), 60))[30:]) > 0.9


@pytest.mark.parametrize("strategy", [*STRATEGIES, "sutler.examples.strategy:Bandit"])
def test_every_strategy_bears_secrets_and_missing_facts(strategy):
    operation = Operation(PROVIDERS, costs={"north": {"place": math.inf}}, strategy=strategy)
    needs = [
        (resource, dict(list(facts.items())[number % 3 :]))
        for number, (resource, facts) in enumerate(operation.draw(Random(0), 120))
    ]
    assert granted(operation.resource(needs)) > 0
    assert not any("place" in seen.volunteered for seen in operation.encounters if seen.provider == "north")


def test_an_unknown_strategy_is_refused_with_the_known_ones():
    with pytest.raises(BadInput, match=r"rl\+dt.*module:object"):
        find_strategy("best")
