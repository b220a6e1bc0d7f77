"""The dashboard's socket. Whatever makes a page is imported only when the first one is asked for."""

import selectors
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sutler.protocols.errors import Failure
from sutler.server import ports

USUAL_PORT = 8642
"""Taken when it is free, so that an open page carries on after a restart."""


@contextmanager
def serving(folder: Path, state: Path, port: int | None = None, listen: str = "127.0.0.1") -> Iterator[str]:
    """Serve from a background thread for the length of the block, and yield the page's address."""
    address = ports.resolve(listen)
    stop, stopped = socket.socketpair()
    with stop, stopped, _listen(address, port) as listener:
        thread = threading.Thread(target=_accept, args=(listener, stopped, folder, state), daemon=True)
        thread.start()
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        finally:
            stop.send(b".")
            thread.join()


def _listen(address: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((address, USUAL_PORT), family=family)
    try:
        return socket.create_server((address, (port and ports.require(address, port)) or 0), family=family)
    except OSError as error:
        raise Failure(f"The dashboard can't listen on {address}: {error.strerror}.") from error


def _accept(listener: socket.socket, stopped: socket.socket, folder: Path, state: Path) -> None:
    site = None
    listener.setblocking(False)
    with selectors.DefaultSelector() as selector:
        for source in (listener, stopped):
            selector.register(source, selectors.EVENT_READ)
        while all(key.fileobj is listener for key, _ in selector.select()):
            from sutler.dashboard.web import Pages

            site = site or Pages(folder, state)
            with suppress(OSError):  # the visitor has left already
                threading.Thread(target=site.serve, args=listener.accept(), daemon=True).start()
