"""Finding a port to listen on."""

import errno
import socket
from contextlib import suppress
from ipaddress import ip_address

from sutler.protocols.errors import BadInput, Failure


def resolve(listen: str) -> str:
    """The IP address that `listen` stands for, IPv4 if it has both kinds."""
    try:
        return str(min(socket.getaddrinfo(listen, None, type=socket.SOCK_STREAM))[4][0])
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Can't listen on {listen!r}: it is neither an address nor a known name.") from error


def is_loopback(host: str) -> bool:
    """Whether it plainly means this machine alone. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require(address: str, port: int) -> int:
    """Check that the port is free, and return it. Port 0 finds a free one."""
    if not 0 <= port <= 65535:
        raise BadInput(f"{port} is not a port: give a number from 1 to 65535.")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((address, port))
            return int(probe.getsockname()[1])
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failure(
                f"Port {port} on {address} is already in use. Stop what is using it, or choose another port."
            ) from error
        if error.errno == errno.EADDRNOTAVAIL:
            raise Failure(f"Can't listen on {address}: it is not an address of this machine.") from error
        raise Failure(f"Can't listen on port {port} of {address}: {error.strerror}.") from error


def prefer(address: str, port: int) -> int:
    """The port if it is free, and otherwise any free one."""
    with suppress(Failure):
        return require(address, port)
    return require(address, 0)
