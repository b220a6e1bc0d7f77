"""Notices that a file was edited."""

from pathlib import Path

POLL_SECONDS = 0.5


class Watcher:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = self._seen = self._stamp()

    def edited(self) -> bool:
        """True once for each edit, when the file has kept still between two calls.

        A policy that is caught half written might lack its forbids.
        """
        earlier, self._seen = self._seen, self._stamp()
        if self._seen != earlier or self._seen == self._taken:
            return False
        self._taken = self._seen
        return True

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self._path.stat()
        except (OSError, ValueError):
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
