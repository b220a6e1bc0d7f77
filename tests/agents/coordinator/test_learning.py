import pytest

from sutler.agents.coordinator.interruption import communication_for, knowing
from sutler.agents.runtime.chat.events import Presence
from sutler.protocols.consult import Declined
from tests.agents.coordinator.phones import DEPUTY, OLGA, WITH_DEPUTY, Phones


def answer(stage, after, text="yes", **fields):
    stage.consult(**fields)
    stage.read()
    stage.run(seconds=after)
    stage.write(f"#{stage.cores['olga'].questions.state.labels} {text}")


def observed(stage, holder="olga"):
    windows = stage.cores[holder].model.windows
    return {
        series: window.values
        for (name, series), window in windows.items()
        if name == "olga" and window.values
    }


@pytest.mark.parametrize(("share_with", "shared"), [('"coalition"', True), ('"green"', False)])
def test_an_owner_who_shares_presence_is_learned_and_peers_get_what_is_shared(tmp_path, share_with, shared):
    stage = Phones(tmp_path, {OLGA: ('share_with = "coalition"', f"share_with = {share_with}")})
    stage.do(Presence("online"))
    answer(stage, 20)
    answer(stage, 180, "don't know", required=False)
    answer(stage, 720, "status")
    assert observed(stage)["interruption-cost"] == pytest.approx([10, 50, 100 * 600 / 780])
    assert stage.cores["olga"].model.probability() == pytest.approx(0.5)
    assert observed(stage, "piet") == (observed(stage) if shared else {})


def test_nothing_is_read_without_the_owners_presence(tmp_path):
    stage = Phones(tmp_path, WITH_DEPUTY)
    stage.do(Presence("dnd"), DEPUTY)
    answer(stage, 20, required=False)
    stage.write("away 1h"), stage.consult(required=False), stage.read(DEPUTY)
    assert "Thank you" in stage.write("yes", DEPUTY)
    assert observed(stage) == {}


def test_a_question_that_never_arrived_and_a_series_with_a_sensor_teach_nothing(tmp_path):
    stage = Phones(tmp_path, {OLGA: ("serves", "sensors.communication.rectangles = [[70, 70, 1]]\nserves")})
    stage.do(Presence("online"))
    stage.consult()
    stage.run(seconds=700)
    assert "interruption-cost" not in observed(stage)
    answer(stage, 5, "don't know", required=False)
    assert set(observed(stage)["communication"]) == {70}


def test_a_small_question_waits_for_presence_to_change_and_an_approval_does_not(tmp_path):
    stage = Phones(tmp_path)
    stage.do(Presence("dnd"))
    stage.consult("too late", value=40, deadline=100, required=False)
    stage.consult("small", value=40, required=False)
    stage.run(seconds=60)
    assert (stage.read(), stage.asker.answers) == ([], [("too late", Declined("not-worth-it"))])
    stage.consult("approval", value=1)
    assert len(stage.read()) == 1
    stage.do(Presence("online"))
    assert len(stage.read()) == 1


def test_an_owner_who_answers_at_once_while_away_is_asked_while_away(tmp_path):
    stage = Phones(tmp_path)
    stage.do(Presence("away"))
    for _ in range(6):
        answer(stage, 5)
    stage.restart("olga"), stage.do(Presence("away"))
    stage.consult(value=15, required=False)
    assert len(stage.read()) == 1


@pytest.mark.parametrize("chance", [0.05, 0.5, 0.98])
def test_a_chance_of_knowing_can_be_shared_as_communication(chance):
    assert knowing(communication_for(chance, 7), 7) == pytest.approx(chance)
