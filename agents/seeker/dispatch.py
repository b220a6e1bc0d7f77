"""Which task goes next, and which providers are fit to ask.

Tasks start in order of priority, deadline and arrival. A dialogue that is slow, whether for a silent provider
or for a person, gives up its place among those in flight, so that it holds up nothing but itself.
"""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import get_args

from sutler.agents.seeker.records import PlanRow
from sutler.protocols.tasks import Priority, Task

MAX_PER_PROVIDER = 200
_RANKS: dict[str, int] = {priority: rank for rank, priority in enumerate(get_args(Priority))}

Position = tuple[int, float, int, str]


def urgency(task: Task | PlanRow) -> tuple[int, float]:
    return _RANKS[task.priority], task.deadline.timestamp() if task.deadline else math.inf


class DispatchQueue:
    def __init__(self) -> None:
        self.concurrency = 1
        self.per_provider = MAX_PER_PROVIDER
        self.quiet: set[str] = set()
        """Providers whose reply is overdue. They are asked last."""
        self.silent: set[str] = set()
        """Providers that were given up on. They aren't asked until they are heard again."""
        self._positions: dict[str, Position] = {}
        self._arrivals = count()
        self._ready: list[Position] = []
        self._parked: dict[str | None, list[Position]] = {}
        self._in_flight: dict[str, int] = {}
        self._load: Counter[str] = Counter()

    def add(self, task: PlanRow) -> None:
        self._positions[task.id] = (*urgency(task), next(self._arrivals), task.id)

    def remove(self, task: str) -> None:
        del self._positions[task]

    def ready(self, task: str) -> None:
        heapq.heappush(self._ready, self._positions[task])

    def park(self, task: str, provider: str | None) -> None:
        """Until the provider has room; or with None, until a silent provider is heard."""
        heapq.heappush(self._parked.setdefault(provider, []), self._positions[task])

    def unpark(self) -> None:
        for position in self._parked.pop(None, []):
            heapq.heappush(self._ready, position)

    def next(self) -> str | None:
        """The task to work on, if there is room. None overtakes a more urgent one that is in flight."""
        while len(self._in_flight) < self.concurrency:
            heaps = [heap for provider, heap in self._parked.items() if provider and self.has_room(provider)]
            heap = min(filter(None, [self._ready, *heaps]), key=lambda heap: heap[0], default=None)
            if not heap or heap[0][0] > min(self._in_flight.values(), default=len(_RANKS)):
                break
            position = heapq.heappop(heap)
            if self._positions.get(position[-1]) == position:
                return position[-1]
        return None

    def has_room(self, provider: str) -> bool:
        return self._load.get(provider, 0) < self.per_provider

    def fittest(self, providers: Sequence[str]) -> Sequence[str]:
        """Those that reply promptly, if any do."""
        return [provider for provider in providers if provider not in self.quiet] or providers

    def began(self, task: str, provider: str) -> None:
        self._in_flight[task] = self._positions[task][0]
        self._load[provider] += 1

    def stalled(self, task: str) -> None:
        if self.concurrency > 1:
            self._in_flight.pop(task, None)

    def ended(self, task: str, provider: str) -> None:
        self._in_flight.pop(task, None)
        self._load[provider] -= 1
