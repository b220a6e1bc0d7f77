import numpy as np
import pytest

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.interruption import loss
from sutler.studies.sharing.benefit import READINGS, deadline_rule, papers_rule, realised


def test_the_deadline_rule_realises_what_it_expects_and_beats_the_papers():
    cost = estimate(np.linspace(0, 100, 501), method="self")
    readings = np.random.default_rng(0).choice(cost.values, (20_000, READINGS))
    ours, papers = (
        realised(rule(cost, 90), readings, np.full(20_000, 90)) for rule in (deadline_rule, papers_rule)
    )
    assert ours == pytest.approx(90 - loss(cost, 2, 90, READINGS), abs=0.5)
    assert ours > papers + 5


def test_a_question_that_is_not_worth_asking_costs_nothing():
    assert realised(deadline_rule(estimate([50]), 10), np.full((1, READINGS), 50), np.array([10])) == 0
