"""`sutler simulate`."""

from typing import Annotated

import typer

from sutler.agents.simulation.run import simulate as run_in_memory
from sutler.cli.options import Folder, Json
from sutler.cli.outcomes import fail_if_refused, show


def simulate(
    folder: Folder,
    strategy: Annotated[str | None, typer.Option(help="For every seeker: a name, or module:object.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="[default: the coalition's]")] = None,
    approve: Annotated[bool, typer.Option("--approve/--deny", help="What owners say to approvals.")] = True,
    as_json: Json = False,
) -> None:
    results = run_in_memory(folder, strategy, seed, approve)
    show(results, as_json)
    fail_if_refused(results.refused_plans)
