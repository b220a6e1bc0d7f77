"""Validates a coalition's files, and runs its policies' own test cases."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.files.plans import Plan
from sutler.agents.files.toml import Document
from sutler.agents.launcher.memory import read_with_new_names
from sutler.agents.launcher.roles import load_config
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.policy_tests import verdicts
from sutler.agents.provider.queries import refuse_if_cut_short
from sutler.agents.runtime.status import STATUS
from sutler.agents.seeker.config import SeekerConfig, load_own_plan, tellable
from sutler.agents.seeker.queries import plan_changes
from sutler.agents.seeker.revisions import Change
from sutler.protocols.errors import BadInput

_Remarks = Iterator[tuple[list[str | int], str]]
"""The keys of a value in a member's file, and what to say of it."""


class Files(Struct):
    """Members' private files and seekers' plans, by name."""

    members: dict[str, Any] = {}
    plans: dict[str, Plan] = {}


class Findings(Struct):
    files: Files
    absent: list[str]
    """Members whose files aren't here, as is usual on a partner's machine."""
    warnings: list[str] = []
    cases: int = 0
    failures: list[str] = []


def load_configs(coalition: Coalition, names: Sequence[str], plans: bool = False) -> Files:
    """Raises every private file's problems at once. Those of a plan stop no one, and stay in its `Plan`."""
    files, problems = Files(), list[str]()
    for name in names:
        try:
            config = files.members[name] = load_config(coalition, name)
            if isinstance(config, SeekerConfig) and plans:
                files.plans[name] = load_own_plan(coalition, config)
        except BadInput as error:
            problems += error.problems
    if problems:
        raise BadInput(*problems)
    return files


def check(coalition: Coalition) -> Findings:
    present = [name for name in coalition.members if coalition.member_path(name).exists()]
    findings = Findings(
        load_configs(coalition, present, plans=True),
        [name for name in coalition.members if name not in present],
    )
    for path in sorted(coalition.member_path("*").parent.glob("*.toml")):
        if path.stem not in coalition.members:
            findings.warnings.append(f"{path}: {path.stem} is not in [members] of {coalition.path}")
    for name, config in findings.files.members.items():
        document = Document(coalition.member_path(name))
        findings.warnings += (document.problem(*doubt) for doubt in _doubts(coalition, name, findings.files))
        if isinstance(config, ProviderConfig):
            findings.cases += len(config.tests)
            findings.failures += (document.problem(*failure) for failure in _failures(coalition, config))
    return findings


def check_stock_tables(coalition: Coalition, files: Files, state: Path) -> None:
    """Raises `BadInput` for a table that its provider's journal shows to be cut short."""
    for name, config in files.members.items():
        if isinstance(config, ProviderConfig) and config.open_row:
            with read_with_new_names(coalition, state, name) as journal:
                refuse_if_cut_short(config, journal)


def pending_changes(coalition: Coalition, files: Files, state: Path) -> dict[str, list[Change]]:
    """How each seeker's plan differs from its journal, if it has one here.

    A fault that only the journal can show is added to the plan's problems.
    """
    changes = {}
    for name, plan in files.plans.items():
        with read_with_new_names(coalition, state, name) as journal:
            if journal.last_number(STATUS):
                config = files.members[name]
                try:
                    changes[name] = plan_changes(journal, plan, tellable(config.setting), from_plan=True)
                except BadInput as error:
                    plan.problems += [f"{config.plan}: {problem}" for problem in error.problems]
    return changes


def _doubts(coalition: Coalition, name: str, files: Files) -> _Remarks:
    """What is valid, but probably not what was meant."""
    config = files.members[name]
    if isinstance(config, CoordinatorConfig):
        yield from _without_login(coalition, "owner", config.people[:1])
        yield from _without_login(coalition, "deputies", config.deputies)
        return
    yield from _without_login(coalition, "operators", config.operators)
    if coordinator := files.members.get(config.coordinator):
        organisation = coalition.members[name].organisation
        if organisation not in coordinator.serves:
            yield (
                ["coordinator"],
                f"{config.coordinator} won't answer: its `serves` doesn't have {organisation}",
            )
        elif not coordinator.owner:
            yield ["coordinator"], f"{config.coordinator} has no `owner` to ask"
    if isinstance(config, ProviderConfig):
        for index, why in config.policy.dead_rules():
            yield ["rules", index], f"the rule {config.policy.rules[index].name!r} can never apply: {why}"


def _without_login(coalition: Coalition, key: str, people: tuple[str, ...]) -> _Remarks:
    for account, _, domain in (person.partition("@") for person in people):
        if domain == coalition.domain and account not in coalition.accounts:
            yield [key], f"{account} has no login on our server unless `accounts` in coalition.toml lists it"


def _failures(coalition: Coalition, config: ProviderConfig) -> _Remarks:
    for index, case in enumerate(config.tests):
        for organisation, verdict in verdicts(coalition, config.policy, case.sample).items():
            if (verdict.effect or "question") != case.expect:
                rules = f" by {', '.join(repr(rule.name) for rule in verdict.rules)}" if verdict.rules else ""
                got = f"{verdict.effect}{rules}" if verdict.effect else f"a question about {verdict.question}"
                title = f"{case.name!r} " if case.name else ""
                yield (
                    ["tests", index],
                    f"the test {title}expects {case.expect}, but {organisation} gets {got}",
                )
                break
