"""What policies tend to look like. It starts broad, and is refitted to the posteriors that use it."""

from math import comb

import numpy as np

from sutler.agents.seeker.strategies.bayes.hypotheses import (
    BITS,
    POPULATION,
    SLOTS,
    Hypotheses,
    systematic_resample,
)
from sutler.agents.seeker.strategies.bayes.layout import BINS, Array, Layout

DENSITIES = np.array([0.2, 0.5, 0.8], dtype=np.float32)
"""A condition on a set of values holds each of them with one of these chances."""
OPEN_END = 0.5
"""The chance that a range has no lower bound, and likewise no upper."""
ANCHORING = 0.6
"""The chance that a proposed condition is made to hold for the facts that need explaining."""
MEMORY = 0.98
"""How much of the shapes seen so far is kept at each report."""
FIRST_SET_SHARE, FIRST_MEAN_COUNT = 0.3, 3.0
"""Before any report: the share of conditions that hold a set of values, and the mean number of exceptions."""
SHAPE_STRENGTH, COUNT_STRENGTH = 15, 10
"""The first guesses count as this many exceptions, and this many policies."""
_SAMPLED = 6
_REPORTS_KEPT = 1000
_BLUR = np.array([0.05, 0.9, 0.05])
_DISPERSION = 3
_WAYS = np.array([comb(count + _DISPERSION - 1, count) for count in range(SLOTS)])


class Prior:
    """A default, a number of exceptions, and for each exception independent conditions on some columns."""

    def __init__(self, layout: Layout, across_resources: bool, rng: np.random.Generator) -> None:
        self.layout, self.across_resources = layout, across_resources
        self._first_guess = np.full(layout.width, min(0.35, 1.2 / max(len(layout.attributes), 1)))
        self._first_guess[layout.quantity] = 0.15
        self._first_guess[layout.resource] = 0.6 * across_resources
        self._first_sets = 0.7 if across_resources else FIRST_SET_SHARE
        self._listed = np.array([len(values) > 2 for values in layout.values])
        referenced = np.repeat(np.eye(layout.width), layout.sizes, axis=1)
        self._averaging = (referenced / layout.sizes[:, None]).astype(np.float32)
        self._sets = self._conditions = self._exceptions = 0.0
        self._mentioned = np.zeros(layout.width)
        self._reports: dict[object, Array] = {}
        self.reports_taken = self._due = 0
        self.lenience = 0.5
        self.counts = _negative_binomial(FIRST_MEAN_COUNT)
        self.mention = self._first_guess
        self.set_share = self._first_sets
        self.revise(rng)

    def draw(self, count: int, rng: np.random.Generator, anchor: Array | None = None) -> Array:
        """Exceptions as a table of truth values. They lean towards holding for the rows in `anchor`."""
        layout = self.layout
        uniforms = rng.random((4, layout.width, count), dtype=np.float32)
        table = np.zeros((layout.blank + 1, count), dtype=bool)
        mentions = table[layout.mentions] = self._shapes[:, rng.integers(self._shapes.shape[1], size=count)]
        members = (uniforms[0] * layout.sizes[:, None]).astype(np.intp)
        if anchor is not None:
            anchored = (uniforms[1] < ANCHORING) & (anchor != layout.blank)[:, None]
            members = np.where(anchored, (anchor - layout.starts)[:, None], members)
        for column in np.flatnonzero(self.mention):
            size, member = int(layout.sizes[column]), members[column]
            if column in layout.scales:
                broken = _outside_ranges(member, uniforms[2:, column])
            else:
                broken = np.arange(size)[:, None] != member
                sets = np.flatnonzero(mentions[column] & (uniforms[2, column] < self.set_share))
                if self._listed[column] and len(sets):
                    broken[:, sets] = _outside_sets(size, member[sets], rng)
            table[layout.spans[column]] = broken & mentions[column]
        table[layout.used] = True
        return table

    def log_importance(self, exceptions: Array, anchor: Array) -> Array:
        """The log of the prior's density over that of `draw` with this anchor."""
        breadth = self._breadth(exceptions)
        leaning = 1 - ANCHORING + ANCHORING * ~exceptions[anchor] / np.maximum(breadth, 1e-4)
        importance: Array = -np.log(leaning[anchor != self.layout.blank].prod(axis=0), dtype=np.float32)
        return importance

    def _breadth(self, exceptions: Array) -> Array:
        """The share of each column's values that each exception holds."""
        breadth: Array = 1 - self._averaging @ exceptions[: self.layout.first_mention]
        return breadth

    def report(self, source: object, hypotheses: Hypotheses, counts: Array, rng: np.random.Generator) -> None:
        """Take in a posterior, which was reached under the prior `counts`."""
        layout = self.layout
        table, lenient, weights = hypotheses
        found = np.bincount(np.bitwise_count(table[layout.used]), weights, SLOTS)
        likelihood = np.convolve(found, _BLUR, "same") / np.convolve(counts, _BLUR, "same")
        self._reports[source] = np.append(likelihood + 0.01, weights @ lenient)
        if len(self._reports) > _REPORTS_KEPT:
            del self._reports[next(iter(self._reports))]
        exceptions = hypotheses.exceptions(layout, systematic_resample(weights, _SAMPLED))
        held = (self._breadth(exceptions) * layout.sizes[:, None])[self._listed]
        mentions = exceptions[layout.mentions]
        self._exceptions = MEMORY * self._exceptions + exceptions.shape[1] / _SAMPLED
        self._mentioned = MEMORY * self._mentioned + mentions.sum(axis=1) / _SAMPLED
        self._conditions = MEMORY * self._conditions + mentions[self._listed].sum() / _SAMPLED
        self._sets = MEMORY * self._sets + (mentions[self._listed] & (held > 1.5)).sum() / _SAMPLED
        self.reports_taken += 1
        if self.reports_taken >= self._due:
            self.revise(rng)

    def revise(self, rng: np.random.Generator) -> None:
        """Empirical Bayes: fit the prior to the reports, and draw a fresh population from it."""
        self._due = self.reports_taken + min(4 + self.reports_taken // 8, 50)
        self._fit_counts()
        self._fit_shapes()
        shapes = rng.random((self.layout.width, 2048)) < self.mention[:, None]
        self._shapes = shapes[:, shapes.any(axis=0)]
        self.population = self._populate(rng)

    def _fit_shapes(self) -> None:
        layout = self.layout
        anything = 1 - np.prod(1 - self.mention)  # draws that mention nothing are thrown away, and never seen
        mentioned = anything * self._mentioned + SHAPE_STRENGTH * self._first_guess
        self.mention = mentioned / (self._exceptions + SHAPE_STRENGTH)
        one_quantity = self.reports_taken >= 10 and len(layout.scales[layout.quantity].seen) <= 1
        if one_quantity and layout.attributes:
            self.mention[layout.quantity] = 0
        self.set_share = min((self._sets + 5 * self._first_sets) / (self._conditions + 5), 0.9)

    def _fit_counts(self) -> None:
        """A few steps of EM on the histogram of counts, smoothed towards a negative binomial."""
        if not self._reports:
            return
        reports = np.array(list(self._reports.values()))
        likelihoods = reports[:, :SLOTS]
        self.lenience = (reports[:, SLOTS].sum() + 5) / (len(reports) + 10)
        for _ in range(4):
            posteriors = likelihoods * self.counts
            found = (posteriors / posteriors.sum(axis=1, keepdims=True)).sum(axis=0)
            smooth = _negative_binomial(
                (found @ np.arange(SLOTS) + 2 * FIRST_MEAN_COUNT) / (len(reports) + 2)
            )
            share = min(len(reports) / (len(reports) + COUNT_STRENGTH), 0.85)
            self.counts = share * found / len(reports) + (1 - share) * smooth

    def _populate(self, rng: np.random.Generator) -> Hypotheses:
        counts = systematic_resample(self.counts, POPULATION // 2, rng.random()).repeat(2)
        owners, slots = np.nonzero(np.arange(SLOTS) < counts[:, None])
        placed = np.zeros((self.layout.blank + 1, SLOTS, POPULATION), dtype=np.uint16)
        placed[:, slots, owners] = self.draw(len(owners), rng) * BITS[slots]
        lenient = np.arange(POPULATION) % 2 == 1
        weights = np.where(lenient, self.lenience, 1 - self.lenience) * 2 / POPULATION
        return Hypotheses(np.bitwise_or.reduce(placed, axis=1), lenient, weights)


def _outside_ranges(members: Array, uniforms: Array) -> Array:
    """The bins outside random ranges, each of which holds one of `members`."""
    low, high = np.maximum(uniforms - OPEN_END, 0) / (1 - OPEN_END)
    bins = np.arange(BINS)[:, None]
    outside: Array = (bins < low * (members + 1) // 1) | (bins > BINS - 1 - high * (BINS - members) // 1)
    return outside


def _outside_sets(size: int, members: Array, rng: np.random.Generator) -> Array:
    """The values outside random sets. Each holds one of `members` and some other value, but not all."""
    sets = np.arange(len(members))
    uniforms = rng.random((size, len(sets)), dtype=np.float32)
    outside: Array = uniforms > DENSITIES[rng.integers(len(DENSITIES), size=len(sets))]
    uniforms[members, sets] = 2
    outside[uniforms.argmin(axis=0), sets] = outside[members, sets] = False
    uniforms[members, sets] = -1
    outside[uniforms.argmax(axis=0), sets] = True
    return outside


def _negative_binomial(mean: float) -> Array:
    chances: Array = _WAYS * (max(mean, 1) / (max(mean, 1) + _DISPERSION)) ** np.arange(SLOTS)
    chances /= chances.sum()
    return chances
