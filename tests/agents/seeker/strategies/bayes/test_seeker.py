import math
from random import Random

import pytest
from msgspec.structs import replace

from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker
from sutler.agents.seeker.strategy import Need
from tests.agents.seeker.strategies.settings import ANYTHING, LISTED, RESOURCES, Operation, granted

NOT_VIK = [ANYTHING, {"effect": "forbid", "place": "vik"}]
ONLY_VIK = [{"effect": "permit", "place": "vik"}]


def need(operation, facts, resource="jeep", attempts=1):
    return Need(resource, 1, 100.0, facts, operation.setting.providers, attempts)


def rules(strategy, provider, resource="jeep"):
    return [rule.text for rule in strategy.beliefs(provider).rules if rule.resource == resource]


@pytest.fixture(scope="module")
def trained():
    operation = Operation({"north": NOT_VIK, "south": ONLY_VIK}, costs={"north": {"purpose": 9}})
    operation.resource(operation.draw(Random(0), 80))
    return operation


@pytest.mark.parametrize("concurrency", [1, 16])
def test_it_learns_whom_to_ask_and_volunteers_only_what_matters(concurrency):
    costs = dict.fromkeys(["north", "south"], {"purpose": 5})  # noqa: RUF024
    operation = Operation({"north": NOT_VIK, "south": ONLY_VIK}, costs=costs, concurrency=concurrency)
    late = operation.resource(operation.draw(Random(1), 120))[-40:]
    assert {(result.outcome, result.messages, result.disclosure_cost) for result in late} == {
        ("granted", 2, 1)
    }


def test_a_first_request_volunteers_no_costly_fact():
    operation = Operation({"north": [ANYTHING]}, costs={"north": {"purpose": 5, "place": 20}})
    assert operation.resource(operation.draw(Random(0), 1))[0].disclosure_cost == 0


def test_a_secret_is_never_volunteered_and_a_provider_that_needs_it_is_avoided():
    costs = {"north": {"place": math.inf}, "south": {"purpose": 15}}
    south = [{"effect": "permit", "purpose": ["relief", "rescue", "survey"]}]
    operation = Operation({"north": NOT_VIK, "south": south}, costs=costs)
    operation.resource(operation.draw(Random(0), 60))
    north, south = operation.strategy.choose(need(operation, {"purpose": "relief", "place": "hofn"})).options
    assert "place" not in north.volunteer
    assert north.chance < 0.1 < 0.9 < south.chance


def test_rules_that_span_resources_carry_over_to_one_never_asked_for():
    operation = Operation({"north": NOT_VIK})
    operation.resource(operation.draw(Random(0), 90, RESOURCES[:3]))
    vik, hofn = (need(operation, {"purpose": "press", "place": place}, "pump") for place in ("vik", "hofn"))
    assert operation.strategy.choose(hofn).pick.chance > operation.strategy.choose(vik).pick.chance + 0.3


def test_it_learns_ranges_of_dates_and_quantities():
    early = [{"effect": "permit", "day": {"max": "2027-03-14"}, "quantity": {"max": 30}}]
    late = [{"effect": "permit", "day": {"min": "2027-03-15"}}, {"effect": "permit", "quantity": {"min": 31}}]
    operation, rng = Operation({"early": early, "late": late}, {"day": "date", "load": "number"}), Random(0)
    needs = [
        ("jeep", {"day": f"2027-03-{rng.randint(1, 28):02}", "load": rng.random()}, rng.randint(1, 60))
        for _ in range(200)
    ]
    for provider in ("early", "late"):  # a rule on quantity counts all that is held, so hold nothing
        operation.network.cores[provider].responder.stock.taken = lambda *_: 0
    assert granted(operation.resource(needs)[100:]) > 0.9
    assert any("2027-03-1" in text for text in rules(operation.strategy, "early"))


def test_it_notices_when_policies_change():
    operation, rng = Operation({"north": NOT_VIK, "south": ONLY_VIK}), Random(0)
    operation.resource(operation.draw(rng, 150))
    operation.change("north", ONLY_VIK)
    operation.change("south", NOT_VIK)
    assert granted(operation.resource(operation.draw(rng, 70))[30:]) > 0.9


def test_it_notices_when_stock_runs_out_and_returns():
    costs = {"far": {"place": 25}}
    operation, rng = Operation({"near": [ANYTHING], "far": NOT_VIK}, costs=costs), Random(0)

    def asked_near(count):
        operation.resource(operation.draw(rng, count))
        return [encounter.provider == "near" for encounter in operation.encounters[-count:]]

    assert all(asked_near(60)[-20:])
    operation.change("near", [ANYTHING], availability=0.0)
    assert sum(asked_near(40)[5:]) < 18
    operation.change("near", [ANYTHING])
    assert all(asked_near(100)[-20:])


def test_it_volunteers_what_a_provider_always_asks():
    operation = Operation({"north": [ANYTHING]}, costs={"north": {"purpose": 6, "place": 6}})
    operation.change("north", [ANYTHING], per="place")
    late = operation.resource(operation.draw(Random(0), 80, RESOURCES))[-20:]
    assert {(result.messages, result.disclosure_cost) for result in late} == {(2, 6)}


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {**LISTED, **{f"fact{number}": ("yes", "no", "maybe") for number in range(10)}},
        {**LISTED, "village": tuple(f"v{number}" for number in range(700))},
    ],
    ids=["none", "twelve", "wide"],
)
def test_it_copes_with_any_number_of_attributes_and_values(attributes):
    operation = Operation({"north": [], "south": NOT_VIK if attributes else [ANYTHING]}, attributes)
    needs = operation.draw(Random(0), 50)
    results = operation.resource(needs)
    possible = [
        result for (_, facts), result in zip(needs, results, strict=True) if facts.get("place") != "vik"
    ]
    assert granted(possible[-15:]) == 1
    assert possible[-1].disclosure_cost <= 2
    assert rules(operation.strategy, "south")


def test_a_missing_fact_is_worth_more_the_likelier_it_is_to_bring_a_grant(trained):
    blank = need(trained, {"purpose": "relief"})
    north, south = (trained.strategy.worth(blank, provider, (), "place") for provider in ("north", "south"))
    assert 100 > north > south > 0


def test_a_substitute_is_taken_only_when_no_better_attempt_is_left(trained):
    strategy = BayesianSeeker(replace(trained.setting, substitutes={"jeep": {"boat": 0.5}}), Random(0))
    strategy.recall(trained.encounters)
    facts = {"purpose": "relief", "place": "hofn"}
    assert strategy.accept(need(trained, facts), "south", "boat", 1)
    assert not strategy.accept(need(trained, facts, attempts=2), "south", "boat", 1)


def test_beliefs_read_as_the_rules():
    operation = Operation({"north": [ANYTHING, {"effect": "forbid", "place": "vik", "purpose": "press"}]})
    operation.resource(operation.draw(Random(0), 60))
    assert rules(operation.strategy, "north") == [
        "refuses when purpose is press and place is vik",
        "otherwise permits",
    ]
    assert operation.strategy.beliefs("north").chances["jeep"] == pytest.approx(11 / 12, abs=0.12)


def test_recall_restores_what_was_learned_and_skips_what_the_setting_has_lost(trained):
    last = trained.encounters[-1]
    strays = [
        replace(last, provider="gone"),
        replace(last, resource="gone", offered="jeep"),
        replace(last, facts={"place": "gone"}, volunteered=("place",), ending="refuse", cause="policy"),
        replace(last, facts={"gone": 3.0}, questions=("gone",), ending="alternative", offered="gone"),
    ]
    strategy = BayesianSeeker(trained.setting, Random(1))
    strategy.recall([*strays, *trained.encounters * 20, *strays])
    for place, provider in [("vik", "south"), ("hofn", "north")]:
        pick = strategy.choose(need(trained, {"purpose": "press", "place": place})).pick
        assert (pick.provider, pick.volunteer) == (provider, ("place",))
        assert pick.chance > 0.85


def test_a_seed_decides_every_choice_whether_or_not_beliefs_are_read():
    def play(reading):
        operation, rng = Operation({"north": NOT_VIK, "south": ONLY_VIK}), Random(0)
        for _ in range(4):
            operation.resource(operation.draw(rng, 8, RESOURCES))
            if reading:
                operation.strategy.beliefs("north")
        return operation.encounters, operation.strategy.choose(need(operation, {"place": "vik"}))

    assert play(reading=True) == play(reading=False)


def test_it_stops_asking_why_of_a_provider_that_never_says(trained):
    strategy = BayesianSeeker(trained.setting, Random(0))
    refusal = replace(trained.encounters[0], provider="north", ending="refuse", cause="none")
    strategy.recall([refusal] * 3)
    assert (strategy.ask_why("north"), strategy.ask_why("south")) == (False, True)
