"""A small file, apart from the journal, that says how far the journal had got.

A journal that is behind its watermark has been deleted or restored. The watermark trails by a second and is
never flushed, and a container may have nowhere to keep one. Peers close those gaps: see `recovery`.
"""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.recovery import Recovery, read_recovery, record_doubt

UPDATE_SECONDS = 1.0


class Progress(Struct):
    journal: str
    """Made up when the journal was first opened."""
    serial: int = 0
    counted: int = 0
    """The serial at which stock was last changed in a way that no peer could restore, or awaited a count."""
    inodes: tuple[int, int] = (0, 0)
    """Those of the journal and the watermark, which change if the files are copied."""


PROGRESS = Schema("progress", Progress)


def watermark_path(state: Path, member: str) -> Path:
    return state / "watermarks" / f"{member}.json"


def is_behind(path: Path, journal: Journal) -> bool:
    """For a reader of a journal whose agent is stopped."""
    try:
        mark = msgspec.json.decode(path.read_bytes(), type=Progress)
    except (OSError, msgspec.DecodeError):
        return False
    ours = journal.find(PROGRESS, "")
    return not ours or ours.journal != mark.journal or ours.serial < mark.serial


class Watermark:
    def __init__(self, path: Path, journal: Journal) -> None:
        self._path, self._journal = path, journal
        self._progress = journal.find(PROGRESS, "") or Progress(secrets.token_hex(8))
        self._changes = -1
        self.recovery: Recovery | None = None

    def check(self, has_dealings: bool) -> None:
        """Record a doubt in a journal that is behind, or is a copy and so may be a backup.

        One that comes alone with no dealings in it, as in a newcomer's invitation, makes a first start.
        """
        ours, journal, copy = self._progress, self._journal, "its journal is a copy, and may be an old one"
        try:
            mark = msgspec.json.decode(self._path.read_bytes(), type=Progress)
            inodes = journal.inode, self._path.stat().st_ino
        except (OSError, msgspec.DecodeError):
            if has_dealings and ours.serial and ours.inodes[0] != journal.inode:
                record_doubt(journal, copy)
            return
        if mark.journal != ours.journal:
            record_doubt(journal, "its journal was lost or replaced", mark.counted > 0)
        elif mark.serial > ours.serial:
            record_doubt(journal, "its journal is an old copy", mark.counted > ours.serial)
        elif mark.inodes != inodes:
            record_doubt(journal, copy)
        ours.serial = max(ours.serial, mark.serial)

    def update(self) -> None:
        """An agent at rest writes nothing."""
        journal, progress = self._journal, self._progress
        if self._changes == journal.connection.total_changes:
            return
        progress.serial, progress.inodes = progress.serial + 1, (journal.inode, 0)
        if (self.recovery and self.recovery.newly_counted()) or read_recovery(journal).recount:
            progress.counted = progress.serial
        journal.table(PROGRESS).put("", progress)
        journal.commit()
        journal.sync()
        self._changes = journal.connection.total_changes
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            draft = self._path.with_suffix(".new")
            draft.touch(mode=0o600)
            progress.inodes = journal.inode, draft.stat().st_ino
            draft.write_bytes(msgspec.json.encode(progress))
            draft.replace(self._path)

    async def keep_updating(self) -> None:
        while True:
            self._journal.require_in_place()
            self.update()
            await asyncio.sleep(UPDATE_SECONDS)
