"""Which page an address names."""

from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

import msgspec

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.dashboard import views
from sutler.dashboard.markup import render, static
from sutler.dashboard.roster import Memory, Roster
from sutler.dashboard.search import Search
from sutler.protocols.errors import BadInput

_FILES = {"/style.css": "text/css", "/live.js": "text/javascript", "/idiomorph.min.js": "text/javascript"}


class Response(NamedTuple):
    status: HTTPStatus
    text: str
    type: str = "text/html"


class Pages:
    def __init__(self, folder: Path, state: Path) -> None:
        self._folder, self._state = folder, state
        self._coalition = Coalition("Sutler", (), {})
        self._memory = Memory()

    def respond(self, target: str) -> Response:
        path, _, query = target.partition("?")
        if path in _FILES:
            return Response(HTTPStatus.OK, static(path[1:]), _FILES[path])
        roster = self._roster()
        try:
            search = msgspec.convert(dict(parse_qsl(query)), Search, strict=False)
        except msgspec.ValidationError:
            why = "Pages are numbered from 1, and a filter has at most 500 characters."
            return _page(HTTPStatus.BAD_REQUEST, roster, path, views.nowhere(why))
        if view := _route(roster, path, search):
            return _page(HTTPStatus.OK, roster, path, view)
        missing = views.nowhere("No member or task that this machine knows of is at this address.")
        return _page(HTTPStatus.NOT_FOUND, roster, path, missing)

    def _roster(self) -> Roster:
        """The members as they stand. A broken edit leaves the last good coalition in force."""
        problems: tuple[str, ...] = ()
        try:
            self._coalition = load_coalition(self._folder)
        except BadInput as error:
            problems = error.problems
        return Roster(self._coalition, self._state, self._memory, problems)


def _route(roster: Roster, path: str, search: Search) -> views.View | None:
    match path.split("/"):
        case ["", ""]:
            return views.overview(roster)
        case ["", "tasks"]:
            return views.task_list(roster, search)
        case ["", "task"]:
            return views.task(roster, search)
        case ["", "dialogues"]:
            return views.dialogue_list(roster, search)
        case ["", "members", name, *part] if agent := roster.agents.get(unquote(name)):
            if not part or "/".join(part) in views.PARTS.get(agent.role or "", ()):
                return views.member(roster, agent, search, "".join(part), hurry=True)
    return None


def _page(status: HTTPStatus, roster: Roster, path: str, view: views.View) -> Response:
    return Response(status, render("live.html", roster=roster, path=path, view=view, live=True))
