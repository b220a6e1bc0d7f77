"""A seeker on aioxmpp, a second XMPP implementation, has every kind of dialogue with our provider."""

import asyncio
import json
import secrets
from contextlib import asynccontextmanager

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.launcher.member import open_member
from sutler.agents.provider.queries import read_inventory
from sutler.agents.xmpp.login import find_credentials
from tests import coalitions
from tests.network import eventually, plain, serving

aioxmpp = pytest.importorskip("aioxmpp", reason="aioxmpp runs only on Python 3.11")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ACK, REFUSE = {"move": "ack"}, {"move": "refuse"}


class Dialogue:
    def __init__(self, client, inbox):
        self._client, self._inbox, self._id, self._n = client, inbox, secrets.token_hex(8), -1

    async def say(self, move, **fields):
        self._n += 1
        self._latest = {
            "protocol": "sutler.resourcing/1",
            "dialogue": self._id,
            "n": self._n,
            "move": move,
            **fields,
        }
        return await self.repeat()

    async def repeat(self):
        message = aioxmpp.Message(aioxmpp.MessageType.CHAT, to=aioxmpp.JID.fromstr("yard@localhost"))
        message.body[None] = json.dumps(self._latest)
        await self._client.send(message)
        return await self.hear()

    async def hear(self):
        reply = json.loads((await asyncio.wait_for(self._inbox.get(), 30)).body.any())
        envelope = {key: reply.pop(key) for key in ("protocol", "dialogue", "n")}
        assert envelope.items() <= self._latest.items()
        return reply


@asynccontextmanager
async def seeker(login):
    """Gives a function that begins a dialogue."""

    def trust():
        context = aioxmpp.security_layer.default_ssl_context()
        context.load_verify_locations(login.ca)
        return context

    client = aioxmpp.PresenceManagedClient(
        aioxmpp.JID.fromstr(login.jid),
        aioxmpp.make_security_layer(login.password, ssl_context_factory=trust),
        override_peer=[(login.host, login.port, aioxmpp.connector.STARTTLSConnector())],
        max_initial_attempts=1,
    )
    inbox = asyncio.Queue()
    dispatcher = client.summon(aioxmpp.dispatcher.SimpleMessageDispatcher)
    dispatcher.register_callback(aioxmpp.MessageType.CHAT, None, inbox.put_nowait)
    async with client.connected():
        yield lambda: Dialogue(client, inbox)


@pytest.fixture
async def folder(tmp_path, monkeypatch):
    async def no_dns(*arguments, **named):
        raise AssertionError("the server that was named did not take the login")

    monkeypatch.setattr(aioxmpp.node, "discover_connectors", no_dns)
    coalitions.write(tmp_path, {"coalition.toml": ("[members]", "[timeouts]\noffer = 2\n\n[members]")})
    with serving(tmp_path):
        async with open_member(tmp_path, "yard"), open_member(tmp_path, "olga"):
            yield tmp_path


def reserved(folder):
    stock = read_inventory(load_coalition(folder), folder / "state", "yard").stock
    return {line.resource: line.reserved for line in stock if line.reserved}


async def test_every_kind_of_dialogue(folder):
    farm, town = ({"purpose": "rescue", "place": place} for place in ("farm", "town"))
    offer = {"move": "alternative", "resource": "sandbags", "quantity": 1}
    login = find_credentials(load_coalition(folder), folder / "state", "crew")
    async with seeker(login) as begin, plain(folder, "olga-phone") as owner:
        granted = begin()
        assert await granted.say("request", resource="pump", quantity=2) == {
            "move": "question",
            "attribute": "purpose",
        }
        assert (await granted.say("answer", attribute="purpose", value="rescue"))["attribute"] == "place"
        grant = await granted.say("answer", attribute="place", value="dike")
        assert grant == await granted.repeat() == {"move": "grant", "resource": "pump", "quantity": 2}

        withheld = begin()
        await withheld.say("request", resource="pump", quantity=1)
        assert await withheld.say("withhold", attribute="purpose") == ACK
        assert (await withheld.say("why"))["move"] == "not-understood"
        assert await withheld.say("release") == ACK

        short = begin()
        assert await short.say("request", resource="pump", quantity=5, facts=town) == {
            **offer,
            "resource": "pump",
        }
        assert await short.say("accept") == ACK
        assert reserved(folder) == {"pump": 3}
        assert await short.say("release") == await granted.say("release") == ACK

        rejected = begin()
        assert await rejected.say("request", resource="pump", quantity=1, facts=farm) == offer
        assert await rejected.say("reject") == ACK
        assert await rejected.say("why") == {
            "move": "explain",
            "cause": "policy",
            "reason": "The farm has no power.",
        }

        refused = begin()
        assert (
            await refused.say(
                "request", resource="boat", quantity=1, facts={"purpose": "survey", "place": "dike"}
            )
            == REFUSE
        )
        assert await refused.say("why") == {"move": "explain", "cause": "policy"}

        lapsed = begin()
        assert await lapsed.say("request", resource="pump", quantity=1, facts=farm) == offer
        await eventually(lambda: not reserved(folder))
        assert await lapsed.say("accept") == REFUSE

        approved = begin()
        assert await approved.say("request", resource="boat", quantity=1, facts=town) == {"move": "wait"}
        assert "Do you approve?" in await owner.hear()
        assert await approved.repeat() == {"move": "wait"}
        owner.say("olga", "yes")
        assert await approved.hear() == {"move": "grant", "resource": "boat", "quantity": 1}
    assert reserved(folder) == {"boat": 1}
