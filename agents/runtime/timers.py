"""Things to do later, by key. The clock is someone else's.

When it is set back, the timers move with it, so that no repeat or time-out stalls. One that is set forward
looks like a machine that has slept: what is then due fires, which at worst ends a wait early.
"""

import heapq
from collections.abc import Callable, Hashable
from itertools import count


class Timers:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._now = clock, clock()
        self._actions: dict[Hashable, tuple[int, Callable[[], None], bool]] = {}
        self._heap: list[tuple[float, int, Hashable]] = []
        self._serials = count()

    def set(self, key: Hashable, when: float, action: Callable[[], None], by_calendar: bool = False) -> None:
        """Replaces any timer with the same key. One that is `by_calendar` never moves with the clock."""
        self._follow(self._clock())
        serial = next(self._serials)
        self._actions[key] = (serial, action, by_calendar)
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
        self._follow(now)
        while (due := self.next()) is not None and due <= now and due <= self._now:
            _, _, key = heapq.heappop(self._heap)
            self._actions.pop(key)[1]()

    def _follow(self, now: float) -> None:
        if now < self._now:
            self._heap = sorted(
                (when if self._actions[key][2] else when + now - self._now, serial, key)
                for when, serial, key in filter(self._current, self._heap)
            )
        self._now = now

    def _current(self, entry: tuple[float, int, Hashable]) -> bool:
        action = self._actions.get(entry[2])
        return action is not None and action[0] == entry[1]
