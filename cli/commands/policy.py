"""`sutler policy`."""

from typing import Annotated

import typer

from sutler.agents.provider.config import load_provider
from sutler.agents.provider.policy_tests import explain_verdicts, read_sample
from sutler.cli.options import Folder, Provider, locate
from sutler.cli.terminal import say
from sutler.protocols.errors import BadInput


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
