from sutler.agents.coalition.public import load_coalition
from sutler.agents.processes.federation import publish_authority
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from tests.coalitions import write


def test_the_published_authority_follows_its_certificate_but_anothers_is_left(tmp_path):
    coalition, ours, theirs = load_coalition(write(tmp_path)), tmp_path / "ours", tmp_path / "theirs"
    published = coalition.authority_path("localhost")
    publish_authority(coalition, ours, "localhost")
    first = published.read_bytes()
    ensure_certificates(Access(ours), "other.test")  # issues it anew, with the same key
    publish_authority(coalition, ours, "localhost")
    publish_authority(coalition, theirs, "localhost")
    assert first != published.read_bytes() == Access(ours).ca.read_bytes()
