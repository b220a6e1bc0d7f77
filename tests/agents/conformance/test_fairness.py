"""The kit passes no faulty agent for want of testing, and fails none for a choice that is left to it."""

import asyncio
import json
import shutil

import msgspec
import pytest

from sutler.agents.conformance import runner
from sutler.agents.conformance.fixture import FOLDER
from sutler.agents.provider.queries import stock_lines
from sutler.protocols.errors import BadInput
from tests.agents.conformance.memory import Bench, SpadeBench
from tests.examples.foreign import SPADE_PROVIDER


def mutant(tmp_path, *changes):
    text = SPADE_PROVIDER.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (path := tmp_path / "mutant.py").write_text(text)
    return SpadeBench(path)


def edited_fixture(tmp_path, old, new):
    path = shutil.copytree(FOLDER, tmp_path / "kit") / "members" / "provider.toml"
    path.write_text(path.read_text().replace(old, new))
    return tmp_path / "kit"


def broken(report, verdict):
    return {result.broken for result in report.cases if result.verdict == verdict}


ASCII_IDS = "need(is_id(id)", "need(is_id(id) and id.isascii()"
ANY_VALUE = "need(all(value in", "need(all(True or value in"
EARLY_LAPSE = "now + self.timeouts[timeout]", "now + self.timeouts[timeout] / 6"
STOCK = "return int(stock - "


@pytest.mark.parametrize(("lax", "should"), [(ASCII_IDS, "L1"), (ANY_VALUE, "R12")])
def test_a_broken_should_neither_fails_a_generated_run_nor_ends_it(tmp_path, lax, should):
    options = {"seed": 11, "runs": 1, "shrinking": 0}
    alone = mutant(tmp_path, lax).run("generated", **options)
    assert (broken(alone, "failed"), broken(alone, "warning")) == (set(), {should})
    assert len(alone.cases[1].transcript) > 400
    assert broken(mutant(tmp_path, lax, EARLY_LAPSE).run("generated", **options), "failed")


@pytest.mark.parametrize(
    ("change", "only", "failed", "warned"),
    [
        ((STOCK, STOCK.replace("stock", "(resource == 'raft') + stock")), "R3", {"R20"}, set()),
        ((STOCK, STOCK.replace("stock", "(resource != 'tent-peg') * stock")), "R3", {"R7"}, set()),
        (("if n < len(", "if len(talk['replies']) - 2 <= n < len("), "at the very end", {"D6"}, set()),
        (
            ("timeouts[timeout]", "timeouts['question' if move == 'answer' else timeout]"),
            "R10",
            {"R10"},
            set(),
        ),
        (('message.get("facts", {})', 'message.get("facts") or {}'), "facts that are", {"D12"}, set()),
        (
            (
                '        if move == "release":',
                '        if row and not talk["replies"] and talk["at"] + 3 < now:\n'
                '            talk["state"] = "new"\n'
                '        talk.setdefault("at", now)\n'
                '        if move == "release":',
            ),
            "generated",
            {"D8"},
            set(),
        ),
        (('talk["cause"] if', '"none" if'), "R21", set(), {"R28"}),
        ((".get(wanted, []))", '.get(wanted, []), "tent")'), "no substitute", set(), {"R24"}),
        (('"alternatives", {}', '"none", {}'), "a substitute for", set(), {"R24"}),
    ],
    ids=["more", "less", "old repeats", "late offers", "empty facts", "swept", "coy", "unlisted", "no offer"],
)
def test_a_must_fails_and_a_should_only_warns(tmp_path, change, only, failed, warned):
    generated = ["generated"] * bool(warned)
    report = mutant(tmp_path, change).run(only, *generated, seed=11, runs=2, shrinking=0)
    assert (broken(report, "failed"), broken(report, "warning")) == (failed, warned)


def test_a_core_providers_own_fields_may_have_the_full_levels_names():
    def tamper(address, body):
        return [json.dumps(json.loads(body) | {"booking": "B-17", "level": 3})]

    report = Bench("provider", tamper=tamper).run("R1", "P4", runs=1)
    assert report.shortcoming(strict=True) is None
    assert report.cases[-1].detail == "provider doesn't show the full level"


def test_a_core_seekers_own_field_may_be_named_ticket():
    def tamper(address, body):
        message = json.loads(body)
        return [json.dumps(message | {"ticket": [17]} if message["move"] == "request" else message)]

    report = Bench("seeker", tamper=tamper).run("R13", "T1")
    assert report.shortcoming(strict=True) is None
    assert report.cases[-1].detail == "seeker doesn't show the full level"


def test_a_complaint_may_echo_an_unreadable_envelope_as_the_example_of_version_0_1_did(tmp_path):
    echoes = ('id if is_id(id) else ""', "id or ''"), ("n if is_n(n) else 0", "n or 0")
    echoing = mutant(tmp_path, *echoes, ('thread=reply["dialogue"]', 'thread=str(reply["dialogue"])'))
    assert echoing.run("D12", "W10", "L1").shortcoming(strict=True) is None


def test_a_move_that_cant_be_printed_is_still_reported():
    report = Bench("provider", tamper=lambda address, body: [body.replace("explain", r"\ud800")]).run("R8")
    assert b"expected explain, but got ?" in msgspec.json.encode(report)


def test_the_survey_alone_is_no_pass():
    assert SpadeBench().run("P4").shortcoming() == "no case could be played"


def test_the_report_names_the_musts_that_no_case_could_test(monkeypatch):
    monkeypatch.setattr(runner, "RUNS", 1)
    report = Bench("provider", without=["self"]).run(runs=1)
    assert (report.level, report.unplayed) == ("full", ["K2", "K5", "K8", "K9", "P12"])


def test_a_provider_that_is_busy_at_first_is_still_given_commands():
    class Busy(Bench):
        def _deliver(self, *message):
            self._loop.call_at(max(6, self._loop.time() + 1e-6), super()._deliver, *message)

    assert Busy("provider").run("K5").shortcoming() is None


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("tent-peg = 9", 'tent-peg = "unlimited"', "stock.tent-peg"),
        ("tent = 40", "tent = 50", "stock.tent must be 40"),
        ('effect = "ask"', 'effect = "ask"\nquantity = { min = 2 }', "rule 4 has a quantity"),
    ],
)
def test_an_edit_that_the_model_cant_follow_is_bad_input(tmp_path, old, new, named):
    with pytest.raises(BadInput, match=named):
        Bench("provider", edited_fixture(tmp_path, old, new)).run("R3")


def test_a_run_that_is_stopped_at_any_message_of_a_case_reports_and_leaves_the_stock_as_it_was():
    class Stopped(Bench):
        last = None

        def _start(self):
            self._task = asyncio.current_task()
            super()._start()

        def _deliver(self, *message):
            if len(self.received) == self.last:
                self._task.cancel()
            super()._deliver(*message)

    (whole := Stopped("provider")).run("a hand-over, a cut and a return", "P13")
    first = next(number for number, body in enumerate(whole.received) if '"issue"' in body)
    for last in range(first, first + 16):
        bench = Stopped("provider")
        bench.last = last
        assert bench.run("a hand-over, a cut and a return", "P13").shortcoming() == "the run was cut short"
        assert [*stock_lines(bench.core.context.journal)] == [*stock_lines(whole.core.context.journal)]
