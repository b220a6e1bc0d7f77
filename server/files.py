"""Writing in a state folder: only its user can read it, and no reader ever sees half a file."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sutler.protocols.errors import Failure


def flush_to_disk(descriptor: int) -> None:
    """Return once the data would survive a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        with suppress(OSError):  # network file systems refuse it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        os.fsync(descriptor)
    else:
        os.fdatasync(descriptor)


def write_private(path: Path, content: bytes, *, replace: bool = True, mode: int = 0o600) -> None:
    """Write a whole file at once. Without `replace`, the first of several writers wins."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            flush_to_disk(file.fileno())
        if replace:
            draft.replace(path)
        else:
            with suppress(FileExistsError):
                path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes when a file is written, replaced or removed."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size, status.st_mode


@contextmanager
def explained(state: Path) -> Iterator[None]:
    """Turn trouble with the disk into a message for the user."""
    try:
        yield
    except OSError as error:
        raise Failure(f"Can't use {error.filename or state}: {error.strerror}.") from error


def is_locked(path: Path) -> bool:
    """Whether a living process holds the lock. Looking takes a shared one for an instant."""
    try:
        with path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
