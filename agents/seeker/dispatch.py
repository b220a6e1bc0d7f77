"""Which task goes next, and which providers are fit to ask.

Tasks start in order of priority, deadline and arrival. A dialogue that is slow, whether for a silent provider
or for a person, gives up its place among those in flight, so that it holds up nothing but itself.

No task starts while a more urgent one is in flight, or is *ahead*: about to learn where room can be made, or
waiting for that room. Otherwise it could take the very units to which a holder would have moved. A task
that has only to move goes at once, since some request is waiting for it.
"""

import heapq
import math
from collections import Counter
from collections.abc import Sequence

from sutler.agents.seeker.records import PlanRow, TaskRecord
from sutler.protocols.tasks import URGENCY, Task

MAX_PER_PROVIDER = 200
"""Dialogues that aren't waiting for a person."""
SHARES = (1.0, 0.9, 0.8)
"""By priority, how much of a provider's limit on open dialogues may be used, leaving room for the urgent."""

Position = tuple[int, float, float, str]


def urgency(task: Task | PlanRow) -> tuple[int, float]:
    return URGENCY[task.priority], task.deadline.timestamp() if task.deadline else math.inf


class DispatchQueue:
    def __init__(self) -> None:
        self.concurrency = 1
        self.open_limit = MAX_PER_PROVIDER
        self.quiet: set[str] = set()
        """Providers whose reply is overdue. They are asked last."""
        self.silent: set[str] = set()
        """Providers that were given up on. They aren't asked until they are heard again."""
        self._positions: dict[str, Position] = {}
        self._ready: list[Position] = []
        self._parked: dict[str | None, list[Position]] = {}
        self._in_flight: dict[str, int] = {}
        self._ahead: list[set[str]] = [set() for _ in URGENCY]
        self._load: Counter[str] = Counter()
        self._with_people: dict[str, set[str]] = {}

    def ready(self, record: TaskRecord) -> None:
        heapq.heappush(self._ready, self._position(record))

    def park(self, record: TaskRecord, provider: str | None) -> None:
        """Until the provider has room; or with None, until a silent provider is heard."""
        heapq.heappush(self._parked.setdefault(provider, []), self._position(record))

    def remove(self, task: str) -> None:
        self._positions.pop(task, None)

    def _position(self, record: TaskRecord) -> Position:
        """Only a task's latest entry in any heap counts."""
        task = record.task
        rank = 0 if record.to_move and not record.shortfall else URGENCY[task.priority]
        position = rank, urgency(task)[1], record.submitted, task.id
        self._positions[task.id] = position
        return position

    def unpark(self) -> None:
        for position in self._parked.pop(None, []):
            heapq.heappush(self._ready, position)

    def next(self) -> str | None:
        """The task to work on, if there is room. None overtakes a more urgent one that is in flight."""
        while len(self._in_flight) < self.concurrency:
            heaps = [
                heap
                for provider, heap in self._parked.items()
                if provider and heap and self.has_room(provider, heap[0][0])
            ]
            heap = min(filter(None, [self._ready, *heaps]), key=lambda heap: heap[0], default=None)
            rank = heap[0][0] if heap else 0
            if not heap or any(self._ahead[:rank]) or rank > min(self._in_flight.values(), default=rank):
                break
            position = heapq.heappop(heap)
            if self._positions.get(position[-1]) is position:
                return self._positions.pop(position[-1])[-1]
        return None

    def keep_ahead(self, task: PlanRow) -> None:
        self._ahead[URGENCY[task.priority]].add(task.id)

    def fall_back(self, task: str) -> None:
        for tasks in self._ahead:
            tasks.discard(task)

    def has_room(self, provider: str, rank: int) -> bool:
        load = self._load.get(provider, 0)
        busy = load - len(self._with_people.get(provider, ()))
        return busy < MAX_PER_PROVIDER and load < self.open_limit * SHARES[rank]

    def fittest(self, providers: Sequence[str]) -> Sequence[str]:
        """Those that reply promptly, if any do."""
        return [provider for provider in providers if provider not in self.quiet] or providers

    def began(self, record: TaskRecord, provider: str) -> None:
        self._in_flight[record.task.id] = URGENCY[record.priority]
        self._load[provider] += 1

    def stalled(self, task: str, provider: str, promised: bool) -> None:
        """With a `concurrency` of 1, a provider that is merely slow keeps the turn, so that runs repeat."""
        if promised:
            self._with_people.setdefault(provider, set()).add(task)
        if promised or self.concurrency > 1:
            self._in_flight.pop(task, None)

    def ended(self, task: str, provider: str) -> None:
        self._in_flight.pop(task, None)
        self.fall_back(task)
        self._load[provider] -= 1
        self._with_people.get(provider, set()).discard(task)
