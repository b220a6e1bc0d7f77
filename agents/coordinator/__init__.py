"""The coordinator: learns when its owner is worth interrupting."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sutler.agents.coordinator.estimation import Estimate, Estimator, Pool, Unknown, estimate

__all__ = ["Estimate", "Estimator", "Pool", "Unknown", "estimate"]


def __getattr__(name: str) -> object:
    """The estimators load on first use, so that reading a coordinator's records doesn't cost NumPy."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.estimation"), name)
