from datetime import UTC, datetime, timedelta

import pytest

from sutler.protocols.errors import Failure
from sutler.server import health
from sutler.server.access import Access
from sutler.server.certificates import SERVER_LIFE, Identity, ensure_certificates
from sutler.server.prosody import Prosody
from tests.server.clients import DOMAIN


@pytest.mark.parametrize(
    ("domain", "age", "renewed"),
    [
        (DOMAIN, timedelta(days=30), False),
        (DOMAIN, SERVER_LIFE - timedelta(days=3), True),
        (DOMAIN, SERVER_LIFE + timedelta(days=3), True),
        ("former.test", timedelta(0), True),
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


def test_a_damaged_authority_is_reported_and_not_replaced(tmp_path):
    access = Access(tmp_path)
    authority = ensure_certificates(access, DOMAIN).with_name("authority.pem")
    authority.write_text("damaged")
    with pytest.raises(Failure, match=r"authority\.pem is damaged"):
        ensure_certificates(access, DOMAIN)
    assert authority.read_text() == "damaged"
