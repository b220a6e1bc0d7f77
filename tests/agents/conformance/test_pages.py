import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from sutler.agents.conformance.pages import pages
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.codec import PROTOCOLS, Malformed, decode
from sutler.protocols.moves import name_of
from sutler.protocols.schemas import schema
from tests.agents.conformance.memory import Bench

DOCS = Path(__file__).parents[3] / "docs"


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


@pytest.mark.parametrize("role", ["provider", "seeker", "coordinator"])
def test_the_schemas_and_the_codec_agree_on_sound_and_malformed_messages(role):
    bench = Bench(role)
    bench.run("D12", "W4", "K4" if role == "seeker" else "D10")
    validators = {name: Draft202012Validator(schema(protocol)) for name, protocol in PROTOCOLS.items()}
    verdicts = set()
    for body in {
        re.sub("kit-[0-9a-f]+", "d", body) for body in [*bench.received, *(body for _, body in bench.sent)]
    }:
        message = json.loads(body) if body.endswith("}") else {}
        if message.get("protocol") in PROTOCOLS:
            sound = decodes(PROTOCOLS[message["protocol"]], body)
            assert validators[message["protocol"]].is_valid(message) == sound, body
            verdicts.add(sound)
    assert verdicts == {True, False}


def decodes(protocol, body):
    try:
        decode(protocol, body)
    except Malformed:
        return False
    return True
