"""Estimates the distribution of one owner's values from that owner's observations and the peers'."""

from sutler.agents.coordinator.estimation.methods import (
    DEFAULT_METHOD,
    METHODS,
    Estimator,
    estimate,
    find_method,
)
from sutler.agents.coordinator.estimation.pool import BadObservations, Floats, Pool
from sutler.agents.coordinator.estimation.result import Estimate, Unknown

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "BadObservations",
    "Estimate",
    "Estimator",
    "Floats",
    "Pool",
    "Unknown",
    "estimate",
    "find_method",
]
