"""A provider's page: the storekeeper's lists, and the calendar of what it lends."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider import agenda
from sutler.agents.provider.agenda import ResourceStock, Waiter
from sutler.agents.provider.queries import BOOKED
from sutler.agents.provider.records import Booking, Movement
from sutler.agents.provider.stock import folded
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker.story import tasks_by_dialogue, tasks_by_ticket
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.search import Page, Search, list_page, page_of

LISTS = ("next", "loans", "waiting", "bookings", "ledger")
"""Each has a page of its own too."""
SLOTS_LISTED = 31


@dataclass
class Depot:
    stock: list[ResourceStock]
    lists: dict[str, Page[Any]] = field(default_factory=dict)
    bookings: dict[int, Booking] = field(default_factory=dict)
    """By number, those that the lists name."""
    booked_tasks: dict[tuple[str, str], str] = field(default_factory=dict)
    """By seeker's address and dialogue. Only a seeker knows its tasks' ids, so its journal must be here."""
    waiting_tasks: dict[tuple[str, str], str] = field(default_factory=dict)
    """By seeker's address and ticket."""

    def task_of(self, booking: Booking) -> str:
        return self.booked_tasks.get(_request(booking), "")


def read_depot(roster: Roster, agent: Agent, search: Search, names: Iterable[str], size: int) -> Depot:
    today, seeker = roster.today, roster.address_of(search.seeker)
    number = search.booking.strip().removeprefix("#")
    depot = Depot(roster.read(agent.name, agenda.stock_today, today) or [])
    selections = {
        "next": agenda.to_hand_over(today),
        "loans": agenda.on_loan(today),
        "bookings": agenda.EVERY_BOOKING if number else BOOKED,  # someone may quote one that was given back
    }
    for name in names:
        if name == "waiting":
            queue = [each for each in agent.recall(agenda.waiters) or () if _matches(each, seeker, search)]
            stocked = {folded(each.resource) for each in depot.stock}
            queue.sort(key=lambda each: folded(each.resource) not in stocked)
            depot.lists[name] = page = page_of(queue, search.page, size)
            tickets = [(each.seeker, each.ticket) for each in page.items]
            depot.waiting_tasks = _task_ids(roster, tasks_by_ticket, tickets)
        elif name == "ledger":
            movements = agenda.narrow_movements(seeker, search.resource, number)
            depot.lists[name] = list_page(agent, movements, search.page, size)
            depot.bookings |= roster.read(agent.name, _bookings_of, depot.lists[name].items) or {}
        else:
            bookings = agenda.narrow_bookings(selections[name], seeker, search.resource, number, search.day)
            depot.lists[name] = list_page(agent, bookings, search.page, size)
            depot.bookings |= {booking.number: booking for booking in depot.lists[name].items}
    depot.booked_tasks = _task_ids(roster, tasks_by_dialogue, map(_request, depot.bookings.values()))
    return depot


def _matches(waiter: Waiter, seeker: str, search: Search) -> bool:
    return seeker in ("", waiter.seeker) and search.resource in ("", waiter.resource) and not search.booking


def _bookings_of(journal: Journal, movements: list[Movement]) -> dict[int, Booking]:
    found = (agenda.find_booking(journal, movement.booking) for movement in movements)
    return {booking.number: booking for booking in found if booking}


def _request(booking: Booking) -> tuple[str, str]:
    return booking.seeker, booking.dialogue


def _task_ids(
    roster: Roster, reader: Callable[..., dict[str, str]], keys: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    by_seeker = defaultdict(set)
    for seeker, key in keys:
        by_seeker[seeker].add(key)
    return {
        (seeker, key): task
        for seeker, own in by_seeker.items()
        for key, task in (roster.read(roster.name_at(seeker), reader, own) or {}).items()
    }


def weeks(stock: ResourceStock) -> list[list[date]]:
    """Monday to Sunday: this week, and each later one with a booking. Empty if no day has one."""
    days = [day for day in map(agenda.as_day, stock.slots) if day and day.year < date.max.year]
    mondays = {
        day - timedelta(day.weekday()) for day in ([date.fromisoformat(stock.today), *days] if days else ())
    }
    return [[monday + timedelta(offset) for offset in range(7)] for monday in sorted(mondays)]


def named_slots(coalition: Coalition, stock: ResourceStock) -> dict[str, str]:
    """Slots that aren't dates, with their names, in the coalition's order. Of many, only those booked."""
    attribute = coalition.attributes.get(stock.level.per or "")
    names = {folded(value): value for value in attribute.values} if attribute else {}
    booked = [slot for slot in stock.slots if not agenda.as_day(slot)]
    listed = [slot for slot in names if slot in booked or len(names) <= SLOTS_LISTED]
    return {slot: names.get(slot, slot) for slot in [*listed, *booked]}
