"""The three seekers of Emele et al., Section V. Each rebuilds its model after every hundred dialogues."""

from abc import abstractmethod
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable
from math import inf, sqrt
from random import Random

from sutler.agents.seeker.strategies.covering import LearnedRule, Row, cover
from sutler.agents.seeker.strategy import Belief, Beliefs, Choice, Encounter, Need, Option, Setting, Strategy
from sutler.protocols.tasks import Facts

REFIT_EVERY = 100
REMEMBERED = 1000
"""Dialogues kept for each provider, which bounds the time that a refit takes."""


class Periodic(Strategy):
    """Keeps each provider's dialogues, refits on them now and then, and weighs providers by Eqs. 3 and 4."""

    refit_every = REFIT_EVERY

    def __init__(self, setting: Setting, rng: Random) -> None:
        super().__init__(setting, rng)
        self.history: dict[str, deque[Encounter]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
        self.unfitted: list[str] = []
        self.fitted = False

    @abstractmethod
    def refit(self, provider: str) -> None:
        """Rebuild the model of one provider from its history."""

    @abstractmethod
    def weigh(self, need: Need, provider: str) -> Option:
        """What the model expects of asking this provider."""

    def choose(self, need: Need) -> Choice:
        options = tuple(self.weigh(need, provider) for provider in need.providers)
        top = max(option.utility for option in options)
        if top <= 0 and self.setting.abstain:
            return Choice(None, options)
        return Choice(self.rng.choice([option for option in options if option.utility == top]), options)

    def learn(self, encounter: Encounter) -> None:
        self.recall([encounter])

    def recall(self, encounters: Iterable[Encounter]) -> None:
        for encounter in encounters:
            self.history[encounter.provider].append(encounter)
            self.unfitted.append(encounter.provider)
        if len(self.unfitted) >= self.refit_every:
            for provider in dict.fromkeys(self.unfitted):
                self.refit(provider)
            self.unfitted.clear()
            self.fitted = True

    def option(
        self, need: Need, provider: str, chance: float, told: Iterable[str], volunteer: bool
    ) -> Option:
        """Eq. 3, for a dialogue that reveals the attributes in `told`."""
        costs, wanted = self.setting.costs[provider], set(told)
        names = tuple(name for name in self.setting.attributes if name in wanted and costs[name] < inf)
        cost = sum(costs[name] for name in names)
        offered = tuple(name for name in names if volunteer and name in need.facts)
        return Option(provider, offered, chance, cost, need.benefit * chance - cost)

    def row(self, resource: str, facts: Facts) -> Row:
        return (resource, *(facts.get(name) for name in self.setting.attributes))


class RulesAndUtility(Periodic):
    """RL+DT: learns rules, asks where expected utility is highest, and volunteers what was asked before."""

    volunteers = True

    def __init__(self, setting: Setting, rng: Random) -> None:
        super().__init__(setting, rng)
        self.rules: dict[str, list[LearnedRule]] = {}
        self.stocked: dict[str, Counter[tuple[str, bool]]] = {}
        self.required: dict[tuple[str, str], set[str]] = defaultdict(set)
        """λ of Definition 5, by provider and resource."""

    def refit(self, provider: str) -> None:
        examples: list[tuple[Row, Hashable]] = []
        stocked = self.stocked[provider] = Counter()
        for seen in self.history[provider]:
            self.required[provider, seen.resource].update(seen.questions)
            stocked[seen.resource, seen.cause != "unavailable"] += 1
            if seen.ending != "withheld" and seen.cause not in ("unavailable", "unanswered"):
                permitted = seen.ending == "grant" or seen.offered == seen.resource
                examples.append((self.row(seen.resource, seen.facts), permitted))
            if seen.offered is not None and seen.offered != seen.resource:
                stocked[seen.offered, True] += 1
                examples.append((self.row(seen.offered, seen.facts), True))
        self.rules[provider] = sorted(cover(examples), key=lambda rule: -rule.accuracy)

    def permits(self, need: Need, provider: str) -> float:
        """Pr(YesP), from the most accurate rule that matches."""
        row = self.row(need.resource, need.facts)
        for rule in self.rules.get(provider, ()):
            if rule.matches(row):
                return rule.accuracy if rule.label else 1 - rule.accuracy
        return 0.5

    def weigh(self, need: Need, provider: str) -> Option:
        stocked = self.stocked.get(provider, Counter())
        present, absent = stocked[need.resource, True], stocked[need.resource, False]
        chance = self.permits(need, provider) * (present + 1) / (present + absent + 2)  # Eq. 2
        return self.option(need, provider, chance, self.required[provider, need.resource], self.volunteers)

    def choose(self, need: Need) -> Choice:
        return self.choose_informed(need) if self.fitted else self.choose_blindly(need)

    def choose_informed(self, need: Need) -> Choice:
        return super().choose(need)

    def choose_blindly(self, need: Need) -> Choice:
        """The paper's random initial model: any provider, and each fact on the toss of a coin."""
        told = [name for name in self.setting.attributes if self.rng.random() < 0.5]
        pick = self.option(need, self.rng.choice(need.providers), 0.5, told, volunteer=True)
        return Choice(pick, (pick,))

    def beliefs(self, provider: str) -> Beliefs:
        names = ("resource", *self.setting.attributes)
        found = []
        for rule in self.rules.get(provider, ()):
            conditions = {names[column]: value for column, value in rule.conditions}
            resource = str(conditions.pop("resource", "anything"))
            when = " and ".join(f"{name} is {value}" for name, value in conditions.items())
            text = ("grants" if rule.label else "refuses") + (f" when {when}" if when else "")
            found.append(Belief(resource, text, rule.accuracy))
        return Beliefs(tuple(found[:20]))


class RulesAlone(RulesAndUtility):
    """RL−DT: any provider that the rules predict will grant, with nothing volunteered."""

    volunteers = False

    def choose_informed(self, need: Need) -> Choice:
        options = tuple(self.weigh(need, provider) for provider in need.providers)
        willing = [option for option in options if self.permits(need, option.provider) > 0.5]
        return Choice(self.rng.choice(willing or options), options)


class LookupTable(Periodic):
    """NL+DT: remembers what happened on exactly this task, and otherwise expects to reveal everything."""

    def __init__(self, setting: Setting, rng: Random) -> None:
        super().__init__(setting, rng)
        self.tables: dict[str, dict[Row, Encounter]] = {}

    def refit(self, provider: str) -> None:
        self.tables[provider] = {self.row(seen.resource, seen.facts): seen for seen in self.history[provider]}

    def weigh(self, need: Need, provider: str) -> Option:
        seen = self.tables.get(provider, {}).get(self.row(need.resource, need.facts))
        if seen is None:
            return self.option(need, provider, 0.5, self.setting.attributes, volunteer=False)
        told = seen.volunteered + seen.questions
        return self.option(need, provider, float(seen.ending == "grant"), told, volunteer=False)


class TunedCovering(RulesAndUtility):
    """RL+DT as a careful user would tune it: it refits at once, explores, and volunteers nothing."""

    refit_every = 1
    volunteers = False

    def choose(self, need: Need) -> Choice:
        options = tuple(self.weigh(need, provider) for provider in need.providers)

        def hope(option: Option) -> float:
            asked = self.stocked.get(option.provider, Counter())
            dialogues = asked[need.resource, True] + asked[need.resource, False]
            return option.utility + need.benefit * 0.5 / sqrt(1 + dialogues)

        pick = max(options, key=hope)
        return Choice(None if self.setting.abstain and hope(pick) <= 0 else pick, options)
