"""Who may say what to whom, and how much."""

import pytest

from sutler.protocols.tasks import Task
from tests.stage import CONSULT, CONTROL, REPAIR, RESOURCING, SHARING, Stage

REQUEST = {"protocol": RESOURCING, "move": "request", "resource": "pump", "quantity": 1, "facts": REPAIR}
CONSULTING = {
    "protocol": CONSULT,
    "move": "consult",
    "text": "?",
    "options": [],
    "value": 999,
    "deadline": 60,
}
VALUES = {"series": "communication", "epoch": 1, "first": 0, "start": 0, "values": [1]}


def dump(stage):
    journals = [core.context.journal for core in stage.cores.values()]
    for journal in journals:
        journal.commit()
    return [list(journal.connection.iterdump()) for journal in journals]


@pytest.mark.parametrize(
    ("sender", "recipient", "message"),
    [
        ("visitor", "yard", REQUEST),
        ("store", "yard", REQUEST),
        ("piet", "yard", REQUEST),
        ("rival", "crew", REQUEST),
        (
            "rival",
            "yard",
            {"protocol": CONTROL, "move": "restock", "change": "count", "resource": "pump", "quantity": 0},
        ),
        (
            "store",
            "crew",
            {"protocol": CONTROL, "move": "submit", "tasks": [{"id": "x", "resource": "pump"}]},
        ),
        ("visitor", "olga", CONSULTING),
        ("piet", "olga", CONSULTING),
        ("rival", "olga", {"protocol": SHARING, "move": "catch-up", "series": "communication", "start": 0}),
        ("rival", "olga", {"protocol": SHARING, "move": "observations", "coordinator": "piet", **VALUES}),
        ("visitor", "olga", {"protocol": SHARING, "move": "observations", **VALUES}),
    ],
)
def test_a_stranger_or_a_member_in_the_wrong_role_gets_nothing_and_changes_nothing(
    tmp_path, sender, recipient, message
):
    stage = Stage(tmp_path, "yard", "crew", "olga")
    stage.run(seconds=0)
    stage.mail.clear()
    before = dump(stage)
    assert stage.send(sender, recipient, {"dialogue": "d", "n": 0, **message}) == []
    assert dump(stage) == before


def test_a_coordinator_serves_only_its_own_organisation_by_default(tmp_path):
    stage = Stage(tmp_path, "olga", changes={"members/olga.toml": ('serves = "coalition"', "")})
    assert stage.send("crew", "olga", {"dialogue": "d", "n": 0, **CONSULTING}) == []
    assert stage.send("yard", "olga", {"dialogue": "d", "n": 0, **CONSULTING})[0]["move"] == "wait"


def test_no_one_can_answer_in_read_or_release_anothers_dialogue(tmp_path):
    stage = Stage(tmp_path, "yard")
    stage.request("held", "pump", 2)
    stage.request("open", "pump", facts={})
    assert stage.request("held", "boat", sender="rival")["resource"] == "boat"
    stage.ask("rival", "yard", "held", 5, "release")
    assert stage.free("pump") == 1
    reply = stage.ask("rival", "yard", "open", 1, "answer", attribute="purpose", value="rescue")
    assert reply["move"] == "not-understood"


def test_one_provider_cannot_reply_for_another(tmp_path):
    stage = Stage(tmp_path, "crew")
    stage.seeker("crew").intake.submit([Task("t", "pump")], rehearse="yard")
    stage.run(seconds=0)
    [request] = stage.take("yard")
    stage.ask("store", "crew", request["dialogue"], 0, "grant", resource="pump", quantity=1)
    assert stage.result("t").outcome == "pending"


def test_an_organisation_cannot_be_claimed(tmp_path):
    stage = Stage(
        tmp_path, "yard", changes={"members/yard.toml": ('"permit"', '"permit"\norganisation = "red"')}
    )
    claims = {
        **REQUEST,
        "dialogue": "d",
        "n": 0,
        "organisation": "red",
        "facts": {**REPAIR, "organisation": "red"},
    }
    assert stage.send("rival", "yard", claims)[0]["move"] == "refuse"
    assert stage.send("crew", "yard", claims)[0]["move"] == "grant"


def test_open_dialogues_are_limited_for_each_sender_and_release_is_exempt(tmp_path):
    stage = Stage(
        tmp_path, "yard", changes={"coalition.toml": ("[members]", "[limits]\nopen_dialogues = 2\n[members]")}
    )
    moves = [stage.request(id, "pump", facts={})["move"] for id in "abc"]
    assert moves == ["question", "question", "not-understood"]
    assert stage.request("a", "pump", facts={}, sender="rival")["move"] == "question"
    assert stage.ask("crew", "yard", "a", 1, "release")["move"] == "ack"
    assert stage.request("c", "pump", facts={})["move"] == "question"
    stage.run(seconds=601)
    assert not stage.cores["yard"].responder.open


def test_a_flood_is_refused_while_others_are_served(tmp_path):
    stage = Stage(
        tmp_path, "yard", changes={"coalition.toml": ("[members]", "[limits]\nrate = 2\n[members]")}
    )
    replies = [stage.request(str(id), "sandbags") for id in range(30)]
    assert [reply["move"] for reply in replies] == ["grant"] * 20 + ["not-understood"] * 10
    assert stage.request("a", "sandbags", sender="rival")["move"] == "grant"
    assert stage.ask("crew", "yard", "0", 1, "release")["move"] == "ack"
    stage.run(seconds=1)
    assert stage.request("later", "sandbags")["move"] == "grant"
