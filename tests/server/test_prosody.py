import asyncio
import os
import re
from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from xml.etree.ElementTree import Element

import pytest

from sutler.server import limits
from sutler.server.files import write_private
from sutler.server.prosody import NoProsody, Prosody
from tests.server.clients import DOMAIN, Refused, read_until, secured

BEN, CLEO = f"ben@{DOMAIN}", f"cleo@{DOMAIN}"
MOBILE = ("xep_0198", "xep_0352")
# Lua runs this before Prosody. It adds the seconds in a file to each way of reading the time of day.
SHIFTED_CLOCK = """
local real_require, real_time, real_now = require, os.time, nil
local function shift()
    local file = io.open(os.getenv("CLOCK_SHIFT"))
    local seconds = file:read("*n")
    file:close()
    return seconds
end
function require(name)
    local library = real_require(name)
    if name:match("util%.time$") and not real_now then
        real_now = library.now
        library.now = function () return real_now() + shift() end
        real_require("socket").gettime = library.now
        os.time = function (date) return date and real_time(date) or math.floor(library.now()) end
    end
    return library
end
"""


def test_without_prosody_it_says_how_to_install_it(site, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(NoProsody, match="apt install prosody"):
        Prosody(site).start()


@pytest.mark.parametrize(
    ("account", "owner", "accepted"), [("cleo", "cleo", True), ("cleo", "ana", False), ("ana", "ana", False)]
)
def test_agents_must_use_scram_and_people_may_use_plain(prosody, account, owner, accepted):
    connection, features = secured(prosody)
    login = b64encode(f"\0{account}\0{prosody.access.ensure_password(owner)}".encode())
    with connection:
        connection.sendall(
            b"<auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl' mechanism='PLAIN'>%s</auth>" % login
        )
        assert (b"<success" in read_until(connection, b"<success", b"<failure")) == accepted
    assert set(re.findall(rb"<mechanism>(.*?)(?:-PLUS)?<", features)) == {b"SCRAM-SHA-1", b"PLAIN"}


def set_clock_back(folder, seconds):
    """As the files would show it: whatever has been written so far is that much later."""
    for path in folder.rglob("*"):
        os.utime(path, (path.stat().st_atime, path.stat().st_mtime + seconds))


async def lose_signal(server, join):
    """Cleo's phone, whose link has been cut with a message on its way."""
    ana, phone = await join(server, "ana"), await join(server, "cleo", plugins=MOBILE)
    phone.transport.pause_reading()
    ana.say(CLEO, "May we?")
    await ana.round_trip()
    phone.abort()
    await phone.dropped()
    await ana.round_trip()
    return phone


async def test_a_phone_resumes_its_stream_and_an_agent_is_not_offered_that(prosody, join):
    phone = await lose_signal(prosody, join)
    assert phone.plugin["xep_0352"].enabled
    phone.connect(*phone.address)
    await phone.wait_until("session_resumed", 20)
    assert (await phone.hear())["body"] == "May we?"
    assert "stream_management" not in (await join(prosody, "ben", plugins=MOBILE)).features


async def test_what_a_lost_phone_missed_survives_a_restart_of_the_server(prosody, join):
    await lose_signal(prosody, join)
    prosody.stop()
    prosody.start()
    assert (await (await join(prosody, "cleo")).hear())["body"] == "May we?"


async def test_what_a_lost_phone_missed_does_not_pass_to_the_names_next_holder(prosody, join):
    await lose_signal(prosody, join)
    prosody.sync(["ana"])
    prosody.sync(["ana", "cleo"])
    assert (await join(prosody, "cleo")).inbox.empty()


@pytest.mark.parametrize("set_back", [0, 3600])
async def test_only_a_password_made_for_a_new_account_serves_it(prosody, join, tmp_path, set_back):
    """An earlier holder's comes back with its volume. An invitation's is made before the server looks."""
    folder = prosody.access.password_file("ben").parent
    old = prosody.access.ensure_password("ben")
    set_clock_back(prosody.access.state, set_back)
    volume = folder.rename(tmp_path / "unmounted")
    prosody.sync(["ana"])
    set_clock_back(prosody.access.state, set_back)
    volume.rename(folder)
    invited = prosody.access.ensure_password("eve")
    prosody.sync(["ana", "ben", "eve"])
    with pytest.raises(Refused):
        await join(prosody, "ben", password=old)
    await join(prosody, "ben")
    await join(prosody, "eve", password=invited)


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


async def test_a_server_on_its_way_out_takes_no_new_connection(prosody, join):
    """An agent that it has just dropped would be shown the certificate that is about to be replaced."""
    ana = await join(prosody, "ana")
    stopping = asyncio.create_task(asyncio.to_thread(prosody.stop))
    await ana.dropped()
    with pytest.raises(ConnectionRefusedError):
        await asyncio.open_connection(*ana.address)
    await stopping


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


async def test_accounts_are_served_when_the_servers_clock_jumps(site, join, monkeypatch, tmp_path):
    shift = tmp_path / "shift"
    write_private(shift, b"0")
    monkeypatch.setenv("CLOCK_SHIFT", str(shift))
    monkeypatch.setenv("LUA_INIT", SHIFTED_CLOCK)
    with Prosody(site) as server:
        ana, ben = await join(server, "ana"), await join(server, "ben")
        for hours in (-1, 24, -2):
            write_private(shift, b"%d" % (hours * 3600))
            for body in ("one", "two"):  # a pause would begin after the first
                ana.say(BEN, body)
                assert (await ben.hear())["body"] == body
        ana.say(CLEO, "What time is it?")
        await ana.round_trip()
        stored = await (await join(server, "cleo", plugins=["xep_0203"])).hear()
        assert round((stored["delay"]["stamp"] - datetime.now(UTC)) / timedelta(hours=1)) == -2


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
