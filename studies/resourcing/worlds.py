"""The study's worlds. A seed decides their policies, stock, costs and tasks, whatever the strategy."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random

from sutler.agents.coalition.public import Coalition, Limits, MemberEntry
from sutler.agents.files.attributes import Attribute
from sutler.agents.provider.config import ProviderConfig, Supply
from sutler.agents.provider.rules import Rule
from sutler.agents.seeker.strategy import Setting
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from sutler.studies.resourcing import policies
from sutler.studies.resourcing.policies import Sizes, StudyPolicy

SEEKER = "seeker"
MESSAGE_COST = 2.0
SUBSTITUTE_SHARE = 0.5


def _mostly_stocked(rng: Random) -> float:
    return rng.uniform(0.95, 1) if rng.random() < 0.8 else 0.05


def _always(rng: Random) -> float:
    return 1.0


def _scarce(rng: Random) -> float:
    return rng.uniform(0.05, 0.6)


@dataclass(frozen=True)
class Recipe:
    """How to make a world. The defaults are our reading of the paper's."""

    providers: int = 4
    sizes: Sizes = field(default_factory=lambda: {"resource": 5, "purpose": 5, "location": 5, "day": 3})
    rules: Callable[[Sizes, Random], Iterable[Rule]] = partial(policies.exceptions, count=2)  # noqa: RUF009
    availability: Callable[[Random], float] = _mostly_stocked
    explain: bool = True
    slips: float = 0.0
    nosy: bool = False
    changes: bool = False
    """Whether every policy is drawn anew halfway through."""
    largest: int = 1
    """The most units that a task asks for."""
    units: tuple[int, int] | None = None
    """The range of each opening stock. None is unlimited."""
    quota: tuple[int, int] | None = None
    """The range of the quota that half of the providers' resources have."""


RECIPES = {
    "paper": Recipe(),
    "silent": Recipe(explain=False),
    "changing": Recipe(changes=True),
    "noisy": Recipe(slips=0.1),
    "scarce": Recipe(availability=_scarce),
    "tree": Recipe(rules=policies.tree),
    "handbook": Recipe(8, {"resource": 10, "purpose": 8, "location": 12, "day": 7}, policies.handbook),
    "nosy": Recipe(nosy=True),
    "large": Recipe(
        20, {"resource": 20, "purpose": 20, "location": 20, "day": 7}, partial(policies.exceptions, count=8)
    ),
}
CAR = "car"
_RUNNING_OUT = Recipe(availability=_always, largest=10, units=(20, 150))
RUNNING_OUT = {
    "finite": _RUNNING_OUT,
    "capped": replace(_RUNNING_OUT, units=None, quota=(10, 80)),
    "silent-finite-capped": replace(_RUNNING_OUT, quota=(10, 80), explain=False),
}
"""Worlds for scoring beliefs. They have no regret, since the omniscient seeker doesn't plan for stock."""


def find_recipe(name: str, car: Path | None = None) -> Recipe:
    if name == CAR:
        if car is None:
            raise BadInput("the car world needs --car FILE, a copy of UCI's Car Evaluation data")
        table = policies.read_table(car)
        return replace(RECIPES["paper"], sizes=table.sizes, rules=table.rules)
    if name not in RECIPES:
        raise BadInput(
            f"unknown world {name!r}: use {', '.join(RECIPES)}, {CAR}, all or a coalition's folder"
        )
    return RECIPES[name]


@dataclass(frozen=True)
class Era:
    """A stretch of tasks during which no policy changes."""

    policies: Mapping[str, StudyPolicy]
    tasks: list[Task]


class World:
    def __init__(self, recipe: Recipe, seed: int, tasks: int) -> None:
        rng = Random(f"world/{seed}")
        values = {
            name: tuple(f"{name}-{index + 1}" for index in range(size)) for name, size in recipe.sizes.items()
        }
        resources = values.pop("resource")
        providers = tuple(f"provider-{index + 1}" for index in range(recipe.providers))
        members = {name: MemberEntry("provider", name, f"{name}@localhost") for name in providers}
        members[SEEKER] = MemberEntry("seeker", SEEKER, f"{SEEKER}@localhost")
        attributes = {name: Attribute(name, "choice", listed) for name, listed in values.items()}
        self.recipe = recipe
        self.coalition = Coalition(
            "study", resources, members, attributes, seed=seed, limits=Limits(rate=1e9)
        )
        self.stock = {
            name: {
                resource: Supply(
                    rng.randint(*recipe.units) if recipe.units else "unlimited", recipe.availability(rng)
                )
                for resource in resources
            }
            for name in providers
        }
        costs = {name: {attribute: rng.uniform(0, 10) for attribute in values} for name in providers}
        substitutes = {
            resource: {rng.choice([other for other in resources if other != resource]): SUBSTITUTE_SHARE}
            for resource in resources
        }
        self.setting = Setting(providers, resources, values, costs, substitutes, MESSAGE_COST, abstain=True)
        first = self._policies(rng)
        plan = [self.task(number, rng) for number in range(tasks)]
        self.eras = [Era(first, plan)]
        if recipe.changes:
            self.eras = [Era(first, plan[: tasks // 2]), Era(self._policies(rng), plan[tasks // 2 :])]

    def _policies(self, rng: Random) -> dict[str, StudyPolicy]:
        recipe = self.recipe
        return {
            name: StudyPolicy(
                self.coalition,
                [*recipe.rules(recipe.sizes, rng), *self._quotas(rng)],
                recipe.slips,
                recipe.nosy,
            )
            for name in self.setting.providers
        }

    def _quotas(self, rng: Random) -> Iterator[Rule]:
        for resource in range(len(self.setting.resources)):
            if self.recipe.quota and rng.random() < 0.5:
                beyond = (rng.randint(*self.recipe.quota) + 1, math.inf)
                yield Rule("", "forbid", {"resource": ((resource, resource + 1),), "quantity": (beyond,)})

    def task(self, number: int, rng: Random) -> Task:
        facts = {name: rng.choice(values) for name, values in self.setting.attributes.items()}
        quantity = rng.randint(1, self.recipe.largest) if self.recipe.largest > 1 else 1
        return Task(
            f"t{number + 1}", rng.choice(self.setting.resources), quantity, rng.uniform(50, 100), dict(facts)
        )

    def provider_files(self, era: Era) -> dict[str, ProviderConfig]:
        """Each call restarts the providers' own luck, so that every strategy meets the same."""
        for name, policy in era.policies.items():
            policy.luck = Random(f"luck/{self.coalition.seed}/{name}")
        return {
            name: ProviderConfig(policy, self.stock[name], self.recipe.explain)
            for name, policy in era.policies.items()
        }
