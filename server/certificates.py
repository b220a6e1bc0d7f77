"""The site's own certificate authority, and the certificate that it signs for the server.

Clients and peers trust the authority, so renewing the server's certificate asks nothing of them. The
authority can vouch for the site's domain alone, so a phone that installs it trusts the operator for nothing
else. Its own dates depend on no clock, since a machine with no battery may first start in 1970.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access
from sutler.server.files import explained, write_private

# The last date stands for no expiry (RFC 5280, section 4.1.2.5).
FOREVER = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
SERVER_LIFE = timedelta(days=820)  # Apple's devices refuse more than 825 days
RENEW_WITHIN = timedelta(days=180)
CLOCK_SKEW = timedelta(days=2)
# A server is a client to its peers.
_PURPOSES = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])


@dataclass(frozen=True)
class Identity:
    """A key and its certificate. They share a file, so that a crash can't leave a mismatched pair."""

    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @classmethod
    def load(cls, path: Path) -> Self:
        pem = path.read_bytes()
        key = serialization.load_pem_private_key(pem, password=None)
        if not isinstance(key, ec.EllipticCurvePrivateKey):
            raise ValueError("not an elliptic-curve key")
        return cls(key, x509.load_pem_x509_certificate(pem))

    def fresh(self, now: datetime) -> bool:
        certificate = self.certificate
        return certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - RENEW_WITHIN

    @property
    def public_pem(self) -> bytes:
        return self.certificate.public_bytes(serialization.Encoding.PEM)

    @property
    def private_pem(self) -> bytes:
        return self.public_pem + self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )


def ensure_certificates(access: Access, domain: str, now: datetime | None = None) -> Path:
    """Publish the CA at `access.ca`, and return the file with a good key and certificate for `domain`."""
    now = now or datetime.now(UTC)
    try:
        name = x509.DNSName(domain.lower().encode("idna").decode())
    except ValueError as error:
        raise BadInput(f"{domain!r} is not a domain name.") from error
    path = access.make_folder("server") / "identity.pem"
    with explained(access.state):
        authority = _ensure_authority(access, name)
        if not _still_good(path, authority, name, now):
            write_private(path, _new_server(authority, name, now).private_pem)
    return path


def _ensure_authority(access: Access, domain: x509.DNSName) -> Identity:
    path = access.server_folder / "authority.pem"
    if not path.exists():
        key = ec.generate_private_key(ec.SECP256R1())
        name = _name(f"Sutler authority {secrets.token_hex(8)}")  # unique, since a peer trusts several
        write_private(path, _authority(key, name, domain).private_pem, replace=False)
    try:
        authority = Identity.load(path)
    except ValueError as error:
        raise Failure(
            f"{path} is damaged. Restore it from a backup, or delete it and hand out the new {access.ca}."
        ) from error
    if _only(domain) not in (extension.value for extension in authority.certificate.extensions):
        # The key and the name stay, so a copy that was handed out earlier goes on vouching for its domain.
        authority = _authority(authority.key, authority.certificate.subject, domain)
        write_private(path, authority.private_pem)
    access.make_folder("public")
    write_private(access.ca, authority.public_pem)
    return authority


def _still_good(path: Path, authority: Identity, name: x509.DNSName, now: datetime) -> bool:
    try:
        server = Identity.load(path)
    except (FileNotFoundError, ValueError):
        return False
    certificate = server.certificate
    return (
        certificate.issuer == authority.certificate.subject
        and name in certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        and server.fresh(now)
    )


def _only(domain: x509.DNSName) -> x509.NameConstraints:
    """A kind of name that the constraints leave out would be unconstrained (RFC 5280, section 4.2.1.10)."""
    addresses = [x509.IPAddress(ip_network(every)) for every in ("0.0.0.0/0", "::/0")]
    return x509.NameConstraints(permitted_subtrees=[domain], excluded_subtrees=addresses)


def _authority(key: ec.EllipticCurvePrivateKey, name: x509.Name, domain: x509.DNSName) -> Identity:
    certificate = (
        _draft(name, key, FOREVER, signs_certificates=True)
        .issuer_name(name)
        .add_extension(_only(domain), critical=True)
        .sign(key, hashes.SHA256())
    )
    return Identity(key, certificate)


def _new_server(authority: Identity, name: x509.DNSName, now: datetime) -> Identity:
    key = ec.generate_private_key(ec.SECP256R1())
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    certificate = (
        _draft(_name(name.value[:64]), key, (now - CLOCK_SKEW, now + SERVER_LIFE), signs_certificates=False)
        .issuer_name(authority.certificate.subject)
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .add_extension(signer, critical=False)
        .sign(authority.key, hashes.SHA256())
    )
    return Identity(key, certificate)


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _draft(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    life: tuple[datetime, datetime],
    *,
    signs_certificates: bool,
) -> x509.CertificateBuilder:
    """What RFC 5280 asks of every certificate, which Python checks from 3.13 on."""
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    constraints = x509.BasicConstraints(ca=signs_certificates, path_length=0 if signs_certificates else None)
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(life[0])
        .not_valid_after(life[1])
        .add_extension(constraints, critical=True)
        .add_extension(usage, critical=True)
        .add_extension(_PURPOSES, critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )
