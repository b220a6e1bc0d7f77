"""An XMPP server as a child process.

The child's standard input and output are one socket to us. We write a line of JSON with every account's
password, first to start it and again at each change, and it answers `ready` once that holds. So no password
is in an argument list or in a second file. When the socket closes the child exits, so it can't outlive us.
It inherits the state folder's lock, which is therefore held exactly as long as a server lives.
"""

import fcntl
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from sutler.protocols.errors import Failure
from sutler.server import ports
from sutler.server.access import Access
from sutler.server.certificates import Identity, ensure_certificates
from sutler.server.files import explained, stamp, write_private
from sutler.server.site import Site

ANSWER_SECONDS = 60.0
EXIT_SECONDS = 1.0
LOCK_SECONDS = 0.5
LOG_BYTES = 10_000_000


class Accounts(msgspec.Struct, frozen=True):
    """The line that the child reads: who may log in, and whose stored data must go."""

    passwords: dict[str, str]
    removed: list[str]
    people: tuple[str, ...]


class Server(ABC):
    def __init__(self, site: Site) -> None:
        self.site = site
        self.access = Access(site.state.absolute())
        self._port = site.port
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None
        self._identity: Identity | None = None
        self._applied: dict[str, object] = {}

    @abstractmethod
    def _check(self) -> None:
        """Refuse, before anything is written, if this kind of server can't serve the site."""

    @abstractmethod
    def _command(self, address: str, port: int, identity: Path) -> list[str]:
        """Prepare what the child needs, and say how to run it."""

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        if self._process is None:
            raise RuntimeError("the server has not been started")
        return self._process.pid

    @property
    def port(self) -> int:
        if not self._port:
            raise RuntimeError("the server has not been started")
        return self._port

    def start(self) -> None:
        """Return once clients can log in. A server that has died starts again on the port that it had."""
        if self.running:
            return
        self.stop()
        self._check()
        address = ports.resolve(self.site.listen)
        self.access.make_folder("server")
        try:
            with explained(self.access.state), self._open_lock() as lock:
                self._acquire(lock)
                port = self._choose_port(address)
                identity = ensure_certificates(self.access, self.site.domain)
                self._identity = Identity.load(identity)
                write_private(self.access.server_folder / "domain", self.site.domain.lower().encode())
                self._spawn(self._command(address, port, identity), lock)
                self._apply()
                self.access.record_address(address, port)
        except BaseException:
            self.stop()
            raise
        self._port = port

    def stop(self) -> None:
        if self._channel is None or self._process is None:
            return
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)  # heard even if a fork of ours holds a copy
        self._channel.close()
        self._channel = None
        try:
            self._process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def restart_as(self, site: Site) -> None:
        """Serve another site on the same port. If that fails, the next `start` serves the old one."""
        self.stop()
        before, self.site = self.site, site
        try:
            self.start()
        except BaseException:
            self.site = before
            raise

    def sync(self, accounts: Iterable[str] | None = None, people: Iterable[str] | None = None) -> None:
        """Serve just these accounts (by default, the same ones) with the passwords now in their files.

        Whoever was removed or has a new password is disconnected. A removed account's password and stored
        messages are deleted, so that they don't pass to a later holder of the name.
        A server that is down takes the change up when it starts.
        """
        if accounts is not None:
            self.site = replace(self.site, accounts=tuple(accounts))
        if people is not None:
            self.site = replace(self.site, people=tuple(people))
        if self.running:
            self._apply()

    def _apply(self) -> None:
        served = self.access.account_list
        with explained(self.access.state):
            before = _words(served)
            for account in self.site.accounts:
                # A new password puts its account on the list, so any other is an earlier holder's.
                # It can outlive the removal in a container's volume that wasn't mounted.
                if account not in before and served.exists():
                    self.access.change_password(account)
                self.access.ensure_password(account)
            stamps = self._stamps()  # taken before reading, so that a change in between is noticed later
            passwords = {account: self.access.ensure_password(account) for account in self.site.accounts}
            removed = [account for account in before if account not in passwords]
            self._tell(Accounts(passwords, removed, self.site.people))
            for account in removed:
                shutil.rmtree(self.access.password_file(account).parent, ignore_errors=True)
            write_private(served, "\n".join(passwords).encode())
        self._applied = stamps

    def needs_certificate(self) -> bool:
        """Whether a start would renew the one in use: it has aged, or the clock has been set since."""
        return self._identity is not None and not self._identity.fresh(datetime.now(UTC))

    def changed_secrets(self) -> bool:
        """Whether a password file has changed since the last `sync`. It costs one `stat` for each account."""
        return self._stamps() != self._applied

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _stamps(self) -> dict[str, object]:
        return {account: stamp(self.access.password_file(account)) for account in self.site.accounts}

    def _open_lock(self) -> BinaryIO:
        self.access.lock.touch(mode=0o600)
        return self.access.lock.open("ab")

    def _acquire(self, lock: BinaryIO) -> None:
        """Wait a moment, since the holder may be a server on its way out or a call of `Access.serving`."""
        deadline = time.monotonic() + LOCK_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.02)
        raise Failure(f"A server is already running on {self.site.state}. Use that one, or stop it first.")

    def _choose_port(self, address: str) -> int:
        if self._port is not None:
            return ports.require(address, self._port)
        last = self.access.address()
        return ports.prefer(address, last[1] if last else 0)

    def _spawn(self, command: list[str], lock: BinaryIO) -> None:
        log = self.access.log
        if log.exists() and log.stat().st_size > LOG_BYTES:
            log.replace(log.with_suffix(".old"))
        log.touch(mode=0o600)
        self._channel, far_end = socket.socketpair()
        self._channel.settimeout(ANSWER_SECONDS)
        with far_end, log.open("ab") as errors:
            self._process = subprocess.Popen(
                command,
                stdin=far_end.fileno(),
                stdout=far_end.fileno(),
                stderr=errors,
                pass_fds=[lock.fileno()],
                start_new_session=True,
                umask=0o077,
            )

    def _tell(self, accounts: Accounts) -> None:
        channel = self._channel
        assert channel is not None
        line = b""
        with suppress(OSError), channel.makefile("rb") as answers, self.access.log.open("ab") as log:
            with suppress(BrokenPipeError):  # it may have said why it stopped
                channel.sendall(msgspec.json.encode(accounts) + b"\n")
            for line in answers:
                if line == b"ready\n":
                    return
                log.write(line)
        self.stop()
        raise self._failure(line.decode(errors="replace").strip())

    def _failure(self, last_words: str) -> Failure:
        return Failure(f"The XMPP server stopped or did not answer. Its log is {self.access.log}.")


def _words(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").split() if path.exists() else []
