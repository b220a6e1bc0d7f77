"""Beliefs in plain words, each with its evidence.

The rules proposed are those of the most typical hypothesis, for the smallest quantity: a provider counts
quantity over all that an organisation holds, so a limit on it is a quota, of which `testimony` speaks.
A rule is *true* if it holds for nine in ten of the tasks that meet it, and its confidence is the weight of
the hypotheses under which it is, discounted while the evidence is thin. It is told only if the seeker's
own dialogues bear it out.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np

from sutler.agents.seeker.strategies.bayes.hypotheses import Hypotheses, Mixture, permitting
from sutler.agents.seeker.strategies.bayes.layout import MAX_LISTED, Array, Layout, Point
from sutler.agents.seeker.strategies.bayes.model import Model
from sutler.agents.seeker.strategies.bayes.testimony import Reading, Testimony
from sutler.agents.seeker.strategy import Belief, Beliefs, Encounter

MOSTLY = 0.9
WORTH_TELLING = 0.6
WITNESSES, AGREEMENT, LATEST = 2, 0.75, 20
"""A rule needs this many dialogues that went its way, and this share of the latest that met it."""
THIN = 0.4
"""If k of those n went its way, a confidence is multiplied by k / (n + THIN): 128 hypotheses miss much."""
RULES_TOLD = 6
"""For one resource."""
VALUES_TOLD = 6
TYPICAL_TASKS = 256
_PROBES = 256
_VERBS = {True: "permits", False: "refuses"}


class Scope(NamedTuple):
    """The tasks within one region and outside some others. A region is a truth value for each value's row."""

    within: Array
    outside: tuple[Array, ...] = ()

    def holds(self, layout: Layout, rows: Array) -> Array:
        """For each task. A fact that is missing meets only the lack of a condition."""

        def inside(region: Array) -> Array:
            anything = np.logical_and.reduceat(region, layout.starts)
            met = np.where(rows == layout.blank, anything, region.take(rows, mode="clip"))
            return np.asarray(met.all(axis=1))

        held = inside(self.within)
        for region in self.outside:
            held &= ~inside(region)
        return held


class Statement(NamedTuple):
    """A belief, and if it is about policy, what it claims: that the tasks in scope are permitted, or not."""

    belief: Belief
    scope: Scope | None = None
    permits: bool = False


class BeliefWriter:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._uniforms = np.random.default_rng(0).random((_PROBES, model.layout.width))
        self._testimony: dict[str, dict[str, Testimony]] = defaultdict(lambda: defaultdict(Testimony))
        self._tasks: dict[Point, None] = {}
        """The latest different sets of facts. Counting dialogues would favour hard tasks."""
        self._told: dict[tuple[str, str], tuple[int, list[Statement]]] = {}

    @property
    def layout(self) -> Layout:
        return self.model.layout

    def witness(self, encounter: Encounter) -> None:
        self._testimony[encounter.provider][encounter.resource].add(encounter)
        self._tasks[self.layout.point(encounter.resource, 1, encounter.facts)[:-1]] = None
        if len(self._tasks) > TYPICAL_TASKS:
            del self._tasks[next(iter(self._tasks))]

    def beliefs(self, provider: str) -> Beliefs:
        if provider not in self._testimony:
            return Beliefs()
        asks = {
            resource: tuple(name for name in self.layout.attributes if name in testimony.asked_for)
            for resource, testimony in self._testimony[provider].items()
            if testimony.asked_for.intersection(self.layout.attributes)
        }
        rules = tuple(statement.belief for statement in self.statements(provider))
        return Beliefs(rules, self._chances(self.model.providers[provider]), asks)

    def statements(self, provider: str) -> Iterator[Statement]:
        """By resource, each worded anew only after a dialogue about it."""
        for resource in self.model.resources:
            if testimony := self._testimony.get(provider, {}).get(resource):
                count, told = self._told.get((provider, resource), (0, []))
                if count != testimony.count:
                    told = list(self._word(provider, resource, testimony.read(self.model.encode)))
                    self._told[provider, resource] = testimony.count, told
                yield from told

    def _chances(self, provider: int) -> dict[str, float]:
        model, layout = self.model, self.layout
        tasks = layout.rows(np.array([(*task, 0.0) for task in self._tasks]))
        guesses = np.resize(self._probes(self._possible()), tasks.shape)
        tasks = np.where(tasks == layout.blank, guesses, tasks)
        tasks[:, layout.quantity] = guesses[:, layout.quantity]
        chances, slip = {}, model.noise.slip
        for name, resource in model.resources.items():
            tasks[:, -1] = layout.starts[-1] + resource % MAX_LISTED
            permitted = permitting(model.provider_models[provider].mixture(resource), layout, tasks).mean()
            available = model.availability.available(resource, provider)[0]
            chances[name] = float(available * (slip + (1 - 2 * slip) * permitted))
        return chances

    def _word(self, name: str, resource: str, reading: Reading) -> Iterator[Statement]:
        provider, index = self.model.providers[name], self.model.resources[resource]
        provider_model = self.model.provider_models[provider]
        decisions = reading.decisions()
        if len(decisions) >= WITNESSES and not provider_model.separate[index].backlog:
            rough = provider_model.spanning and provider_model.spanning.backlog
            alone = [(provider_model.separate[index].hypotheses, 1.0)]
            rows = self.layout.rows(np.array([dialogue.point for dialogue, _ in decisions]))
            permitted = np.array([permitted for _, permitted in decisions])
            yield from self._rules(
                resource, alone if rough else provider_model.mixture(index), rows, permitted
            )
        supply = reading.supply(resource, min(self.model.availability.empty(index, provider), 0.99))
        if supply and (supply.kind == "unclear" or supply.confidence >= WORTH_TELLING):
            yield Statement(supply)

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

    def _rules(self, resource: str, mixture: Mixture, met: Array, permitted: Array) -> Iterator[Statement]:
        """`met` has the rows of the dialogues that bear on the rules, and `permitted` their decisions."""
        layout, possible = self.layout, self._possible()
        smallest = layout.starts[layout.quantity] + possible[layout.spans[layout.quantity]].argmax()
        possible[layout.starts[layout.quantity] :] = False
        possible[[smallest, layout.starts[-1] + self.model.resources[resource] % MAX_LISTED]] = True

        def weigh(text: str, scope: Scope, permits: bool) -> Statement | None:
            agreed = permitted[scope.holds(layout, met)][-LATEST:] == permits
            agreeing, probes = int(agreed.sum()), self._probes(scope.within & possible)
            probes = probes[scope.holds(layout, probes)]
            if agreeing < max(WITNESSES, AGREEMENT * len(agreed)) or not len(probes):
                return None
            true = sum(
                share * part.weights @ ((part.permit(layout, probes) == permits).mean(axis=0) >= MOSTLY)
                for part, share in mixture
            )
            confidence = float(true) * agreeing / (len(agreed) + THIN)
            belief = Belief(resource, text, confidence, "policy", agreeing, len(agreed))
            return Statement(belief, scope, permits) if confidence >= WORTH_TELLING else None

        anywhere = self._probes(possible)
        chances = permitting(mixture, layout, anywhere)
        hypotheses, _ = max(mixture, key=lambda part: part[1])
        typical = self._typical(hypotheses, anywhere, chances)
        lenient = bool(hypotheses.lenient[typical])
        regions = ~hypotheses.exceptions(layout, np.array([typical]))[: layout.first_mention].T & possible
        told: list[Array] = []
        doubted = np.zeros(layout.width, dtype=bool)
        for region in sorted(regions, key=lambda region: -region.sum()):
            if len(told) == RULES_TOLD - 1 or any((region <= wider).all() for wider in told):
                continue
            if not np.logical_or.reduceat(region, layout.starts).all() or (region == possible).all():
                continue
            scope = Scope(self._widened(region, possible))
            if statement := weigh(_sentence(layout, not lenient, region, possible), scope, not lenient):
                told.append(scope.within)
                yield statement
            else:
                doubted |= np.logical_or.reduceat(region != possible, layout.starts)
        rest = Scope(np.ones_like(possible), tuple(told))
        for permits in (True, False):
            text = f"otherwise {_VERBS[permits]}" if told else f"{_VERBS[permits]} most requests"
            if statement := weigh(text, rest, permits):
                yield statement
                return
        # A seeker avoids what was refused, so a rule may have witnesses only on its other side.
        for column in np.flatnonzero(doubted):
            region = self._witnessed(int(column), met[permitted == lenient], possible)
            if region[layout.spans[column]].any() and (region != possible).any():
                text = "otherwise " * bool(told) + _sentence(layout, lenient, region, possible)
                if statement := weigh(text, Scope(self._widened(region, possible), tuple(told)), lenient):
                    yield statement
                    return

    def _witnessed(self, column: int, rows: Array, possible: Array) -> Array:
        """The region that holds just these tasks' values in one column: on a scale, their whole range."""
        span = self.layout.spans[column]
        held = np.isin(np.arange(span.start, span.stop), rows[:, column])
        if column in self.layout.scales:
            held = np.logical_or.accumulate(held) & np.logical_or.accumulate(held[::-1])[::-1]
        region = possible.copy()
        region[span] &= held
        return region

    def _widened(self, region: Array, possible: Array) -> Array:
        """With every value of the columns on which it sets no condition."""
        free = np.logical_and.reduceat(region == possible, self.layout.starts)
        widened: Array = region | free.repeat(self.layout.sizes)
        return widened

    def _typical(self, hypotheses: Hypotheses, tasks: Array, permitted: Array) -> int:
        """A likely hypothesis that agrees with the rest, with few exceptions."""
        distance = np.abs(hypotheses.permit(self.layout, tasks) - permitted[:, None]).mean(axis=0)
        length = np.bitwise_count(hypotheses.table[self.layout.used])
        return int((distance + 0.015 * length - 0.003 * np.log(hypotheses.weights + 1e-30)).argmin())


def _sentence(layout: Layout, permits: bool, region: Array, possible: Array) -> str:
    conditions = [
        f"{layout.names[column]} is {_condition(layout, column, region[span])}"
        for column, span in enumerate(layout.spans)
        if (region[span] != possible[span]).any()
    ]
    return f"{_VERBS[permits]} when {' and '.join(conditions)}"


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
