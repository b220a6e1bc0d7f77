"""The server for a machine without Prosody: one host, and nothing stored for those offline."""

import sys
from ipaddress import ip_address
from pathlib import Path

from sutler.protocols.errors import Failure
from sutler.server import ports
from sutler.server.base import Server


class Embedded(Server):
    def _check(self) -> None:
        if self.site.peers or not ip_address(ports.resolve(self.site.listen)).is_loopback:
            raise Failure("The embedded server serves this machine only. Install Prosody to reach others.")

    def _command(self, address: str, port: int, identity: Path) -> list[str]:
        arguments = [self.site.domain.lower(), address, str(port), str(identity)]
        return [sys.executable, "-P", "-m", "sutler.server.fallback", *arguments]
