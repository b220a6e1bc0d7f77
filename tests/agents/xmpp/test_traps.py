"""SPADE's traps, each closed by our agent, against a real Prosody. An upgrade that reopens one shows here."""

import asyncio
import json
import signal
from datetime import UTC, datetime
from functools import partial

import pytest
from spade.behaviour import CyclicBehaviour, OneShotBehaviour
from spade.message import Message
from spade.template import Template

from sutler.agents.launcher.member import open_member
from sutler.agents.xmpp import agent as agent_module
from sutler.agents.xmpp import stream
from sutler.agents.xmpp.stanzas import stanza
from sutler.protocols.errors import Failure
from sutler.protocols.tasks import Task
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from sutler.studies.faults.relay import Relay
from tests.coalitions import write
from tests.network import eventually, plain, serving
from tests.stage import REPAIR


@pytest.fixture
def server(tmp_path):
    with serving(write(tmp_path)) as server:
        yield server


class Idle(CyclicBehaviour):
    async def run(self):
        await asyncio.sleep(0.05)


class Send(OneShotBehaviour):
    def __init__(self, to):
        super().__init__()
        self.to = to

    async def run(self):
        await self.send(Message(to=self.to, body="hello"))


def listen(member, template=None):
    member.agent.add_behaviour(behaviour := Idle(), template)
    return behaviour.queue


async def test_with_the_server_stopped_nothing_gets_through_even_in_one_process(tmp_path, server):
    async with open_member(tmp_path, "crew") as crew, open_member(tmp_path, "store") as store:
        mailbox = listen(store)
        crew.agent.add_behaviour(Send("store@localhost"))
        assert (await asyncio.wait_for(mailbox.get(), 30)).body == "hello"
        server.stop()
        await eventually(lambda: not crew.agent.core.context.online)
        crew.agent.add_behaviour(Send("store@localhost"))
        request = asyncio.create_task(crew.request([Task("t", "sandbags", facts=REPAIR)]))
        await asyncio.sleep(1)
        assert mailbox.empty()
        assert not request.done()
        assert store.agent.core.responder.stock.free("sandbags", "") == 50
        server.start()
        assert (await request)[0].outcome == "granted", "both reconnected by themselves"


async def test_stock_templates_match_our_metadata(tmp_path, server):
    async with open_member(tmp_path, "store") as store, plain(tmp_path, "crew") as crew:
        crew.say("store", {"protocol": "sutler.resourcing/1", "dialogue": "<d&7>", "n": 0, "move": "release"})
        node = await crew.inbox.get()
        template = Template(
            thread="<d&7>", metadata={"performative": "confirm", "protocol": "sutler.resourcing/1"}
        )
        assert template.match(Message.from_node(node))
        assert (node["type"], node["to"]) == ("chat", crew.boundjid)
        assert store.agent.is_alive()


async def test_an_untrusted_certificate_is_refused(tmp_path, server, monkeypatch):
    ensure_certificates(other := Access(tmp_path / "other"), "localhost")
    monkeypatch.setenv("SUTLER_CA", str(other.ca))
    with pytest.raises(Failure, match=r"certificate .* is not trusted.*SUTLER_CA"):
        await open_member(tmp_path, "store").__aenter__()


@pytest.mark.parametrize("year", [1971, 2999])
async def test_a_certificate_outside_its_dates_points_to_the_clocks(tmp_path, monkeypatch, year):
    then = datetime(year, 1, 1, tzinfo=UTC)
    monkeypatch.setattr("sutler.server.base.ensure_certificates", partial(ensure_certificates, now=then))
    with serving(write(tmp_path)), pytest.raises(Failure, match="a clock is wrong") as refusal:
        await open_member(tmp_path, "store").__aenter__()
    assert "SUTLER_CA" not in str(refusal.value)


async def test_a_wrong_password_is_refused_and_not_repeated_in_the_error(tmp_path, server, monkeypatch):
    monkeypatch.setenv("SUTLER_PASSWORD", "hunter2")
    with pytest.raises(Failure, match="refused the password of store@localhost") as refusal:
        await open_member(tmp_path, "store").__aenter__()
    assert "hunter2" not in str(refusal.value)


async def test_a_server_that_is_down_is_named(tmp_path, server):
    server.stop()
    with pytest.raises(Failure, match=f"can't reach the XMPP server at 127.0.0.1:{server.port}"):
        await open_member(tmp_path, "store", patience=0).__aenter__()


async def test_a_server_without_tls_is_sent_no_password(tmp_path, monkeypatch):
    heard = asyncio.Queue()

    async def greet(reader, writer):
        writer.write(
            b"<stream:stream xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams'"
            b" version='1.0'><stream:features><mechanisms xmlns='urn:ietf:params:xml:ns:xmpp-sasl'>"
            b"<mechanism>SCRAM-SHA-1</mechanism></mechanisms></stream:features>"
        )
        heard.put_nowait(await reader.read())
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as listener:
        for name, value in {
            "HOST": "127.0.0.1",
            "PORT": listener.sockets[0].getsockname()[1],
            "PASSWORD": "x",
        }.items():
            monkeypatch.setenv(f"SUTLER_{name}", str(value))
        with pytest.raises(Failure, match="offers no TLS"):
            await open_member(write(tmp_path), "store").__aenter__()
        assert b"auth" not in await heard.get()


async def test_a_link_that_dies_silently_is_found_and_replaced(tmp_path, server, monkeypatch):
    monkeypatch.setattr(stream, "DEAD_SECONDS", 2)
    relay = Relay(server.port)
    async with await relay.listen() as listener, plain(tmp_path, "crew") as crew:
        monkeypatch.setenv("SUTLER_PORT", str(listener.sockets[0].getsockname()[1]))
        async with open_member(tmp_path, "store") as store:
            (first := relay.links[0]).black_hole = True
            await eventually(lambda: set(relay.links) - {first} and store.agent.core.context.online)
            assert await crew.ask("store", "d", 0, "release") == {"move": "ack"}


async def test_mail_that_waited_offline_is_not_lost(tmp_path, server):
    async with plain(tmp_path, "crew") as crew:
        crew.say("store", {"protocol": "sutler.resourcing/1", "dialogue": "d", "n": 0, "move": "release"})
        await crew.plugin["xep_0199"].send_ping("localhost")
        async with open_member(tmp_path, "store"):
            assert json.loads(await crew.hear())["move"] == "ack"


async def test_a_bounce_reaches_behaviours(tmp_path, server):
    async with open_member(tmp_path, "store") as store:
        mailbox = listen(store)
        store.agent.add_behaviour(Send("nobody@localhost"))
        assert (await asyncio.wait_for(mailbox.get(), 30)).get_metadata("error") == "service-unavailable"


async def test_control_characters_do_not_end_the_connection(tmp_path, server):
    async with open_member(tmp_path, "olga") as olga, plain(tmp_path, "olga-phone") as phone:
        olga.agent.shell.stream.write(stanza("olga-phone@localhost", "a\x00\x1b\ufffe</body>&"))
        assert await phone.hear() == "a\ufffd\ufffd\ufffd</body>&"


async def test_mailboxes_are_bounded(tmp_path, server, monkeypatch):
    monkeypatch.setattr(agent_module, "MAILBOX_SIZE", 5)
    async with open_member(tmp_path, "store") as store, plain(tmp_path, "visitor") as visitor:
        mailbox = listen(store)
        for number in range(20):
            visitor.say("store", str(number))
        await visitor.plugin["xep_0199"].send_ping("localhost")
        await store.agent.shell.stream.answers("localhost")
        assert [mailbox.get_nowait().body for _ in range(mailbox.qsize())] == ["15", "16", "17", "18", "19"]


async def test_an_exception_in_a_behaviour_stops_the_agent_loudly(tmp_path, server):
    class Broken(OneShotBehaviour):
        async def run(self):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        async with open_member(tmp_path, "store") as store:
            store.agent.add_behaviour(Broken())
            await store.run_forever()


async def test_subscriptions_are_not_approved(tmp_path, server):
    async with open_member(tmp_path, "store") as store, plain(tmp_path, "visitor") as visitor:
        asked = []
        store.agent.presence.on_subscribe = asked.append
        visitor.send_presence_subscription("store@localhost")
        await eventually(lambda: asked)
        await store.agent.shell.stream.answers("localhost")
        await visitor.get_roster()
        assert visitor.client_roster["store@localhost"]["subscription"] == "none"


async def test_the_callers_loop_policy_and_signals_are_left_alone(tmp_path, server):
    def surroundings():
        policy = asyncio.get_event_loop_policy()
        return (
            policy,
            policy.get_event_loop(),
            signal.getsignal(signal.SIGINT),
            signal.getsignal(signal.SIGTERM),
        )

    before, tasks = surroundings(), asyncio.all_tasks()
    async with open_member(tmp_path, "store"):
        assert surroundings() == before
    await eventually(lambda: asyncio.all_tasks() == tasks, 5)


async def test_a_second_copy_with_another_journal_is_refused(tmp_path, server, monkeypatch):
    access = Access(tmp_path / "state")
    async with open_member(tmp_path, "store"), plain(tmp_path, "crew") as crew:
        settings = {"PORT": server.port, "CA": access.ca, "PASSWORD_FILE": access.password_file("store")}
        for name, value in {"HOST": "127.0.0.1", **settings}.items():
            monkeypatch.setenv(f"SUTLER_{name}", str(value))
        with pytest.raises(Failure, match="already running elsewhere"):
            await open_member(tmp_path, "store", state=tmp_path / "elsewhere").__aenter__()
        assert await crew.ask("store", "d", 0, "release") == {"move": "ack"}
