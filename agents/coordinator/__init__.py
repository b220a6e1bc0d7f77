"""The coordinator: learns when its owner is worth interrupting."""

from sutler.agents.coordinator.estimation import Estimate, Estimator, Pool, Unknown, estimate

__all__ = ["Estimate", "Estimator", "Pool", "Unknown", "estimate"]
