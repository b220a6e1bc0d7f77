"""Serves the dashboard over HTTP, to whoever has its secret. No request changes anything."""

import asyncio
import logging
import re
import socket
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.http import HttpProcessingError

from sutler.dashboard.visitors import PARAMETER, Secret
from sutler.protocols.errors import BadInput, Failure
from sutler.server import ports
from sutler.server.access import EVERY_ADDRESS, Access
from sutler.server.files import explained, write_private

if TYPE_CHECKING:
    from sutler.dashboard.web import Pages

USUAL_PORT = 8642
LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
"""Any other name may be a web site's own, pointed at this machine in order to read the page."""

_NO_SECRET = (
    "Open the whole address that `sutler up` or `sutler dashboard` printed, with its ?token=.\n"
    "Under Compose, `docker compose logs dashboard` shows it."
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_log = logging.getLogger("sutler.dashboard")
"""aiohttp would print a traceback for each malformed request, on the terminal of whatever is serving."""
_log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


@contextmanager
def serving(folder: Path, state: Path, port: int | None = None, listen: str = "127.0.0.1") -> Iterator[str]:
    """Serve from a background thread for the length of the block, and yield the page's address."""
    address = ports.resolve(listen)
    listener = _listen_again(address, state) if port is None else _listen(address, port)
    with listener, closing(asyncio.new_event_loop()) as loop:
        secret, stop = Secret(state), asyncio.Event()
        host, port = EVERY_ADDRESS.get(address, address), listener.getsockname()[1]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/?{PARAMETER}={secret.text}"
        server = _Server(folder, state, secret).run(listener, stop)
        thread = threading.Thread(target=loop.run_until_complete, args=[server], daemon=True)
        thread.start()
        try:
            yield url
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()


def _listen_again(address: str, state: Path) -> socket.socket:
    """On the first free port of those used before, so that an open page or a bookmark carries on."""
    record = Access(state).make_folder("dashboard") / "ports"
    with explained(record):
        used = (
            [int(word) for word in re.findall(rb"\b\d{1,5}\b", record.read_bytes())]
            if record.exists()
            else []
        )
        for port in [*used, USUAL_PORT]:
            with suppress(Failure, BadInput):
                listener = _listen(address, port)
                break
        else:
            listener = _listen(address, 0)
        if (port := listener.getsockname()[1]) not in used:
            write_private(record, " ".join(map(str, [*used, port])).encode())
    return listener


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address, port and ports.require(address, port)), family=family)
    except OSError as error:
        raise Failure(f"The dashboard can't listen on {address}: {error.strerror}.") from error


class _Server:
    def __init__(self, folder: Path, state: Path, secret: Secret) -> None:
        self._folder, self._state, self._secret = folder, state, secret
        self._renderer = ThreadPoolExecutor(1)
        """One page at a time, so that several tabs share what was read."""

    @cached_property
    def _pages(self) -> "Pages":
        """Whatever makes a page is imported only when the first one is asked for."""
        from sutler.dashboard.web import Pages

        return Pages(self._folder, self._state)

    async def run(self, listener: socket.socket, stop: asyncio.Event) -> None:
        server = web.Server(self._handle, access_log=None, logger=_log)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await stop.wait()
        await runner.cleanup()
        self._renderer.shutdown(wait=False, cancel_futures=True)

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        if request.method not in ("GET", "HEAD"):
            return _refusal("The dashboard is read-only.", HTTPStatus.NOT_IMPLEMENTED)
        if not LOCAL_HOST.fullmatch(request.headers.get("Host", "")):
            return _refusal("The dashboard answers only as localhost, 127.0.0.1 or [::1].")
        if not self._secret.admits(request):
            return _refusal(_NO_SECRET)
        response = await self._page(request)
        if PARAMETER in request.query:
            self._secret.set_cookie(response)
        return response

    async def _page(self, request: web.BaseRequest) -> web.Response:
        target = request.rel_url.without_query_params(PARAMETER).raw_path_qs
        page = await asyncio.wrap_future(self._renderer.submit(self._pages.respond, target))
        body = page.text.encode(errors="replace")
        headers = {**_HEADERS, "ETag": f'"{zlib.crc32(body):x}-{len(body)}"'}
        if page.status is HTTPStatus.OK and request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=HTTPStatus.NOT_MODIFIED, headers=headers)
        return web.Response(
            status=page.status, headers=headers, body=body, content_type=page.type, charset="utf-8"
        )


def _refusal(why: str, status: HTTPStatus = HTTPStatus.FORBIDDEN) -> web.Response:
    return web.Response(status=status, headers=_HEADERS, text=f"{why}\n")
