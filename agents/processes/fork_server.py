"""Forks workers from a process that has imported everything, which saves start-up time and memory."""

import atexit
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

_CONTEXT = multiprocessing.get_context("forkserver")
_OURS = "set by sutler"


class ForkServer:
    """Begins its imports at once, so that they overlap with whatever the caller does next.

    multiprocessing has no public way to end its two helpers, so they are found among our children.
    """

    def __init__(self) -> None:
        self._servers: set[psutil.Process] = set()
        _CONTEXT.set_forkserver_preload(["sutler.agents.processes.preload"])
        try:
            self._ensure_running()
        except BaseException:
            self.stop()
            raise

    def _ensure_running(self) -> None:
        """The server starts in our process group, so Ctrl-C is blocked for it until `preload` has left."""
        with _signals_deferred():
            for tracker in _started_by(resource_tracker.ensure_running):
                atexit.register(_kill, tracker)  # it would outlive us by a moment
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self._servers = _started_by(forkserver.ensure_running) or self._servers
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def fork(
        self, folder: Path, state: Path, names: Sequence[str], log_level: int
    ) -> tuple[BaseProcess, Connection]:
        """A worker that runs these members, and the pipe on which it sends events."""
        self._ensure_running()  # it may have died
        pipe, far_end = _CONTEXT.Pipe(duplex=False)
        process = _CONTEXT.Process(target=_work, args=(folder, state, names, log_level, far_end))
        with _signals_deferred():
            process.start()
        far_end.close()
        return process, pipe

    def stop(self) -> None:
        """Its process group goes too: any worker that is left, even one whose pid we never learned."""
        for server in self._servers:
            _kill(server)
            with suppress(ProcessLookupError, PermissionError):  # the second is macOS's, if all are zombies
                os.killpg(server.pid, signal.SIGKILL)


def _work(folder: Path, state: Path, names: Sequence[str], log_level: int, events: Connection) -> None:
    from sutler.agents.processes.worker import host  # which a supervisor must not import: it loads SPADE

    _unset_safe_path()
    host(folder, state, names, log_level, events)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Holds back the handlers that would unwind a start halfway.

    That would lose track of a helper, or leave a worker that is never told what to run.
    """
    caught: list[int] = []
    handlers = {
        stop: signal.signal(stop, lambda number, _: caught.append(number))
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if threading.current_thread() is threading.main_thread() and callable(signal.getsignal(stop))
    }
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        if caught:
            signal.raise_signal(caught[0])


def _started_by(start: Callable[[], None]) -> set[psutil.Process]:
    """A helper runs as `python -c`, which unless told would import from the current folder first."""
    before = set(psutil.Process().children())
    os.environ.setdefault("PYTHONSAFEPATH", _OURS)
    try:
        start()
    finally:
        _unset_safe_path()
    return set(psutil.Process().children()) - before


def _unset_safe_path() -> None:
    """A user's own setting stands. Ours would keep a sensor's script from importing its neighbours."""
    if os.environ.get("PYTHONSAFEPATH") == _OURS:
        del os.environ["PYTHONSAFEPATH"]


def _kill(helper: psutil.Process) -> None:
    """Return once it is dead. Reaping it is left to multiprocessing, which would otherwise lose track."""
    with suppress(psutil.NoSuchProcess):
        helper.kill()
        while helper.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.001)
