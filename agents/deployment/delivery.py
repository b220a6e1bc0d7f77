"""The `files` service under Compose: keeps each container's copy of its own files up to date.

A container can't mount its files one by one, since it would keep the old one whenever an editor saves by
replacing it. Nor can it mount their folders, which hold other members' files. So this service alone mounts
the coalition's folder, and copies from it into a volume for each member, where the agent watches as usual.
"""

import json
import logging
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from sutler.agents.deployment.member_files import MemberFiles
from sutler.agents.files.watching import POLL_SECONDS
from sutler.agents.processes.logs import log_to_terminal
from sutler.server.files import write_private

READY = Path("/tmp/delivered")
"""Made once every volume is up to date. The other services wait for it."""

log = logging.getLogger("sutler.files")


class Delivery:
    """To the volume that is named after a member. One named after no member gets coalition.toml alone."""

    def __init__(self, folder: Path, volume: Path, elsewhere: Mapping[str, str]) -> None:
        self._folder, self._volume, self._elsewhere = folder, volume, elsewhere
        self._files = MemberFiles(folder, volume.name, elsewhere)
        self.done = False

    def poll(self) -> None:
        """Deliver once the files have kept still between two calls: half a policy might lack its forbids."""
        if self._files.outdated():
            self._files, self.done = MemberFiles(self._folder, self._volume.name, self._elsewhere), False
        elif not self.done:
            self._deliver()
            self.done = True

    def _deliver(self) -> None:
        copies = {self._volume / place: copy for place, copy in self._files.copies.items()}
        state = self._volume / "state"
        state.mkdir(exist_ok=True)  # for another volume to be mounted on
        for problem in self._files.problems:
            log.error("%s: %s", self._volume.name, problem)
        for path, copy in copies.items():
            mode = 0o755 if copy.executable else 0o644
            if not path.is_file() or (path.read_bytes(), path.stat().st_mode & 0o777) != (copy.content, mode):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_private(path, copy.content, mode=mode)
        for path in list(self._volume.rglob("*")) if self._files.parsed else ():
            if path.is_file() and path not in copies and state not in path.parents:
                path.unlink()


def main(folder: str, volumes: str, elsewhere: str) -> None:
    log_to_terminal(logging.INFO)
    deliveries = [Delivery(Path(folder), volume, json.loads(elsewhere)) for volume in Path(volumes).iterdir()]
    while True:
        time.sleep(POLL_SECONDS)
        for delivery in deliveries:
            delivery.poll()
        if not READY.exists() and all(delivery.done for delivery in deliveries):
            READY.touch()
            log.info("delivered; watching for edits")


if __name__ == "__main__":
    main(*sys.argv[1:])
