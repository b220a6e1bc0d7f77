"""Commands that need only a coalition's files."""

from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.options import Folder, Json, Provider, locate
from sutler.protocols.errors import BadInput, Failure


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the starter coalition, to edit."""
    from sutler.agents.launcher.starter import write_starter
    from sutler.cli.terminal import say

    write_starter(folder)
    say(f"Wrote the starter coalition to {folder}. Next: sutler up {folder} --once")


def check(folder: Folder) -> None:
    """Validate every file, and run the policies' own test cases."""
    from sutler.agents.launcher.check import check
    from sutler.cli.terminal import say

    coalition, _ = locate(folder)
    findings = check(coalition)
    for warning in findings.warnings:
        say(f"warning: {warning}", "yellow")
    if findings.absent:
        absent = ", ".join(f"{name}.toml" for name in findings.absent)
        say(f"Not checked, since {folder / 'members'} lacks them: {absent}", "yellow")
    if findings.failures:
        raise Failure("\n".join(findings.failures))
    tasks = sum(map(len, findings.files.plans.values()))
    members = len(findings.files.members)
    counts = f"Members: {members}. Tasks: {tasks}. Policy tests passed: {findings.cases}."
    say(f"{coalition.name} is valid. {counts}", "green")


def policy(
    folder: Folder,
    provider: Provider,
    facts: Annotated[
        list[str],
        typer.Argument(
            metavar="FACT=VALUE...", help="resource, and any of organisation, quantity, attributes."
        ),
    ],
) -> None:
    """Show a policy's decision, the rules behind it, and what would still be asked."""
    from sutler.agents.provider.config import load_provider
    from sutler.agents.provider.policy_tests import explain_verdicts, read_sample
    from sutler.cli.terminal import say

    coalition, _ = locate(folder)
    config = load_provider(coalition, coalition.find(provider, "provider"))
    if malformed := [fact for fact in facts if "=" not in fact]:
        raise BadInput(f"{malformed[0]!r} is not FACT=VALUE, such as resource={coalition.resources[0]}")
    try:
        sample = read_sample(coalition, [(fact.partition("=")[0], fact.partition("=")[2]) for fact in facts])
    except ValueError as error:
        raise BadInput(str(error)) from None
    supply = config.stock.get(sample.resource)
    for line in explain_verdicts(coalition, config.policy, sample, supply.per if supply else None):
        say(line, "" if line.startswith(" ") else "bold")


def simulate(
    folder: Folder,
    strategy: Annotated[str | None, typer.Option(help="For every seeker: a name, or module:object.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="[default: the coalition's]")] = None,
    approve: Annotated[bool, typer.Option("--approve/--deny", help="What owners say to approvals.")] = True,
    as_json: Json = False,
) -> None:
    """Run the coalition in memory, from fresh state, writing nothing."""
    from sutler.agents.simulation.run import simulate
    from sutler.cli.outcomes import show

    show(simulate(locate(folder)[0], strategy, seed, approve), as_json)
