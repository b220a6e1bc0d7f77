import numpy as np
import pytest
from scipy import stats

from sutler.agents.coordinator import Pool, estimate
from sutler.agents.coordinator.estimation.paper import Selective, similarities


@pytest.mark.parametrize("levels", [3, 10, 10**9])
@pytest.mark.parametrize("share", [0.7, 1])
def test_similarity_is_the_rank_sum_p_value(levels, share):
    rng = np.random.default_rng(levels)
    series = [rng.integers(levels, size=size) for size in (12, 9, 30, 7)]
    tested = [values[values <= share * (levels - 1)] for values in series]
    expected = [stats.mannwhitneyu(tested[1], values, False, method="asymptotic").pvalue for values in tested]
    assert similarities(Pool("abcd", series), 1, share * (levels - 1)) == pytest.approx(expected)


def test_equation_5_in_both_readings():
    similarity = np.array([0, 0.5, 1])
    assert Selective().quotas(9, similarity).tolist() == [0, 1, 9]
    assert Selective(garbled=True).quotas(9, similarity).tolist() == [0, 13, 27]
    assert Selective().quotas(1, similarity).tolist() == [2, 2, 3]


def test_a_twin_gives_its_quota_and_an_opposite_nothing():
    own = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    peers = {"twin": own * 3, "opposite": [90] * 9}
    found = estimate(own, peers, "selective")
    assert found.contributions == pytest.approx({"twin": 0.5, "opposite": 0})
    assert not np.array_equal(found.weights, estimate(own, peers, "selective", seed=1).weights)


def test_the_window_ignores_differences_above_the_reservation_value():
    own, peers = [1, 2, 3, *[50] * 12], {"a": [1, 2, 3, *[90] * 12]}
    assert estimate(own, peers, "selective").own_share == pytest.approx(1)
    assert estimate(own, peers, "selective-windowed").own_share == pytest.approx(0.5)
