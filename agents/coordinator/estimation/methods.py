"""The estimator interface, the built-in methods by name, and the one call that runs any of them."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sutler.agents.coalition.plugins import resolve
from sutler.agents.coordinator.estimation.mixture import mixture
from sutler.agents.coordinator.estimation.paper import Selective, average_all, self_learning
from sutler.agents.coordinator.estimation.pool import Floats, Pool
from sutler.agents.coordinator.estimation.result import Estimate
from sutler.protocols.errors import BadInput


class Estimator(Protocol):
    """A function, or any other callable, that weighs the pool's observations for one of its owners.

    The pool holds at least one observation, though perhaps none of this owner's. The same arguments must
    give the same estimate, so draw any random numbers from `seed`, which is never negative.
    """

    def __call__(self, pool: Pool, owner: int, seed: int, /) -> Estimate: ...


METHODS: Mapping[str, Estimator] = {
    "mixture": mixture,
    "selective": Selective(),
    "self": self_learning,
    "average-all": average_all,
    "selective-windowed": Selective(window=1.1),
    "selective-garbled": Selective(garbled=True),
}
DEFAULT_METHOD = "mixture"


def find_method(name: str) -> Estimator:
    """The built-in estimator called `name`, or the one at `module:object`. A class is built bare."""
    found = resolve("method", name, METHODS)
    try:
        estimator: Estimator = found() if isinstance(found, type) else found
    except TypeError as error:
        raise BadInput(f"can't build the method {name!r} without arguments: {error}") from error
    return estimator


def estimate(
    own: Sequence[float] | Floats,
    peers: Mapping[str, Sequence[float] | Floats] | None = None,
    method: str | Estimator | None = None,
    seed: int = 0,
) -> Estimate:
    """The distribution of an owner's values, from its own observations and its peers', each oldest first."""
    chosen = DEFAULT_METHOD if method is None else method
    estimator = find_method(chosen) if isinstance(chosen, str) else chosen
    peers = peers or {}
    names = sorted(peers)
    pool = Pool(["own", *names], [own, *(peers[name] for name in names)])
    if not len(pool.values):
        return Estimate(pool, 0, [])
    return checked(estimator(pool, 0, seed % 2**64))


def checked(result: object) -> Estimate:
    """What an estimator returned, which may be the user's own."""
    if not isinstance(result, Estimate):
        raise BadInput(f"a method must return Estimate(pool, owner, weights), not {type(result).__name__}")
    return result
