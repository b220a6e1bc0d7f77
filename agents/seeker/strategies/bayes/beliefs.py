"""Beliefs in plain words.

The rules told are those of the most typical hypothesis. A rule's confidence is the chance, over all the
hypotheses, that a task which meets it is decided as it says.
"""

from collections.abc import Iterator
from datetime import date

import numpy as np

from sutler.agents.seeker.strategies.bayes.hypotheses import Hypotheses, Mixture, permitting
from sutler.agents.seeker.strategies.bayes.layout import MAX_LISTED, Array, Layout
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategy import Belief, Beliefs

WORTH_TELLING = 0.7
RULES_TOLD = 6
"""For one resource."""
VALUES_TOLD = 6
_PROBES = 48


class BeliefWriter:
    def __init__(self, model: Model) -> None:
        self.model, self.layout = model, model.layout
        self._uniforms = np.random.default_rng(0).random((_PROBES, self.layout.width))
        self._told: dict[tuple[str, str], tuple[list[Array], list[Belief]]] = {}

    def beliefs(self, provider: str) -> Beliefs:
        model, index = self.model, self.model.providers[provider]
        provider_model = model.provider_models[index]
        if not model.last_asked[:, index].any():
            return Beliefs()
        tasks = self._typical_tasks()
        rules: list[Belief] = []
        chances = {}
        for name, resource in model.resources.items():
            mixture = provider_model.mixture(resource)
            tasks[:, -1] = self.layout.starts[-1] + resource % MAX_LISTED
            available = float(model.availability.available(resource, index)[0])
            chances[name] = available * float(permitting(mixture, self.layout, tasks).mean())
            if available < 1 - WORTH_TELLING:
                rules.append(Belief(name, "has none to give", 1 - available))
            if provider_model.dialogues[resource]:
                rules += self._current_rules(provider, name, mixture, tasks[0, -1])
        return Beliefs(tuple(rules), chances)

    def _current_rules(self, provider: str, resource: str, mixture: Mixture, row: int) -> list[Belief]:
        """Worded anew only when the hypotheses have been reweighed."""
        weights = [part.weights for part, _ in mixture]
        before, rules = self._told.get((provider, resource), ([], []))
        if list(map(id, before)) != list(map(id, weights)):
            rules = list(self._rules(resource, mixture, row))
            self._told[provider, resource] = weights, rules
        return rules

    def _typical_tasks(self) -> Array:
        rows = self.layout.rows(np.array(self.model.recent))
        return np.where(rows == self.layout.blank, self._probes(self._possible())[: len(rows)], rows)

    def _possible(self) -> Array:
        """The rows of all listed values, and of the bins in which some value has been seen."""
        layout = self.layout
        possible = np.ones(layout.first_mention, dtype=bool)
        for column, scale in layout.scales.items():
            possible[layout.spans[column]] = False
            possible[layout.starts[column] + scale.edges.searchsorted(list(scale.seen) or [0.0])] = True
        return possible

    def _probes(self, region: Array) -> Array:
        """The rows of some tasks that lie within a region."""
        held = np.flatnonzero(region)
        first = held.searchsorted(self.layout.starts)
        counts = np.add.reduceat(region, self.layout.starts, dtype=np.intp)
        probes: Array = held[first + (self._uniforms * counts).astype(np.intp)]
        return probes

    def _rules(self, resource: str, mixture: Mixture, resource_row: int) -> Iterator[Belief]:
        layout = self.layout
        possible = self._possible()
        possible[layout.spans[-1]] = False
        possible[resource_row] = True
        anywhere = self._probes(possible)
        permitted = permitting(mixture, self.layout, anywhere)
        hypotheses, _ = max(mixture, key=lambda part: part[1])
        typical = self._typical(hypotheses, anywhere, permitted)
        lenient = bool(hypotheses.lenient[typical])
        found: dict[str, float] = {}
        elsewhere = np.ones(_PROBES, dtype=bool)
        regions = ~hypotheses.exceptions(layout, np.array([typical]))[: layout.first_mention].T & possible
        told: list[Array] = []
        for region in sorted(regions, key=lambda region: -region.sum()):
            if len(told) == RULES_TOLD - 1 or any((region <= wider).all() for wider in told):
                continue
            if not np.logical_or.reduceat(region, layout.starts).all():
                continue
            confidence = abs(lenient - float(permitting(mixture, self.layout, self._probes(region)).mean()))
            if confidence >= WORTH_TELLING:
                told.append(region)
                found[_sentence(layout, not lenient, region, possible)] = confidence
                elsewhere &= ~region[anywhere].all(axis=1)
        if elsewhere.any():
            rest = float(permitted[elsewhere].mean())
            if max(rest, 1 - rest) >= WORTH_TELLING:
                verb = "grants" if rest > 0.5 else "refuses"
                found[f"otherwise {verb}" if found else f"{verb} most requests"] = max(rest, 1 - rest)
        return (Belief(resource, text, confidence) for text, confidence in found.items())

    def _typical(self, hypotheses: Hypotheses, tasks: Array, permitted: Array) -> int:
        """A likely hypothesis that agrees with the rest, with few exceptions."""
        distance = np.abs(hypotheses.permit(self.layout, tasks) - permitted[:, None]).mean(axis=0)
        length = np.bitwise_count(hypotheses.table[self.layout.used])
        return int((distance + 0.004 * length - 0.01 * np.log(hypotheses.weights + 1e-30)).argmin())


def _sentence(layout: Layout, grants: bool, region: Array, possible: Array) -> str:
    conditions = [
        f"{layout.names[column]} is {_condition(layout, column, region[span])}"
        for column, span in enumerate(layout.spans)
        if (region[span] != possible[span]).any()
    ]
    verb = "grants" if grants else "refuses"
    return f"{verb} when {' and '.join(conditions)}" if conditions else f"{verb} most requests"


def _condition(layout: Layout, column: int, held: Array) -> str:
    if scale := layout.scales.get(column):
        seen = np.array(sorted(scale.seen))
        inside = seen[held[scale.edges.searchsorted(seen)]]
        low, high = (
            date.fromordinal(int(end)).isoformat() if scale.dates else f"{end:.12g}"
            for end in inside[[0, -1]]
        )
        if inside[0] == seen[0]:
            return f"{high} or earlier" if scale.dates else f"at most {high}"
        if inside[-1] == seen[-1]:
            return f"{low} or later" if scale.dates else f"at least {low}"
        return low if low == high else f"from {low} to {high}"
    inverted = held.sum() > max(2, len(held) / 2)
    values = [
        value for index, value in enumerate(layout.values[column]) if held[index % MAX_LISTED] != inverted
    ]
    if len(values) > VALUES_TOLD:
        values[VALUES_TOLD - 1 :] = [f"{len(values) - VALUES_TOLD + 1} others"]
    listed = " or ".join(filter(None, [", ".join(values[:-1]), values[-1]]))
    return f"not {listed}" if inverted else listed
