"""What people's clients really send, through Prosody."""

import asyncio
import json
from contextlib import asynccontextmanager
from itertools import count
from types import SimpleNamespace

from slixmpp import JID

from sutler.agents.coordinator.chat import targeting
from sutler.agents.launcher.member import open_member
from sutler.agents.runtime.chat import contacts
from sutler.protocols.consult import Consult, Declined, Reply
from tests.agents.coordinator.phones import DEPUTY, OWNER, WITH_DEPUTY
from tests.coalitions import write
from tests.network import eventually, plain, serving
from tests.stage import CONSULT

OLGA = "olga@localhost"
IDS = count()


@asynccontextmanager
async def coalition(folder):
    """The coordinator, its owner's phone, and an asker that speaks only what 0.1.0 did."""
    with serving(write(folder, WITH_DEPUTY)):
        async with (
            open_member(folder, "olga") as olga,
            plain(folder, OWNER) as phone,
            plain(folder, "crew") as crew,
        ):
            yield SimpleNamespace(core=olga.agent.core, phone=phone, crew=crew)


async def consult(crew, dialogue):
    fields = {"text": "May I?", "options": ["yes", "no"], "value": 100, "deadline": 600}
    assert await crew.ask("olga", dialogue, 0, "consult", CONSULT, **fields) == {"move": "wait"}


async def ask(parts, dialogue):
    await consult(parts.crew, dialogue)
    return await asyncio.wait_for(parts.phone.inbox.get(), 30)


def send(phone, text, extra="", id=None):
    body = f"<body>{text}</body>" if text else ""
    phone.send_raw(f"<message type='chat' to='{OLGA}' id='{id or next(IDS)}'>{body}{extra}</message>")


async def say(phone, *message, **named):
    send(phone, *message, **named)
    return await phone.hear()


async def answered(crew):
    reply = json.loads(await crew.hear())
    return reply["dialogue"], reply["answer"]


async def test_an_edit_or_a_repeat_never_answers_another_question(tmp_path, monkeypatch):
    monkeypatch.setattr(targeting, "REPEAT_TIME", 0)  # as if the questions came minutes apart
    async with coalition(tmp_path) as parts:
        phone = parts.phone
        await ask(parts, "a"), await ask(parts, "b")
        await say(phone, "#1 no", id="first")
        assert await answered(parts.crew) == ("a", "no")
        edit = "<replace xmlns='urn:xmpp:message-correct:0' id='first'/>"
        assert "the answer was no, and it stands" in await say(phone, "yes", edit)
        assert "Which question" in await say(phone, "yes")
        await say(phone, "#2 no")
        assert await answered(parts.crew) == ("b", "no")

        await ask(parts, "c")
        await say(phone, "Yes, please", id="twice")
        assert await answered(parts.crew) == ("c", "yes")
        await ask(parts, "d")
        send(phone, "Yes, please", id="twice")
        assert (await say(phone, "status")).startswith("1 open: #4")


async def test_replies_and_reactions_answer_what_they_point_at(tmp_path):
    def reaction(id, emoji):
        return f"<reactions xmlns='urn:xmpp:reactions:0' id='{id}'><reaction>{emoji}</reaction></reactions>"

    async with coalition(tmp_path) as parts:
        phone = parts.phone
        a, b, c, _ = [await ask(parts, dialogue) for dialogue in "abcd"]
        reply = f"<reply xmlns='urn:xmpp:reply:0' id='{b['id']}'/>"
        assert "Which question" in await say(phone, "#1 yes", reply)
        await say(phone, f"&gt; {b['body']}\nyes", reply)
        assert await answered(parts.crew) == ("b", "yes")
        await say(phone, f"&gt; {c['body']}\nno")
        assert await answered(parts.crew) == ("c", "no")
        assert "still open" in await say(phone, "", reaction(a["id"], "❤️"))
        await say(phone, "", reaction(a["id"], "👍🏾"))
        assert await answered(parts.crew) == ("a", "yes")
        send(phone, "", reaction("some other message", "👍"))
        assert (await say(phone, "status")).startswith("1 open: #4")


async def test_a_question_lost_on_a_dead_link_arrives_and_is_then_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(contacts, "FIRST_PAUSE", 0.5)
    async with coalition(tmp_path) as parts:
        parts.phone.transport.pause_reading()
        await consult(parts.crew, "a")
        await asyncio.sleep(0.2)
        parts.phone.abort()
        async with plain(tmp_path, OWNER) as phone:
            assert (await phone.hear()).startswith("#1 from crew")
            [dialogue] = parts.core.responder.open.values()
            assert not dialogue.note.arrived
            send(phone, "help")  # this client sends no receipts, but now it can be pinged
            await eventually(lambda: dialogue.note.arrived)
            assert not parts.core.contacts._owed


async def test_an_owner_adds_the_coordinator_and_is_learned_only_once_they_share(tmp_path):
    async with coalition(tmp_path) as parts, plain(tmp_path, "rival") as stranger:
        phone, own = parts.phone, parts.core.model.own
        phone.auto_authorize = None
        phone.register_plugin("xep_0184")
        phone.register_plugin("xep_0115")
        for client in (stranger, phone):
            await client.get_roster()
            client.send_presence(pto=OLGA, ptype="subscribe")
        [resource] = await eventually(lambda: phone.client_roster[OLGA].resources)
        async with asyncio.timeout(30):  # the client checks the hash in our presence against our features
            while not await phone.plugin["xep_0115"].get_verstring(JID(f"{OLGA}/{resource}")):
                await asyncio.sleep(0.02)
        assert not stranger.client_roster[OLGA].resources

        await ask(parts, "a"), await say(phone, "ok"), await answered(parts.crew)
        assert not any(window.values for window in own.values())
        phone.send_presence(pto=OLGA, ptype="subscribed")
        phone.send_presence(pshow="away")
        await eventually(lambda: parts.core.contacts.show(phone.boundjid.bare) == "away")
        await ask(parts, "b")
        await eventually(lambda: parts.core.responder.asked()[2].note.arrived)
        await say(phone, "#2 ok")
        assert [len(window.values) for window in own.values()] == [1, 1]


async def test_a_deputy_approves_part_late_and_hears_what_came_of_it(tmp_path):
    async with (
        coalition(tmp_path) as parts,
        open_member(tmp_path, "yard") as yard,
        plain(tmp_path, DEPUTY) as deputy,
    ):
        consulter, act, answers = yard.agent.core.consulter, yard.agent.shell.commit_and_send, []
        consulter._answered = consulter._answered_late = lambda _, answer: answers.append(answer)
        await say(parts.phone, "away 2h")
        id = consulter.ask(
            "olga", Consult("May I?", ["yes", "no"], 100, 0.5, True, quantity=500, late=60), "a"
        )
        act()
        assert "Reply by" in await deputy.hear()
        assert "you can still reply" in await deputy.hear()
        await say(deputy, "yes 200")
        await eventually(lambda: answers == [Declined("deadline"), Reply("yes", 200)])
        act(lambda: consulter.report(id, "Granted 200."))
        assert await deputy.hear() == "#1: Granted 200."
