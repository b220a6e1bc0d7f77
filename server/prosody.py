"""A private Prosody. Our additions to it are the modules in `lua/`."""

import os
import shutil
from pathlib import Path

from sutler.protocols.errors import BadInput, Failure
from sutler.server import limits, ports
from sutler.server.base import Server
from sutler.server.files import write_private

PLUGINS = Path(__file__).resolve().parent / "lua"
FOR_PHONES = ["smacks", "csi_simple", "sutler_people"]  # XEP-0479's mobile suite: XEP-0198 and XEP-0352
MODULES = ["tls", "saslauth", "roster", "disco", "ping", "vcard", "sutler_limits", *FOR_PHONES]
_ADVICE = (
    "Install 0.12 or later with `sudo apt install prosody` on Debian 12 or Ubuntu 24.04, "
    "or see https://prosody.im/download/ for other systems."
)


class NoProsody(Failure):
    """This machine has no Prosody that will do."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. {_ADVICE}")
        self.cause = cause


class Prosody(Server):
    def _check(self) -> None:
        if not shutil.which("prosody"):
            raise NoProsody("Prosody isn't installed")

    def _failure(self, last_words: str) -> Failure:
        if last_words.startswith("too old "):
            return NoProsody(f"Prosody {last_words.removeprefix('too old ')} is too old")
        return super()._failure(last_words)

    def _command(self, address: str, port: int, identity: Path) -> list[str]:
        settings = self._settings(address, port, identity)
        if self.site.peers:
            settings |= self._federation(address, port)
        lines = [f"{name} = {_lua(value)}" for name, value in settings.items()]
        lines = [
            "-- Written anew at every start.",
            *lines,
            f"VirtualHost({_lua(self.site.domain.lower())})\n",
        ]
        config = self.access.server_folder / "prosody.cfg.lua"
        write_private(config, "\n".join(lines).encode())
        return ["prosody", "-F", "--config", str(config)]

    def _settings(self, address: str, port: int, identity: Path) -> dict[str, object]:
        data = self.access.make_folder("server", "data")
        return {
            "data_path": data,
            "plugin_paths": [PLUGINS],
            "installer_plugin_path": data,
            "log": {"warn": self.access.log},
            "umask": "077",
            "run_as_root": os.getuid() == 0,
            "modules_enabled": MODULES,
            "modules_disabled": ["s2s", "s2s_auth_certs"],
            "interfaces": [address],
            "c2s_ports": [port],
            "authentication": "sutler",
            "disable_sasl_mechanisms": ["DIGEST-MD5"],
            "smacks_enabled_s2s": False,
            "c2s_require_encryption": True,
            "c2s_timeout": 60,
            "certificates": data.parent,
            "ssl": {"certificate": identity, "key": identity, "capath": False},
            "c2s_stanza_size_limit": limits.STANZA_BYTES,
            "storage_archive_item_limit": limits.OFFLINE_MESSAGES,
            "sutler_offline_message_bytes": limits.OFFLINE_MESSAGE_BYTES,
            "sutler_bytes_per_second": limits.BYTES_PER_SECOND,
            "sutler_backlog_bytes": limits.BACKLOG_BYTES,
            "network_backend": "epoll",
            # Nagle's algorithm stalls a reply for 44 ms, and the default min_wait each full read for 1 ms.
            "network_settings": {"nagle": False, "min_wait": 0, "tcp_backlog": 1024, "connect_timeout": 5},
            # Larger batches leave an agent idle while the server works, and smaller ones cost flushes.
            "network_default_read_size": 12288,
            # Collecting less often halves the CPU for each message, and shortens the tail of latency.
            "gc": {"mode": "incremental", "threshold": 400, "speed": 200},
        }

    def _federation(self, address: str, client_port: int) -> dict[str, object]:
        peers = self.site.peers
        if self.site.s2s_port == client_port:
            raise BadInput(f"Clients and other servers can't share port {client_port}: give each its own.")
        authorities = {peer: peer.authority() for peer in peers}
        bundle = self.access.server_folder / "peers.pem"
        write_private(bundle, "".join(authorities.values()).encode())
        return {
            "modules_enabled": [*MODULES, "sutler_peers"],
            "modules_disabled": [],
            "s2s_ports": [ports.require(address, self.site.s2s_port)],
            "s2s_require_encryption": True,
            "s2s_secure_auth": True,
            "s2s_ssl": {"cafile": bundle},
            "s2s_timeout": 10,
            "s2s_stanza_size_limit": 2 * limits.STANZA_BYTES,
            "sutler_peers": {
                peer.domain.lower(): {"host": peer.host, "port": peer.port, "authority": authorities[peer]}
                for peer in peers
            },
        }


def _lua(value: object) -> str:
    """A Lua literal. In text, every byte that might mean something to Lua is written as its number."""
    match value:
        case bool() | int():
            return str(value).lower()
        case str() | Path():
            plain = set(range(32, 127)) - set(b'"\\')
            spelled = (chr(byte) if byte in plain else f"\\{byte:03}" for byte in os.fsencode(value))
            return f'"{"".join(spelled)}"'
        case list():
            return "{ " + ", ".join(map(_lua, value)) + " }"
        case dict():
            return "{ " + ", ".join(f"[{_lua(key)}] = {_lua(item)}" for key, item in value.items()) + " }"
    raise TypeError(f"Lua has no literal for {type(value)}")
