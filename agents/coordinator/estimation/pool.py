"""What an estimator is given: several owners' observations, checked and laid end to end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sutler.protocols.errors import BadInput

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class BadObservations(BadInput, ValueError):
    """An observation is not a finite number of at least 0."""


class Pool:
    """Everyone's observations. Owners are numbered from 0, and an owner may have none."""

    def __init__(self, names: Sequence[str], series: Sequence[ArrayLike]) -> None:
        self.names = tuple(names)
        self.series = tuple(_as_numbers(name, values) for name, values in zip(names, series, strict=True))
        """Each owner's values, oldest first."""
        self.counts: Indices = np.array([len(values) for values in self.series])
        self.values: Floats = np.concatenate(self.series)
        """All the series, end to end."""
        self.owners: Indices = np.repeat(np.arange(len(self.series)), self.counts)
        """Whose each of `values` is."""
        self._refuse_impossible_values()

    @cached_property
    def positions(self) -> Indices:
        """The place of each of `values` in its own series, from 0."""
        starts: Indices = np.cumsum(self.counts) - self.counts
        return np.arange(len(self.values)) - starts[self.owners]

    @cached_property
    def order(self) -> Indices:
        """The indices that sort `values`."""
        return np.argsort(self.values, kind="stable")

    def _refuse_impossible_values(self) -> None:
        impossible = np.flatnonzero(~np.isfinite(self.values) | (self.values < 0))
        if len(impossible):
            first = impossible[0]
            raise BadObservations(
                f"observation {self.positions[first] + 1} of {self.names[self.owners[first]]!r} is "
                f"{self.values[first]}: it must be a finite number of at least 0"
            )


def _as_numbers(name: str, values: ArrayLike) -> Floats:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadObservations(f"the observations of {name!r} must be a list of numbers: {error}") from error
    if numbers.ndim != 1:
        raise BadObservations(f"the observations of {name!r} must be a list of numbers")
    return numbers
