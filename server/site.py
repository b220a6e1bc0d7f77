"""What a server is asked to serve."""

from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from sutler.protocols.errors import BadInput


@dataclass(frozen=True)
class Peer:
    """Another organisation's server: where it listens for servers, and the one CA that vouches for it."""

    domain: str
    host: str
    port: int
    ca: Path

    def authority(self) -> str:
        """The CA's certificate, as PEM."""
        try:
            return x509.load_pem_x509_certificate(self.ca.read_bytes()).public_bytes(Encoding.PEM).decode()
        except OSError as error:
            raise BadInput(f"Can't read {self.ca}, the CA of {self.domain}: {error.strerror}.") from error
        except ValueError as error:
            raise BadInput(f"{self.ca}, the CA of {self.domain}, is not a PEM certificate.") from error


@dataclass(frozen=True)
class Site:
    """One domain and its accounts.

    With no `port`, the server takes the one it had last time if that is free, and otherwise any free one.
    `people` are the accounts that chat clients use, and not agents.
    It listens for other servers, on `s2s_port`, only if it has `peers`.
    """

    state: Path
    domain: str
    accounts: tuple[str, ...]
    port: int | None = None
    listen: str = "127.0.0.1"
    s2s_port: int = 5269
    peers: tuple[Peer, ...] = ()
    people: tuple[str, ...] = ()
