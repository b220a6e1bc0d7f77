"""Holds a request's place while it is being decided.

A *claim* keeps free units from less deserving requests, but reserves nothing: a more urgent request takes
them as if it weren't there. Claims are in tiers, two for each priority:

    tier 2r        a task of rank r from the queue
    tier 2r + 1    a newcomer of rank r, during a question or an approval

A request of rank r can have the free units less the claims of tiers up to 2r. So it yields to every more
urgent task, and to those of its own priority that were waiting before it came. It yields the room under
its organisation's cap in the same way, to the claims of that organisation.
"""

from sutler.agents.provider.records import Claim, in_slot
from sutler.agents.provider.stock import add_to, folded
from sutler.protocols.tasks import URGENCY, Priority


def tier(priority: Priority, queued: bool) -> int:
    return 2 * URGENCY[priority] + (not queued)


class Claims:
    def __init__(self) -> None:
        self.by_task: dict[str, Claim] = {}
        self._totals: dict[tuple[str, str], list[dict[str, int]]] = {}
        """By resource and organisation ("" for all), and then by tier and slot."""

    def put(self, task: str, claim: Claim | None) -> Claim | None:
        """The result is the claim that the task had before."""
        before = self.by_task.pop(task, None)
        if before:
            self._count(before, -1)
        if claim:
            self.by_task[task] = claim
            self._count(claim, 1)
        return before

    def ahead_of(self, priority: Priority, resource: str, slot: str | None, organisation: str = "") -> int:
        tiers = self._totals.get((folded(resource), folded(organisation)), ())[: tier(priority, True) + 1]
        return sum(in_slot(counts, slot) for counts in tiers if counts)

    def _count(self, claim: Claim, sign: int) -> None:
        for whose in {"", folded(claim.organisation)}:
            key = folded(claim.resource), whose
            if key not in self._totals:
                self._totals[key] = [{} for _ in range(2 * len(URGENCY))]
            for slot in claim.slots:
                add_to(self._totals[key][claim.tier], slot, sign * claim.units)
