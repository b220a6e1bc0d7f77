"""Things to do later, by key. The clock is someone else's."""

import heapq
from collections.abc import Callable, Hashable
from itertools import count


class Timers:
    def __init__(self) -> None:
        self._actions: dict[Hashable, tuple[int, Callable[[], None]]] = {}
        self._heap: list[tuple[float, int, Hashable]] = []
        self._serials = count()

    def set(self, key: Hashable, when: float, action: Callable[[], None]) -> None:
        """Replaces any timer with the same key."""
        serial = next(self._serials)
        self._actions[key] = (serial, action)
        heapq.heappush(self._heap, (when, serial, key))
        if len(self._heap) > 2 * len(self._actions) + 1000:
            self._heap = sorted(filter(self._current, self._heap))

    def cancel(self, key: Hashable) -> None:
        self._actions.pop(key, None)

    def clear(self) -> None:
        self._actions.clear()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._actions

    def next(self) -> float | None:
        """When the earliest timer is due."""
        while self._heap and not self._current(self._heap[0]):
            heapq.heappop(self._heap)
        return self._heap[0][0] if self._heap else None

    def fire(self, now: float) -> None:
        while (due := self.next()) is not None and due <= now:
            _, _, key = heapq.heappop(self._heap)
            self._actions.pop(key)[1]()

    def _current(self, entry: tuple[float, int, Hashable]) -> bool:
        action = self._actions.get(entry[2])
        return action is not None and action[0] == entry[1]
