import csv
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.seeker.strategies.covering import cover


def test_the_lenses_data_gives_cendrowskas_nine_rules(shared):
    header, *rows = csv.reader((shared / "data" / "lenses.csv").read_text().splitlines())
    rules = cover([(tuple(row[:-1]), row[-1]) for row in rows])
    assert Counter(rule.label for rule in rules) == {"none": 4, "soft": 3, "hard": 2}
    assert (rules[0].conditions, rules[0].label) == (((header.index("tear_rate"), "reduced"),), "none")


@given(st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.booleans()))
def test_rules_fit_consistent_examples_exactly(table):
    rules = cover(list(table.items()))
    for row, label in table.items():
        assert {rule.label for rule in rules if rule.matches(row)} == {label}


def test_contradictory_examples_lower_the_accuracy():
    rules = cover([(("a",), True), (("a",), True), (("a",), False)])
    assert [(rule.label, rule.accuracy) for rule in rules] == [(True, 3 / 5), (False, 2 / 5)]
