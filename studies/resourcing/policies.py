"""Random policies, as the rules of real providers, and the ways in which a study makes providers awkward."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.policy import Policy, Verdict
from sutler.agents.provider.rules import Effect, Rule
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Facts

Sizes = Mapping[str, int]
"""How many values there are of the resource, and then of each attribute."""
Region = Mapping[str, Sequence[int]]
"""The values, by index, that a rule allows."""


def rule(effect: Effect, region: Region) -> Rule:
    return Rule(
        "", effect, {name: tuple((index, index + 1) for index in held) for name, held in region.items()}
    )


def exceptions(sizes: Sizes, rng: Random, count: int) -> Iterator[Rule]:
    """For each resource, a default and some exceptions that each fix one or two attributes."""
    attributes = list(sizes)[1:]
    for resource in range(sizes["resource"]):
        lenient = rng.random() < 0.5
        if lenient:
            yield rule("permit", {"resource": [resource]})
        for _ in range(count):
            fixed = {name: [rng.randrange(sizes[name])] for name in rng.sample(attributes, rng.randint(1, 2))}
            yield rule("forbid" if lenient else "permit", {"resource": [resource], **fixed})


def tree(sizes: Sizes, rng: Random, depth: int = 4) -> Iterator[Rule]:
    """One tree over the resource and the attributes. Each fork parts the values of one of them at random."""

    def grow(region: Region, levels: int) -> Iterator[Rule]:
        if not levels:
            if rng.random() < 0.5:
                yield rule("permit", region)
            return
        name = rng.choice([name for name, held in region.items() if len(held) > 1])
        values = rng.sample(region[name], len(region[name]))
        cut = rng.randrange(1, len(values))
        yield from grow({**region, name: values[:cut]}, levels - 1)
        yield from grow({**region, name: values[cut:]}, levels - 1)

    return grow({name: range(size) for name, size in sizes.items()}, depth)


def handbook(sizes: Sizes, rng: Random) -> Iterator[Rule]:
    """A few permits and forbids over sets of values, as people write them. Half name no resource."""
    attributes = list(sizes)[1:]
    permit: tuple[Effect, int, float] = ("permit", 1, 0.5)
    forbid: tuple[Effect, int, float] = ("forbid", 2, 0.35)
    for effect, conditions, breadth in (permit, permit, forbid, forbid):
        names = rng.sample(attributes, rng.randint(1, conditions)) + ["resource"] * (rng.random() < 0.5)
        yield rule(
            effect, {name: rng.sample(range(sizes[name]), round(breadth * sizes[name])) for name in names}
        )


@dataclass(frozen=True)
class DecisionTable:
    """A policy written out in full. Its first column serves as the resource."""

    sizes: Sizes
    permitted: tuple[tuple[int, ...], ...]

    def rules(self, sizes: Sizes, rng: Random) -> Iterator[Rule]:
        """The table with each column's values shuffled, so that providers differ."""
        shuffled = [rng.sample(range(size), size) for size in sizes.values()]
        for row in self.permitted:
            yield rule(
                "permit",
                {name: [order[cell]] for name, order, cell in zip(sizes, shuffled, row, strict=True)},
            )


def read_table(path: Path) -> DecisionTable:
    """UCI's Car Evaluation data, with or without a header. Any class but `unacc` or `deny` is a grant."""
    names = ("resource", "maintenance", "doors", "persons", "boot", "safety")
    try:
        rows = [row for row in csv.reader(path.read_text(encoding="utf-8-sig").splitlines()) if row]
    except (OSError, UnicodeError, csv.Error) as error:
        raise BadInput(f"can't read {path}: {getattr(error, 'strerror', error)}") from error
    rows = rows[1:] if rows and rows[0][0] == "buying" else rows
    if len(rows) != 1728 or any(len(row) != len(names) + 1 for row in rows):
        raise BadInput(
            f"{path} is not the Car Evaluation data, which has 1,728 rows of six attributes and a class"
        )
    values = [list(dict.fromkeys(row[column] for row in rows)) for column in range(len(names))]
    if [len(column) for column in values] != [4, 4, 4, 3, 3, 3]:
        raise BadInput(
            f"{path} is not the Car Evaluation data, whose attributes have 4, 4, 4, 3, 3 and 3 values"
        )
    permitted = (tuple(map(list.index, values, row)) for row in rows if row[-1] not in ("unacc", "deny"))
    return DecisionTable(dict(zip(names, map(len, values), strict=True)), tuple(permitted))


class StudyPolicy(Policy):
    """A real policy that tries one random alternative, and may slip or ask about everything."""

    def __init__(self, coalition: Coalition, rules: Sequence[Rule], slips: float, nosy: bool) -> None:
        super().__init__(coalition, rules, {})
        self.slips = slips
        self._always_asked = tuple(coalition.attributes) if nosy else ()
        self._resources = coalition.resources
        self.luck = Random(0)

    def intend(self, organisation: str, resource: str, quantity: int, facts: Facts) -> Verdict:
        """The verdict before any slip."""
        for name in self._always_asked:
            if name not in facts:
                return Verdict(None, name)
        return super().judge(organisation, resource, quantity, facts)

    def judge(self, organisation: str, resource: str, quantity: int, facts: Facts) -> Verdict:
        verdict = self.intend(organisation, resource, quantity, facts)
        if verdict.effect and self.slips and self.luck.random() < self.slips:
            return Verdict("forbid" if verdict.effect == "permit" else "permit")
        return verdict

    def alternatives(self, resource: str) -> Sequence[str]:
        return [self.luck.choice([other for other in self._resources if other != resource])]
