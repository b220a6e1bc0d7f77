"""Two Gibbs moves, each made on every hypothesis at once.

The log-likelihood is a weighted count of the clauses that some exception covers. With one exception taken
out, what any candidate would add in its place is therefore a product of two matrices.
"""

from functools import cache

import numpy as np

from sutler.agents.seeker.strategies.bayes.clauses import Clauses
from sutler.agents.seeker.strategies.bayes.hypotheses import POPULATION, SLOTS
from sutler.agents.seeker.strategies.bayes.layout import BINS, Array
from sutler.agents.seeker.strategies.bayes.prior import DENSITIES, OPEN_END, Prior

CANDIDATES = 128
_NEVER = -1e30
_LARGE = 60
"""The exponential of this still fits in single precision."""
_EVERYONE = np.arange(POPULATION)


class Sampler:
    """Moves a table of hypotheses towards the posterior under some clauses."""

    def __init__(
        self, prior: Prior, clauses: Clauses, table: Array, lenient: Array, rng: np.random.Generator
    ) -> None:
        self.prior, self.clauses, self.rng = prior, clauses, rng
        self.layout = prior.layout
        self.table, self.lenient = table, lenient
        self._weights = clauses.weights.take(lenient.astype(np.intp), axis=1)
        others = np.arange(SLOTS - 1)
        # The odds of leaving a slot empty, corrected for the number of slots that could have been picked.
        odds = prior.counts[:-1] / prior.counts[1:] * (others + 2) / (others + 1) ** 2
        self._log_vacancy = np.append(np.log(odds * CANDIDATES), -_NEVER).astype(np.float32)

    def propose(self, anchor: Array) -> None:
        """Draw the candidates for the next replacements. The first is no exception at all."""
        self._anchor = anchor
        self._candidates = self.prior.draw(CANDIDATES + 2, self.rng, anchor)
        self._candidates[:, :2] = False
        self._importance = self.prior.log_importance(self._candidates, anchor)
        self._covers = self.clauses.covering(self._candidates).astype(np.float32)

    def replace(self) -> None:
        """Take out one exception, or none, and put in a candidate, the same one or nothing."""
        slot = self._pick_slot(vacant=True)
        covering = self.clauses.covering(self.table)
        self._fill(slot, self._scores(slot, covering, self._weights))

    def assimilate(self, fresh: int) -> tuple[Array, Array, Array]:
        """Prepare a replacement for hypotheses that haven't met the last `fresh` clauses.

        Gives each hypothesis's slot, its scores, and the log-likelihood of those clauses with the slot's
        content summed out. That weight stays smooth when hardly any hypothesis foresaw them.
        """
        slot = self._pick_slot(vacant=True)
        covering = self.clauses.covering(self.table)
        earlier = self._weights.copy()
        earlier[-fresh:] = 0
        before, after = self._scores(slot, covering, earlier), self._scores(slot, covering, self._weights)
        latest = self._weights[-fresh:]
        by_others = (latest * (covering[-fresh:] & ~slot != 0) - np.maximum(latest, 0)).sum(axis=0)
        return slot, after, _log_sum(after) - _log_sum(before) + by_others

    def select(self, chosen: Array, slot: Array, scores: Array) -> None:
        """Keep the chosen hypotheses, and finish the replacement that `assimilate` prepared."""
        self.table, self.lenient = self.table.take(chosen, axis=1), self.lenient[chosen]
        self._weights = self._weights.take(chosen, axis=1)
        self._fill(slot[chosen], scores[chosen])

    def losses(self) -> Array:
        """How much log-likelihood each clause costs the average hypothesis."""
        gained = self._weights * (self.clauses.covering(self.table) != 0)
        losses: Array = (np.maximum(self._weights, 0) - gained).mean(axis=1)
        return losses

    def reshape(self, column: int) -> None:
        """Redraw one exception's condition on a column, from among all values, sets or ranges."""
        layout, prior = self.layout, self.prior
        span, mention = layout.spans[column], layout.mention_rows[column]
        slot = self._pick_slot(vacant=False)
        gains = self._weights * (self.clauses.covering(self.table) & ~slot == 0)
        exception = self.table & slot != 0
        exception[span] = exception[mention] = False
        silent = (gains * self.clauses.covering(exception)).sum(axis=0) + np.log(1 - prior.mention[column])
        silent[~exception[layout.mentions].any(axis=0)] = _NEVER
        exception[mention] = True
        gains *= self.clauses.covering(exception)
        rows = self.clauses.rows[:, column]
        by_value = gains.T @ (rows[:, None] == np.arange(span.start, span.stop))
        silent -= gains.T @ (rows == layout.blank) + np.log(prior.mention[column])
        redraw = self._range if column in layout.scales else self._subset
        holds, dropped, allowed = redraw(by_value, silent)
        slot *= allowed
        kept = slot * ~dropped
        self.table[span] = self.table[span] & ~slot | ~holds.T * kept
        self.table[mention] = self.table[mention] & ~slot | kept

    def _range(self, by_value: Array, silent: Array) -> tuple[Array, Array, Array | bool]:
        """For each hypothesis: the values held, whether the condition goes instead, and whether to move."""
        ranges, log_prior = _ranges()
        scores = by_value @ ranges.T + log_prior
        scores[:, 0] = silent
        picked = self._pick(scores)
        return ranges[picked] > 0, picked == 0, True

    def _subset(self, by_value: Array, silent: Array) -> tuple[Array, Array, Array | bool]:
        """The same for listed values. Each adds a term of its own, so all sets are summed over at once."""
        size, share = by_value.shape[1], self.prior.set_share
        inside = DENSITIES[:, None, None] * np.exp(np.clip(by_value, -_LARGE, _LARGE))
        either = inside + (1 - DENSITIES[:, None, None])
        sets = np.log(either).sum(axis=2).T + np.maximum(by_value - _LARGE, 0).sum(axis=1)[:, None]
        sets += np.log(share) + _log_set_prior(size)
        picked = self._pick(np.column_stack([by_value + np.log((1 - share) / size), silent, sets]))
        density = np.maximum(picked - size - 1, 0)
        members = self.rng.random(by_value.shape, dtype=np.float32) < (inside / either)[density, _EVERYONE]
        holds = np.where(picked[:, None] <= size, picked[:, None] == np.arange(size), members)
        held = holds.sum(axis=1)
        return holds, picked == size, (picked <= size) | ((held > 1) & (held < size))

    def _pick_slot(self, vacant: bool) -> Array:
        """For each hypothesis, the bit of one of its exceptions or, if `vacant`, perhaps of a free slot."""
        used = self.table[self.layout.used]
        eligible = used | (used + 1) if vacant else used
        place = (self.rng.random(POPULATION) * np.bitwise_count(eligible)).astype(np.intp)
        slot: Array = _set_bits()[eligible, place]
        return slot

    def _scores(self, slot: Array, covering: Array, weights: Array) -> Array:
        """The log-posterior of each filling of the slot: nothing, what is there now, then the candidates."""
        gains = weights * (covering & ~slot == 0)
        scores: Array = gains.T @ self._covers + self._importance
        current = self.table & slot != 0
        staying = (gains * (covering != 0)).sum(axis=0) + self.prior.log_importance(current, self._anchor)
        scores[:, 0] = self._log_vacancy[np.bitwise_count(self.table[self.layout.used] & ~slot)]
        scores[:, 1] = np.where(current[self.layout.used], staying, _NEVER)
        return scores

    def _fill(self, slot: Array, scores: Array) -> None:
        picked = self._pick(scores)
        slot = slot * (picked != 1)
        self.table = self.table & ~slot | self._candidates.take(picked, axis=1) * slot

    def _pick(self, scores: Array) -> Array:
        """A draw from the softmax of each line, by the Gumbel-max trick."""
        noise = _gumbel()
        start = int(self.rng.random() * (len(noise) - scores.size))
        picked: Array = (scores + noise[start : start + scores.size].reshape(scores.shape)).argmax(axis=1)
        return picked


@cache
def _set_bits() -> Array:
    """For each set of slots, its bits from the lowest up, and then zeros."""
    left = np.arange(2**SLOTS, dtype=np.uint16)
    bits = np.empty((len(left), SLOTS), dtype=np.uint16)
    for place in range(SLOTS):
        bits[:, place] = left & -left
        left &= left - 1
    return bits


@cache
def _gumbel() -> Array:
    """Precomputed Gumbel noise. A slice at a random offset is several times quicker than fresh draws."""
    return np.random.default_rng(0).gumbel(size=1024 * POPULATION).astype(np.float32)


@cache
def _ranges() -> tuple[Array, Array]:
    """Every run of bins, after a first line that stands for no condition, and the log of their chances."""
    low, high = (np.append(0, ends) for ends in np.triu_indices(BINS))
    bounded = (1 - OPEN_END) / BINS
    chances = np.where(low == 0, OPEN_END, bounded) * np.where(high == BINS - 1, OPEN_END, bounded)
    chances[(low == 0) & (high == BINS - 1)] = bounded
    bins = np.arange(BINS)
    ranges = (low[:, None] <= bins) & (bins <= high[:, None])
    return ranges.astype(np.float32), np.log(chances / chances.sum()).astype(np.float32)


@cache
def _log_set_prior(size: int) -> Array:
    """Each density's share, raised to make up for the draws that hold all values, one or none."""
    if size < 3:
        return np.full(len(DENSITIES), _NEVER)
    proper = 1 - DENSITIES**size - (1 - DENSITIES) ** (size - 1) * (1 + (size - 1) * DENSITIES)
    shares: Array = -np.log(proper * len(DENSITIES))
    return shares


def _log_sum(scores: Array) -> Array:
    top = scores.max(axis=1)
    total: Array = top + np.log(np.exp(np.maximum(scores - top[:, None], -50)).sum(axis=1))
    return total
