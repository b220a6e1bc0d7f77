"""Runs members as processes, and starts again those that crash."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Self

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.processes.events import WorkerEvent
from sutler.agents.processes.fork_server import ForkServer
from sutler.protocols.errors import BadInput, Failure

OWN_PROCESSES = 32
"""Up to this many members each get a process by default. More share that many."""
WORK = {"coordinator": 1, "provider": 2, "seeker": 12}
"""About how much CPU a member of each role takes, beside the others."""
MAX_CRASHES = 5
"""A member that crashes this often in a row, each time within `STEADY_SECONDS`, is reported."""
STEADY_SECONDS = 10.0
STOP_SECONDS = 1.5
TICK_SECONDS = 0.25

log = logging.getLogger("sutler")


def _share_out(coalition: Coalition, names: Sequence[str], processes: int) -> list[list[str]]:
    """Groups of about equal work, keeping roles together."""
    if len(names) <= processes:
        return [[name] for name in names]
    weighed = sorted((WORK[coalition.members[name].role], name) for name in names)
    total, before = sum(weight for weight, _ in weighed), 0
    groups: dict[int, list[str]] = {}
    for weight, name in weighed:
        groups.setdefault(before * processes // total, []).append(name)
        before += weight
    return list(groups.values())


class _Worker:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.process: BaseProcess | None = None
        self.pipe: Connection | None = None
        self.started = 0.0
        self.due: float | None = None
        """When to start it."""
        self.crashes = 0
        self.hopeless = False
        self.problem: WorkerEvent | None = None


class Supervisor:
    def __init__(
        self,
        coalition: Coalition,
        state: Path,
        names: Sequence[str],
        processes: int | None = None,
        quiet: bool = False,
    ) -> None:
        self._folder, self._state = coalition.folder, state
        self._log_level = logging.CRITICAL if quiet else logging.INFO
        self.names = names
        self.seekers = {name for name in names if coalition.members[name].role == "seeker"}
        self.ready: set[str] = set()
        self.finished: set[str] = set()
        self.on_error: Callable[[str], None] = lambda problem: None
        """Called when a worker has stopped by itself, and not by a signal."""
        self.periodic: list[Callable[[], None]] = []
        """Each is called about twice a second."""
        self._next_periodic = 0.0
        self._started = False
        self._last_finished = 0.0
        self._workers = [_Worker(group) for group in _share_out(coalition, names, processes or OWN_PROCESSES)]

    @property
    def kept(self) -> set[str]:
        """The members that are running, or will be started again."""
        return {name for worker in self._workers for name in worker.names}

    @property
    def pids(self) -> dict[str, int | None]:
        return {
            name: worker.process.pid for worker in self._workers if worker.process for name in worker.names
        }

    def __enter__(self) -> Self:
        self._forks = ForkServer()
        return self

    def start(self) -> None:
        """Return once every member is ready. Seekers come last, so that they find their providers there."""
        others = [worker for worker in self._workers if self.seekers.isdisjoint(worker.names)]
        for wave in (others, [worker for worker in self._workers if worker not in others]):
            for worker in wave:
                self._spawn(worker)
            self.run_until(partial(self._all_ready, wave))
        self._started = True

    def _all_ready(self, workers: Sequence[_Worker]) -> bool:
        return all(self.ready.issuperset(worker.names) for worker in workers)

    def add(self, name: str) -> None:
        self._workers.append(worker := _Worker([name]))
        self._spawn(worker)

    def run_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            pipes = {worker.pipe: worker for worker in self._workers if worker.pipe}
            for pipe in wait(list(pipes), TICK_SECONDS):
                assert isinstance(pipe, Connection)
                self._hear(pipes[pipe], pipe)
            now = time.monotonic()
            for worker in self._workers:
                if worker.due is not None and worker.due <= now:
                    self._spawn(worker)
            if now >= self._next_periodic:
                self._next_periodic = now + 2 * TICK_SECONDS
                for callback in self.periodic:
                    callback()

    def plans_finished(self) -> bool:
        if lost := [name for worker in self._workers if worker.hopeless for name in worker.names]:
            raise Failure(f"the plans can't be finished without {', '.join(lost)}")
        # What one seeker gave back last may be on its way to another.
        quiet = len(self.seekers) < 2 or time.monotonic() - self._last_finished > TICK_SECONDS
        return self.seekers <= self.finished and quiet

    def __exit__(self, *_: object) -> None:
        processes = [worker.process for worker in self._workers if worker.process]
        for process in processes:
            process.terminate()
        end = time.monotonic() + STOP_SECONDS
        for process in processes:
            process.join(max(0, end - time.monotonic()))
        self._forks.stop()

    def _spawn(self, worker: _Worker) -> None:
        worker.process, worker.pipe = self._forks.fork(
            self._folder, self._state, worker.names, self._log_level
        )
        worker.started, worker.due, worker.problem = time.monotonic(), None, None

    def _hear(self, worker: _Worker, pipe: Connection) -> None:
        try:
            event: WorkerEvent = pipe.recv()
        except (EOFError, OSError):
            pipe.close()
            self._on_exit(worker)
            return
        if event.kind == "ready":
            self.ready.add(event.member)
        elif event.kind == "finished":
            self.finished.add(event.member)
            self._last_finished = time.monotonic()
        elif event.kind == "busy":
            self.finished.discard(event.member)
        elif event.kind == "displaced":
            self._give_up(worker, event)
        else:
            worker.problem = worker.problem or event

    def _give_up(self, worker: _Worker, event: WorkerEvent) -> None:
        """Of two copies, one stops for good. The other members here go on."""
        if not self._started and self.kept == {event.member}:
            raise Failure(event.problem)
        log.error("%s; it will not be started again", event.problem)
        worker.names = [name for name in worker.names if name != event.member]
        self.ready.discard(event.member)
        self.seekers.discard(event.member)

    def _on_exit(self, worker: _Worker) -> None:
        assert worker.process
        worker.process.join()
        code, problem, who = worker.process.exitcode, worker.problem, ", ".join(worker.names)
        worker.process = worker.pipe = None
        self.ready.difference_update(worker.names)
        if problem and not self._started:
            raise (BadInput if problem.kind == "bad-input" else Failure)(problem.problem)
        if not worker.names:
            return
        worker.names = self._still_members(worker.names)
        if not worker.names:
            log.info("%s left the coalition, and has stopped", who)
            return
        killed = code is not None and code < 0
        how = problem.problem if problem else f"signal {abs(code or 0)}" if killed else f"exit status {code}"
        if not killed:
            self.on_error(f"{who} stopped: {how}")
        self._restart_later(worker, who, how, killed)

    def _restart_later(self, worker: _Worker, who: str, how: str, killed: bool) -> None:
        was_steady = time.monotonic() - worker.started >= STEADY_SECONDS
        worker.crashes = 1 if was_steady else worker.crashes + 1
        if worker.crashes < MAX_CRASHES:
            log.warning("%s stopped (%s); starting it again", who, how)
        elif not self._started:
            raise Failure(f"{who} keeps crashing ({how})")
        elif worker.crashes == MAX_CRASHES:
            log.error(
                "%s keeps crashing (%s); it will still be started again, without a word each time", who, how
            )
        # Repeated errors need a person to mend them, but kills by a signal may simply stop.
        worker.hopeless = worker.crashes >= MAX_CRASHES and not killed
        pause = STEADY_SECONDS if worker.hopeless else min(0.25 * (worker.crashes - 1), 1)
        worker.due = time.monotonic() + pause

    def _still_members(self, names: Sequence[str]) -> Sequence[str]:
        try:
            gone = set(names) - load_coalition(self._folder).members.keys()
        except BadInput:
            return names
        self.seekers -= gone
        return [name for name in names if name not in gone]
