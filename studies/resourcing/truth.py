"""Scores the default strategy's statements against the providers' true policies and stock."""

from random import Random
from typing import NamedTuple

import numpy as np

from sutler.agents.provider.records import STOCK_LEVELS
from sutler.agents.seeker.strategies.bayes.availability import HARDLY_EVER
from sutler.agents.seeker.strategies.bayes.beliefs import MOSTLY, Statement
from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.studies.resourcing.trial import Trial, seeker_config
from sutler.studies.resourcing.worlds import SEEKER, World

CHECKPOINTS = (10, 50, 300)
PROBES = 4000
"""The random tasks on which a rule is tried."""


class Scored(NamedTuple):
    world: str
    seed: int
    tasks: int
    provider: str
    resource: str
    kind: str
    text: str
    confidence: float
    true: bool


def score_beliefs(trial: Trial) -> list[Scored]:
    """Every statement that has a confidence, at each checkpoint. The world's policies must not change."""
    world = World(trial.recipe, trial.seed, trial.tasks)
    (era,) = world.eras
    files = {SEEKER: seeker_config(trial, world.setting), **world.provider_files(era)}
    network = InMemoryNetwork(world.coalition, files, now=0.0)
    strategy = network.seeker(SEEKER).negotiator.learner.strategy
    assert isinstance(strategy, BayesianSeeker)
    layout, rng = strategy.model.layout, Random(f"probes/{trial.seed}")
    probes = [world.task(number, rng) for number in range(PROBES)]
    points = np.array([layout.point(task.resource, 1, task.facts) for task in probes])

    def true(provider: str, statement: Statement) -> bool:
        resource = statement.belief.resource
        if statement.scope is None:
            level = network.cores[provider].context.journal.find(STOCK_LEVELS, resource)
            assert level
            return level.free("", (), "") == 0 or world.stock[provider][resource].availability < HARDLY_EVER
        met = np.flatnonzero(statement.scope.holds(layout, layout.rows(points)))[:500]
        verdicts = [era.policies[provider].intend(SEEKER, resource, 1, probes[index].facts) for index in met]
        agreeing = sum((verdict.effect == "permit") == statement.permits for verdict in verdicts)
        return agreeing >= MOSTLY * max(len(verdicts), 1)

    scored, done = [], 0
    for tasks in sorted({min(checkpoint, trial.tasks) for checkpoint in CHECKPOINTS}):
        network.resource(SEEKER, era.tasks[done:tasks])
        done = tasks
        for provider in world.setting.providers:
            for statement in strategy.belief_writer.statements(provider):
                if (belief := statement.belief).kind != "unclear":
                    said = belief.resource, belief.kind, belief.text, belief.confidence
                    scored.append(
                        Scored(trial.world, trial.seed, tasks, provider, *said, true(provider, statement))
                    )
    return scored
