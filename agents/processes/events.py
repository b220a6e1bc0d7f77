"""What a supervisor and its workers share. It is light, so that the supervisor need not import SPADE."""

from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from msgspec import Struct


class WorkerEvent(Struct, frozen=True):
    """What a worker tells its supervisor of one member."""

    member: str
    event: Literal["ready", "finished", "failed", "bad-input"]
    problem: str = ""


def work(folder: Path, state: Path, names: Sequence[str], log_level: int, supervisor: Connection) -> None:
    from sutler.agents.processes.worker import host

    host(folder, state, names, log_level, supervisor)
