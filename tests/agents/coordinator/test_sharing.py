import json
from collections import Counter
from random import Random

import pytest

from sutler.agents.coordinator import estimate
from sutler.agents.coordinator.records import KEPT
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.studies.scenario import Scenario
from tests.coalitions import load
from tests.stage import SHARING, Stage, own_fields

COST = "interruption-cost"


def observe(stage, name, *values):
    for value in values:
        stage.cores[name].sampling.observe(COST, value)


def copy(stage, holder="olga", source="piet"):
    window = stage.cores[holder].model.windows.get((source, COST))
    return window and window.values


def give(stage, epoch, first, start, values):
    fields = {"series": COST, "epoch": epoch, "first": first, "start": start, "values": values}
    stage.send("piet", "olga", {"protocol": SHARING, "move": "observations", **fields})


def test_the_estimate_is_the_library_call_on_the_same_values(tmp_path):
    stage = Stage(tmp_path, "olga", "piet")
    observe(stage, "olga", 10, 40, 22)
    observe(stage, "piet", 9, 33, 70, 15)
    stage.run(seconds=3)
    olga = stage.results().owners[0]
    assert (olga.observations, olga.peer_observations, olga.probability) == (3, 4, None)
    assert olga.reservation_value == estimate([10, 40, 22], {"piet": [9, 33, 70, 15]}).reservation_value(2)


def test_values_go_only_to_those_shared_with(tmp_path):
    stage = Stage(tmp_path, "olga", "piet", changes={"members/piet.toml": ""})
    observe(stage, "olga", 1)
    observe(stage, "piet", 2)
    stage.run(seconds=10)
    assert (copy(stage, "olga", "piet"), copy(stage, "piet", "olga")) == (None, [1])
    stage.edit("olga", {"members/olga.toml": ('share_with = "coalition"', "share_with = []")})
    observe(stage, "olga", 3)
    stage.run(seconds=10)
    assert copy(stage, "piet", "olga") == [1]


def test_the_index_drops_repeats_and_shows_gaps(tmp_path):
    stage = Stage(tmp_path, "olga")
    give(stage, 5, 0, 0, [1, 2])
    give(stage, 5, 0, 1, [2, 3])
    give(stage, 5, 0, 7, [8])
    assert copy(stage) == [1, 2, 3]
    stage.run(seconds=0.2)
    assert {"move": "catch-up", "series": COST, "start": 3} in map(own_fields, stage.take("piet"))
    give(stage, 5, 50, 50, [51])
    assert copy(stage) == [51], "what the source no longer keeps is not waited for"


def test_a_newer_epoch_replaces_the_series_and_an_older_one_is_ignored(tmp_path):
    stage = Stage(tmp_path, "olga", "piet")
    observe(stage, "piet", 1, 2, 3)
    stage.run(seconds=2)
    stage.restart("piet", forget=True)
    observe(stage, "piet", 7)
    stage.run(seconds=10)
    give(stage, 1, 0, 0, [4, 5])
    assert copy(stage) == [7]


@pytest.mark.parametrize("seed", range(3))
def test_each_value_arrives_exactly_once_through_loss_and_restarts(tmp_path, seed):
    rng, stage = (
        Random(seed),
        Stage(tmp_path, "olga", "piet", changes={"members/olga.toml": 'method = "self"'}),
    )
    deliver = stage.deliver
    stage.deliver = lambda letter: [deliver(letter) for _ in range(rng.choice([0, 0, 1, 2]))]
    for step in range(0, 300, 10):
        observe(stage, "piet", *range(step, step + 10))
        stage.run(seconds=rng.uniform(0, 2))
        if rng.random() < 0.2:
            stage.restart(rng.choice(["olga", "piet"]))
    stage.deliver = deliver
    stage.run(seconds=10)
    assert copy(stage) == list(range(300 - KEPT, 300))


def test_traffic_does_not_grow_with_the_coalition(tmp_path):
    def busiest(size):
        folder = tmp_path / str(size)
        Scenario(0, 0, size).write(folder)
        for path in (folder / "members").iterdir():
            path.write_text('max_peers = 3\nmethod = "self"\n' + path.read_text())
        network, sent = InMemoryNetwork(*load(folder)), Counter()
        deliver = network.deliver

        def counting(letter):
            sent[letter[0]] += json.loads(letter[2])["move"] == "observations"
            deliver(letter)

        network.deliver = counting
        network.run(seconds=8)
        assert {len(core.model.windows) for core in network.cores.values()} == {2 + 2 * 3}
        return max(sent.values())

    assert busiest(32) <= 1.2 * busiest(16)


def test_a_peer_that_never_answers_makes_way_for_one_that_does(tmp_path):
    mute = 'mute = { role = "coordinator", organisation = "green" }\npiet = {'
    changes = {"coalition.toml": ("piet = {", mute), "members/olga.toml": "max_peers = 1"}
    stage = Stage(tmp_path, "olga", "piet", changes=changes)
    observe(stage, "piet", 4)
    stage.run(seconds=1)
    assert copy(stage) is None
    stage.run(seconds=30)
    assert copy(stage) == [4]
