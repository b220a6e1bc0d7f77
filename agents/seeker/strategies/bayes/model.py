"""Turns dialogues into beliefs about every provider's policy, stock and manner."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from math import log

import numpy as np

from sutler.agents.seeker.strategies.bayes import clauses
from sutler.agents.seeker.strategies.bayes.dialogue import Dialogue
from sutler.agents.seeker.strategies.bayes.layout import RECENT_VALUES, UNKNOWN, Array, Layout, Point
from sutler.agents.seeker.strategies.bayes.manner import Manner
from sutler.agents.seeker.strategies.bayes.partner import GENTLE_GROWTH, Lesson, Partner, Priors
from sutler.agents.seeker.strategies.bayes.planning import Outlook
from sutler.agents.seeker.strategies.bayes.prior import Prior
from sutler.agents.seeker.strategies.bayes.salvage import Salvage
from sutler.agents.seeker.strategies.bayes.stock import Stock
from sutler.agents.seeker.strategy import Encounter, Setting

TYPICAL_TASKS = 32
RECALLED_ALIKE = 24
"""In catching up: the latest dialogues kept for each provider, resource, ending and set of revealed facts."""
RECALLED_FOR_STOCK = 10
FIRST_CHANGES = 0.1
"""The changes of policy expected in a coalition's first thousand dialogues."""
ORDER_WEIGHT = 4.0
"""What it costs a hypothesis that a provider skips an attribute which matters, and asks a later one."""
_REFUSED_AT_ONCE = 0.8
"""The share of refusals by policy that come with no question."""
_USUAL_QUESTION = 0.6
"""The chance that rules call for a question, for want of a forecast."""


class Model:
    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self.rng = rng
        self.layout = Layout(setting)
        self.providers = {name: index for index, name in enumerate(setting.providers)}
        self.resources = {name: index for index, name in enumerate(setting.resources)}
        self.priors = Priors(Prior(self.layout, False, rng), Prior(self.layout, True, rng))
        self.partners = [Partner(self.priors, len(self.resources)) for _ in self.providers]
        self.stock = Stock(len(self.providers), len(self.resources))
        self.manner = Manner(len(self.providers), len(self.layout.attributes))
        self.salvage = Salvage(setting)
        self.recent: deque[Point] = deque(maxlen=TYPICAL_TASKS)
        self.clock = 0
        self.last_asked = np.zeros((len(self.resources), len(self.providers)))
        self.changes = 0

    def outlook(self, resource: int, point: Point, providers: Sequence[int]) -> Outlook:
        mixtures = [self.partners[provider].mixture(resource) for provider in providers]
        return Outlook(self.layout, self.layout.rows(np.array(point)), mixtures)

    def staleness(self, resource: int, providers: Array) -> Array:
        """The chance that each policy has changed since it was last heard from."""
        hazard = (self.changes + FIRST_CHANGES) / (len(self.providers) * (self.clock + 1000))
        stale: Array = -np.expm1(hazard * (self.last_asked[resource, providers] - self.clock))
        return stale

    def learn(self, encounter: Encounter) -> None:
        self.layout.see(encounter.quantity, encounter.facts)
        self._follow_scales()
        dialogue = self._read(encounter)
        provider = dialogue.provider
        permitted = self._judge_manner(dialogue)
        available = self._count_stock(dialogue, permitted)
        for subject, fresh in self._evidence(dialogue, available):
            if self.partners[provider].learn(subject, fresh, self.rng):
                self.changes += 1
                self.stock.doubt(provider)
        self._weigh_accounts(self.partners[provider])

    def catch_up(self, encounters: Sequence[Encounter]) -> None:
        """Take in a long history far more quickly than `learn` would, and nearly as well."""
        for encounter in encounters[-RECENT_VALUES:]:
            self.layout.see(encounter.quantity, encounter.facts)
        self._follow_scales()
        to_come = Counter((encounter.provider, encounter.resource) for encounter in encounters)
        alike_to_come = Counter(map(_kind, encounters))
        histories = defaultdict(list)
        for encounter in encounters:
            pair, kind = (encounter.provider, encounter.resource), _kind(encounter)
            to_come[pair] -= 1
            alike_to_come[kind] -= 1
            if alike_to_come[kind] >= RECALLED_ALIKE:
                self._tick()
                continue
            dialogue = self._read(encounter)
            histories[dialogue.provider].append(dialogue)
            if to_come[pair] < RECALLED_FOR_STOCK:
                self._count_stock(dialogue, permitted=0.5)
        for provider, history in histories.items():
            self._guess_habits(provider, history)
        growth = GENTLE_GROWTH + len(to_come) / 150  # the more there is to catch up on, the more hurried
        for provider, history in histories.items():
            lessons = [lesson for dialogue in history for lesson in self._evidence(dialogue, available=0.5)]
            self.partners[provider].catch_up(lessons, growth, self.rng)

    def _guess_habits(self, provider: int, history: Sequence[Dialogue]) -> None:
        asked = {(column, dialogue.resource) for dialogue in history for column in dialogue.asked}
        resources = Counter(column for column, _ in sorted(asked))
        chances = {column: _USUAL_QUESTION**count for column, count in resources.items()}
        skipped = sorted({column for dialogue in history for column in dialogue.skipped})
        self.manner.see_questions(provider, chances, skipped)

    def _tick(self) -> None:
        self.clock += 1
        self.stock.tick()

    def _weigh_accounts(self, partner: Partner) -> None:
        if partner.spanning:
            shares = [
                other.spanning_share
                for other in self.partners
                if other is not partner and any(other.dialogues)
            ]
            spanning = sum(shares)
            partner.weigh_accounts(log((spanning + 0.5) / (len(shares) - spanning + 0.5)))
            for other in self.partners:
                if not any(other.dialogues):
                    other.spanning_share = (spanning + 0.5) / (len(shares) + 1)

    def _follow_scales(self) -> None:
        ancestors = self.layout.recut()
        if ancestors is None:
            return
        for partner in self.partners:
            for posterior in (*partner.separate, partner.spanning):
                if posterior and posterior.own:
                    posterior.own = posterior.own._replace(table=posterior.own.table[ancestors])

    def _read(self, encounter: Encounter) -> Dialogue:
        self._tick()
        dialogue = Dialogue(self.layout, encounter, self.providers[encounter.provider], self.resources)
        self.recent.append(dialogue.point)
        self.last_asked[dialogue.resource, dialogue.provider] = self.clock
        if encounter.ending in ("refuse", "alternative") and not dialogue.short:
            self.salvage.observe(dialogue.resource, dialogue.provider, encounter.offered)
        if dialogue.asked != sorted(dialogue.asked):
            self.manner.orderly[dialogue.provider] = False
        return dialogue

    def _judge_manner(self, dialogue: Dialogue) -> float:
        """Compare the moves with what the rules foretold. The result is the chance that they permitted."""
        provider, attributes = dialogue.provider, len(self.layout.attributes)
        outlook = self.outlook(dialogue.resource, dialogue.point, [provider])
        permitted = float(outlook.permitted[0])
        if dialogue.permitted is not None:
            self.manner.see_decision(permitted if dialogue.permitted else 1 - permitted)
        chances = {}
        if any(self.manner.habits[provider, column] > 1e-3 for column in dialogue.asked):
            plan = np.array(dialogue.stages[0][:attributes]) != UNKNOWN
            foretold = outlook.forecast(plan[None, None], np.ones((1, attributes))).asked[0, 0]
            chances = {column: float(foretold[column]) for column in dialogue.asked}
        self.manner.see_questions(provider, chances, dialogue.skipped)
        return permitted

    def _count_stock(self, dialogue: Dialogue, permitted: float) -> float:
        """Update availability. The result is what it was thought to be, where the dialogue leaves it open."""
        provider, resource, available = dialogue.provider, dialogue.resource, 1.0
        if dialogue.present is None:
            available = float(self.stock.available(resource, provider)[0])
            self.stock.observe(resource, provider, max(1 - permitted, self.manner.slip) * _REFUSED_AT_ONCE, 1)
        else:
            self.stock.observe(resource, provider, dialogue.present, not dialogue.present)
        if dialogue.permitted:
            self.stock.take(resource, provider, dialogue.short)
        if dialogue.substitute is not None:
            self.stock.observe(dialogue.substitute, provider, 1, 0)
        return available

    def _evidence(self, dialogue: Dialogue, available: float) -> list[Lesson]:
        """What the dialogue says of the policy, by resource."""
        if not dialogue.legible:
            return []
        manner, provider, final = self.manner, dialogue.provider, dialogue.stages[-1]
        fresh: clauses.Weighted = []
        for column, point in zip(dialogue.asked, dialogue.stages, strict=False):
            weight = manner.question_weight(provider, column)
            if weight > 0.1:
                fresh += clauses.asked(point, column, weight, ORDER_WEIGHT * manner.orderly[provider])
                fresh += clauses.undecided(point, weight) if column == dialogue.asked[-1] else []
        if dialogue.permitted is not None:
            fresh += clauses.decided(final, dialogue.permitted, manner.decision_weight())
        elif dialogue.present is None:
            fresh += clauses.decided(final, False, -log(1 - available * (1 - manner.slip)))
        found = [(dialogue.resource, fresh)] if fresh else []
        if dialogue.substitute is not None:
            offered = (*final[:-1], float(dialogue.substitute))
            found.append((dialogue.substitute, clauses.decided(offered, True, manner.decision_weight())))
        return found


def _kind(encounter: Encounter) -> Hashable:
    told = frozenset(encounter.volunteered + encounter.questions)
    return encounter.provider, encounter.resource, encounter.ending, told
