import json
import shutil

import pytest
from msgspec.structs import replace

from sutler.agents.conformance import runner
from sutler.agents.conformance.fixture import FOLDER
from sutler.agents.conformance.runner import DISCOVERY, RunOptions
from sutler.agents.provider.queries import stock_lines
from sutler.agents.provider.records import Booking
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.runtime.core import Core
from sutler.agents.seeker.records import RESULTS
from sutler.protocols.errors import BadInput, Failure, NotUnderstandable
from tests import coalitions
from tests.agents.conformance import memory
from tests.agents.conformance.faults import FAULTS, GENERATED
from tests.agents.conformance.memory import Bench, SpadeBench

IN_THE_EXAMPLE = {"provider": "coast-guard", "seeker": "field-team", "coordinator": "ada"}


@pytest.fixture
def iceland(tmp_path):
    return coalitions.write(tmp_path, base=coalitions.ICELAND)


def having(report, *verdicts):
    return [result for result in report.cases if result.verdict in verdicts]


def caught(fault, bench):
    """Runs the case that should catch the fault, after one that gives a coordinator time to observe."""
    picked = ["R3"] if fault.case == DISCOVERY.title else [fault.case]
    report = bench.run(*picked, *["new values are pushed"] * (fault.role == "coordinator"))
    return {(result.case, result.broken) for result in having(report, "failed") if result.transcript}


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.case != GENERATED])
def test_a_planted_fault_is_caught_by_its_case(name, monkeypatch):
    fault = FAULTS[name]
    fault.apply(monkeypatch)
    assert (fault.case, fault.broken) in caught(fault, Bench(fault.role))


@pytest.mark.parametrize("name", [name for name, fault in FAULTS.items() if fault.anywhere])
def test_a_planted_fault_is_caught_without_the_fixture(name, monkeypatch, iceland):
    fault = FAULTS[name]
    fault.apply(monkeypatch)
    assert (fault.case, fault.broken) in caught(fault, Bench(IN_THE_EXAMPLE[fault.role], iceland))


@pytest.mark.parametrize("name", ["coast-guard", "depot", "field-team", "ada", "bjorn"])
def test_honest_agents_pass_without_the_fixture(name, iceland):
    report = Bench(name, iceland).run()
    assert having(report, "failed", "warning") == []
    assert report.counts["passed"] > 100
    assert "needs the fixture coalition" in {result.detail for result in having(report, "skipped")}


@pytest.mark.parametrize("name", IN_THE_EXAMPLE)
def test_every_case_can_be_played_in_the_fixture(name):
    report = Bench(name).run()
    assert having(report, "failed", "warning", "skipped", "unfinished") == []
    assert report.level == ("core" if name == "coordinator" else "full")


def test_the_stock_spade_provider_reaches_core():
    report = SpadeBench().run()
    assert (report.level, report.shortcoming(strict=True)) == ("core", None)
    assert report.shortcoming(level="full") == "the full level was not shown"


def test_a_provider_whose_file_keeps_causes_private_must_do_so(tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "members" / "provider.toml"
    path.write_text(path.read_text().replace("explain = true", "explain = false"))
    assert not Bench("provider", tmp_path).run("R21", "generated", runs=2).shortcoming(strict=True)
    telling = Bench("provider", tmp_path, lambda address, body: [body.replace('"none"', '"unavailable"')])
    assert {result.broken for result in having(telling.run("generated", runs=2, shrinking=0), "failed")} == {
        "R21"
    }


def test_a_seeker_that_joins_no_queue_reaches_core(monkeypatch):
    load = memory.load_config
    plain = {"queue": False, "share_with": frozenset()}
    monkeypatch.setattr(memory, "load_config", lambda *member: replace(load(*member), **plain))
    monkeypatch.setattr(runner, "RUNS", 6)
    report = Bench("seeker").run(runs=6)
    assert (report.level, report.shortcoming(strict=True)) == ("core", None)
    assert {result.detail for result in having(report, "skipped")} == {
        "seeker doesn't show the full level",
        "seeker doesn't speak lessons",
    }


def test_a_fault_at_the_full_level_leaves_core_but_is_no_pass(monkeypatch):
    FAULTS["overlooks_firm"].apply(monkeypatch)
    monkeypatch.setattr(runner, "RUNS", 1)
    report = Bench("provider").run(runs=1)
    assert (report.level, report.shortcoming()) == ("core", "a requirement was broken")


def test_a_run_that_is_out_of_time_is_no_pass():
    report = Bench("provider").run(budget=1)
    assert not having(report, "failed")
    assert (report.level, report.shortcoming()) == (None, "the run was cut short")


def test_picked_cases_show_no_level_and_none_played_is_no_pass(iceland):
    picked = Bench("seeker").run("R14")
    assert (picked.level, picked.shortcoming()) == (None, None)
    assert Bench("field-team", iceland).run("generated").shortcoming() == "no case could be played"


def test_a_double_booking_shows_even_when_it_empties_the_shelf(tmp_path, monkeypatch):
    FAULTS["books_twice_on_a_repeat"].apply(monkeypatch)
    folder = coalitions.write(tmp_path, {"members/store.toml": ("sandbags = 50", "sandbags = 2")})
    assert having(Bench("store", folder).run("a repeat after a grant"), "failed")


def test_a_real_booking_in_the_middle_of_a_case_is_no_failure(tmp_path):
    booked = []

    def book_once(address, body):
        if not booked and any(earlier == body and '"grant"' in body for _, earlier in bench.sent[:-1]):
            booked.append(Booking(999, "", "", "blue", 0, "granted", "sandbags", 7))
            bench.core.responder.stock.reserve(booked[0])
        return [body]

    bench = Bench("store", coalitions.write(tmp_path), book_once)
    assert bench.run("a repeat after a grant").counts["passed"] == 2
    assert booked


def test_a_live_provider_keeps_its_stock_and_asks_no_one(tmp_path):
    bench = Bench("yard", coalitions.write(tmp_path))
    assert having(bench.run(), "failed", "warning") == []
    assert [line.reserved for line in stock_lines(bench.core.context.journal)] == [0, 0, 0]
    assert not bench.core.responder.open
    assert not any('"consult"' in body for _, body in bench.sent)


def test_a_request_that_is_put_to_a_person_after_all_is_withdrawn_and_not_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "approvals", lambda *_: lambda resource, facts: False)
    bench = Bench("yard", coalitions.write(tmp_path))
    assert having(bench.run("R1"), "failed", "warning") == []
    assert len({body for _, body in bench.sent if '"move":"consult"' in body}) == 1
    assert not bench.core.responder.open


def test_a_live_coordinator_learns_nothing_and_tells_its_owner_nothing(tmp_path):
    bench = Bench("olga", coalitions.write(tmp_path))
    assert having(bench.run(), "failed", "warning") == []
    assert not any(window.values for window in bench.core.model.windows.values())
    assert not any(address.startswith("olga-phone") for address, _ in bench.sent)


def test_a_live_seeker_is_left_with_no_task_dialogue_or_result(tmp_path):
    bench = Bench("crew", coalitions.write(tmp_path))
    assert having(bench.run(), "failed", "warning") == []
    assert not bench.core.scheduler.pending
    assert not bench.core.negotiator.open
    assert not list(bench.core.context.journal.records(RESULTS))


def test_a_provider_that_is_sparing_with_complaints_only_earns_warnings():
    def sparing(address, body):
        reply = json.loads(body)
        unaddressed = not reply["dialogue"] or "unknown protocol" in reply.get("reason", "")
        return [] if unaddressed else [body]

    report = Bench("provider", tamper=sparing, without=["self"]).run("D12", "W8", "L1", "K2")
    assert having(report, "failed") == []
    assert {result.broken for result in having(report, "warning")} == {"D12", "W8", "L1"}
    assert {result.requirement for result in having(report, "skipped")} >= {"K2"}


def test_a_provider_with_other_limits_only_earns_warnings_and_keeps_its_stock(monkeypatch):
    receive, respond, long_id = Core.receive, RequestResponder.respond, "d" * 129

    def modest(self, dialogue, move):
        if getattr(move, "quantity", 0) > 1000:
            raise NotUnderstandable("too many")
        return respond(self, dialogue, move)

    monkeypatch.setattr(RequestResponder, "respond", modest)
    monkeypatch.setattr(
        Core,
        "receive",
        lambda self, sender, body: receive(
            self, sender, body.replace(long_id, "long!" if "resourcing" in body else long_id)
        ),
    )
    bench = Bench("provider", tamper=lambda address, body: [body.replace("long!", long_id)])
    report = bench.run("L1", "R1", "R2")
    assert [result.case for result in having(report, "failed", "warning")] == [
        "resourcing: an id too long",
        "the largest quantity",
    ]
    assert not any(line.reserved for line in stock_lines(bench.core.context.journal))


@pytest.mark.parametrize("name", ["provider", "coordinator"])
def test_a_mute_agent_fails_quickly(name):
    report = Bench(name, tamper=lambda address, body: []).run()
    assert report.counts["failed"]
    assert report.seconds < 30


def test_an_agent_that_never_complains_is_judged_well_within_the_budget():
    report = Bench("provider", tamper=lambda address, body: [body][: "not-understood" not in body]).run()
    assert report.counts["failed"]
    assert report.seconds < RunOptions().budget / 2


def test_a_seeker_that_takes_no_work_is_not_passed():
    with pytest.raises(Failure, match="can't give seeker any work"):
        Bench("seeker", tamper=lambda address, body: []).run()


def test_an_edited_fixture_is_no_fixture(tmp_path):
    shutil.copytree(Bench("provider").coalition.folder, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "coalition.toml"
    path.write_text(path.read_text().replace("rate = 250", "rate = 500"))
    assert not Bench("provider", tmp_path).run("R3").fixture


def test_picking_no_case_is_an_error():
    with pytest.raises(BadInput, match="no case for a provider"):
        Bench("provider").run("S1")
