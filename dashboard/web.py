"""HTTP: who may ask, and which page an address names. Nothing here changes anything."""

import re
import socket
import threading
import zlib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import msgspec

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.dashboard import views
from sutler.dashboard.markup import render, static
from sutler.dashboard.roster import Memory, Roster
from sutler.dashboard.search import Search
from sutler.dashboard.visitors import is_another_user
from sutler.protocols.errors import BadInput

LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
"""Any other name may be a web site's own, pointed at this machine in order to read the page."""

_FILES = {"/style.css": "text/css", "/live.js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Response(NamedTuple):
    status: HTTPStatus
    text: str
    type: str = "text/html"


class Pages:
    def __init__(self, folder: Path, state: Path) -> None:
        self._folder, self._state = folder, state
        self._coalition = Coalition("Sutler", (), {})
        self._memory = Memory()
        self._busy = threading.Lock()

    def serve(self, connection: socket.socket, address: Any) -> None:
        with connection, suppress(OSError):
            _Handler(connection, address, self)

    def respond(self, target: str) -> Response:
        path, _, query = target.partition("?")
        if path in _FILES:
            return Response(HTTPStatus.OK, static(path[1:]), _FILES[path])
        with self._busy:  # one at a time, so that several tabs share what was read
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


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, connection: socket.socket, address: Any, site: Pages) -> None:
        self._site = site
        super().__init__(connection, address, None)  # type: ignore[arg-type]

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not LOCAL_HOST.fullmatch(hosts[0]):
            self._refuse("The dashboard answers only as localhost, 127.0.0.1 or [::1].")
        elif is_another_user(self.client_address[:2], self.connection.getsockname()[1]):
            self._refuse("The dashboard answers only the user who started it.")
        else:
            self._send(self._site.respond(self.path))

    do_HEAD = do_GET

    def _refuse(self, why: str) -> None:
        self._send(Response(HTTPStatus.FORBIDDEN, f"{why}\n", "text/plain"))

    def _send(self, response: Response) -> None:
        body = response.text.encode(errors="replace")
        tag = f'"{zlib.crc32(body):x}-{len(body)}"'
        unchanged = response.status is HTTPStatus.OK and self.headers["If-None-Match"] == tag
        self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else response.status)
        about = {"Content-Type": f"{response.type}; charset=utf-8", "Content-Length": len(body), "ETag": tag}
        for name, value in {**_HEADERS, **about}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET" and not unchanged:
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the command that is serving."""
