"""Relief operations with finite stock: who holds what, who may have it, and what is needed where.

A world is plain data, so that the planner and the contract net can read what the agents keep private.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sutler.protocols.tasks import Priority, Task
from sutler.studies.runs import write_csv

WORTH: dict[Priority, int] = {"urgent": 9, "routine": 3, "low": 1}
"""Of one unit."""
PRIORITY_ODDS = (2, 5, 3)
RESOURCES = ("tents", "blankets", "buckets")
PURPOSES = ("shelter", "medical", "water", "school", "repair", "survey")
DISTRICTS = 12
CAP = 0.35
"""The part of an item that a depot with caps gives to any one organisation."""


@dataclass(frozen=True)
class Conditions:
    demand: float = 1.0
    """Over supply, for each resource."""
    caps: bool = False
    waves: int = 1
    give_way: str = "never"
    depots: int = 16
    seekers: int = 4
    tasks: int = 150


@dataclass(frozen=True)
class Depot:
    stock: dict[str, int]
    hours: dict[str, float]
    """To each district."""
    purposes: list[str]
    districts: list[str]
    seekers: list[str]
    """Each seeker is an organisation of its own, with the same name."""
    capped: bool

    def cap(self, resource: str) -> int:
        return math.floor(self.stock[resource] * (CAP if self.capped else 1))

    def permits(self, seeker: str, task: Task) -> bool:
        return (
            task.resource in self.stock
            and seeker in self.seekers
            and task.facts["purpose"] in self.purposes
            and task.facts["district"] in self.districts
        )

    def hours_to(self, task: Task) -> float:
        return self.hours[str(task.facts["district"])]

    def lines(self) -> list[str]:
        """Its private file."""
        lines = ["[stock]", *(f"{resource} = {count}" for resource, count in self.stock.items())]
        for resource in self.stock if self.seekers else ():
            lines += ["[[rules]]", f'name = "{resource}"', 'effect = "permit"', f'resource = "{resource}"']
            lines += [f"organisation = {json.dumps(self.seekers)}", f"purpose = {json.dumps(self.purposes)}"]
            lines.append(f"district = {json.dumps(self.districts)}")
            lines += [f"quantity = {{ max = {self.cap(resource)} }}"] * self.capped
        return lines


@dataclass(frozen=True)
class World:
    seed: int
    depots: dict[str, Depot]
    seekers: list[str]
    waves: list[list[tuple[str, Task]]]
    """Each task with its seeker. A wave arrives at once, when the one before has settled."""
    give_way: str

    @property
    def tasks(self) -> list[tuple[str, Task]]:
        return [each for wave in self.waves for each in wave]

    def write(self, folder: Path, seeker_lines: Sequence[str], offers: bool = False) -> None:
        """As a user's coalition, with a travel table in hours.csv."""
        (folder / "members").mkdir(parents=True, exist_ok=True)
        resources = list(dict.fromkeys(item for depot in self.depots.values() for item in depot.stock))
        districts = list(next(iter(self.depots.values())).hours)
        lines = ['name = "operation"', f"seed = {self.seed}", f"resources = {json.dumps(resources)}"]
        lines += ["[attributes]", f"purpose = {json.dumps(PURPOSES)}", f"district = {json.dumps(districts)}"]
        lines.append("[members]")
        for name in self.seekers:
            lines.append(f'{name} = {{ role = "seeker", organisation = "{name}" }}')
            (folder / "members" / f"{name}.toml").write_text("\n".join(seeker_lines))
        for name, depot in self.depots.items():
            listed = f", offers = {json.dumps(list(depot.stock))}" * offers
            lines.append(f'{name} = {{ role = "provider", organisation = "{name}"{listed} }}')
            (folder / "members" / f"{name}.toml").write_text("\n".join(depot.lines()))
        (folder / "coalition.toml").write_text("\n".join(lines))
        rows = [(name, *each) for name, depot in self.depots.items() for each in depot.hours.items()]
        write_csv(folder / "hours.csv", ["provider", "district", "hours"], rows)


def random_world(conditions: Conditions, seed: int) -> World:
    """Depots and districts lie on a square of 10 by 10 hours. Stocks and tasks are of log-normal size."""
    rng = Random(f"allocation/{seed}")
    places = {f"district-{number}": (rng.uniform(0, 10), rng.uniform(0, 10)) for number in range(DISTRICTS)}
    stocks, hours = {}, {}
    for number in range(conditions.depots):
        name, site = f"depot-{number}", (rng.uniform(0, 10), rng.uniform(0, 10))
        hours[name] = {district: round(math.dist(site, place), 2) for district, place in places.items()}
        items = [item for item in RESOURCES if rng.random() < 0.75] or [rng.choice(RESOURCES)]
        typical = 50 * conditions.tasks / conditions.depots
        stocks[name] = {item: 10 + round(typical * rng.lognormvariate(0, 0.7)) for item in items}
    supply = {item: sum(stock.get(item, 0) for stock in stocks.values()) for item in RESOURCES}
    kinds = [(item, rng.choice(list(places))) for item in rng.choices(RESOURCES, k=conditions.tasks)]
    needs = [
        need
        for item, count in supply.items()
        if count
        for need in split_need(rng, conditions.demand * count, [kind for kind in kinds if kind[0] == item])
    ]
    return populate(rng, seed, conditions, stocks, hours, needs)


def split_need(rng: Random, units: float, kinds: Sequence[tuple[str, str]]) -> list[tuple[str, str, int]]:
    """A resource, a district and a quantity for each of `kinds`, so that they add up to about `units`."""
    sizes = [rng.lognormvariate(0, 0.9) for _ in kinds]
    scale = units / (sum(sizes) or 1)
    return [(*kind, max(1, round(size * scale))) for kind, size in zip(kinds, sizes, strict=True)]


def populate(
    rng: Random,
    seed: int,
    conditions: Conditions,
    stocks: Mapping[str, dict[str, int]],
    hours: Mapping[str, dict[str, float]],
    needs: list[tuple[str, str, int]],
) -> World:
    """Draw each depot's policy, and each need's seeker, purpose, priority and wave.

    A depot permits two thirds of the purposes, its nearest 30 to 100% of the districts, and each
    organisation with a chance of four in five.
    """
    seekers = [f"team-{number}" for number in range(conditions.seekers)]
    depots = {}
    for number, (name, stock) in enumerate(stocks.items()):
        nearest = sorted(hours[name], key=hours[name].__getitem__)
        depots[name] = Depot(
            stock,
            hours[name],
            rng.sample(PURPOSES, 2 * len(PURPOSES) // 3),
            nearest[: round(len(nearest) * rng.uniform(0.3, 1))],
            [seeker for seeker in seekers if rng.random() < 0.8],
            conditions.caps and number % 2 == 0,
        )
    rng.shuffle(needs)
    tasks = []
    for number, (resource, district, quantity) in enumerate(needs):
        [priority] = rng.choices(list(WORTH), PRIORITY_ODDS)
        facts: dict[str, str | float] = {"purpose": rng.choice(PURPOSES), "district": district}
        tasks.append((rng.choice(seekers), Task(f"t{number}", resource, quantity, 100, facts, priority)))
    waves = [tasks[number :: conditions.waves] for number in range(conditions.waves)]
    return World(seed, depots, seekers, waves, conditions.give_way)
