import os
import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import pytest

from sutler.protocols.errors import Failure
from sutler.server import limits
from sutler.server.prosody import Prosody, installed
from tests.server.clients import DOMAIN, Refused, secured

BEN = f"ben@{DOMAIN}"


def test_without_prosody_it_says_how_to_install_it(site, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    assert not installed()
    with pytest.raises(Failure, match="apt install prosody"):
        Prosody(site).start()


def test_a_password_never_crosses_the_wire(prosody):
    connection, features = secured(prosody)
    connection.close()
    assert re.findall(rb"<mechanism>(.*?)<", features) == [b"SCRAM-SHA-1"]


async def test_chat_waits_for_someone_offline_but_protocol_messages_do_not(prosody, join):
    ana = await join(prosody, "ana")
    repeated = ana.make_message(BEN, "{}", mtype="chat")
    repeated.append(Element("{urn:xmpp:hints}no-store"))
    repeated.send()
    ana.say(BEN, "How are you?")
    await ana.round_trip()
    assert ana.inbox.empty()
    ana.say(BEN, "x" * limits.OFFLINE_MESSAGE_BYTES)
    assert (await ana.hear())["type"] == "error"
    prosody.stop()
    prosody.start()
    ben = await join(prosody, "ben")
    assert (await ben.hear())["body"] == "How are you?"
    assert ben.inbox.empty()


async def test_an_account_removed_while_down_leaves_nothing_to_its_next_holder(site, join):
    with Prosody(site) as server:
        password = server.access.ensure_password("ben")
        ana = await join(server, "ana")
        ana.say(BEN, "for the first Ben")
        await ana.round_trip()
    with Prosody(replace(site, accounts=tuple(f"agent-{number}" for number in range(250)))) as server:
        await join(server, "agent-249")
        server.sync(["ben"])
        with pytest.raises(Refused):
            await join(server, "ben", password=password)
        assert (await join(server, "ben")).inbox.empty()


async def test_chat_clients_can_keep_contacts(prosody, join):
    ana = await join(prosody, "ana")
    await ana.update_roster(BEN, name="Ben")
    phone = await join(prosody, "ana", resource="phone")
    await phone.get_roster()
    assert phone.client_roster[BEN]["name"] == "Ben"


async def test_a_flooding_account_is_held_back_while_others_are_served(site, join, monkeypatch):
    monkeypatch.setattr(limits, "BYTES_PER_SECOND", 20_000)
    with Prosody(site) as server:
        ana, ben, cleo = [await join(server, account) for account in site.accounts]
        for _ in range(200):
            ana.say(BEN, "x" * 10_000)
        await ben.hear()
        for _ in range(300):
            await cleo.round_trip()
        assert ben.inbox.qsize() < 150


async def test_a_client_that_stops_reading_has_a_bounded_backlog_and_recovers(site, join, monkeypatch):
    monkeypatch.setattr(limits, "BACKLOG_BYTES", 500_000)
    with Prosody(site) as server:
        ana, ben = await join(server, "ana"), await join(server, "ben")
        ben.transport.pause_reading()
        for _ in range(100):
            ana.send_raw(f"<message to='{BEN}' type='chat'><body>{'x' * 150_000}</body></message>")
        await ana.round_trip()
        ben.transport.resume_reading()
        heard = 0
        while (await ben.hear())["body"] != "there?":
            heard += 1
            ana.say(BEN, "there?")
        assert 0 < heard < 100
