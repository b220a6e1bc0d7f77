"""Which page an address names."""

from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import msgspec

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.dashboard import views
from sutler.dashboard.markup import render, static
from sutler.dashboard.roster import Memory, Roster
from sutler.dashboard.search import Search
from sutler.protocols.errors import BadInput

_FILES = {"/style.css": "text/css", "/live.js": "text/javascript"}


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
        except msgspec.ValidationError as error:
            return _page(HTTPStatus.BAD_REQUEST, roster, path, views.nowhere(f"{error}."))
        if view := _route(roster, path, search):
            return _page(HTTPStatus.OK, roster, path, view)
        missing = views.nowhere("Nothing is at this address. A member may have left the coalition.")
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
        case ["", "dialogues"]:
            return views.dialogue_list(roster, search)
        case ["", "members", name] if name in roster.agents:
            return views.member(roster, roster.agents[name], search, hurry=True)
    return None


def _page(status: HTTPStatus, roster: Roster, path: str, view: views.View) -> Response:
    return Response(status, render("live.html", roster=roster, path=path, view=view, live=True))
