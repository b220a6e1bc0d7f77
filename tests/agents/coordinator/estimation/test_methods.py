import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sutler.agents.coordinator import Estimate, Unknown, estimate
from sutler.agents.coordinator.estimation import METHODS, find_method
from sutler.protocols.errors import BadInput

series = st.lists(st.floats(0, 1e12) | st.sampled_from([0.0, 1.0, 5.0]), max_size=12)
every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@settings(max_examples=40)
@given(own=series, peers=st.dictionaries(st.sampled_from(["a", "b", "own"]), series), seed=st.integers())
def test_any_observations_give_a_distribution_whatever_the_order_of_peers(method, own, peers, seed):
    found = estimate(own, peers, method, seed)
    everything = [*own, *(value for values in peers.values() for value in values)]
    assert found.known == bool(everything)
    assert set(found.contributions) == set(peers)
    assert np.array_equal(found.weights, estimate(own, dict(reversed(peers.items())), method, seed).weights)
    if found.known:
        assert found.own_share + sum(found.contributions.values()) == pytest.approx(1)
        assert min(everything) * (1 - 1e-9) - 1e-9 <= found.mean() <= max(everything) * (1 + 1e-9) + 1e-9
        low, high = found.reservation_interval(2)
        assert 0 <= low <= found.reservation_value(2) <= high < math.inf


@every_method
def test_an_owner_with_no_observations_gets_the_peers_estimate(method):
    found = estimate([], {"a": [10, 30], "b": []}, method)
    assert (found.mean(), found.contributions) == (20, {"a": 1, "b": 0})


@every_method
def test_constant_values_give_that_value(method):
    found = estimate([7] * 30, {"a": [7] * 9}, method)
    assert (found.mean(), found.reservation_value(2)) == pytest.approx((7, 9))


def test_no_data_at_all_is_unknown():
    with pytest.raises(Unknown, match="unknown"):
        estimate([], {"a": []}).reservation_value(2)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1, None])
def test_impossible_observations_are_refused_by_place(bad):
    with pytest.raises(BadInput, match="observation 2 of 'b'"):
        estimate([1], {"a": [], "b": [3, bad]})


@pytest.mark.parametrize("bad", [["soon"], 5, [[1, 2]]])
def test_other_things_than_a_list_of_numbers_are_refused(bad):
    with pytest.raises(ValueError, match="list of numbers"):
        estimate(bad)


def test_a_method_may_be_named_as_module_and_object():
    found = estimate([10] * 5, {"a": [40] * 5}, "sutler.examples.estimator:shrink")
    assert found.mean() == pytest.approx(17.5)
    assert find_method("sutler.agents.coordinator.estimation.paper:Selective") == METHODS["selective"]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("best", "unknown method 'best'"),
        ("sutler.agents.coordinator:Pool", "without arguments"),
        (lambda pool, owner, seed: 3.0, "must return Estimate"),
        (lambda pool, owner, seed: Estimate(pool, owner, [1, -1]), "finite weight"),
        (lambda pool, owner, seed: Estimate(pool, owner, [1]), "finite weight"),
    ],
)
def test_a_faulty_method_is_explained(method, message):
    with pytest.raises(BadInput, match=message):
        estimate([1, 2], method=method)
