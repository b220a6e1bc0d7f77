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

from sutler.agents.deployment.member_files import Copy, MemberFiles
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
        self._settled = False
        self._trouble = ""
        self.begun = False
        """Whether the volume has had its first delivery, or an attempt at it."""

    def poll(self) -> None:
        earlier = self._files
        if earlier.outdated():
            self._files = MemberFiles(self._folder, self._volume.name, self._elsewhere)
        elif self._settled:
            return
        problems, self._settled = list(self._files.problems), self._files is earlier
        try:
            self._deliver(earlier)
        except OSError as error:  # the other members must still get their edits
            problems, self._settled = [*problems, str(error)], False
        self.begun = True
        before, self._trouble = self._trouble, "\n".join(problems)
        if self._trouble not in ("", before):
            log.error("%s: %s", self._volume.name, self._trouble)

    def _deliver(self, earlier: MemberFiles) -> None:
        """A file is replaced once it is the same at two polls: half a policy might lack its forbids."""
        (self._volume / "state").mkdir(exist_ok=True)  # for another volume to be mounted on
        if self._files.complete and earlier.complete:
            self._keep_only({*self._files.copies, *earlier.copies})
        for place, copy in self._files.copies.items():
            path = self._volume / place
            held = Copy(path.read_bytes(), bool(path.stat().st_mode & 0o100)) if path.is_file() else None
            kept_still = copy == earlier.copies.get(place) if held else place in earlier.copies
            if held != copy and kept_still:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_private(path, copy.content, mode=0o755 if copy.executable else 0o644)

    def _keep_only(self, places: set[Path]) -> None:
        folders = {folder for place in places for folder in place.parents}
        for path in sorted(self._volume.rglob("*"), reverse=True):
            place = path.relative_to(self._volume)
            wanted, remove = (folders, path.rmdir) if path.is_dir() else (places, path.unlink)
            if place.parts[0] != "state" and place not in wanted:
                remove()


def main(folder: str, volumes: str, elsewhere: str) -> None:
    log_to_terminal(logging.INFO)
    deliveries = [Delivery(Path(folder), volume, json.loads(elsewhere)) for volume in Path(volumes).iterdir()]
    while True:
        time.sleep(POLL_SECONDS)
        for delivery in deliveries:
            delivery.poll()
        if not READY.exists() and all(delivery.begun for delivery in deliveries):
            READY.touch()
            log.info("delivered; watching for edits")


if __name__ == "__main__":
    main(*sys.argv[1:])
