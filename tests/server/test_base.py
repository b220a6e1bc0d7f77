"""What both servers promise. For the embedded one, the first four tests are pyjabber's four holes."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest
from cryptography import x509

from sutler.protocols.errors import BadInput, Failure
from sutler.server import health, limits
from sutler.server.access import Access
from sutler.server.embedded import Embedded
from sutler.server.health import stream_header
from sutler.server.prosody import Prosody
from sutler.server.site import Site
from tests.network import eventually
from tests.server.clients import DOMAIN, Refused, listening, read_until, secured

ANA, BEN = f"ana@{DOMAIN}", f"ben@{DOMAIN}"
FORM = "<x xmlns='jabber:x:data' type='form'><field var='performative'><value>ask</value></field></x>"


@pytest.fixture(scope="module", params=[Prosody, Embedded])
def server(request, tmp_path_factory):
    state = tmp_path_factory.mktemp("server") / 'l\'été "2027" \\ 100% ]]'
    with request.param(Site(state, DOMAIN, ("ana", "ben", "cleo"))) as running:
        yield running


def test_it_listens_on_one_loopback_port_and_nowhere_else(server):
    assert listening(server.pid) == [f"0100007F:{server.port:04X}"]


async def test_no_one_can_register(server, join):
    connection, features = secured(server)
    with connection:
        connection.sendall(
            b"<iq type='set' id='1'><query xmlns='jabber:iq:register'>"
            b"<username>dan</username><password>chosen</password></query></iq>"
        )
        answer = read_until(connection, b"</iq>", b"</stream:stream>")
    assert b"register" not in features
    assert b"error" in answer
    with pytest.raises(Refused):
        await join(server, "dan", password="chosen")


async def test_the_sender_is_whoever_logged_in(server, join):
    ana, ben = await join(server, "ana"), await join(server, "ben")
    ana.send_message(BEN, "it's Cleo", mfrom=f"cleo@{DOMAIN}/test", mtype="chat")
    assert (await ben.hear())["from"] == f"{ANA}/test"


def test_the_certificate_is_signed_by_this_sites_own_authority(server):
    connection, _ = secured(server)
    with connection:
        presented = x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))
    presented.verify_directly_issued_by(x509.load_pem_x509_certificate(server.access.ca.read_bytes()))


def test_no_login_without_tls(server):
    with socket.create_connection(("127.0.0.1", server.port), 20) as connection:
        connection.sendall(stream_header(DOMAIN))
        features = read_until(connection, b"</stream:features>")
    assert b"required" in features
    assert b"mechanism" not in features


async def test_a_wrong_password_is_refused(server, join):
    with pytest.raises(Refused):
        await join(server, "ana", password=server.access.ensure_password("ben"))


async def test_a_burst_arrives_whole_and_in_order(server, join):
    ana, ben = await join(server, "ana"), await join(server, "ben")
    bodies = [f"{number} <é&'\"> 🚁" for number in range(300)] + ['"' * 65536, "é" * 30000, "end"]
    for number, body in enumerate(bodies):
        message = ana.make_message(f"{BEN}/test" if number % 2 else BEN, body, mtype="chat")
        message.append(fromstring(FORM))
        message.send()
    for body in bodies:
        message = await ben.hear()
        assert message["body"] == body
        assert message.xml.findtext("{jabber:x:data}x/*[@var='performative']/{jabber:x:data}value") == "ask"


async def test_a_second_resource_without_presence_talks_to_the_first(server, join):
    agent, command = await join(server, "ana"), await join(server, "ana", resource="cli", present=False)
    command.say(ANA, "status?")
    agent.say((await agent.hear())["from"], "fine")
    assert (await command.hear())["body"] == "fine"


async def test_a_second_copy_displaces_the_first_or_sees_it(server, join):
    first, errors = await join(server, "ana"), []
    first.add_event_handler("stream_error", lambda error: errors.append(error["condition"]))
    await join(server, "ana")
    await first.dropped()
    assert errors == ["conflict"]
    other = await join(server, "ana", resource="other", present=False)
    other.send_presence(ppriority=-1)
    await eventually(lambda: "test" in other.client_roster[ANA].resources)
    (ben := await join(server, "ben")).say(ANA, "not for a negative priority")
    await ben.round_trip()
    await other.round_trip()
    assert other.inbox.empty()


async def test_presence_is_seen_once_a_subscription_is_approved_and_until_it_is_revoked(server, join):
    ana, cleo = await join(server, "ana"), await join(server, "cleo")
    ana.auto_authorize = None
    await cleo.get_roster()
    cleo.send_presence(pto=ANA, ptype="subscribe")
    await ana.wait_until("presence_subscribe", 20)
    await cleo.round_trip()
    contact = cleo.client_roster[ANA]
    assert not contact.resources
    ana.send_presence(pto=cleo.boundjid.bare, ptype="subscribed")
    await eventually(lambda: contact.resources and contact["subscription"] == "to")
    ana.abort()
    await eventually(lambda: not contact.resources)
    ana, later = await join(server, "ana"), await join(server, "cleo", resource="later")
    await eventually(lambda: contact.resources and later.client_roster[ANA].resources)
    ana.send_presence(pto=cleo.boundjid.bare, ptype="unsubscribed")
    await eventually(lambda: not contact.resources)


async def test_an_oversized_stanza_ends_only_its_senders_session(server, join):
    ana, ben = await join(server, "ana"), await join(server, "ben")
    ana.say(BEN, "x" * 2 * limits.STANZA_BYTES)
    await ana.dropped()
    await ben.round_trip()
    assert ben.inbox.empty()


async def test_sync_adds_rekeys_and_removes(server, join):
    accounts = server.site.accounts
    server.sync([*accounts, "eve", "fay"])
    ana, eve, fay = [await join(server, account) for account in ("ana", "eve", "fay")]
    assert not server.changed_secrets()
    server.access.change_password("eve")
    assert server.changed_secrets()
    server.sync([*accounts, "eve"])
    assert not server.changed_secrets()
    for client in (eve, fay):
        await client.dropped()
        with pytest.raises(Refused):
            await join(server, client.boundjid.user, password=client.password)
    await join(server, "eve")
    await ana.round_trip()
    assert not server.access.password_file("fay").exists()


def test_a_second_server_on_the_folder_is_refused_and_disturbs_nothing(server):
    with pytest.raises(Failure, match="already running"):
        type(server)(replace(server.site, accounts=(), domain="other.test")).start()
    assert server.access.serving()
    assert server.access.address() == ("127.0.0.1", server.port)
    assert server.access.password_file("ana").exists()
    health.check("127.0.0.1", server.port, DOMAIN, server.access.ca)


async def test_passwords_are_only_in_their_own_files_and_all_is_private(server, join):
    password = (await join(server, "ana")).password.encode()
    paths = [server.access.state, *server.access.state.rglob("*")]
    holders = [path for path in paths if path.is_file() and password in path.read_bytes()]
    assert holders == [server.access.password_file("ana")]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


async def test_it_starts_again_on_the_same_port_after_a_crash(prosody, join):
    server = prosody
    ana, port = await join(server, "ana"), server.port
    os.kill(server.pid, signal.SIGKILL)
    os.waitid(os.P_PID, server.pid, os.WEXITED | os.WNOWAIT)
    await ana.dropped()
    assert not server.running
    assert not server.access.serving()
    server.sync(["ana", "dan"])
    with ThreadPoolExecutor() as pool:  # and it outlives the thread that started it
        pool.submit(server.start).result()
    assert server.port == port
    await join(server, "dan")


@pytest.mark.timeout(60)
@pytest.mark.parametrize("kind", [Prosody, Embedded])
def test_it_does_not_outlive_a_killed_parent(kind, tmp_path):
    program = f"""
import os, pathlib, sys
from sutler.server.site import Site
from {kind.__module__} import {kind.__name__} as Server
server = Server(Site(pathlib.Path(sys.argv[1]), "relief.test", ("ana",)))
server.start()
assert os.getsid(server.pid) == server.pid and server.access.serving()
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path]).returncode == -signal.SIGKILL
    with Access(tmp_path).lock.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for the server's end
    assert not Access(tmp_path).serving()


def test_the_last_port_is_reused_while_it_is_free_and_a_busy_one_is_named(site):
    with Prosody(site) as first:
        pass
    assert not first.running
    with Prosody(site) as second:
        assert second.port == first.port
    with socket.create_server(("127.0.0.1", first.port)):
        with Prosody(site) as third:
            assert third.port != first.port
        with pytest.raises(Failure, match=f"Port {first.port} on 127.0.0.1 is already in use"):
            Prosody(replace(site, port=first.port)).start()
    assert not third.access.serving()


def test_a_frozen_server_is_stopped_too(prosody):
    os.kill(prosody.pid, signal.SIGSTOP)
    prosody.stop()
    assert not prosody.running


@pytest.mark.parametrize("change", [{"port": 70000}, {"accounts": ("../ana",)}, {"domain": "a..b"}])
def test_a_bad_site_is_refused(site, change):
    server = Prosody(replace(site, **change))
    with pytest.raises(BadInput):
        server.start()
    assert not server.running
