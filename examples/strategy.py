"""A small strategy to start from: a bandit that ignores a task's facts.

Try it with `sutler study resourcing --strategy sutler.examples.strategy:Bandit --strategy bayes`, or put
`strategy = "sutler.examples.strategy:Bandit"` in a seeker's file.
"""

from collections import Counter
from random import Random

from sutler import Choice, Encounter, Need, Option, Setting, Strategy


class Bandit(Strategy):
    """Thompson sampling on how often each provider has granted each resource. It volunteers nothing."""

    def __init__(self, setting: Setting, rng: Random, prior: float = 1.0) -> None:
        """`Bandit(prior=5)` starts as if from five grants and five failures."""
        super().__init__(setting, rng)
        self.prior = prior
        self.outcomes: Counter[tuple[str, str, bool]] = Counter()

    def choose(self, need: Need) -> Choice:
        options, draws = [], []
        for provider in need.providers:
            grants = self.prior + self.outcomes[provider, need.resource, True]
            failures = self.prior + self.outcomes[provider, need.resource, False]
            chance = grants / (grants + failures)
            options.append(Option(provider, (), chance, cost=0.0, utility=need.benefit * chance))
            draws.append(self.rng.betavariate(grants, failures))
        return Choice(options[draws.index(max(draws))], tuple(options))

    def learn(self, encounter: Encounter) -> None:
        self.outcomes[encounter.provider, encounter.resource, encounter.ending == "grant"] += 1
