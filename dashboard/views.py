"""What each page shows: its template, and everything that the template needs from the journals."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sutler.agents.coordinator.queries import read_profile
from sutler.agents.provider.queries import BOOKED, StockLine, stock_lines
from sutler.agents.runtime.journal import Journal
from sutler.dashboard import learning, questions, tasks
from sutler.dashboard.dialogues import find_dialogues
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.search import Query, Search, find

PAGE = 50


@dataclass(frozen=True)
class View:
    title: str
    template: str
    shown: dict[str, Any]


def overview(roster: Roster) -> View:
    seekers = [agent for agent in roster.named("seeker") if agent.readable]
    plans = {agent.name: agent.recall(tasks.progress) or tasks.Progress() for agent in seekers}
    shown = {
        "plans": plans,
        "total": tasks.combined(list(plans.values())),
        "questions": questions.waiting(roster),
        "stock": {
            agent.name: lines
            for agent in roster.named("provider")
            if (lines := agent.read(partial(_stock, roster)))
        },
    }
    return View("Overview", "overview.html", shown)


def task_list(roster: Roster, search: Search) -> View:
    return View("Tasks", "tasks.html", {"search": search, "page": tasks.find_tasks(roster, search, PAGE)})


def dialogue_list(roster: Roster, search: Search, size: int = PAGE, since: datetime | None = None) -> View:
    page = find_dialogues(roster, search, size, since)
    return View("Dialogues", "dialogues.html", {"search": search, "page": page})


def member(roster: Roster, agent: Agent, search: Search, size: int = PAGE, hurry: bool = False) -> View:
    shown: dict[str, Any] = {"agent": agent, "search": search}
    if agent.role == "seeker":
        shown["progress"] = agent.recall(tasks.progress) or tasks.Progress()
        shown["learned"] = agent.recall(learning.learned) or learning.Learned()
        shown["disclosures"] = learning.disclosures(agent, hurry)
    elif agent.role == "provider":
        shown["stock"], shown["page"] = (
            agent.read(partial(_stock, roster)),
            find([Query(agent, BOOKED)], search.page, size),
        )
    elif agent.role == "coordinator":
        shown["profile"] = agent.read(read_profile)
        shown["page"] = questions.decisions(roster, agent, search.page, size)
    return View(agent.name, "member.html", shown)


def nowhere(why: str) -> View:
    return View("No such page", "nowhere.html", {"why": why})


def _stock(roster: Roster, journal: Journal) -> list[StockLine]:
    return list(stock_lines(journal, roster.coalition.zone))
