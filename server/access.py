"""Where a state folder keeps what a client needs to log in.

secrets/ACCOUNT/password   a folder for each account, so that a container can mount only its own
public/                    the CA's certificate and the server's address, for every client
server/                    keys, configuration, stored messages and the log, for the server alone
guest                      present if the folder came in an invitation, and so its server is elsewhere
"""

import re
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sutler.protocols.errors import BadInput, Failure
from sutler.server.files import explained, is_locked, write_private

# Safe both as a folder's name and as the local part of a JID (RFC 7622, section 3.3).
ACCOUNT = re.compile(r"\w[\w.+-]{0,62}")

EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
"""Addresses to listen on that can't be dialled, and the loopback address that each includes."""


class Credentials(msgspec.Struct, frozen=True):
    """All that a client needs to log in. `ca` is the path of a CA to trust, or None for the system's."""

    jid: str
    password: str
    host: str
    port: int
    ca: str | None

    def __repr__(self) -> str:
        return f"Credentials(jid={self.jid!r}, host={self.host!r}, port={self.port}, ca={self.ca!r})"

    def __rich_repr__(self) -> list[tuple[str, object]]:
        return [("jid", self.jid), ("host", self.host), ("port", self.port), ("ca", self.ca)]


@dataclass(frozen=True)
class Access:
    """A state folder. Nothing is created in it until something is written."""

    state: Path

    @property
    def ca(self) -> Path:
        return self.state / "public" / "ca.pem"

    @property
    def server_folder(self) -> Path:
        return self.state / "server"

    @property
    def lock(self) -> Path:
        return self.server_folder / "lock"

    @property
    def log(self) -> Path:
        return self.server_folder / "server.log"

    @property
    def guest_mark(self) -> Path:
        return self.state / "guest"

    @property
    def _address_file(self) -> Path:
        return self.state / "public" / "address.json"

    def make_folder(self, *parts: str) -> Path:
        """Create the state folder and any folder below it, each closed to other users and ignored by git."""
        with explained(self.state):
            for depth in range(len(parts) + 1):
                folder = self.state.joinpath(*parts[:depth])
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if stat.S_IMODE(folder.stat().st_mode) & 0o077:
                    folder.chmod(0o700)
            if not (self.state / ".gitignore").exists():
                write_private(self.state / ".gitignore", b"*\n")
        return folder

    @property
    def account_list(self) -> Path:
        """Those whom the server last served, and those who have been given a password since."""
        return self.server_folder / "accounts.txt"

    def password_file(self, account: str) -> Path:
        if not ACCOUNT.fullmatch(account):
            raise BadInput(f"{account!r} can't name an account: use up to 63 letters, digits and . _ + -")
        return self.state / "secrets" / account / "password"

    def ensure_password(self, account: str) -> str:
        """The account's password, made now if it has none."""
        path = self.password_file(account)
        with explained(self.state):
            if not path.exists():
                self._write_password(account, replace=False)
            password = path.read_text(encoding="utf-8", errors="surrogateescape").strip()
        if not password or not password.isprintable():
            raise Failure(f"{path} holds no usable password. Delete it to have a new one made.")
        return password

    def change_password(self, account: str) -> str:
        """Give the account a new password. A running server takes it up at its next `sync`."""
        with explained(self.state):
            self._write_password(account, replace=True)
        return self.ensure_password(account)

    def _write_password(self, account: str, *, replace: bool) -> None:
        path = self.password_file(account)
        self.make_folder("secrets", account)
        write_private(path, f"{secrets.token_hex(16)}\n".encode(), replace=replace)
        if self.account_list.exists():
            with self.account_list.open("a", encoding="utf-8") as names:
                names.write(f"\n{account}")

    def address(self) -> tuple[str, int] | None:
        """The host and port that the server last listened on."""
        try:
            return msgspec.json.decode(self._address_file.read_bytes(), type=tuple[str, int])
        except (OSError, msgspec.DecodeError):
            return None

    def local_address(self) -> tuple[str, int] | None:
        """The host and port at which this machine reaches the server."""
        found = self.address()
        return (EVERY_ADDRESS.get(found[0], found[0]), found[1]) if found else None

    def record_address(self, host: str, port: int) -> None:
        self.make_folder("public")
        write_private(self._address_file, msgspec.json.encode((host, port)))

    def serving(self) -> bool:
        """Whether a server's process is alive on this folder."""
        with explained(self.state):
            return is_locked(self.lock)
