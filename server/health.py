"""Whether a server is fit to log in to, for a container's health check."""

import socket
import ssl
from html import escape
from pathlib import Path

from sutler.protocols.errors import Failure

PREAMBLE_BYTES = 16384


def check(host: str, port: int, domain: str, ca: Path | str | None, timeout: float = 3.0) -> None:
    """Complete STARTTLS and verify the certificate, or raise a Failure that says what went wrong."""
    secure_stream(host, port, domain, ca, timeout).close()


def secure_stream(host: str, port: int, domain: str, ca: Path | str | None, timeout: float) -> ssl.SSLSocket:
    """A connection on which STARTTLS has just been completed (RFC 6120, section 5.4)."""
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise Failure(f"Can't read the CA's certificate {ca}: {error.strerror}.") from error
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    try:
        with socket.create_connection((host, port), timeout) as connection:
            connection.sendall(stream_header(domain))
            _await(connection, b"</stream:features>")
            connection.sendall(b"<starttls xmlns='urn:ietf:params:xml:ns:xmpp-tls'/>")
            _await(connection, b"proceed")
            return context.wrap_socket(connection, server_hostname=domain)
    except ssl.SSLCertVerificationError as error:
        raise Failure(f"The certificate of {host}:{port} is not trusted: {error.verify_message}.") from error
    except OSError as error:
        raise Failure(f"No XMPP server for {domain} answers at {host}:{port}: {error}.") from error


def stream_header(domain: str) -> bytes:
    return (
        f"<?xml version='1.0'?><stream:stream to='{escape(domain)}' version='1.0' "
        "xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams'>"
    ).encode()


def _await(connection: socket.socket, marker: bytes) -> None:
    received = b""
    while marker not in received or not received.rstrip().endswith(b">"):
        chunk = connection.recv(PREAMBLE_BYTES)
        received += chunk
        if not chunk or len(received) > PREAMBLE_BYTES:
            raise ConnectionError("it did not offer STARTTLS")
