"""`sutler bench`."""

import tempfile
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from sutler.agents.files.spelling import match
from sutler.cli.options import Json
from sutler.cli.terminal import note, print_json, say, table
from sutler.protocols.errors import BadInput
from sutler.studies.bench.parts import DEFAULT_PARTS, PARTS

Parts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PART]...",
        help="provider, seeker, start-up and commands, which run by default; scale, large-inputs, "
        "operation, growth, amendment and delivery.",
    ),
]


def bench(
    parts: Parts = None,
    rounds: Annotated[int, typer.Option(min=1, max=50)] = 3,
    size: Annotated[float, typer.Option(min=0.01, max=1, help="Run at this share of full size.")] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    try:
        chosen = [match(part, PARTS) for part in parts or DEFAULT_PARTS]
    except ValueError as error:
        raise BadInput(f"the part {error}") from None
    figures = []
    for part in chosen:
        note(f"measuring: {part}")
        with tempfile.TemporaryDirectory(prefix="sutler-bench-") as folder:
            figures += PARTS[part](Path(folder), rounds, size, seed)
    if as_json:
        print_json(figures)
        return
    rows = [
        [it.name, _middle(it.ours), _middle(it.stock), it.unit, f"{it.ratio:.2f}" if it.ratio else ""]
        for it in figures
    ]
    table(["measure", ">Sutler", ">stock SPADE", "unit", ">ratio"], rows)
    say("Each is the median over the rounds; --json gives every round.", "dim")


def _middle(values: list[float]) -> str:
    return format(median(values), ",.0f" if median(values) >= 100 else ".3g") if values else ""
