from random import Random

import pytest

from sutler.agents.seeker.strategy import Need
from sutler.protocols.lessons import Lesson
from tests.agents.seeker.strategies.settings import ANYTHING, LISTED, RESOURCES, Operation, granted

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


@pytest.mark.parametrize("repeats", [1, 10], ids=["in batches", "in bulk"])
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


def test_lessons_wait_for_their_provider_and_share_their_moves():
    ours, heard = Operation(OURS), lessons(OURS)
    ours.strategy.hear("peer", True, heard)
    model = ours.strategy.model
    ours.strategy.choose(Need("jeep", 1, 100, {"purpose": "press", "place": "vik"}, ("north",), 1))
    north, south = (sum(provider.dialogues) for provider in model.provider_models)
    assert (north, south) == (sum(lesson.provider == "north" for lesson in heard), 0)
    assert model.priors.spanning.reports_taken <= 1 + north // 12


def test_lessons_that_no_dialogue_could_have_given_do_no_harm():
    operation, rng = Operation(OURS, {**LISTED, "day": "date", "load": "number"}), Random(0)
    values = {
        "purpose": ["press"],
        "place": ["vik"],
        "day": ["0001-01-01", "9999-12-31"],
        "load": [-1e308, 0, 1e308],
    }
    names, resources = [*values, "unknown"], [*RESOURCES[:2], "unknown"]

    def nonsense():
        return Lesson(
            rng.choice([*OURS, "unknown"]),
            rng.choice(resources),
            rng.choice([1, 10**12]),
            rng.choice(["grant", "alternative", "refuse", "withheld"]),
            {name: rng.choice(some) for name, some in values.items() if rng.random() < 0.6},
            tuple(rng.choices(names, k=rng.randrange(4))),
            rng.choice([None, *resources]),
            rng.choice([None, 1, 10**12]),
            rng.choice([None, "policy", "unavailable", "unanswered", "none"]),
        )

    for count in (1, 5, 60, 600):
        operation.strategy.hear("peer", True, [nonsense() for _ in range(count)])
        assert all(0 <= chance <= 1 for chance in chances(operation))
