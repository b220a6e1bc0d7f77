"""Approvals and operators from end to end, through Prosody."""

from contextlib import AsyncExitStack

from sutler.agents.launcher.member import open_member
from sutler.agents.seeker.chat import news
from tests.coalitions import write
from tests.network import eventually, plain, serving, sutler

FILES = {
    "coalition.toml": """
        name = "cyclone"
        resources = ["blankets"]
        accounts = ["olga-phone", "ana", "ben", "visitor"]
        attributes = { purpose = ["shelter", "survey"], place = ["vatomandry", "toamasina"] }
        words = { yes = ["eny"], no = ["tsia"] }
        [members]
        crew = { role = "seeker", organisation = "red" }
        yard = { role = "provider", organisation = "green" }
        olga = { role = "coordinator", organisation = "green" }
    """,
    "members/crew.toml": 'strategy = "nl+dt"\noperators = "ana@localhost"',
    "members/olga.toml": 'owner = "olga-phone@localhost"',
    "members/yard.toml": """
        explain = true
        coordinator = "olga"
        operators = ["ben@localhost"]
        stock = { blankets = 250 }
        rules = [{ name = "all", effect = "ask", show = ["purpose"] }]
    """,
}


async def say(phone, to, text, id=None):
    phone.send_raw(
        f"<message type='chat' to='{to}@localhost' id='{id or phone.new_id()}'><body>{text}</body></message>"
    )
    return await phone.hear()


async def until(phone, words):
    """The next line with these words."""
    while words not in (line := await phone.hear()):
        pass
    return line


async def phones(stack, folder, *accounts):
    clients = [await stack.enter_async_context(plain(folder, account)) for account in accounts]
    for client in clients:
        client.register_plugin("xep_0184")
    return clients


async def test_a_field_request_is_approved_in_part_handed_over_and_received(tmp_path, monkeypatch):
    monkeypatch.setattr(news, "SETTLING", 0.1)
    monkeypatch.setattr(news, "PAUSE", 0.2)
    with serving(write(tmp_path, base=FILES)):
        assert "ana@localhost" in sutler("credentials", tmp_path, "ana").stdout
        async with AsyncExitStack() as stack:
            crew, _ = [
                await stack.enter_async_context(open_member(tmp_path, name)) for name in ("crew", "olga")
            ]
            owner, ana, ben, visitor = await phones(stack, tmp_path, "olga-phone", "ana", "ben", "visitor")
            async with open_member(tmp_path, "yard"):
                visitor.say("crew", "need 5 blankets"), visitor.say("yard", "stock"), ana.say("yard", "stock")
                assert "Reply yes or no" in await say(
                    ana, "crew", "need 300 blankets urgent vatomandry shelter"
                )
                assert "task chat1" in await say(ana, "crew", "Eny")
                question = await owner.hear()
                assert "(purpose: shelter), urgent priority. We have 250 free" in question
                await say(owner, "olga", "eny 200")
                assert await owner.hear() == "#1: Booked 200 blankets for crew (booking 1)."
                assert "100 short" in await until(ana, "200 blankets at yard, booking 1")

                await say(ana, "crew", "need 40 blankets low survey"), await say(ana, "crew", "ok")
                assert "We have 50 free. Also waiting: crew for 100 (urgent)." in await owner.hear()
                await say(owner, "olga", "#2 tsia, we need them here")
                assert await owner.hear() == "#2: crew was refused."
                await until(ana, "we need them here")

                await say(ben, "yard", "add blankets 500", id="order")
                assert "750 on hand" in await say(ben, "yard", "yes", id="yes")
                await say(ben, "yard", "issue 1")
            async with open_member(tmp_path, "yard") as yard:
                ben.send_raw("<message type='chat' to='yard@localhost' id='yes'><body>yes</body></message>")
                ben.say("yard", "help")
                await until(ben, "You can say:\nstock")
                assert yard.agent.core.stock.bookings[1].issued == 0
                assert "200 handed over" in await say(ben, "yard", "yes")
                await say(ben, "yard", "add blankets 500")
                assert "did this already" in await say(ben, "yard", "yes")
                assert await say(ben, "yard", "stock") == "blankets: 550 on hand, 0 reserved, 550 free."

                await until(ana, "200 handed over")
                await say(ana, "crew", "received chat1 100")
                assert "100 received" in await say(ana, "crew", "yes")
                await say(ana, "crew", "cancel chat2")
                assert "cancelled" in await say(ana, "crew", "yes")
                await eventually(lambda: yard.agent.core.stock.bookings[1].received == 100)
            assert crew.agent.core.result("chat1").shortfall == 100
            assert visitor.inbox.empty() and owner.inbox.empty() and ana.inbox.empty()


async def test_a_late_yes_is_booked_and_both_people_hear_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(news, "SETTLING", 0.1)
    monkeypatch.setattr(news, "PAUSE", 0.2)
    with serving(
        write(tmp_path, {"coalition.toml": ("[members]", "[timeouts]\nwait = 3\n[members]")}, FILES)
    ):
        async with AsyncExitStack() as stack:
            for name in ("crew", "yard", "olga"):
                await stack.enter_async_context(open_member(tmp_path, name))
            owner, ana = await phones(stack, tmp_path, "olga-phone", "ana")
            await say(ana, "crew", "need 30 blankets shelter"), await say(ana, "crew", "yes")
            await until(owner, "you can still reply"), await until(ana, "queued at yard")
            await say(owner, "olga", "#1 yes")
            assert await owner.hear() == "#1: Booked 30 blankets for crew (booking 1)."
            await until(ana, "all booked")
