from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from cryptography import x509

from sutler.agents.coalition.public import load_coalition
from sutler.agents.processes.hosting import Host
from sutler.protocols.errors import Failure
from sutler.server import base, certificates, health
from sutler.server.access import Access
from sutler.server.certificates import SERVER_LIFE, Identity, ensure_certificates
from sutler.server.prosody import Prosody
from tests.coalitions import write
from tests.server.clients import DOMAIN


@pytest.mark.parametrize(
    ("domain", "age", "renewed"),
    [
        (DOMAIN, timedelta(days=30), False),
        (DOMAIN, SERVER_LIFE - timedelta(days=3), True),
        (DOMAIN, SERVER_LIFE + timedelta(days=3), True),
        (DOMAIN, datetime.now(UTC) - datetime(1970, 1, 1, 0, 5, tzinfo=UTC), True),
        (DOMAIN, timedelta(days=-70 * 365), True),
    ],
)
def test_a_start_renews_when_needed_under_the_same_authority(site, domain, age, renewed):
    access = Access(site.state)
    path = ensure_certificates(access, domain, now=datetime.now(UTC) - age)
    before, authority = Identity.load(path).certificate, access.ca.read_bytes()
    with Prosody(site) as server:
        health.check("127.0.0.1", server.port, DOMAIN, access.ca)
    assert (Identity.load(path).certificate != before) == renewed
    assert access.ca.read_bytes() == authority


def test_the_authority_vouches_for_its_own_domain_alone(site, tmp_path):
    access, earlier = Access(site.state), tmp_path / "earlier.pem"
    ensure_certificates(access, "former.test")
    earlier.write_bytes(access.ca.read_bytes())
    with Prosody(site) as server:
        health.check("127.0.0.1", server.port, DOMAIN, access.ca)
        with pytest.raises(Failure, match="permitted subtree violation"):
            health.check("127.0.0.1", server.port, DOMAIN, earlier)


def test_an_unconstrained_authority_is_constrained_and_its_copies_still_serve(site, tmp_path, monkeypatch):
    access, earlier = Access(site.state), tmp_path / "earlier.pem"
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "_only", lambda _: x509.InhibitAnyPolicy(0))
        ensure_certificates(access, DOMAIN).unlink()
    earlier.write_bytes(access.ca.read_bytes())
    with Prosody(site) as server:
        for copy in (earlier, access.ca):
            health.check("127.0.0.1", server.port, DOMAIN, copy)
    published = x509.load_pem_x509_certificate(access.ca.read_bytes())
    assert published.extensions.get_extension_for_class(x509.NameConstraints).critical


def test_a_server_that_started_in_1970_is_renewed_once_the_clock_is_set(tmp_path, monkeypatch):
    monkeypatch.setattr(
        base, "ensure_certificates", partial(ensure_certificates, now=certificates.FOREVER[0])
    )
    with Host(load_coalition(write(tmp_path)), tmp_path / "state") as host:
        monkeypatch.undo()
        address = "127.0.0.1", host.server.port, "localhost", host.server.access.ca
        with pytest.raises(Failure, match="expired"):
            health.check(*address)
        host.poll()
        health.check(*address)
        assert not host.server.needs_certificate()


def test_a_damaged_authority_is_reported_and_not_replaced(tmp_path):
    access = Access(tmp_path)
    authority = ensure_certificates(access, DOMAIN).with_name("authority.pem")
    authority.write_text("damaged")
    with pytest.raises(Failure, match=r"authority\.pem is damaged"):
        ensure_certificates(access, DOMAIN)
    assert authority.read_text() == "damaged"
