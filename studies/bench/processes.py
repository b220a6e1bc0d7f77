"""The processes under measurement, and what they use."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from sutler.agents.coalition.public import Coalition
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.errors import Failure

SUTLER = [sys.executable, "-m", "sutler.cli"]


@contextmanager
def _started(
    command: Sequence[str], environment: dict[str, str] | None = None
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()


def _await_ready(process: subprocess.Popen[str]) -> None:
    assert process.stdout
    said = []
    for line in process.stdout:
        if "ready" in line.replace("already", ""):
            return
        said.append(line)
    raise Failure(f"a process under measurement stopped: {''.join(said)[-1000:]}")


@contextmanager
def ours(*arguments: object) -> Iterator[psutil.Process]:
    """`sutler run` or `sutler up`, once it is ready."""
    with _started([*SUTLER, *map(str, arguments)]) as process:
        _await_ready(process)
        assert process.stdout
        # Once the pipe is full, an agent that logs would stop until someone reads it.
        reader = threading.Thread(target=process.stdout.read, daemon=True)
        reader.start()
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()
            reader.join()


@contextmanager
def stock(coalition: Coalition, names: Sequence[str]) -> Iterator[list[psutil.Process]]:
    """A stock SPADE process for each of these accounts, once all are ready."""
    with ExitStack() as stack:
        processes = []
        for name in names:
            login = find_credentials(coalition, coalition.folder / "state", name)
            environment = {
                **os.environ,
                "JID": login.jid,
                "PASSWORD": login.password,
                "PORT": str(login.port),
                "TMPDIR": str(coalition.folder),  # importing SPADE leaves a folder there
            }
            script = str(Path(__file__).with_name("stock_agent.py"))
            processes.append(stack.enter_context(_started([sys.executable, "-P", script], environment)))
        for process in processes:
            _await_ready(process)
        yield [psutil.Process(process.pid) for process in processes]


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def megabytes(processes: Sequence[psutil.Process]) -> float:
    """The proportional set size, which counts a shared page once; off Linux, the unique size."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total / 1e6
