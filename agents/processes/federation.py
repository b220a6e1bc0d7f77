"""Which of a coalition's sites a state folder serves, and whom that site trusts.

The sites swap one file each, `sites/DOMAIN.pem`. The one that holds a state folder's own authority also says
which site the folder serves, so `--site` is needed only once.
"""

import logging
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

from sutler.agents.coalition.public import Coalition
from sutler.agents.xmpp.login import whose_server
from sutler.protocols.errors import BadInput
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from sutler.server.files import explained
from sutler.server.site import Peer

log = logging.getLogger("sutler.server")


def own_domain(coalition: Coalition, state: Path, site: str | None = None) -> str:
    """The domain that the state folder serves, or is a guest of. `site` is the user's word on it, if any."""
    if not coalition.sites:
        if site:
            raise BadInput(f"--site needs a [sites] table, and {coalition.path} has none")
        return coalition.domain
    access = Access(state)
    if whose_server(state) == "inviter":
        guests = [name for name in coalition.members if access.password_file(name).exists()]
        return coalition.home(guests[0]) if guests else coalition.domain
    published = {peer.domain: _authority_key(peer.ca) for peer in _sites(coalition)}
    ours = _authority_key(access.ca)
    known = next((domain for domain, key in published.items() if ours and key == ours), None)
    domain = site.lower() if site else known
    if domain is None or domain not in coalition.sites:
        raise BadInput(f"say which site this is with --site; {coalition.path} has {', '.join(published)}")
    if known and known != domain:
        raise BadInput(f"{state} serves {known}; give {domain} a state folder of its own with --state")
    if not known and published[domain]:
        raise BadInput(
            f"{coalition.authority_path(domain)} is the authority of another server than that of {state}. "
            f"If {domain} is to start anew here, delete the file, and send the other sites the new one."
        )
    return domain


def publish_authority(coalition: Coalition, state: Path, domain: str) -> None:
    access, path = Access(state), coalition.authority_path(domain)
    ensure_certificates(access, domain)
    ours = _authority_key(path) == _authority_key(access.ca)
    if not path.exists() or (ours and path.read_bytes() != access.ca.read_bytes()):
        with explained(path):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(access.ca.read_bytes())
        log.info("send %s to the other sites; it is not secret", path)


def trusted_peers(coalition: Coalition, domain: str) -> tuple[Peer, ...]:
    """The other sites whose authorities have come."""
    peers = []
    for peer in _sites(coalition):
        if peer.domain == domain:
            continue
        if _authority_key(peer.ca):
            peers.append(peer)
        else:
            state = "is not a PEM certificate" if peer.ca.exists() else "has yet to come from there"
            log.warning("no link to %s, since %s %s", peer.domain, peer.ca, state)
    return tuple(peers)


def _sites(coalition: Coalition) -> list[Peer]:
    return [
        Peer(domain, site.host, site.port, coalition.authority_path(domain))
        for domain, site in coalition.sites.items()
    ]


def _authority_key(path: Path) -> CertificatePublicKeyTypes | None:
    """An authority is known by its key, which stays when its certificate is issued anew."""
    try:
        return x509.load_pem_x509_certificate(path.read_bytes()).public_key()
    except (OSError, ValueError):
        return None
