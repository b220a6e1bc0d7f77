import shutil
import stat
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from sutler.agents.runtime.journal import journal_path
from sutler.dashboard.report import write_report
from sutler.protocols.errors import BadInput
from tests.dashboard.scenes import DAY, Scene, task, words
from tests.network import sutler

SECRETS = [
    *["rescue", "dike", "farm", DAY, "purpose"],  # facts
    *["137.5", "Disclosure cost", "Utility"],
    *["The farm has no power", "refused by policy", "never tell"],  # reasons
    *["Do you approve", "Reservation value", "Chance of success", "a broken edit"],
]


def report(scene, **options):
    path = scene.folder / "report.html"
    write_report(scene.coalition, scene.state, path, **options)
    return path.read_text()


def test_only_a_private_report_holds_secrets(scene):
    scene.cores["yard"].report_problem("a broken edit")
    scene.commit()
    public, private = report(scene), report(scene, private=True)
    assert [secret for secret in SECRETS if secret not in private] == []
    assert [secret for secret in SECRETS if secret in public] == []
    assert stat.S_IMODE((scene.folder / "report.html").stat().st_mode) == 0o600
    assert "swap crew 1 pump alternative 1 sandbags from yard" in words(public)
    assert "pump 1 secretive (rival, 1)" in words(public)
    assert "crew 1 boat granted" in words(public)


def test_times_are_in_the_coalitions_zone(scene):
    coalition, path = replace(scene.coalition, zone=ZoneInfo("Pacific/Efate")), scene.folder / "report.html"
    write_report(coalition, scene.state, path, since=datetime(2020, 1, 1, 20, tzinfo=UTC))
    text = words(path.read_text())
    assert "since 2 January 2020, 07:00" in text
    assert "Times are in Pacific/Efate (UTC+1100)" in text


def test_since_keeps_what_is_new_or_pending(scene):
    scene.wait(5)
    since = datetime.fromtimestamp(scene.now - 1, UTC)
    scene.work("crew", task("latecomer", "sandbags", quantity=7))
    text = words(report(scene, since=since))
    assert "latecomer" in text
    assert "approval crew 1 boat pending" in text
    assert "pumping" not in text
    assert "Bookings 1 with 1 provider" in text
    assert 'data-task="pumping"' not in report(scene, since=since, private=True)


def test_a_long_report_folds_its_rows_and_loses_none(scene):
    scene.work("crew", *(task(f"extra-{number}", "boat", place="farm") for number in range(600)), seconds=5)
    text = report(scene)
    assert "108 more tasks" in text
    assert all(text.count(f">extra-{number}<") == 1 for number in range(600))


def test_other_files_are_not_overwritten(scene):
    for path in [scene.coalition.path, scene.folder, scene.folder / "absent" / "report.html"]:
        with pytest.raises(BadInput):
            write_report(scene.coalition, scene.state, path)
    assert "flood" in scene.coalition.path.read_text()
    for _ in range(2):
        write_report(scene.coalition, scene.state, scene.folder / "no-suffix")


def test_the_command_names_missing_and_damaged_journals(tmp_path):
    with Scene(tmp_path) as scene:
        scene.play()
    shutil.rmtree(journal_path(scene.state, "store").parent)
    output = tmp_path / "out.html"
    assert "store" in sutler("report", tmp_path, "-o", output, "--since", "1d").stderr
    assert "No journal on this machine: store." in words(output.read_text())
    assert "No journal on this machine: store." in words(report(scene, private=True))

    journal_path(scene.state, "piet").write_bytes(b"")
    assert "piet" in sutler("report", tmp_path, "-o", output, status=1).stderr
    assert "Journal unreadable: piet." in words(output.read_text())
    assert str(tmp_path) not in output.read_text()
