"""An estimator of your own. Try it with `sutler study sharing --method sutler.examples.estimator:shrink`."""

import numpy as np

from sutler import Estimate, Pool


def shrink(pool: Pool, owner: int, seed: int) -> Estimate:
    """The owner's observations, and everyone's together as if they were five more."""
    weights = np.full(len(pool.values), 5 / len(pool.values))
    weights[pool.owners == owner] += 1
    return Estimate(pool, owner, weights)
