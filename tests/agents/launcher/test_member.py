"""Members inside a Python program, through a real Prosody."""

import asyncio
import json

import pytest
from msgspec import to_builtins

from sutler.agents.launcher.control_client import command
from sutler.agents.launcher.member import open_member
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.records import ATTEMPTS
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.agents.xmpp import shell
from sutler.protocols.consult import Reply
from sutler.protocols.control import Report, Submit
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Task
from sutler.studies.scenario import Scenario
from tests.coalitions import ICELAND, load, write
from tests.network import eventually, plain, serving
from tests.stage import REPAIR

IN_TOWN = {"purpose": "rescue", "place": "town"}


@pytest.fixture
def folder(tmp_path):
    with serving(write(tmp_path, {"members/crew.toml": 'coordinator = "olga"\n[disclosure]\nday = "never"'})):
        yield tmp_path


@pytest.mark.parametrize("scenario", [1, 2])
async def test_the_dialogues_of_the_papers_table_one(tmp_path, scenario):
    folder = write(tmp_path, base=ICELAND)
    if scenario == 1:
        file = folder / "members/coast-guard.toml"
        file.write_text(file.read_text().replace('[alternatives]\nhelicopter = ["jeep"]', ""))
    with serving(folder):
        async with open_member(folder, "coast-guard"), plain(folder, "field-team") as seeker:
            reply = await seeker.ask("coast-guard", "d", 0, "request", resource="helicopter", quantity=1)
            facts = {"purpose": "transport-relief", "location": "vik", "day": "friday"}
            for n, (attribute, value) in enumerate(facts.items(), 1):
                assert reply == {"move": "question", "attribute": attribute}
                reply = await seeker.ask("coast-guard", "d", n, "answer", attribute=attribute, value=value)
            if scenario == 1:
                assert reply == {"move": "refuse"}
                explanation = {
                    "move": "explain",
                    "cause": "policy",
                    "reason": "There is a volcanic eruption.",
                }
                assert await seeker.ask("coast-guard", "d", 4, "why") == explanation
            else:
                assert reply == {"move": "alternative", "resource": "jeep", "quantity": 1}
                assert await seeker.ask("coast-guard", "d", 4, "accept") == {"move": "ack"}


async def test_one_seed_gives_the_same_dialogues_in_memory_and_through_prosody(tmp_path):
    """With enough stock: once it runs short, providers speak too, and their messages cross the seeker's."""
    scenario = Scenario(seekers=1, providers=3, coordinators=0, seed=5, stock=3000)
    scenario.write(tmp_path)
    seeker, provider = tmp_path / "members/seeker-0.toml", tmp_path / "members/provider-0.toml"
    seeker.write_text("concurrency = 1\n" + seeker.read_text())
    provider.write_text(
        provider.read_text().replace("water = 3000", "water = { quantity = 999, availability = 0.5 }")
    )
    tasks = scenario.tasks("seeker-0", 60)
    network = InMemoryNetwork(*load(tmp_path))
    network.resource("seeker-0", tasks)
    with serving(tmp_path):
        async with (
            open_member(tmp_path, "provider-0"),
            open_member(tmp_path, "provider-1"),
            open_member(tmp_path, "provider-2"),
            open_member(tmp_path, "seeker-0") as member,
        ):
            await member.request(tasks)

    def dialogues(journal):
        """Less the fields that tell one start of an agent from another."""
        said = [(dialogue.peer, to_builtins(dialogue.turns)) for dialogue in journal.records(ATTEMPTS)]
        for _, turns in said:
            turns[0]["move"].update(met=None, run=None)
        return said

    with Journal.read(journal_path(tmp_path / "state", "seeker-0")) as journal:
        assert dialogues(journal) == dialogues(network.cores["seeker-0"].context.journal)
        assert len(dialogues(journal)) > 60


async def test_a_program_requests_releases_observes_and_consults(folder):
    async with (
        open_member(folder, "yard"),
        open_member(folder, "store"),
        open_member(folder, "olga") as olga,
        open_member(folder, "crew") as crew,
        plain(folder, "olga-phone") as phone,
    ):
        request = asyncio.create_task(crew.request([Task("t", "boat", facts=IN_TOWN)]))
        assert "crew (red) asks for 1 boat (" in await phone.hear()
        phone.say("olga", "Yes")
        assert (await request)[0].outcome == "granted"
        assert (await crew.release("t")).grants == []
        assert "Thank you" in await phone.hear() and "Booked 1 boat" in await phone.hear()

        await olga.observe("interruption-cost", 10)
        consult = asyncio.create_task(crew.consult("Which way?", ["left", "right"], value=50, deadline=60))
        assert "Which way?" in await phone.hear()
        encrypted = phone.make_message("olga@localhost", "left", mtype="chat")
        encrypted.xml.append(encrypted.xml.makeelement("{eu.siacs.conversations.axolotl}encrypted", {}))
        encrypted.send()
        assert "encrypted" in await phone.hear()
        phone.say("olga", "right")
        assert await consult == Reply("right")

        for mistake in (
            olga.observe("interruption-cost", float("nan")),
            crew.request([Task("u", "pump", 0)]),
            olga.release("t"),
        ):
            with pytest.raises(BadInput):
                await mistake


async def test_a_fact_marked_never_is_in_no_stanza_and_no_journal(folder, monkeypatch):
    written, stanza = [], shell.stanza
    monkeypatch.setattr(shell, "stanza", lambda *message: written.append(stanza(*message)) or written[-1])
    async with open_member(folder, "yard"), open_member(folder, "store"), open_member(folder, "crew") as crew:
        await crew.request([Task("t", "pump", facts={**REPAIR, "day": "2031-05-06"})])
    assert "dike" in str(written)
    assert "2031-05-06" not in str(written)
    assert b"2031-05-06" not in journal_path(folder / "state", "crew").read_bytes()


async def test_an_edit_is_taken_up_and_a_broken_one_leaves_the_old_in_force(folder):
    file = folder / "members/store.toml"
    async with open_member(folder, "store") as store, plain(folder, "crew") as crew:
        status, good = store.agent.core.status, file.read_text()
        file.write_text(good.replace("permit", "forbidd"))
        await eventually(lambda: status.problem)
        assert "store.toml, line 7" in status.problem
        assert (await crew.ask("store", "a", 0, "request", resource="sandbags", quantity=1))[
            "move"
        ] == "grant"
        file.write_text(good.replace("permit", "forbid"))
        await eventually(lambda: not status.problem)
        assert (await crew.ask("store", "b", 0, "request", resource="sandbags", quantity=1))[
            "move"
        ] == "refuse"


async def test_a_full_disk_stops_the_agent_before_it_promises_anything(folder):
    async with plain(folder, "crew") as crew:
        granted = []

        async def request_for_ever():
            while True:
                id = f"{len(granted):0100}"
                await crew.ask("store", id, 0, "request", resource="sandbags", quantity=1)
                granted.append(id)

        with pytest.raises(Failure, match="disk is full"):
            async with open_member(folder, "store") as store:
                requesting = asyncio.create_task(request_for_ever())
                await eventually(lambda: granted)
                store.agent.core.context.journal.connection.execute("PRAGMA max_page_count = 1")
                await store.run_forever()
        await crew.plugin["xep_0199"].send_ping("localhost")
        requesting.cancel()
    async with open_member(folder, "store") as store:
        assert 0 < len(granted) == 50 - store.agent.core.responder.stock.free("sandbags", "")


async def test_a_flood_of_every_kind_starves_no_one(tmp_path):
    write(tmp_path, {"coalition.toml": ("[members]", "[limits]\nrate = 10\n[members]")})
    request = {
        "protocol": "sutler.resourcing/1",
        "n": 0,
        "move": "request",
        "resource": "pump",
        "quantity": 1,
    }
    chat = "<message type='chat' to='yard@localhost'><body>{}</body>{}</message>".format
    with serving(tmp_path):
        async with (
            open_member(tmp_path, "yard") as yard,
            plain(tmp_path, "rival") as rival,
            plain(tmp_path, "crew") as crew,
        ):
            presences = []
            yard.agent.client.add_event_handler("presence_available", presences.append)
            nested = "<a xmlns='x'>" * 200 + "</a>" * 200
            rival.send_raw(f"<iq type='get' id='deep' to='{yard.agent.client.boundjid}'>{nested}</iq>")
            rival.send_raw(chat("[" * 100_000, "") + "<presence to='yard@localhost'/>" * 2000)
            rival.send_raw(
                "".join(chat(json.dumps({**request, "dialogue": str(id)}), "") for id in range(3000))
            )
            assert "not-understood" in await rival.hear()
            reply = await crew.ask("yard", "d", 0, "request", resource="pump", quantity=1, facts=REPAIR)
            assert reply["move"] == "grant"
            moves = [json.loads(await rival.hear())["move"] for _ in range(3000)]
            assert moves.count("not-understood") > 2000
            assert 0 < len(presences) < 2000


async def test_a_reply_to_a_command_that_has_left_is_not_answered(folder):
    async with open_member(folder, "crew") as crew:
        commands, heard = crew.agent.core.commands, []
        receive = crew.agent.core.receive
        crew.agent.core.receive = lambda sender, body: (
            heard.append((sender, "", body)) or receive(sender, body)
        )
        async with command(load(folder, "crew")[0], folder / "state", "crew") as client:
            await client.call(Submit([Task("t", "pump")]))
            waiting = asyncio.create_task(client.call(Report(["t"])))
            await eventually(lambda: commands.open)
            waiting.cancel()
        await crew.release("t")
        for _ in range(3):
            await crew.agent.shell.stream.answers("localhost")
        assert not commands.open
        assert not [body for _, _, body in heard if "outcomes" in body]
