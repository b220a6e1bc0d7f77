from itertools import product
from math import exp
from random import Random

import numpy as np
import pytest

from sutler.agents.provider.policy import Policy
from sutler.agents.provider.rules import Rule
from sutler.agents.seeker.strategies.bayes import clauses
from sutler.agents.seeker.strategies.bayes.hypotheses import POPULATION
from sutler.agents.seeker.strategies.bayes.layout import Layout
from sutler.agents.seeker.strategies.bayes.planning import Outlook
from sutler.agents.seeker.strategies.bayes.posterior import Posterior
from sutler.agents.seeker.strategies.bayes.prior import Prior
from tests.agents.seeker.strategies.settings import LISTED, Operation


@pytest.fixture(scope="module")
def operation():
    return Operation({"north": []})


def frozen_prior(layout, rng):
    prior = Prior(layout, across_resources=False, rng=rng)
    prior.report = lambda *_: None
    prior.revise(rng)
    return prior


def test_the_posterior_agrees_with_weighting_many_draws_from_the_prior(operation):
    layout, rng = Layout(operation.setting), np.random.default_rng(0)
    layout.see(1, {})
    layout.recut()
    prior = frozen_prior(layout, rng)
    dialogues = [
        clauses.asked(layout.point("jeep", 1, {}), 0, 4, 4),
        clauses.decided(layout.point("jeep", 1, {"purpose": "relief"}), True, 4),
        clauses.decided(layout.point("jeep", 1, {"purpose": "press", "place": "vik"}), False, 4),
    ]
    facts = [dict(zip(LISTED, values, strict=True)) for values in product(*LISTED.values())]
    tasks = layout.rows(np.array([layout.point("jeep", 1, one) for one in facts]))
    together = clauses.Clauses(layout, [clause for dialogue in dialogues for clause in dialogue])
    exact, total = 0, 0
    for _ in range(200):
        draws = prior._populate(rng)
        weights = draws.weights * np.exp(together.log_likelihood(draws.table, draws.lenient))
        exact, total = exact + draws.permit(layout, tasks) @ weights, total + weights.sum()
    sampled, evidence = [], []
    for _ in range(30):
        prior.population = prior._populate(rng)
        posterior = Posterior(prior, 64)
        evidence.append(
            exp(sum(posterior.absorb(one, clauses.Clauses(layout, one), rng) for one in dialogues))
        )
        sampled.append(posterior.hypotheses.permit(layout, tasks) @ posterior.hypotheses.weights)
    assert np.mean(sampled, axis=0) == pytest.approx(exact / total, abs=0.07)
    assert np.mean(evidence) == pytest.approx(total / 200, rel=0.3)


def test_a_forecast_ends_as_a_real_provider_with_the_same_rules_would(operation):
    layout, rng = Layout(operation.setting), Random(0)
    prior = Prior(layout, across_resources=False, rng=np.random.default_rng(0))
    population, same_questions, played = prior.population, 0, 0
    for chosen in range(POPULATION):
        exceptions = population.exceptions(layout, np.array([chosen])).T
        if exceptions[:, layout.mention_rows[layout.quantity]].any():
            continue
        lenient = population.lenient[chosen]
        rules = [Rule("", "permit", {})] * int(lenient)
        for exception in exceptions:
            held = {
                name: np.flatnonzero(~exception[span])
                for name, span in zip(LISTED, layout.spans, strict=False)
            }
            conditions = {name: tuple((index, index + 1) for index in held[name].tolist()) for name in held}
            rules.append(Rule("", "forbid" if lenient else "permit", conditions))
        policy = Policy(operation.coalition, rules, {})
        ((_, facts),) = operation.draw(rng, 1)
        plan = [rng.random() < 0.4 for _ in LISTED]
        known = {name: facts[name] for name, told in zip(LISTED, plan, strict=True) if told}
        asked = []
        while (verdict := policy.judge("us", "jeep", 1, known)).question:
            known[verdict.question] = facts[verdict.question]
            asked.append(verdict.question)
        alone = population._replace(weights=np.eye(POPULATION)[chosen])
        outlook = Outlook(layout, layout.rows(np.array(layout.point("jeep", 1, facts))), [[(alone, 1.0)]])
        forecast = outlook.forecast(np.array([[plan]]), np.ones((1, 2)))
        assert forecast.success.item() == (verdict.effect == "permit")
        assert all(forecast.asked[0, 0, layout.columns[name]] == 1 for name in asked)
        same_questions += forecast.asked.sum() == len(asked)
        played += 1
    assert same_questions > 0.8 * played > 30  # only overlapping exceptions make it expect more
