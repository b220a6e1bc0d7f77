"""Shows readers of a journal that its agent is at work. A frozen one still holds the journal's lock."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

BEAT_SECONDS = 3
MISSED_BEATS = 5


def beat(journal: Path) -> None:
    """The lock file's time is the sign, so an idle agent commits nothing."""
    with suppress(OSError):
        os.utime(journal.with_suffix(".lock"))


async def keep_beating(journal: Path) -> None:
    while True:
        beat(journal)
        await asyncio.sleep(BEAT_SECONDS)


def is_beating(journal: Path) -> bool:
    return time.time() - journal.with_suffix(".lock").stat().st_mtime < MISSED_BEATS * BEAT_SECONDS
