"""Where DNS says that a domain's clients should connect (RFC 6120, section 3.2.1)."""

import socket
from contextlib import suppress
from typing import Any

from sutler.protocols.errors import Failure

SECONDS = 2.0


def look_up(domain: str) -> tuple[str, int] | None:
    """The most preferred host and port that answers, or None if there is no record."""
    import dns.exception  # slow, and seldom needed
    import dns.name
    import dns.resolver

    try:
        answer = dns.resolver.resolve(f"_xmpp-client._tcp.{domain}.", "SRV", lifetime=SECONDS)
    except dns.exception.DNSException:
        return None
    records: list[Any] = answer.rrset.processing_order() if answer.rrset else []
    targets = [(each.target.to_text(True), each.port) for each in records if each.target != dns.name.root]
    if not targets:
        raise Failure(f"DNS says that {domain} serves no XMPP clients; name a server with SUTLER_HOST")
    for target in targets[:-1]:
        with suppress(OSError), socket.create_connection(target, SECONDS):
            return target
    return targets[-1]
