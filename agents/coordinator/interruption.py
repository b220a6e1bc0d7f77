"""Whether an owner is likely to know the answer, and what asking is expected to cost before a deadline."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sutler.agents.coordinator.estimation import Estimate, Floats


def knowing(communication: ArrayLike, scale: float = 100.0) -> Floats:
    """Eq. 7: the chance that an owner has the information, near 1 when communication reaches `scale`."""
    with np.errstate(over="ignore"):
        decay = np.exp(-np.asarray(communication, dtype=np.float64) / scale * (100 / 12))
    return np.asarray((1 + decay) / (1 + 60 * decay))


def communication_for(chance: float, scale: float = 100.0) -> float:
    """Eq. 7 inverted: the level of communication at which an owner knows with this chance."""
    chance = min(max(chance, 2 / 61), 0.99)
    return max(0.0, -math.log((1 - chance) / (60 * chance - 1)) * scale * 12 / 100)


def loss(cost: Estimate, sensing_cost: float, gain: float, samples: int) -> float:
    """The expected loss with k = `samples` readings left: L₀ = gain, L_k = min(gain, c + E[min(x, L_{k−1})]).

    `gain` is P·V, which not asking forgoes, or infinite for a required question. Interrupt when a reading is
    at most the loss of the samples after it, and don't start if the loss equals the gain.
    """
    if samples <= 0 or gain <= cost.reservation_value(sensing_cost):
        return gain
    possible = cost.weights > 0
    values, weights = cost.values[possible], cost.weights[possible]
    accepted, spent = np.cumsum(weights), sensing_cost + np.cumsum(weights * values)
    current, left = min(gain, sensing_cost + float(weights @ np.minimum(values, gain))), samples - 1
    while left > 0 and (below := int(values.searchsorted(current)) - 1) >= 0:
        # Until the loss falls past the next value, each sample closes a fixed share of its gap to a limit.
        limit = float(spent[below] / accepted[below])
        if limit >= current:
            break
        log_kept = math.log1p(-min(accepted[below], 1 - 1e-16))
        steps = left
        if limit < values[below]:
            needed = math.log((values[below] - limit) / (current - limit)) / log_kept
            steps = max(1, math.ceil(min(needed, left)))
        current, left = current + (current - limit) * math.expm1(steps * log_kept), left - steps
    return current
