from itertools import product
from random import Random

import pytest

from sutler.agents.coalition.public import Coalition, MemberEntry
from sutler.agents.files.attributes import Attribute
from sutler.agents.provider import policy as policy_module
from sutler.agents.provider.conditions import read_condition
from sutler.agents.provider.policy import Decision, Policy
from sutler.agents.provider.rules import Rule, scales

# A number's and a date's samples fall on, between and beyond every bound that the rules below can name.
DOMAINS = {
    "colour": ["red", "green", "blue"],
    "weight": [0.5, 1, 1.5, 2, 2.5],
    "day": ["2027-01-01", "2027-01-02", "2027-01-03", "2027-01-04"],
    "size": ["small", "large"],
}
BOUNDS = {"weight": [1, 2], "day": ["2027-01-02", "2027-01-03"]}
COMPARE = {
    "min": lambda value, bound: value >= bound,
    "max": lambda value, bound: value <= bound,
    "above": lambda value, bound: value > bound,
    "below": lambda value, bound: value < bound,
}
COALITION = Coalition(
    "test",
    ("pump",),
    {"crew": MemberEntry("seeker", "red")},
    {
        "colour": Attribute("colour", "choice", tuple(DOMAINS["colour"])),
        "weight": Attribute("weight", "number"),
        "day": Attribute("day", "date"),
        "size": Attribute("size", "choice", tuple(DOMAINS["size"])),
    },
)


def random_rules(rng):
    def condition(name):
        if name not in BOUNDS:
            return rng.sample(DOMAINS[name], rng.randint(1, 2))
        ranges = [{rng.choice(list(COMPARE)): rng.choice(BOUNDS[name])} for _ in range(rng.randint(1, 2))]
        return ranges if rng.random() < 0.8 else [rng.choice(BOUNDS[name])]

    return [
        (
            rng.choice(["permit", "permit", "forbid", "ask"]),
            {name: condition(name) for name in rng.sample(list(DOMAINS), rng.randint(0, 3))},
        )
        for _ in range(rng.randint(0, 7))
    ]


def compile_policy(written):
    known = scales(COALITION)
    rules = [
        Rule(
            str(index),
            effect,
            {name: read_condition(raw, known[name], {}) for name, raw in conditions.items()},
        )
        for index, (effect, conditions) in enumerate(written)
    ]
    return Policy(COALITION, rules, {})


def matches(conditions, facts):
    def meets(value, item):
        if isinstance(item, dict):
            return all(COMPARE[kind](value, bound) for kind, bound in item.items())
        return value == item

    return all(any(meets(facts[name], item) for item in items) for name, items in conditions.items())


def decide(written, facts):
    effects = {effect for effect, conditions in written if matches(conditions, facts)}
    return next((effect for effect in ("forbid", "ask", "permit") if effect in effects), "forbid")


def completions(known):
    for values in product(*([known[name]] if name in known else domain for name, domain in DOMAINS.items())):
        yield dict(zip(DOMAINS, values, strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_questions_and_decisions_match_brute_force(seed):
    rng = Random(seed)
    for _ in range(150):
        written = random_rules(rng)
        known = {name: rng.choice(DOMAINS[name]) for name in rng.sample(list(DOMAINS), rng.randint(0, 4))}
        table = {tuple(facts.values()): decide(written, facts) for facts in completions(known)}
        relevant = [
            name
            for place, name in enumerate(DOMAINS)
            if len({(row[:place], row[place + 1 :], effect) for row, effect in table.items()})
            > len({(row[:place], row[place + 1 :]) for row in table})
        ]
        policy = compile_policy(written)
        verdict = policy.judge("red", "pump", 1, known)
        assert policy.open_questions("red", "pump", 1, known) == relevant
        assert verdict.question == (relevant[0] if relevant else None)
        assert {verdict.effect} == ({None} if relevant else set(table.values()))
        for rule in verdict.rules:
            assert all(matches(written[int(rule.name)][1], facts) for facts in completions(known))


def test_dead_rules_match_brute_force():
    rng, found = Random(9), 0
    stronger = {"forbid": (), "ask": ("forbid",), "permit": ("forbid", "ask")}
    for _ in range(60):
        written = random_rules(rng)
        dead = [
            index
            for index, (effect, conditions) in enumerate(written)
            if all(
                any(other in stronger[effect] and matches(theirs, facts) for other, theirs in written)
                for facts in completions({})
                if matches(conditions, facts)
            )
        ]
        assert [index for index, _ in compile_policy(written).dead_rules()] == dead
        found += len(dead)
    assert found


def test_the_steps_of_quantity_are_where_a_condition_begins_or_ends():
    written = [
        ("permit", {"quantity": {"max": 60}}),
        ("ask", {"quantity": [{"above": 9.5, "below": 20}, 70]}),
    ]
    assert compile_policy(written).quantity_steps == (10, 20, 61, 70, 71)
    assert compile_policy([("permit", {"colour": ["red"]})]).quantity_steps == ()


@pytest.mark.parametrize("steps", [0, 12, 40])
def test_a_search_that_is_cut_short_asks_more_but_never_decides_wrongly(monkeypatch, steps):
    monkeypatch.setattr(policy_module, "MAX_STEPS", steps)
    rng, needless = Random(steps), 0
    for _ in range(300):
        written = random_rules(rng)
        policy, truth, known = compile_policy(written), rng.choice(list(completions({}))), {}
        while question := (verdict := policy.judge("red", "pump", 1, known)).question:
            assert question not in known
            needless += len({decide(written, facts) for facts in completions(known)}) == 1
            known[question] = truth[question]
        assert {decide(written, facts) for facts in completions(known)} == {verdict.effect}
    assert needless


def hard_policy(days=0):
    """Forbids everything, which only a search of many overlapping ranges could prove."""
    attributes = {f"n{index}": Attribute(f"n{index}", "number") for index in range(10)}
    attributes |= {"last": Attribute("last", "choice", ("a", "b")), "day": Attribute("day", "number")}
    rng = Random(0)

    def ranges():
        return {f"n{index}": ((rng.uniform(0, 40), rng.uniform(60, 100)),) for index in range(10)}

    rules = [Rule(f"r{index}", rng.choice(["permit", "ask"]), ranges()) for index in range(50)]
    rules += [Rule(f"no{index}", "forbid", {"last": ((index, index + 1),)}) for index in range(2)]
    rules += [Rule(f"d{day}", "permit", {**ranges(), "day": ((day, day + 1),)}) for day in range(days)]
    return Policy(Coalition("test", ("pump",), COALITION.members, attributes), rules, {})


def test_a_policy_that_defeats_the_exact_search_is_still_decided():
    policy, facts = hard_policy(), {}
    while question := (verdict := policy.judge("red", "pump", 1, facts)).question:
        facts[question] = "a" if question == "last" else 50.0
    assert verdict.effect == "forbid"
    assert {index for index, _ in policy.dead_rules()} <= set(range(50))


def test_the_days_and_shares_of_one_request_have_one_budget(monkeypatch):
    monkeypatch.setattr(policy_module, "MAX_VERDICTS", 367)
    decision = Decision(hard_policy(days=366))
    verdicts = [decision.judge("red", "pump", 1, {"day": day}) for day in range(366)]
    assert all(verdict.question for verdict in verdicts)
    assert 1 <= sum(verdict.steps for verdict in verdicts) / policy_module.MAX_STEPS < 2
    for exhausted in (False, True):
        assert decision.judge("red", "pump", 1, {"last": "a"}).effect == "forbid"
        assert decision.exhausted == exhausted
