"""Groups of owners to test on. Each population draws a world, in which owner 0 is the one to estimate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from sutler.agents.coordinator import Estimate, Pool, estimate
from sutler.agents.coordinator.estimation import Floats
from sutler.agents.coordinator.rectangles import Rectangles

STEPS = 40
GROUP = 20
CHANGE_AFTER = 20

Owner = Callable[[Floats], Floats]
"""A distribution, as its values at given fractions of the probability."""


@dataclass(frozen=True)
class OwnerGroup:
    """Everyone's observations, of which each step reveals one more, and the truth about owner 0."""

    series: Sequence[Floats]
    truth: Estimate
    later_truth: Estimate | None = None
    """The truth after step `CHANGE_AFTER`, if the owner changes."""
    veterans: bool = False
    """Whether the peers hold all their values from the start."""

    def pool(self, step: int) -> Pool:
        peers = self.series[1:] if self.veterans else [values[:step] for values in self.series[1:]]
        return Pool([str(index) for index in range(len(self.series))], [self.series[0][:step], *peers])

    def truth_at(self, step: int) -> Estimate:
        return self.later_truth if self.later_truth and step > CHANGE_AFTER else self.truth


Population = Callable[[Generator, int], OwnerGroup]
"""Draws the world of a numbered run."""

TABLE_1_TYPES: Mapping[str, Rectangles] = {
    "I": Rectangles([(0, 20, 0.4), (20, 80, 0.2), (80, 100, 0.4)]),
    "II": Rectangles([(0, 40, 0.25), (40, 60, 0.5), (60, 100, 0.25)]),
    "III": Rectangles([(0, 80, 0.1), (80, 100, 0.9)]),
    "IV": Rectangles([(0, 60, 0.6), (60, 90, 0.4)]),
    "V": Rectangles([(0, 100, 1)]),
}
TABLE_1_OWNERS = ("I", "I", "II", "II", "II", "II", "III", "IV", "IV", "V")


def table_1(rng: Generator, run: int) -> OwnerGroup:
    """The ten owners of the paper's Figure 4. Successive runs estimate each of them in turn."""
    return _observe([TABLE_1_TYPES[name].at for name in np.roll(TABLE_1_OWNERS, -run)], rng)


def table_2(
    rng: Generator, run: int, types: int | None = None, size: int = GROUP, peers: int = -1, steps: int = STEPS
) -> OwnerGroup:
    """Each owner is of one of 1 to 4 random types, or of so many `types`. Owner 0 may follow few `peers`."""
    world = _observe(_typed_owners(rng, types, size), rng, steps)
    return world if peers < 0 else replace(world, series=world.series[: peers + 1])


def newcomer(rng: Generator, run: int) -> OwnerGroup:
    """Table 2's owners, but every peer already holds 80 values."""
    return replace(table_2(rng, run, steps=80), veterans=True)


def all_different(rng: Generator, run: int) -> OwnerGroup:
    return _observe([_random_type(rng) for _ in range(GROUP)], rng)


def log_normal(rng: Generator, run: int) -> OwnerGroup:
    """Skewed owners on a continuum, each with a median and a spread of their own."""
    medians, spreads = 35 * rng.lognormal(0, 0.4, GROUP), rng.uniform(0.3, 0.8, GROUP)
    return _observe([partial(_log_normal_at, *pair) for pair in zip(medians, spreads, strict=True)], rng)


def five_point(rng: Generator, run: int) -> OwnerGroup:
    """Owners on a continuum who answer only 10, 30, 50, 70 or 90."""
    medians = 40 * rng.lognormal(0, 0.3, GROUP)
    return _observe([partial(_five_point_at, median) for median in medians], rng)


def far_apart(rng: Generator, run: int) -> OwnerGroup:
    """Each owner keeps to a narrow range, so peers have almost nothing to teach."""
    return _observe([Rectangles([(low, low + 10, 1)]).at for low in rng.uniform(0, 90, GROUP)], rng)


def broken_peers(rng: Generator, run: int) -> OwnerGroup:
    """Table 2's owners, but one peer is stuck, two use the wrong unit and one sends noise."""
    world = table_2(rng, run)
    *sound, stuck, large, small, noise = world.series
    broken = [np.full(STEPS, stuck[0]), large * 1000, small / 100, rng.uniform(0, 100, len(noise))]
    return replace(world, series=[*sound, *broken])


def changing(rng: Generator, run: int, to_a_peers_type: bool = False) -> OwnerGroup:
    """Table 2's owners, but owner 0 changes: to a new type, or to a peer's if any peer differs."""
    owners = _typed_owners(rng)
    others = [owner for owner in owners if owner is not owners[0]]
    later = others[0] if to_a_peers_type and others else _random_type(rng)
    world = _observe(owners, rng)
    own = np.concatenate([world.series[0][:CHANGE_AFTER], later(rng.random(STEPS - CHANGE_AFTER))])
    return replace(world, series=[own, *world.series[1:]], later_truth=exactly(later))


def recorded(people: Sequence[Floats], steps: int, rng: Generator, run: int) -> OwnerGroup:
    """A random group of real people, led by one with all `steps` values, whose whole series is the truth."""
    shuffled = [people[index] for index in rng.permutation(len(people))]
    first = next(index for index, values in enumerate(shuffled) if len(values) >= steps)
    series = [shuffled.pop(first), *shuffled[: GROUP - 1]]
    return OwnerGroup(series, estimate(series[0], method="self"))


def exactly(owner: Owner) -> Estimate:
    """An owner's true distribution, on a grid fine enough that its error is negligible."""
    return estimate(owner((np.arange(2000) + 0.5) / 2000), method="self")


FURTHER: Mapping[str, Population] = {
    "Newcomer among veterans": newcomer,
    "All one type": partial(table_2, types=1),
    "All different": all_different,
    "Log-normal owners": log_normal,
    "Five-point scale": five_point,
    "Owners far apart": far_apart,
    "A fifth of peers broken": broken_peers,
    "Owner changes to a new type": changing,
    "Owner changes to a peer's type": partial(changing, to_a_peers_type=True),
}


def _observe(owners: Sequence[Owner], rng: Generator, steps: int = STEPS) -> OwnerGroup:
    return OwnerGroup([owner(rng.random(steps)) for owner in owners], exactly(owners[0]))


def _typed_owners(rng: Generator, types: int | None = None, size: int = GROUP) -> list[Owner]:
    """Owner 0 and its observations are the same for any number of types, as in the paper's Figure 6."""
    first = _random_type(rng)
    rest = np.random.default_rng(rng.integers(2**63))
    kinds = [first, *(_random_type(rest) for _ in range((types or rest.integers(1, 5)) - 1))]
    return [first, *(kinds[index] for index in rest.integers(len(kinds), size=size - 1))]


def _random_type(rng: Generator) -> Owner:
    """Three rectangles that tile (0, 100), with widths and probabilities drawn uniformly and normalised."""
    widths, shares = rng.random((2, 3))
    edges = np.concatenate([[0], np.cumsum(widths)]) * 100 / widths.sum()
    return Rectangles(zip(edges[:-1], edges[1:], shares / shares.sum(), strict=True)).at


def _log_normal_at(median: float, spread: float, fractions: Floats) -> Floats:
    from scipy.special import ndtri  # slow to import, and only the further populations need it

    return np.asarray(median * np.exp(spread * ndtri(fractions)))


def _five_point_at(median: float, fractions: Floats) -> Floats:
    return np.asarray(np.minimum(_log_normal_at(median, 0.6, fractions) // 20, 4) * 20 + 10)
