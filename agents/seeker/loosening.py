"""Finds what an edit to a seeker's file newly allows, whether it was made while running or while stopped."""

import math

from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.records import LATITUDE, Latitude, TaskRecord


class Loosening:
    def __init__(self, journal: Journal, config: SeekerConfig) -> None:
        costs, substitutes = config.setting.costs, config.setting.substitutes
        new = Latitude(
            {
                (provider, name)
                for provider in costs
                for name, cost in costs[provider].items()
                if cost == math.inf
            },
            {(resource, other) for resource in substitutes for other in substitutes[resource]},
            config.movable,
            config.give_way,
        )
        stored = journal.find(LATITUDE, "")
        if stored != new:
            journal.table(LATITUDE).put("", new)
        old = stored or new
        self._tells_more = bool(old.never - new.never)
        self._substituted = {resource for resource, _ in new.substitutes - old.substitutes}
        self.lets_make_room = new.movable > old.movable or new.give_way not in (old.give_way, "never")

    def helps(self, record: TaskRecord) -> bool:
        return self._tells_more or record.task.resource in self._substituted
