"""Notices that a file was edited."""

from pathlib import Path

from sutler.server.files import stamp

POLL_SECONDS = 0.5


class Watcher:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = self._seen = stamp(self._path)

    def edited(self) -> bool:
        """True once for each edit, when the file has kept still between two calls.

        A policy that is caught half written might lack its forbids.
        """
        earlier, self._seen = self._seen, stamp(self._path)
        if self._seen != earlier or self._seen == self._taken:
            return False
        self._taken = self._seen
        return True
