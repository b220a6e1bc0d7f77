"""A seeker's private file, and its plan."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from sutler.agents.coalition.private import PrivateFile
from sutler.agents.coalition.public import Coalition
from sutler.agents.files.plans import Plan, column_names, read_plan
from sutler.agents.files.travel import Travel, read_travel
from sutler.agents.seeker.records import PlanRow
from sutler.agents.seeker.strategies import DEFAULT_STRATEGY, find_strategy
from sutler.agents.seeker.strategy import Setting, Strategy
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Amount, Name, Priority, Task

Cost = Amount | Literal["never"]
Row = TypeVar("Row", Task, PlanRow)
GiveWay = Literal["never", "ask", "low", "routine"]
UNLISTED_COST = 1.0


class SeekerConfig(Struct, frozen=True):
    setting: Setting
    strategy: str = DEFAULT_STRATEGY
    attempts: int | None = None
    """Providers tried per task; None is all of them."""
    concurrency: int = 16
    """Tasks in flight. At 1, one at a time, unless a task is waiting for a person."""
    plan: Path | None = None
    coordinator: str | None = None
    travel: Travel | None = None
    movable: bool = True
    give_way: GiveWay = "never"
    hide_priority: frozenset[str] = frozenset()
    """The providers that are never told a task's priority."""
    queue: bool = True
    """False speaks only the papers' dialogue, as the studies of them do."""
    headings: Mapping[str, str] = {}
    """The column that each of the seeker's own headings stands for in a plan."""
    share_with: frozenset[str] = frozenset()
    """The organisations with whose seekers it exchanges lessons."""
    operators: tuple[str, ...] = ()
    """The addresses of the people who may chat with it."""

    def priority_told(self, provider: str, priority: Priority) -> Priority | None:
        return None if provider in self.hide_priority else priority


class _SeekerToml(Struct, forbid_unknown_fields=True):
    plan: str | None = None
    strategy: str = DEFAULT_STRATEGY
    attempts: Annotated[int, Meta(ge=1)] | None = None
    concurrency: Annotated[int, Meta(ge=1, le=200)] = 16
    message_cost: Amount = 2
    abstain: bool = False
    coordinator: str | None = None
    operators: str | list[str] = []
    travel: str | None = None
    movable: bool = True
    give_way: GiveWay | None = None
    columns: dict[Name, str] = {}
    share_with: str | list[str] | None = None
    disclosure: dict[str, Cost | dict[str, Cost]] = {}
    substitutes: dict[str, dict[str, Annotated[float, Meta(gt=0, le=1)]]] = {}


def load_seeker(coalition: Coalition, name: str) -> SeekerConfig:
    private = PrivateFile(coalition, name)
    config = private.document.convert(_SeekerToml)
    resources = coalition.resources
    substitutes = {
        resource: {other: share for other, _, share in private.entries(keys, shares, resources)}
        for resource, keys, shares in private.entries(["substitutes"], config.substitutes, resources)
    }
    costs = _costs(private, config.disclosure)
    hidden = frozenset(provider for provider, cost in costs.items() if cost.pop("priority") == math.inf)
    setting = Setting(
        providers=coalition.named("provider"),
        resources=resources,
        attributes={name: attribute.values for name, attribute in coalition.attributes.items()},
        costs=costs,
        substitutes=substitutes,
        message_cost=config.message_cost,
        abstain=config.abstain,
    )
    coordinator = private.coordinator(config.coordinator)
    private.attempt(["strategy"], lambda: build(config.strategy, setting, Random(0)))
    give_way = config.give_way or ("ask" if coordinator else "never")
    if give_way == "ask" and not coordinator:
        private.complain(["give_way"], 'to ask, it needs someone to ask: set coordinator = "NAME"')
    travel = None
    if config.travel:
        read = partial(read_travel, coalition.folder / config.travel, setting.providers, coalition.attributes)
        travel = private.attempt(["travel"], read)
    if travel and setting.providers and travel.attribute in secrets(setting):
        private.complain(
            ["travel"], f'it needs the {travel.attribute}, which is dropped since it is "never" told'
        )
    headings = private.headings(config.columns, column_names(coalition.attributes))
    share_with = private.organisations("share_with", config.share_with)
    operators = private.people("operators", config.operators)
    private.finish()
    plan = coalition.folder / config.plan if config.plan else None
    return SeekerConfig(
        setting,
        strategy=config.strategy,
        attempts=config.attempts,
        concurrency=config.concurrency,
        plan=plan,
        coordinator=coordinator,
        travel=travel,
        movable=config.movable,
        give_way=give_way,
        hide_priority=hidden,
        headings=headings,
        share_with=share_with,
        operators=operators,
    )


def build(strategy: str, setting: Setting, rng: Random) -> Strategy:
    try:
        built = find_strategy(strategy)(setting, rng)
    except TypeError as error:
        raise BadInput(
            f"can't build the strategy {strategy!r} from a setting and a random source: {error}"
        ) from error
    if not isinstance(built, Strategy):
        raise BadInput(f"the strategy {strategy!r} must subclass Strategy")
    return built


def _costs(
    private: PrivateFile, disclosure: Mapping[str, Cost | dict[str, Cost]]
) -> dict[str, dict[str, float]]:
    providers, attributes = private.coalition.named("provider"), [*private.coalition.attributes, "priority"]
    costs = {provider: dict.fromkeys(attributes, UNLISTED_COST) for provider in providers}
    for attribute, keys, written in private.entries(["disclosure"], disclosure, attributes):
        table = written if isinstance(written, dict) else {"default": written}
        listed = {name: cost for name, _, cost in private.entries(keys, table, ["default", *providers])}
        for provider in providers:
            cost = listed.get(provider, listed.get("default", UNLISTED_COST))
            costs[provider][attribute] = math.inf if cost == "never" else cost
    return costs


def load_plan(path: Path, coalition: Coalition, config: SeekerConfig) -> list[Task]:
    """All of a plan's rows, or `BadInput`: to prune by a plan that lacks a row would release its task."""
    plan = _usable_rows(path, coalition, config)
    if plan.problems:
        raise BadInput(*plan.problems)
    return plan.tasks


def load_own_plan(coalition: Coalition, config: SeekerConfig) -> Plan:
    """As much as can be used of the plan that the seeker's file names."""
    return _usable_rows(config.plan, coalition, config) if config.plan else Plan()


def _usable_rows(path: Path, coalition: Coalition, config: SeekerConfig) -> Plan:
    setting = config.setting
    plan = read_plan(
        path, coalition.resources, coalition.attributes, coalition.zone, config.headings, setting.abstain
    )
    plan.tasks = without_secrets(plan.tasks, setting)
    return plan


def secrets(setting: Setting) -> set[str]:
    """The attributes that no provider may be told."""
    costs = setting.costs.values()
    return {name for name in setting.attributes if all(cost[name] == math.inf for cost in costs)}


def tellable(setting: Setting) -> list[str]:
    """The attributes whose facts a task keeps."""
    secret = secrets(setting)
    return [name for name in setting.attributes if name not in secret]


def without_secrets(tasks: list[Row], setting: Setting) -> list[Row]:
    """The tasks less their secret facts, which then can't reach any stanza or journal."""
    secret = secrets(setting)
    if not secret:
        return tasks
    return [
        msgspec.structs.replace(
            task, facts={name: value for name, value in task.facts.items() if name not in secret}
        )
        for task in tasks
    ]
