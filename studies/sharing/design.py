"""What every experiment is given, and the form that it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sutler.studies.sharing.batches import PAPERS_METHODS, BatchQueue
from sutler.studies.sharing.report import Chart, ResultTable


@dataclass(frozen=True)
class Design:
    rivals: tuple[str, ...]
    """The methods to compare with the paper's three."""
    runs: int
    seed: int
    queue: BatchQueue = field(default_factory=BatchQueue)

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*PAPERS_METHODS, *self.rivals)))

    def share(self, fraction: float) -> int:
        """So much of `runs`, for a costlier or a lesser experiment."""
        return max(2, round(self.runs * fraction))


Results = Callable[[], Sequence[ResultTable | Chart]]
"""An experiment queues its runs and returns this, to be called when they are done."""
