from contextlib import ExitStack
from dataclasses import replace

import pytest

from sutler.protocols.errors import BadInput
from sutler.server import limits, ports
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from sutler.server.prosody import Prosody
from sutler.server.site import Peer, Site


@pytest.fixture
def organisation(tmp_path):
    """Makes a site, with the card that its peers list it by."""

    def make(folder, domain):
        access = Access(tmp_path / folder)
        ensure_certificates(access, domain)
        site = Site(access.state, domain, ("ana",), s2s_port=ports.require("127.0.0.1", 0))
        return site, Peer(domain, "127.0.0.1", site.s2s_port, access.ca)

    return make


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda site, *peers: servers.enter_context(Prosody(replace(site, peers=peers)))


async def test_peers_talk_both_ways_and_again_after_a_restart(organisation, serve, join, monkeypatch):
    monkeypatch.setattr(limits, "BACKLOG_BYTES", 100_000)  # less than is sent, so the count must be reset
    (north, north_card), (south, south_card) = (
        organisation("n", "north.test"),
        organisation("s", "south.test"),
    )
    here, far = await join(serve(north, south_card), "ana"), serve(south, north_card)
    for _ in range(2):
        there = await join(far, "ana")
        await here.round_trip()
        here.say("ana@south.test", '"' * 65536)
        question = await there.hear()
        assert (question["from"], len(question["body"])) == ("ana@north.test/test", 65536)
        there.say(question["from"], "yes")
        assert (await here.hear())["body"] == "yes"
        here.say("ana@south.test", "thanks")
        assert (await there.hear())["body"] == "thanks"
        far.stop()
        far.start()


async def test_an_unlisted_domain_is_neither_let_in_nor_dialled(organisation, serve, join):
    (north, north_card), (south, south_card) = (
        organisation("n", "north.test"),
        organisation("s", "south.test"),
    )
    here = await join(serve(north, south_card), "ana")
    stranger = await join(serve(replace(south, domain="west.test"), north_card), "ana")  # under south's CA
    for sender, to in [(stranger, "ana@north.test"), (here, "ana@west.test")]:
        sender.say(to, "hello")
        assert (await sender.hear())["type"] == "error"
    assert here.inbox.empty()


async def test_one_peers_authority_cannot_vouch_for_another(organisation, serve, join):
    north, north_card = organisation("n", "north.test")
    _, south_card = organisation("s", "south.test")
    east, east_card = organisation("e", "east.test")
    here = await join(serve(north, replace(south_card, port=east.s2s_port), east_card), "ana")
    impostor = await join(serve(replace(east, domain="south.test"), north_card), "ana")
    for sender, to in [(impostor, "ana@north.test"), (here, "ana@south.test")]:
        sender.say(to, "hello")
        assert (await sender.hear())["type"] == "error"
    assert here.inbox.empty()
    assert impostor.inbox.empty()


def test_a_missing_authority_is_named(organisation, serve, tmp_path):
    site, card = organisation("n", "north.test")
    with pytest.raises(BadInput, match=r"absent\.pem, the CA of south\.test"):
        serve(site, replace(card, domain="south.test", ca=tmp_path / "absent.pem"))
