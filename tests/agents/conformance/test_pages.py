import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from sutler.agents.conformance.pages import pages
from sutler.agents.launcher.starter import write_starter
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.agents.simulation.run import simulate
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.codec import PROTOCOLS, Malformed, decode
from sutler.protocols.moves import name_of
from sutler.protocols.schemas import schema
from tests.agents.conformance.memory import Bench, SpadeBench

DOCS = Path(__file__).parents[3] / "docs"
VALIDATORS = {name: Draft202012Validator(schema(protocol)) for name, protocol in PROTOCOLS.items()}
CITATION = re.compile(r"\b[A-Z]\d+\b")


def test_the_generated_documents_are_fresh():
    stale = [
        path.name
        for path, text in pages(DOCS).items()
        if not path.exists() or path.read_text("utf-8") != text
    ]
    assert not stale, "run: python -m sutler.agents.conformance.pages docs"


def test_the_page_has_every_requirement_and_move():
    page = (DOCS / "protocol.md").read_text("utf-8")
    assert set(re.findall(r"^\| ([A-Z]\d+) \|", page, re.MULTILINE)) == set(REQUIREMENTS)
    moves = {name_of(move) for protocol in PROTOCOLS.values() for move in protocol.moves}
    assert moves <= set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE))


def test_prose_that_sounds_binding_cites_a_requirement():
    page = re.sub(
        r"<!-- generated.*?<!-- end -->|```.*?```",
        "",
        (DOCS / "protocol.md").read_text("utf-8"),
        flags=re.DOTALL,
    )
    sentences = re.split(r"(?<=\.)\s", page.partition("## Joining")[2])
    assert [
        each
        for each in sentences
        if re.search(r"\b(must|should|never|always)\b", each) and not CITATION.search(each)
    ] == []
    assert set(CITATION.findall(page)) <= set(REQUIREMENTS)


def test_every_message_that_our_agents_send_fits_its_schema(monkeypatch, tmp_path):
    """The starter coalition at work, and each role under the kit. One message of each shape is enough."""
    bodies, deliver = [], InMemoryNetwork.deliver
    monkeypatch.setattr(
        InMemoryNetwork, "deliver", lambda self, letter: [bodies.append(letter[2]), deliver(self, letter)]
    )
    write_starter(tmp_path)
    simulate(tmp_path)
    for role in ("provider", "seeker", "coordinator"):
        bench = Bench(role)
        bench.run(runs=1)
        bodies += [body for _, body in bench.sent]
    shapes = {
        re.sub(r'(?<=:)"[^"]{13,}"(?<!/1")|[1-9]\d*', "_", body) + str(json.loads(body)["move"]): json.loads(
            body
        )
        for body in bodies
        if body.startswith('{"protocol"')
    }
    for message in shapes.values():
        VALIDATORS[message["protocol"]].validate(message)
    assert {message["protocol"] for message in shapes.values()} == set(PROTOCOLS)
    assert any(not message["dialogue"] and message["move"] == "not-understood" for message in shapes.values())


def test_the_spade_examples_complaints_fit_the_schema():
    bench = SpadeBench()
    bench.run("D12", "L1")
    complaints = [json.loads(body) for _, body in bench.sent if "not-understood" in body]
    assert any(not message["dialogue"] for message in complaints)
    for message in complaints:
        VALIDATORS[message["protocol"]].validate(message)


@pytest.mark.parametrize("role", ["provider", "seeker", "coordinator"])
def test_the_schemas_and_the_codec_agree_on_sound_and_malformed_messages(role):
    bench = Bench(role)
    bench.run("D12", "W4", "K4" if role == "seeker" else "D10")
    verdicts = set()
    for body in {
        re.sub("kit-[0-9a-f]+", "d", body) for body in [*bench.received, *(body for _, body in bench.sent)]
    }:
        message = json.loads(body) if body.endswith("}") else {}
        if message.get("protocol") in PROTOCOLS:
            sound = decodes(PROTOCOLS[message["protocol"]], body)
            assert VALIDATORS[message["protocol"]].is_valid(message) == sound, body
            verdicts.add(sound)
    assert verdicts == {True, False}


def decodes(protocol, body):
    try:
        decode(protocol, body)
    except Malformed:
        return False
    return True
