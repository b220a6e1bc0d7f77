"""What a worker tells its supervisor."""

from typing import Literal

from msgspec import Struct


class WorkerEvent(Struct, frozen=True):
    member: str
    kind: Literal["ready", "finished", "busy", "failed", "bad-input", "displaced"]
    problem: str = ""
