"""A small file, apart from the journal, that says how far the journal had got.

A journal that is behind its watermark has been deleted or restored, or has gone on elsewhere. The watermark
trails by a second and is never flushed, and a container may have nowhere to keep one. Peers close those
gaps: see `recovery`.
"""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.recovery import Recovery, read_recovery

UPDATE_SECONDS = 1.0


class Progress(Struct):
    journal: str
    """Made up when the journal was first opened."""
    serial: int = 0
    counted: int = 0
    """The serial at which stock was last changed in a way that no peer could restore, or awaited a count."""
    inodes: tuple[int, int] = (0, 0)
    """Those of the journal and the watermark, which change if the files are copied."""
    invited: bool = False
    """Whether the provider has since been invited to another machine."""


PROGRESS = Schema("progress", Progress)


def watermark_path(state: Path, member: str) -> Path:
    return state / "watermarks" / f"{member}.json"


def find_loss(path: Path, journal: Journal) -> tuple[str, bool] | None:
    """If the journal is behind the watermark at `path`: why, and whether it may lack a change of stock."""
    mark, ours = _read(path), journal.find(PROGRESS, "")
    if not mark:
        return None
    if mark.invited:
        return "it was invited to another machine, and may have run there", True
    if not ours or mark.journal != ours.journal:
        return "its journal was lost or replaced", mark.counted > 0
    if mark.serial > ours.serial:
        return "its journal is an old copy", mark.counted > ours.serial
    return None


def mark_invited(path: Path) -> None:
    _write(path, msgspec.structs.replace(_read(path) or Progress(""), invited=True))


class Watermark:
    def __init__(self, path: Path, journal: Journal) -> None:
        self._path, self._journal = path, journal
        self._progress = journal.find(PROGRESS, "") or Progress(secrets.token_hex(8))
        if mark := _read(path):
            self._progress.serial = max(self._progress.serial, mark.serial)
        self._changes = -1
        self.recovery: Recovery | None = None

    def is_copy(self, has_dealings: bool) -> bool:
        """Whether the journal was copied here, and so may be a backup.

        One that comes alone with no dealings in it, as in a newcomer's invitation, makes a first start.
        """
        ours, inode = self._progress, self._journal.inode
        if mark := _read(self._path):
            return mark.inodes != (inode, self._path.stat().st_ino)
        return has_dealings and ours.serial > 0 and ours.inodes[0] != inode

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
            _write(self._path, progress)

    async def keep_updating(self) -> None:
        while True:
            self._journal.require_in_place()
            self.update()
            await asyncio.sleep(UPDATE_SECONDS)


def _read(path: Path) -> Progress | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Progress)
    except (OSError, msgspec.DecodeError):
        return None


def _write(path: Path, progress: Progress) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    progress.inodes = progress.inodes[0], draft.stat().st_ino
    draft.write_bytes(msgspec.json.encode(progress))
    draft.replace(path)
