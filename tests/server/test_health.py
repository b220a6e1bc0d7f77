import pytest

from sutler.protocols.errors import Failure
from sutler.server import health
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from tests.server.clients import DOMAIN


def test_it_passes_only_for_a_live_server_with_the_right_domain_and_authority(prosody, tmp_path):
    address, ca, other = ("127.0.0.1", prosody.port), prosody.access.ca, Access(tmp_path / "other")
    ensure_certificates(other, DOMAIN)
    health.check(*address, DOMAIN, ca)
    with pytest.raises(Failure, match="not trusted"):
        health.check(*address, DOMAIN, other.ca)
    with pytest.raises(Failure, match="No XMPP server for other"):
        health.check(*address, "other.test", ca)
    with pytest.raises(Failure, match="Can't read"):
        health.check(*address, DOMAIN, tmp_path / "absent.pem")
    prosody.stop()
    with pytest.raises(Failure, match=f"answers at 127.0.0.1:{prosody.port}"):
        health.check(*address, DOMAIN, ca)
