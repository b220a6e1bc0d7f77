"""The benchmarks by name. Each takes an empty folder, a number of rounds, a size and a seed."""

from collections.abc import Callable
from pathlib import Path

from sutler.studies.bench import coalitions, commands, operation, provider, revisions
from sutler.studies.bench.figures import Figure

PARTS: dict[str, Callable[[Path, int, float, int], list[Figure]]] = {
    "provider": provider.measure,
    "seeker": coalitions.seeker,
    "start-up": coalitions.start_up,
    "commands": commands.small,
    "scale": coalitions.scale,
    "large-inputs": commands.large,
    "operation": operation.measure,
    "growth": operation.growth,
    "amendment": revisions.amendment,
    "delivery": revisions.delivery,
}
DEFAULT_PARTS = ("provider", "seeker", "start-up", "commands")
