"""Turns dialogues into beliefs about every provider's policy, stock and noise."""

from collections.abc import Sequence
from math import log

import numpy as np

from sutler.agents.seeker.strategies.bayes import clauses
from sutler.agents.seeker.strategies.bayes.availability import AvailabilityModel
from sutler.agents.seeker.strategies.bayes.encoding import EncodedEncounter
from sutler.agents.seeker.strategies.bayes.hypotheses import permitting
from sutler.agents.seeker.strategies.bayes.layout import UNKNOWN, Array, Layout, Point
from sutler.agents.seeker.strategies.bayes.noise import NoiseModel
from sutler.agents.seeker.strategies.bayes.planning import Outlook
from sutler.agents.seeker.strategies.bayes.prior import Prior
from sutler.agents.seeker.strategies.bayes.provider_model import Finding, Priors, ProviderModel
from sutler.agents.seeker.strategies.bayes.substitutes import SubstituteModel
from sutler.agents.seeker.strategy import Encounter, Setting

FIRST_CHANGES = 0.1
"""The changes of policy expected in a coalition's first thousand dialogues."""
ORDER_WEIGHT = 4.0
"""What it costs a hypothesis that a provider skips an attribute which matters, and asks a later one."""
_REFUSED_AT_ONCE = 0.8
"""The share of refusals by policy that come with no question."""


class Model:
    def __init__(self, setting: Setting, rng: np.random.Generator) -> None:
        self.rng = rng
        self.layout = Layout(setting)
        self.providers = {name: index for index, name in enumerate(setting.providers)}
        self.resources = {name: index for index, name in enumerate(setting.resources)}
        self.priors = Priors(Prior(self.layout, False, rng), Prior(self.layout, True, rng))
        self.provider_models = [ProviderModel(self.priors, len(self.resources)) for _ in self.providers]
        self.availability = AvailabilityModel(len(self.providers), len(self.resources))
        self.noise = NoiseModel(len(self.providers), len(self.layout.attributes))
        self.substitutes = SubstituteModel(setting)
        self.clock = 0
        self.last_asked = np.zeros((len(self.resources), len(self.providers)))
        self.changes = 0

    def outlook(self, resource: int, point: Point, providers: Sequence[int]) -> Outlook:
        mixtures = [self.provider_models[provider].mixture(resource) for provider in providers]
        return Outlook(self.layout, self.layout.rows(np.array(point)), mixtures)

    def staleness(self, resource: int, providers: Array) -> Array:
        """The chance that each policy has changed since it was last heard from."""
        hazard = (self.changes + FIRST_CHANGES) / (len(self.providers) * (self.clock + 1000))
        stale: Array = -np.expm1(hazard * (self.last_asked[resource, providers] - self.clock))
        return stale

    def learn(self, encounter: Encounter) -> None:
        provider = self.providers[encounter.provider]
        self.digest(provider)
        self._infer(provider, self._findings(encounter))

    def hear(self, lesson: Encounter) -> None:
        """What it says of stock counts at once, and what it says of policy at the next `digest`."""
        self.provider_models[self.providers[lesson.provider]].heard += self._findings(lesson)

    def digest(self, provider: int) -> None:
        provider_model = self.provider_models[provider]
        if findings := list(provider_model.heard):
            provider_model.heard.clear()
            if len(findings) == 1:
                self._infer(provider, findings)
            else:
                provider_model.learn_together(findings, self.rng)

    def _findings(self, encounter: Encounter) -> list[Finding]:
        self.layout.see(encounter.quantity, encounter.facts)
        self.follow_scales()
        dialogue = self.read(encounter)
        return self.evidence(dialogue, self.count_stock(dialogue, self._update_noise(dialogue)))

    def _infer(self, provider: int, findings: list[Finding]) -> None:
        for subject, fresh in findings:
            if self.provider_models[provider].learn(subject, fresh, self.rng):
                self.changes += 1
                self.availability.doubt(provider)
        self._weigh_structures(self.provider_models[provider])

    def tick(self) -> None:
        self.clock += 1
        self.availability.tick()

    def _weigh_structures(self, provider_model: ProviderModel) -> None:
        if provider_model.spanning:
            shares = [
                other.spanning_share
                for other in self.provider_models
                if other is not provider_model and any(other.dialogues)
            ]
            spanning = sum(shares)
            provider_model.weigh_structures(log((spanning + 0.5) / (len(shares) - spanning + 0.5)))
            for other in self.provider_models:
                if not any(other.dialogues):
                    other.spanning_share = (spanning + 0.5) / (len(shares) + 1)

    def follow_scales(self) -> None:
        ancestors = self.layout.recut()
        if ancestors is None:
            return
        for provider_model in self.provider_models:
            for posterior in provider_model.posteriors():
                if posterior.own:
                    posterior.own = posterior.own._replace(table=posterior.own.table[ancestors])

    def encode(self, encounter: Encounter) -> EncodedEncounter:
        return EncodedEncounter(self.layout, encounter, self.providers[encounter.provider], self.resources)

    def read(self, encounter: Encounter) -> EncodedEncounter:
        """Put an encounter in the layout's terms, and do the bookkeeping that needs no inference."""
        self.tick()
        dialogue = self.encode(encounter)
        self.last_asked[dialogue.resource, dialogue.provider] = self.clock
        if encounter.ending in ("refuse", "alternative") and not dialogue.short:
            self.substitutes.observe(dialogue.resource, dialogue.provider, encounter.offered)
        if dialogue.asked != sorted(dialogue.asked):
            self.noise.orderly[dialogue.provider] = False
        return dialogue

    def _update_noise(self, dialogue: EncodedEncounter) -> float:
        """Compare the moves with what the rules foretold. The result is the chance that they permitted."""
        provider, attributes = dialogue.provider, len(self.layout.attributes)
        rows = self.layout.complete(dialogue.point, self.rng)
        permitted: float = permitting(
            self.provider_models[provider].mixture(dialogue.resource), self.layout, rows[None]
        ).item()
        if dialogue.permitted is not None:
            self.noise.see_decision(permitted if dialogue.permitted else 1 - permitted)
        chances = {}
        if any(self.noise.suspects(provider, column) for column in dialogue.asked):
            plan = np.array(dialogue.stages[0][:attributes]) != UNKNOWN
            outlook = self.outlook(dialogue.resource, dialogue.point, [provider])
            foretold = outlook.forecast(plan[None, None], np.ones((1, attributes))).asked[0, 0]
            chances = {column: float(foretold[column]) for column in dialogue.asked}
        self.noise.see_questions(provider, chances, dialogue.skipped)
        return permitted

    def count_stock(self, dialogue: EncodedEncounter, permitted: float) -> float:
        """Update availability. The result is what it was thought to be, where the dialogue leaves it open."""
        provider, resource, available = dialogue.provider, dialogue.resource, 1.0
        if dialogue.present is None:
            available = float(self.availability.available(resource, provider)[0])
            self.availability.observe(
                resource, provider, max(1 - permitted, self.noise.slip) * _REFUSED_AT_ONCE, 1
            )
        else:
            self.availability.observe(resource, provider, dialogue.present, not dialogue.present)
        if dialogue.permitted:
            self.availability.take(resource, provider, dialogue.short)
        if dialogue.substitute is not None:
            self.availability.observe(dialogue.substitute, provider, 1, 0)
        return available

    def evidence(self, dialogue: EncodedEncounter, available: float) -> list[Finding]:
        """What the dialogue says of the policy, by resource."""
        if not dialogue.legible:
            return []
        noise, provider, final = self.noise, dialogue.provider, dialogue.stages[-1]
        fresh: clauses.Weighted = []
        for column, point in zip(dialogue.asked, dialogue.stages, strict=False):
            weight = noise.question_weight(provider, column)
            if weight > 0.1:
                fresh += clauses.asked(point, column, weight, ORDER_WEIGHT * noise.orderly[provider])
                fresh += clauses.undecided(point, weight) if column == dialogue.asked[-1] else []
        if dialogue.permitted is not None:
            fresh += clauses.decided(final, dialogue.permitted, noise.decision_weight())
        elif dialogue.present is None:
            fresh += clauses.decided(final, False, -log(1 - available * (1 - noise.slip)))
        found = [(dialogue.resource, fresh)] if fresh else []
        if dialogue.substitute is not None:
            offered = (*final[:-2], float(dialogue.offered_quantity), float(dialogue.substitute))
            found.append((dialogue.substitute, clauses.decided(offered, True, noise.decision_weight())))
        return found
