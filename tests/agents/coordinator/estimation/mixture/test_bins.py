import numpy as np
import pytest
from scipy import stats

from sutler.agents.coordinator import Pool
from sutler.agents.coordinator.estimation.mixture.bins import Bins


def test_likelihoods_are_dirichlet_multinomial_over_the_pools():
    rng = np.random.default_rng(0)
    bins = Bins(Pool("abc", [rng.integers(6, size=size) for size in (1, 8, 200)]))
    urns = rng.random((3, len(bins.shares))) * [[0.1], [5], [500]]
    expected = [
        [
            stats.dirichlet_multinomial.logpmf(row, urn, row.sum())
            - stats.multinomial.logpmf(row, row.sum(), bins.shares)
            for urn in urns
        ]
        for row in bins.counts
    ]
    assert bins.log_likelihoods(bins.counts, urns) == pytest.approx(np.array(expected), abs=0.02)


def test_lasting_moods_are_weaker_evidence_of_a_change():
    values = np.random.default_rng(0).random((10, 60))
    assert Bins(Pool("abcdefghij", values)).worth > 0.8
    assert Bins(Pool("abcdefghij", values.repeat(2, axis=1))).worth < 0.4
