"""Need against stock, for each resource, as far as the journals on this machine tell."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sutler.agents.files.spelling import fold
from sutler.agents.provider.agenda import ResourceStock, waiters
from sutler.dashboard.roster import Roster
from sutler.dashboard.tasks import Demand, Progress


@dataclass
class Balance:
    resource: str
    demand: Demand = field(default_factory=Demand)
    stock: list[ResourceStock] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    """The providers that may have some, but whose journals aren't here."""
    queued: int = 0
    """What seekers whose journals aren't here are waiting for at the depots that are."""

    @property
    def free(self) -> int | None:
        """Of what is given away. None is unlimited."""
        return _sum(each.free() for each in self.stock if not each.lent)

    @property
    def to_lend(self) -> int | None:
        """However many of them are booked, since that differs from day to day."""
        return _sum(each.level.on_hand for each in self.stock if each.lent and each.level.offered)


def _sum(counts: Iterable[int | None]) -> int | None:
    known = list(counts)
    return None if None in known else sum(filter(None, known))


def balances(
    roster: Roster, plans: Iterable[Progress], stock: Mapping[str, list[ResourceStock]]
) -> list[Balance]:
    """Those that are short come first. A former member's stock can't be had, and so is left out."""
    members = roster.coalition.members
    found = {fold(resource): Balance(resource) for resource in roster.coalition.resources}
    for plan in plans:
        for resource, demand in plan.demand.items():
            total = found.setdefault(fold(resource), Balance(resource)).demand
            total.wanted += demand.wanted
            total.short += demand.short
            total.urgent += demand.urgent
    for provider in stock.keys() & members.keys():
        for each in stock[provider]:
            found.setdefault(fold(each.resource), Balance(each.resource)).stock.append(each)
    for provider in (agent.name for agent in roster.elsewhere("provider") if agent.name in members):
        offers = members[provider].offers
        for resource in roster.coalition.resources if offers is None else offers:
            found[fold(resource)].unseen.append(provider)
    for resource, units in _queued_from_elsewhere(roster):
        found.setdefault(fold(resource), Balance(resource)).queued += units
    listed = [each for each in found.values() if each.demand.wanted or each.stock or each.queued]
    return sorted(listed, key=lambda balance: (not balance.demand.urgent, not balance.demand.short))


def _queued_from_elsewhere(roster: Roster) -> Iterable[tuple[str, int]]:
    """Each task's resource and shortfall, once however many queues it is in."""
    seekers = {roster.address_of(agent.name) for agent in roster.elsewhere("seeker")}
    return {
        (each.seeker, each.ticket): (each.resource, each.quantity)
        for agent in (roster.here("provider") if seekers else ())
        for each in agent.recall(waiters) or ()
        if each.seeker in seekers
    }.values()
