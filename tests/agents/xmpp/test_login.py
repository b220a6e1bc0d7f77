import socket
import socketserver
import threading

import dns.message
import dns.resolver
import dns.rrset
import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.xmpp.login import find_credentials, find_server
from sutler.protocols.errors import BadInput, Failure
from tests.coalitions import write
from tests.network import serving


@pytest.fixture
def records(monkeypatch):
    """The SRV records of flood.test, on a name server of our own."""
    records = []

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            reply = dns.message.make_response(dns.message.from_wire(self.request[0]))
            if records:
                reply.answer.append(
                    dns.rrset.from_text("_xmpp-client._tcp.flood.test.", 0, "IN", "SRV", *records)
                )
            self.request[1].sendto(reply.to_wire(), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Answer) as server:
        resolver = dns.resolver.Resolver(configure=False)
        resolver.nameservers, resolver.port = ["127.0.0.1"], server.server_address[1]
        monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield records
        server.shutdown()


def test_a_named_server_gets_nothing_from_an_earlier_local_run(tmp_path, monkeypatch):
    with serving(write(tmp_path)) as server:
        monkeypatch.setenv("SUTLER_HOST", "localhost")
        assert find_server(tmp_path / "state") == ("localhost", server.port, str(server.access.ca))
    assert find_server(tmp_path / "state") == ("localhost", 5222, None)


def test_a_port_in_the_hosts_name_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SUTLER_HOST", "::1")
    assert find_server(tmp_path) == ("::1", 5222, None)
    monkeypatch.setenv("SUTLER_HOST", "localhost:5333")
    with pytest.raises(BadInput, match="SUTLER_PORT"):
        find_server(tmp_path)


def test_dns_says_where_a_domain_is_served(tmp_path, monkeypatch, records):
    (tmp_path / "coalition.toml").write_text(
        'name = "flood"\ndomain = "flood.test"\nresources = ["pump"]\n'
        'members.crew = { role = "seeker", organisation = "red" }'
    )

    def address():
        found = find_credentials(load_coalition(tmp_path), tmp_path / "state", "crew")
        return found.host, found.port

    monkeypatch.setenv("SUTLER_PASSWORD", "secret")
    assert address() == ("flood.test", 5222)
    with socket.create_server(("127.0.0.1", 0)) as live, socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        up, down = live.getsockname()[1], dead.getsockname()[1]
        records += [f"30 0 {down} localhost.", f"20 0 {up} localhost.", f"10 0 {down} 127.0.0.1."]
        assert address() == ("localhost", up)
    records[:] = ["0 0 0 ."]
    with pytest.raises(Failure, match="serves no XMPP clients"):
        address()
    monkeypatch.setenv("SUTLER_PORT", "5333")
    assert address() == ("flood.test", 5333)
