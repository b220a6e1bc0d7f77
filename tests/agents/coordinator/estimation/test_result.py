import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.coordinator import Estimate, Pool, estimate
from sutler.protocols.errors import BadInput


@given(st.lists(st.tuples(st.floats(0, 100), st.integers(0, 5)), max_size=9), st.floats(0, 200))
def test_the_reservation_value_solves_equation_3(pairs, cost):
    values, weights = zip((50, 1), *pairs, strict=True)
    found = Estimate(Pool(["a"], [values]), 0, weights)
    threshold = found.reservation_value(cost)
    assert found.mean(lambda x: np.maximum(threshold - x, 0)) == pytest.approx(cost, abs=1e-9)
    assert threshold >= found.values[found.weights > 0][0] - 1e-9


def test_the_papers_uniform_example():
    assert estimate(np.linspace(0, 100, 5001), method="self").reservation_value(0.5) == pytest.approx(
        10, abs=0.02
    )


@pytest.mark.parametrize("cost", [-1, np.nan, np.inf])
def test_an_impossible_sensing_cost_is_refused(cost):
    with pytest.raises(BadInput, match="sensing cost"):
        estimate([1]).reservation_value(cost)


def test_one_observation_is_not_certainty_and_many_narrow_the_interval():
    one, many = (np.ptp(estimate([50] * count).mean_interval()) for count in (1, 100))
    assert one > 30 > 2 > many
