"""The tasks that wait for a provider, and who is invited to ask again.

Whenever units come free or the policy changes, the queue is *served*: most urgent first, then oldest first.
A task that could now get something has it claimed, and is invited. Only a new request can book it, so policy
and stock are always decided in one place. A task is passed over while asking again would be futile.

Each organisation has a *line* of its own, so that one which has reached its cap is passed over in one step.
"""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from sutler.agents.provider.allocation import CAP_IS_CLAIMED, Allocator, Assessment
from sutler.agents.provider.records import QUEUE, Claim, QueueEntry, RequestRecord
from sutler.agents.provider.rules import Rule
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.context import Context
from sutler.protocols.tasks import MAX_QUANTITY, URGENCY

Position = tuple[int, bool, float, str]
"""Rank, whether it would be a substitute, age and the task's key."""


@dataclass
class _Line:
    """One organisation's tasks that want one resource, or could have it as a substitute."""

    positions: list[Position] = field(default_factory=list)
    """In order, those that more of it might help."""
    barred: set[str] = field(default_factory=set)
    """Those that policy or an earlier dialogue rules out."""
    outclaimed: set[str] = field(default_factory=set)
    """Those whose room under the cap other tasks have claimed."""


def task_key(seeker: str, ticket: str) -> str:
    return f"{seeker} {ticket}"


class WaitingQueue:
    def __init__(self, context: Context, allocator: Allocator) -> None:
        self._context, self._allocator, self._claims = context, allocator, allocator.claims
        self._table = context.journal.table(QUEUE)
        self.entries = self._table.live()
        self.counts = Counter(entry.seeker for entry in self.entries.values())
        self.asking: set[str] = set()
        """The tasks that have a request open."""
        self.absent: set[str] = set()
        """The seekers that let an invitation lapse unseen. Nothing is claimed for them for now."""
        self.on_invited: Callable[[QueueEntry], None] = lambda entry: None
        self.on_joining: Callable[[str, QueueEntry], None] = lambda key, entry: None
        self.on_left: Callable[[str], None] = lambda key: None
        self.on_rules_edited: Callable[[bool], None] = lambda at_start: None
        self.on_served: Callable[[str], None] = lambda resource: None
        self.is_overdue: Callable[[str], bool] = lambda seeker: False
        self._lines: dict[str, dict[str, _Line]] = {}
        """By resource and organisation."""
        self._arrivals: dict[str, int] = {}
        self._rules: Sequence[Rule] | None = None
        self._due: dict[str, None] = {}
        for key, entry in self.entries.items():
            if entry.claim:
                self._hold(key, entry, entry.claim)

    def apply_config(self) -> None:
        members = self._context.coalition.by_address
        self._lines = {}
        rules = self._allocator.config.policy.rules
        if rules != self._rules:
            self._context.after(0, (self, "rules"), partial(self.on_rules_edited, self._rules is None))
        self._rules = rules
        for key, entry in list(self.entries.items()):
            if entry.seeker in members:
                self._line_up(key)
            else:
                self.leave(key)
        for resource in self._context.coalition.resources:
            self.serve_soon(resource)

    def join(self, key: str, entry: QueueEntry) -> None:
        """Replaces any entry that the task had."""
        self.leave(key)
        request = entry.request
        if request.replaces and (
            request.booking or not self._allocator.stock.bookings[request.replaces].slot
        ):
            request.replaces = 0  # it waits for more units, and not for more days of the same ones
        self.on_joining(key, entry)
        self.entries[key] = entry
        self.counts[entry.seeker] += 1
        self._table.put(key, entry, live=True)
        self._line_up(key)

    def leave(self, key: str) -> None:
        if key in self.entries:
            self._leave_lines(key)
            self.counts[self.entries.pop(key).seeker] -= 1
            self._table.delete(key)
            self._context.timers.cancel((self, key))
            self.on_left(key)
            if key not in self.asking:
                self.drop_claim(key)

    def asked(self, key: str, request: RequestRecord, granted: int) -> None:
        """A request about the task has ended. Its seeker will say what it still needs, and how urgently."""
        if entry := self.entries.get(key):
            left = entry.request.quantity - granted
            if left <= 0 or request.moving or folded(request.resource) != folded(entry.request.resource):
                self.leave(key)
            else:
                latest = replace(
                    request, quantity=left, priority=entry.request.priority, press=None, claim=None
                )
                self.join(key, QueueEntry(entry.seeker, entry.since, entry.above, latest))

    def discount(self, key: str, given_back: int) -> None:
        """Of the units that the task's set has given back, only those that it could have had count."""
        entry = self.entries.get(key)
        if entry and given_back and self._allocator.still_valid(entry.request):
            resources = (resource for resource, _ in self._positions(key))
            entry.above = {each: min(given_back, self.reach(entry.request, each)) for each in resources}
            self._table.put(key, entry, live=True)

    def remind(self, seeker: str) -> None:
        """The seeker has been away. Invite again those of its tasks whose invitations have lapsed."""
        for key, entry in list(self.entries.items()):
            if entry.seeker == seeker and entry.invited and not entry.claim and key not in self.asking:
                self.join(key, QueueEntry(seeker, entry.since, entry.above, entry.request))

    def waiting_for(self, resource: str) -> list[str]:
        """In order, whether or not more stock would help them."""
        wanting = (key for key, entry in self.entries.items() if folded(entry.request.resource) == resource)
        return sorted(wanting, key=lambda key: self._positions(key)[0][1])

    def drop_claim(self, key: str) -> None:
        if claim := self._claims.put(key, None):
            if line := self._lines.get(folded(claim.resource), {}).get(folded(claim.organisation)):
                self._line_up_all(line.outclaimed)
            self.serve_soon(claim.resource)

    def freed(self, resource: str, organisation: str) -> None:
        """Stock that arrives may end a pause, and any that comes back may make room under a cap."""
        arrivals = self._allocator.stock.levels[folded(resource)].arrivals
        arrived, self._arrivals[resource] = arrivals != self._arrivals.get(resource), arrivals
        capped = self._allocator.config.policy.quantity_steps
        for whose, line in self._lines.get(folded(resource), {}).items():
            if arrived or (capped and whose == folded(organisation)):
                self._line_up_all(line.barred)
                self._line_up_all(line.outclaimed)
        self.serve_soon(resource)

    def serve_soon(self, resource: str) -> None:
        if not self._due:
            self._context.after(0, self, self.serve)
        self._due[resource] = None

    def serve(self) -> None:
        """Call this before deciding any request, so that no newcomer gets in first."""
        while self._due:
            resource = next(iter(self._due))
            del self._due[resource]
            if resource in self._context.coalition.resources:
                self._serve(resource)
                self.on_served(resource)

    def _serve(self, resource: str) -> None:
        lines = self._lines.get(folded(resource), {}).values()
        heads = sorted((line.positions[0], 0, line.positions) for line in lines if line.positions)
        while heads and not self._allocator.suspended:
            (*_, key), index, positions = heapq.heappop(heads)
            request = self.entries[key].request
            valid = self._allocator.still_valid(request)
            if valid and not self._allocator.could_give(request.organisation, resource, request.priority):
                continue
            if not valid or self._turn_to(key, resource):
                del positions[index]
            else:
                index += 1
            if index < len(positions):
                heapq.heappush(heads, (positions[index], index, positions))

    def _turn_to(self, key: str, resource: str) -> bool:
        """Invite the task if it could get something. The result is whether it can leave this line for now."""
        entry, before = self.entries[key], self._claims.by_task.get(key)
        request = entry.request
        if before and before.resource != resource:
            return False
        if entry.invited and not before and key not in self.asking:
            return True
        self._claims.put(key, None)
        found = self._allocator.assess(request, resource)
        no_better = entry.above and self.reach(request, resource) <= entry.above.get(resource, 0)
        self._claims.put(key, before)
        if (last_slot := found.slots[-1]) and self._missed(entry, last_slot):
            return True
        if found is CAP_IS_CLAIMED:
            self._line(key, resource).outclaimed.add(key)
            return True
        if self.futile(request, resource, found):
            by_quantity = self._allocator.config.policy.quantity_steps and found.outcome == "forbid"
            if by_quantity and self._allocator.available(request, resource, found.slots) < request.quantity:
                return False  # a rule may want more units than are free
            self._line(key, resource).barred.add(key)
            return True
        if no_better or found.units <= (before.units if before else 0):
            return False
        claim = found.claim(request, resource, queued=True)
        if key in self.asking:
            self._claims.put(key, claim)
        else:
            entry.invited = entry.invited or self._context.clock()
            entry.offered = found.units
            if entry.seeker not in self.absent:
                self._hold(key, entry, claim)
            self._table.put(key, entry, live=True)
            self.on_invited(entry)
        return found.units >= request.quantity

    def reach(self, request: RequestRecord, resource: str) -> int:
        """The most that the task could have now, however little it wants."""
        return self._allocator.assess(replace(request, quantity=MAX_QUANTITY), resource).units

    def futile(self, request: RequestRecord, resource: str, found: Assessment) -> bool:
        """Whether asking again would end as it did before, however much were free."""
        if found.outcome == "unavailable":
            return False
        level = self._allocator.stock.level(resource)
        if level and request.paused is not None and level.arrivals <= request.paused:
            return True
        if resource != request.resource:
            return found.outcome != "permit" or request.rejected or bool(request.withheld)
        return found.outcome == "forbid" or (
            found.outcome == "question" and found.question == request.withheld
        )

    def _missed(self, entry: QueueEntry, last_slot: str) -> bool:
        """Whether a loan's days ran out while it waited. A return frees those days too, to no purpose."""
        try:
            day = datetime.strptime(last_slot, "%Y-%m-%d").replace(tzinfo=self._context.coalition.zone)
            return entry.since < (day + timedelta(1)).timestamp() <= self._context.clock()
        except (ValueError, OverflowError):
            return False

    def _hold(self, key: str, entry: QueueEntry, claim: Claim) -> None:
        entry.claim = claim
        self._claims.put(key, claim)
        lapse = entry.invited + self._context.coalition.timeouts.offer
        self._context.timers.set((self, key), lapse, partial(self._lapse, key, entry))

    def _lapse(self, key: str, entry: QueueEntry) -> None:
        """The invitation stands, but the units pass on."""
        entry.claim = None
        self._table.put(key, entry, live=True)
        if self.is_overdue(entry.seeker):
            self.absent.add(entry.seeker)
        if key not in self.asking:
            self.drop_claim(key)

    def _positions(self, key: str) -> list[tuple[str, Position]]:
        entry = self.entries[key]
        wanted = entry.request.resource
        resources = dict.fromkeys([wanted, *self._allocator.config.policy.offers.get(wanted, ())])
        return [
            (each, (URGENCY[entry.request.priority], each != wanted, entry.since, key)) for each in resources
        ]

    def _line(self, key: str, resource: str) -> _Line:
        lines = self._lines.setdefault(folded(resource), defaultdict(_Line))
        return lines[folded(self.entries[key].request.organisation)]

    def _line_up(self, key: str) -> None:
        for resource, position in self._positions(key):
            positions = self._line(key, resource).positions
            index = bisect_left(positions, position)
            if positions[index : index + 1] != [position]:
                positions.insert(index, position)
            self.serve_soon(resource)

    def _line_up_all(self, keys: set[str]) -> None:
        while keys:
            self._line_up(keys.pop())

    def _leave_lines(self, key: str) -> None:
        for resource, position in self._positions(key):
            line = self._line(key, resource)
            line.barred.discard(key)
            line.outclaimed.discard(key)
            index = bisect_left(line.positions, position)
            if line.positions[index : index + 1] == [position]:
                del line.positions[index]
