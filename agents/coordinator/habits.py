"""An owner as chat shows them, for a coordinator with no sensors.

**The cost of interrupting.** Someone who is busy is slow to respond. A response that comes t seconds after
its question arrived is an observation of the cost

    100 · t / (t + 180)

and silence counts as a response at the deadline. These join the `interruption-cost` series, so peers' values
make up for having few. Presence then tells moments apart. The cost under one `show` is the mean of the
observations made under it, shrunk towards the series' mean plus what that `show` is usually taken to add.

**The chance of knowing** is the share of questions that got an answer and not "don't know" (Sarne and Grosz,
section 2.2). It starts from a hopeful prior, since an owner who is never asked again can't be learned.
"""

from msgspec import Struct

from sutler.agents.coordinator.estimation import Estimate
from sutler.agents.runtime.chat.events import Show

HALF_COST_SECONDS = 180.0
USUAL_COST = 20.0
SURCHARGES: dict[Show, float] = {"online": 0, "away": 20, "xa": 35, "dnd": 50}
PRIOR_WEIGHT = 2
"""How many observations each prior is worth."""
MEMORY = 20
"""Each mean is over about this many of the latest observations."""


class RunningMean(Struct):
    mean: float = 0.0
    count: int = 0

    def add(self, value: float) -> None:
        self.count = min(self.count + 1, MEMORY)
        self.mean += (value - self.mean) / self.count


class Habits(Struct):
    costs: dict[Show, RunningMean] = {}
    knowing: RunningMean | None = None

    def responded(self, show: Show, seconds: float) -> float:
        """The cost that a response shows."""
        cost = 100 * seconds / (seconds + HALF_COST_SECONDS)
        self.costs.setdefault(show, RunningMean()).add(cost)
        return cost

    def answered(self, knew: bool) -> float:
        """The chance of knowing, after one more question."""
        self.knowing = self.knowing or RunningMean(0.75, PRIOR_WEIGHT)
        self.knowing.add(knew)
        return self.knowing.mean

    def cost(self, show: Show, series: Estimate) -> float:
        overall = _shrunk(series.mean(), len(series.values), USUAL_COST) if series.known else USUAL_COST
        own = self.costs.get(show, RunningMean())
        return _shrunk(own.mean, own.count, overall + SURCHARGES[show])

    def cheapest(self, series: Estimate) -> float:
        return min(self.cost(show, series) for show in SURCHARGES)


def _shrunk(mean: float, count: int, prior: float) -> float:
    return (count * mean + PRIOR_WEIGHT * prior) / (count + PRIOR_WEIGHT)
