"""A provider's private file: opening stock, rules, alternatives and the policy's own test cases."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from sutler.agents.coalition.private import Keys, PrivateFile
from sutler.agents.coalition.public import Coalition
from sutler.agents.files.spelling import match
from sutler.agents.files.stock import COLUMNS, read_stock
from sutler.agents.provider.conditions import read_condition
from sutler.agents.provider.policy import Policy
from sutler.agents.provider.policy_tests import PolicyTest, SampleRequest, read_sample
from sutler.agents.provider.rules import Effect, Rule, Scale, scales
from sutler.protocols.moves import MAX_TEXT, Text
from sutler.protocols.tasks import MAX_QUANTITY, Amount, Name

Units = Annotated[int, Meta(ge=0, le=MAX_QUANTITY)] | Literal["unlimited"]


class Supply(Struct, frozen=True, forbid_unknown_fields=True):
    """One line of `[stock]`."""

    quantity: Units
    availability: Annotated[float, Meta(ge=0, le=1)] = 1.0
    """For rehearsals and studies: the chance, drawn once per dialogue, that the resource is usable."""
    per: str | None = None
    """The attribute by which it is lent, such as the day."""

    @property
    def count(self) -> int | None:
        return None if self.quantity == "unlimited" else self.quantity


class ProviderConfig(Struct, frozen=True):
    policy: Policy
    stock: Mapping[str, Supply]
    explain: bool
    coordinator: str | None = None
    tests: tuple[PolicyTest, ...] = ()
    operators: tuple[str, ...] = ()
    """The addresses of the people who may chat with it."""
    open_row: tuple[Path, str] | None = None
    """Its stock table and the last resource there, if that row has no line break."""


class _ProviderToml(Struct, forbid_unknown_fields=True):
    explain: bool = False
    coordinator: str | None = None
    operators: str | list[str] = []
    stock: dict[str, Units | Supply] | Annotated[str, Meta(min_length=1)] = {}
    columns: dict[Name, str] = {}
    alternatives: dict[str, list[str] | str] = {}
    groups: dict[Name, list[Name]] = {}
    rules: list[dict[str, Any]] = []
    tests: list[dict[str, Any]] = []


_RULE_KEYS = {
    "name": (Name, "short text"),
    "reason": (Text, f"text of at most {MAX_TEXT} characters"),
    "value": (Amount, "a number, 0 or more"),
    "show": (str | list[str], "an attribute, or a list of them"),
}


def load_provider(coalition: Coalition, name: str) -> ProviderConfig:
    private = PrivateFile(coalition, name)
    config = private.document.convert(_ProviderToml)
    written = {} if isinstance(config.stock, str) else config.stock
    stock = {
        resource: _supply(private, keys, line)
        for resource, keys, line in private.entries(["stock"], written, coalition.resources)
    }
    headings = private.headings(config.columns, COLUMNS)
    alternatives = {}
    for resource, keys, others in private.entries(["alternatives"], config.alternatives, coalition.resources):
        listed = [others] if isinstance(others, str) else others
        alternatives[resource] = [private.name(keys, other, coalition.resources) for other in listed]
    groups, known = {**coalition.groups, **config.groups}, scales(coalition)
    rules = [_rule(private, ["rules", index], raw, known, groups) for index, raw in enumerate(config.rules)]
    tests = [_policy_test(private, ["tests", index], raw) for index, raw in enumerate(config.tests)]
    coordinator = private.coordinator(config.coordinator)
    operators = private.people("operators", config.operators)
    _check_rules(private, rules, coordinator)
    private.finish()
    open_row = None
    if isinstance(config.stock, str):
        table = coalition.folder / config.stock
        rows, last = read_stock(table, coalition.resources, list(coalition.attributes), headings)
        stock = {resource: Supply(row.quantity, per=row.per) for resource, row in rows.items()}
        open_row = (table, last) if last else None
    policy = Policy(coalition, rules, alternatives)
    return ProviderConfig(policy, stock, config.explain, coordinator, tuple(tests), operators, open_row)


def _check_rules(private: PrivateFile, rules: list[Rule], coordinator: str | None) -> None:
    names = set()
    for index, rule in enumerate(rules):
        if rule.name in names and rule.name:
            private.complain(["rules", index, "name"], f"another rule is called {rule.name!r}")
        if rule.effect == "ask" and not coordinator:
            cause = 'a rule that asks needs someone to ask: put coordinator = "NAME" at the top of this file'
            private.complain(["rules", index, "effect"], cause)
        names.add(rule.name)


def _supply(private: PrivateFile, keys: Keys, line: Units | Supply) -> Supply:
    if not isinstance(line, Supply):
        return Supply(line)
    if line.per is None:
        return line
    per = private.name([*keys, "per"], line.per, private.coalition.attributes)
    return Supply(line.quantity, line.availability, per)


def _rule(
    private: PrivateFile,
    keys: Keys,
    raw: dict[str, Any],
    known: dict[str, Scale],
    groups: dict[str, list[str]],
) -> Rule:
    own: dict[str, Any] = {}
    conditions = {}
    for key, place, item in private.entries(keys, raw, [*_RULE_KEYS, "effect", *known]):
        if key in known:
            conditions[key] = private.attempt(place, partial(read_condition, item, known[key], groups)) or ()
            if item == []:
                private.complain(place, "an empty list matches nothing; leave the key out to match anything")
        elif key == "effect":
            own[key] = private.attempt(place, partial(match, str(item), ("permit", "forbid", "ask")))
        else:
            shape, expected = _RULE_KEYS[key]
            try:
                own[key] = msgspec.convert(item, shape)
            except msgspec.ValidationError:
                private.complain(place, f"must be {expected}")
                own[key] = ""
    for key in sorted({"name", "effect"} - own.keys()):
        private.complain(keys, f"the rule has no {key}")
    effect: Effect = own.pop("effect", None) or "forbid"
    for key, verb in (("value", "has a value"), ("show", "shows facts")):
        if key in own and effect != "ask":
            private.complain([*keys, key], f'only a rule with effect = "ask" {verb}')
    shown = own.pop("show", None) or []
    own["show"] = tuple(
        private.name([*keys, "show"], text, private.coalition.attributes)
        for text in ([shown] if isinstance(shown, str) else shown)
    )
    return Rule(own.pop("name", ""), effect, conditions, **own)


def _policy_test(private: PrivateFile, keys: Keys, raw: dict[str, Any]) -> PolicyTest:
    given = [(key, item) for key, item in raw.items() if key not in ("name", "expect")]
    sample = private.attempt(keys, lambda: read_sample(private.coalition, given))
    outcomes = ("permit", "forbid", "ask", "question")
    expect = private.name([*keys, "expect"], str(raw.get("expect", "")), outcomes)
    return PolicyTest(str(raw.get("name", "")), sample or SampleRequest("", "", 1, {}), expect)
