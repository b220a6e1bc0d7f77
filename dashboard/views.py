"""What each page shows: its template, and everything that the template needs from the journals."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sutler.agents.coordinator.queries import read_profile
from sutler.agents.provider.agenda import stock_today
from sutler.agents.seeker.story import read_story
from sutler.dashboard import depot, learning, questions, story, tasks
from sutler.dashboard.balance import balances
from sutler.dashboard.dialogues import find_dialogues
from sutler.dashboard.roster import Agent, Roster
from sutler.dashboard.search import Search

PAGE = 50
GLANCE = 15
"""How many rows each list has on a provider's own page."""
PARTS = {"seeker": ("facts",), "provider": depot.LISTS}
"""By role, the lists that have a page of their own."""


@dataclass(frozen=True)
class View:
    title: str
    template: str
    shown: dict[str, Any]


def overview(roster: Roster) -> View:
    plans = {agent.name: agent.recall(tasks.progress) or tasks.Progress() for agent in roster.here("seeker")}
    stock = {
        agent.name: found
        for agent in roster.here("provider")
        if (found := roster.read(agent.name, stock_today, roster.today))
    }
    shown = {
        "plans": plans,
        "total": tasks.combined(list(plans.values())),
        "questions": questions.waiting(roster),
        "stock": stock,
        "balances": balances(roster, plans.values(), stock),
    }
    return View("Overview", "overview.html", shown)


def task_list(roster: Roster, search: Search) -> View:
    return View("Tasks", "tasks.html", {"search": search, "found": tasks.find_tasks(roster, search, PAGE)})


def task(roster: Roster, search: Search) -> View | None:
    found = roster.read(search.seeker, read_story, search.task)
    if not found:
        return None
    lacking = found.result.shortfall > 0
    shown = {
        "story": found,
        "events": story.events(roster, found),
        "remedies": list(story.remedies(roster, found)) if lacking else [],
        "obstacles": list(story.obstacles(roster, found)) if lacking else [],
    }
    return View(f"Task {found.result.id}", "task.html", shown)


def dialogue_list(roster: Roster, search: Search, size: int = PAGE, since: datetime | None = None) -> View:
    page = find_dialogues(roster, search, size, since)
    seekers = [
        each.name for each in roster.here("seeker") if search.task and search.seeker in ("", each.name)
    ]
    stories = [found for name in seekers if (found := roster.read(name, read_story, search.task))]
    shown = {
        "search": search,
        "page": page,
        "stories": stories,
        "numbers": {each.id: at for found in stories for at, each in enumerate(found.dialogues, 1)},
        "in_order": bool(stories) and search.page == 1 and not page.more,
    }
    return View("Dialogues", "dialogues.html", shown)


def member(
    roster: Roster, agent: Agent, search: Search, part: str = "", size: int = 0, hurry: bool = False
) -> View:
    """With a `part`, just that list."""
    shown: dict[str, Any] = {"agent": agent, "search": search, "part": part}
    if agent.role == "seeker":
        shown["progress"] = agent.recall(tasks.progress) or tasks.Progress()
        shown["learned"] = agent.recall(learning.learned) or learning.Learned()
        shown["disclosures"] = learning.disclosures(agent, hurry)
    elif agent.role == "provider":
        names, rows = ([part], PAGE) if part else (list(depot.LISTS), GLANCE)
        shown["depot"] = depot.read_depot(roster, agent, search, names, size or rows)
    elif agent.role == "coordinator":
        shown["profile"] = agent.read(read_profile)
        shown["waiting"] = [each for each in questions.waiting(roster) if each.coordinator == agent.name]
        shown["page"] = questions.decisions(roster, agent, search.page, size or PAGE)
    return View(agent.name, "member.html", shown)


def nowhere(why: str) -> View:
    return View("No such page", "nowhere.html", {"why": why})
