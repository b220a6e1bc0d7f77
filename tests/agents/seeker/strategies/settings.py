"""Small coalitions in which a strategy meets real providers."""

from sutler.agents.coalition.public import Coalition, Limits, MemberEntry
from sutler.agents.files.attributes import Attribute
from sutler.agents.provider.conditions import read_condition
from sutler.agents.provider.config import ProviderConfig, Supply
from sutler.agents.provider.policy import Policy
from sutler.agents.provider.rules import Rule, scales
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.records import ENCOUNTERS, RESULTS
from sutler.agents.seeker.strategy import Setting
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.tasks import Task

RESOURCES = ("jeep", "boat", "tent", "pump")
LISTED = {"purpose": ("relief", "rescue", "survey", "press"), "place": ("vik", "hofn", "hella")}
ANYTHING = {"effect": "permit"}


class Operation:
    """A seeker with one attempt at each task, and providers given as lists of rules as people write them."""

    def __init__(self, providers, attributes=LISTED, costs=None, strategy="bayes", concurrency=1, seed=0):
        kinds = {
            name: Attribute(name, kind) if isinstance(kind, str) else Attribute(name, "choice", kind)
            for name, kind in attributes.items()
        }
        members = {name: MemberEntry("provider", name, f"{name}@localhost") for name in providers}
        members["us"] = MemberEntry("seeker", "us", "us@localhost")
        self.coalition = Coalition("test", RESOURCES, members, kinds, seed=seed, limits=Limits(rate=1e9))
        prices = {name: dict.fromkeys(kinds, 1.0) | (costs or {}).get(name, {}) for name in providers}
        values = {name: kind.values for name, kind in kinds.items()}
        self.setting = Setting(tuple(providers), RESOURCES, values, prices, {}, 2.0, abstain=False)
        files = {name: self.config(rules) for name, rules in providers.items()}
        files["us"] = SeekerConfig(self.setting, strategy, 1, concurrency, queue=False)
        self.network = InMemoryNetwork(self.coalition, files, now=0.0)
        self.journal = self.network.seeker("us").context.journal
        self.strategy = self.network.seeker("us").negotiator.learner.strategy
        self.tasks = 0

    def config(self, rules, availability=1.0, per=None):
        known = scales(self.coalition)
        read = [
            Rule(
                "",
                rule["effect"],
                {key: read_condition(rule[key], known[key], {}) for key in rule if key != "effect"},
            )
            for rule in rules
        ]
        stock = dict.fromkeys(RESOURCES, Supply("unlimited", availability, per))
        return ProviderConfig(Policy(self.coalition, read, {}), stock, explain=True)

    def change(self, provider, rules, **supply):
        self.network.cores[provider].configure(self.coalition, self.config(rules, **supply))

    def resource(self, needs):
        """The results of tasks given as (resource, facts) or (resource, facts, quantity)."""
        tasks = [
            Task(f"t{self.tasks + number}", resource, *(quantity or [1]), facts=facts)
            for number, (resource, facts, *quantity) in enumerate(needs)
        ]
        self.tasks += len(tasks)
        self.network.resource("us", tasks)
        return list(self.journal.records(RESULTS))[-len(tasks) :]

    def draw(self, rng, count, resources=("jeep",)):
        attributes = self.setting.attributes
        return [
            (rng.choice(resources), {name: rng.choice(values) for name, values in attributes.items()})
            for _ in range(count)
        ]

    @property
    def encounters(self):
        return list(self.journal.records(ENCOUNTERS))


def granted(results):
    return sum(result.outcome == "granted" for result in results) / len(results)
