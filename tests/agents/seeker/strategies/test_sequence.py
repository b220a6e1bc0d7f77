from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.seeker.strategies.sequence import Prospect, best_sequence


def worth(series):
    total = 0.0
    for prospect in reversed(series):
        total = prospect.value + (1 - prospect.chance) * total
    return total


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0, 60)), max_size=4), st.integers(0, 4))
def test_no_other_series_of_attempts_is_better(providers, attempts):
    prospects = [
        Prospect(100 * chance - cost, chance, number) for number, (chance, cost) in enumerate(providers)
    ]
    every = [series for length in range(attempts + 1) for series in permutations(prospects, length)]
    value, first = best_sequence(prospects, attempts)
    assert value == pytest.approx(max(map(worth, every)))
    if first is not None:
        assert value == pytest.approx(max(worth(one) for one in every if one and one[0].number == first))
