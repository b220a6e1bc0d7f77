"""The coalition's own server: started for its accounts, and kept in step with its file."""

import logging
from pathlib import Path
from typing import Self

from sutler.agents.common.files.coalition import Coalition, load_coalition
from sutler.agents.common.files.watching import Watcher
from sutler.protocols.errors import BadInput, Failure
from sutler.server import prosody
from sutler.server.embedded import Embedded
from sutler.server.site import Site

LOOPBACK = "127.0.0.1"
log = logging.getLogger("sutler.server")


def local_accounts(coalition: Coalition) -> tuple[str, ...]:
    """The members whose address is NAME@domain, and the further accounts."""
    names = (*coalition.members, *coalition.accounts)
    return tuple(name for name in names if coalition.address(name) == f"{name}@{coalition.domain}")


class Host:
    def __init__(
        self,
        coalition: Coalition,
        state: Path,
        port: int | None = None,
        listen: str = LOOPBACK,
        fallback: bool = False,
    ) -> None:
        """With `fallback`, the embedded server stands in where Prosody isn't installed."""
        self._folder = coalition.folder
        self._watcher = Watcher(coalition.path)
        self.embedded = fallback and listen == LOOPBACK and not prosody.installed()
        site = Site(state, coalition.domain, local_accounts(coalition), port, listen)
        self.server = Embedded(site) if self.embedded else prosody.Prosody(site)

    def __enter__(self) -> Self:
        if self.embedded:
            log.warning("Prosody isn't installed, so the embedded fallback serves this machine alone")
        self.server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop()

    def tend(self) -> None:
        """Restart the server if it died, and apply new members and passwords. Call it twice a second."""
        if not self.server.running:
            log.warning("the server stopped; starting it again")
            self.server.start()
        try:
            if self._watcher.edited():
                self.server.sync(local_accounts(load_coalition(self._folder)))
            elif self.server.changed_secrets():
                self.server.sync()
        except (BadInput, Failure) as error:
            log.error("the accounts stay as they were:\n%s", error)
