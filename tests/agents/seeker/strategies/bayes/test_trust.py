from random import Random

import pytest

from sutler.agents.seeker.strategy import Need
from tests.agents.seeker.strategies.settings import ANYTHING, RESOURCES, Operation, granted

NOT_VIK = [ANYTHING, {"effect": "forbid", "place": "vik"}]
ONLY_VIK = [{"effect": "permit", "place": "vik"}]
OURS = {"north": NOT_VIK, "south": ONLY_VIK}


def lessons(providers, count=100):
    peer = Operation(providers, seed=1)
    peer.resource(peer.draw(Random(1), count, RESOURCES))
    return [encounter.lesson() for encounter in peer.encounters]


def chances(operation):
    need = Need("jeep", 1, 100, {"purpose": "press", "place": "vik"}, ("north", "south"), 1)
    return [option.chance for option in operation.strategy.choose(need).options]


@pytest.mark.parametrize("repeats", [1, 10], ids=["one by one", "in bulk"])
def test_a_newcomer_starts_with_a_colleagues_lessons_but_claims_no_evidence(repeats):
    newcomer = Operation(OURS)
    newcomer.strategy.hear("peer", True, lessons(OURS) * repeats)
    north, south = chances(newcomer)
    assert north < 0.3 < 0.8 < south
    assert newcomer.strategy.beliefs("north").rules == ()


def test_a_stranger_is_trusted_only_where_its_lessons_have_predicted_ours():
    ours = Operation(OURS)
    ours.strategy.hear("alike", False, lessons(OURS))
    ours.strategy.hear("half", False, lessons({"north": ONLY_VIK, "south": ONLY_VIK}))
    assert chances(ours) == chances(Operation(OURS))
    ours.resource(ours.draw(Random(0), 60, RESOURCES))
    alike, half = ours.strategy.history.trust.peers.values()
    assert alike.trusted[0]
    assert not half.trusted[0]
    assert half.alike()[1] > 3 * half.alike()[0]


def test_a_misleading_colleague_is_found_out_and_unlearned():
    ours = Operation(OURS)
    ours.strategy.hear("peer", True, lessons({"north": ONLY_VIK, "south": NOT_VIK}))
    results = ours.resource(ours.draw(Random(0), 45))
    assert not ours.strategy.history.trust.peers["peer"].trusted.any()
    assert granted(results[20:]) > 0.9
