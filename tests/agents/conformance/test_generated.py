import asyncio
from types import SimpleNamespace

import pytest

from sutler.agents.conformance.generated import shrink
from tests.agents.conformance.faults import FAULTS, GENERATED
from tests.agents.conformance.memory import Bench


def first_failure(role, **options):
    report = Bench(role).run(GENERATED, fail_fast=True, **options)
    return next(result for result in report.cases if result.verdict == "failed")


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.case == GENERATED])
def test_a_planted_fault_is_caught_shrunk_and_replayed(name, monkeypatch):
    fault = FAULTS[name]
    fault.apply(monkeypatch)
    shrunk = first_failure(fault.role)
    assert shrunk.seed is not None
    assert fault.broken in ("", shrunk.broken)
    assert len(shrunk.transcript) <= 12
    replayed = first_failure(fault.role, seed=shrunk.seed, runs=1, shrinking=0)
    assert (replayed.case, replayed.broken) == (shrunk.case, shrunk.broken)
    assert len(replayed.transcript) >= len(shrunk.transcript)


class Slow(Bench):
    """Each message takes a quarter of a second, so dialogues lapse all through a run."""

    def _deliver(self, *message):
        self._loop.call_later(0.15, super()._deliver, *message)

    def _route(self, *message):
        self._loop.call_later(0.1, super()._route, *message)


@pytest.mark.parametrize("role", ["provider", "seeker"])
def test_an_honest_agent_passes_on_a_slow_link(role):
    report = Slow(role).run(GENERATED, seed=105, runs=4, budget=1e6)
    assert [result for result in report.cases if result.verdict != "passed"] == []


def test_shrinking_keeps_just_what_the_failure_needs():
    actions = [SimpleNamespace(subject=number % 7, number=number) for number in range(60)]

    async def replay(fewer):
        return fewer if {3, 31, 59} <= {action.number for action in fewer} else None

    assert [action.number for action in asyncio.run(shrink(actions, replay))] == [3, 31, 59]
