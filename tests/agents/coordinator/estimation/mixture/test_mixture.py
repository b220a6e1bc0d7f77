import numpy as np
import pytest

from sutler.agents.coordinator import estimate


@pytest.fixture
def draw():
    return np.random.default_rng(0).uniform


def share(found, prefix):
    return sum(weight for name, weight in found.contributions.items() if name.startswith(prefix))


def test_a_newcomer_leans_on_its_own_cluster(draw):
    peers = {
        f"{cluster}{n}": draw(low, low + 60, 60)
        for cluster, low in [("calm", 0), ("busy", 40)]
        for n in range(5)
    }
    assert share(estimate([5, 30, 18], peers), "calm") > 0.9


def test_clusters_that_differ_only_in_spread_are_told_apart(draw):
    peers = {
        f"{cluster}{n}": draw(low, 100 - low, 40)
        for cluster, low in [("wide", 0), ("narrow", 35)]
        for n in range(5)
    }
    assert share(estimate(draw(35, 65, 20), peers), "wide") < 0.05


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_does_not_matter(draw, unit):
    own, peers = draw(0, 9, 15), {name: draw(0, 12, 15) for name in "abc"}
    scaled = estimate(own * unit, {name: values * unit for name, values in peers.items()})
    assert scaled.weights == pytest.approx(estimate(own, peers).weights)


@pytest.mark.parametrize("own", [0, 3, 40])
@pytest.mark.parametrize("broken", [lambda x: x * 1000, lambda x: x / 1000, lambda x: 0 * x + 42])
def test_a_broken_peer_is_all_but_ignored(draw, own, broken):
    peers = {name: draw(0, 100, 40) for name in "abcdefgh"} | {"broken": broken(draw(0, 100, 40))}
    found = estimate(draw(0, 100, own), peers)
    assert found.contributions["broken"] < 0.01
    assert found.mean() == pytest.approx(50, abs=6)


def test_an_only_peer_who_is_nothing_like_the_owner_is_ignored(draw):
    assert estimate(draw(50, 60, 20), {"a": draw(80, 90, 20)}).own_share > 0.999


@pytest.mark.parametrize("peers", [0, 6])
@pytest.mark.parametrize("lows", [(0, 50), (50, 0, 50), (0, 50, 0, 50)])
def test_an_owner_who_has_changed_is_followed(draw, peers, lows):
    own = np.concatenate([draw(low, low + 50, 60) for low in lows])
    found = estimate(own, {str(n): draw(0, 50, 60) for n in range(peers)})
    assert found.mean() == pytest.approx(75, abs=8)


def test_a_steady_owner_with_no_peers_gets_its_own_distribution(draw):
    own = draw(0, 100, 200)
    assert estimate(own).mean() == pytest.approx(own.mean())
