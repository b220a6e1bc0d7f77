import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.interruption import knowing, loss


def test_equation_7_on_any_scale():
    assert knowing([0, 12, 1e308]) == pytest.approx([2 / 61, (1 + 1 / math.e) / (1 + 60 / math.e), 1])
    assert knowing(5, scale=10) == pytest.approx(knowing(50))


@given(
    values=st.lists(st.floats(0, 100) | st.just(10.0), min_size=1, max_size=20),
    sensing=st.floats(0, 20),
    gain=st.floats(0, 150) | st.just(math.inf),
    samples=st.integers(0, 60),
)
def test_the_loss_follows_its_recurrence(values, sensing, gain, samples):
    expected = gain
    for _ in range(samples):
        expected = min(gain, sensing + np.minimum(values, expected).mean())
    assert loss(estimate(values, method="self"), sensing, gain, samples) == pytest.approx(expected, abs=1e-8)


def test_a_distant_deadline_gives_the_papers_rule():
    cost = estimate(np.arange(1000) / 10, method="self")
    assert loss(cost, 0.5, math.inf, 10**15) == pytest.approx(cost.reservation_value(0.5))
    assert loss(cost, 0.5, 9, 10**15) == 9
