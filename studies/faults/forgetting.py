"""Deletes and restores journals under running members."""

import os
import signal
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.recovery import read_recovery
from sutler.agents.runtime.watermark import watermark_path
from sutler.protocols.errors import Failure

APART_SECONDS = 5
"""Two members that forget the same booking can't restore it, so one loss is mended before the next."""


class Forgetting:
    def __init__(self, state: Path, members: Sequence[str]) -> None:
        self._state, self.members = state, members
        self._backups: dict[str, Path] = {}
        self._last = -float("inf")

    def back_up(self, member: str) -> None:
        path = self._state / f"{member}.backup"
        path.unlink(missing_ok=True)
        with (
            Journal.read(journal_path(self._state, member)) as journal,
            closing(sqlite3.connect(path)) as copy,
        ):
            journal.connection.backup(copy)
        self._backups[member] = path

    def mended(self) -> bool:
        return time.monotonic() > self._last + APART_SECONDS and not any(map(self._in_doubt, self.members))

    def strike(self, member: str, pid: int, restore: bool, with_watermark: bool) -> None:
        """The process is held still meanwhile, so that its successor finds the work done."""
        path = journal_path(self._state, member)
        if restore and member not in self._backups:
            self.back_up(member)
        os.kill(pid, signal.SIGSTOP)
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        if restore:
            self._backups.pop(member).rename(path)
        if with_watermark:
            watermark_path(self._state, member).unlink(missing_ok=True)
        os.kill(pid, signal.SIGKILL)
        self._last = time.monotonic()

    def _in_doubt(self, member: str) -> bool:
        try:
            with Journal.read(journal_path(self._state, member)) as journal:
                return bool(read_recovery(journal).cause)
        except Failure:
            return True
