import codecs
import csv
import shutil
import stat
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
import typer
from typer.testing import CliRunner

from sutler.agents.coalition.public import load_coalition
from sutler.agents.files.headers import HXL_TAG
from sutler.agents.files.plans import Plan
from sutler.agents.runtime.journal import journal_path
from sutler.agents.runtime.recovery import RECOVERY, RecoveryRecord, record_doubt
from sutler.cli.commands import report as report_command
from sutler.dashboard import rows
from sutler.dashboard.report import write_report
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from sutler.dashboard.situation import BookingRow, MovementRow, Situation, TaskRow
from sutler.protocols.control import GiveBack, Issue, Receive, Restock, Return, Undo
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Share
from tests.dashboard.scenes import CHANGES, DAY, MARKUP, Scene, format_1, shown, task, words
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
    assert "secretive rival 1 pump unresourced queued 1" in words(public)
    assert "crew task ferry 1 boat reserved" in words(public)


def test_times_are_in_the_coalitions_zone(scene):
    coalition, path = replace(scene.coalition, zone=ZoneInfo("Pacific/Efate")), scene.folder / "report.html"
    write_report(coalition, scene.state, path, since=datetime(2020, 1, 1, 20, tzinfo=UTC))
    text = words(path.read_text())
    assert "since 2 January 2020, 07:00" in text
    assert "Times are in Pacific/Efate (UTC+1100)" in text


def test_a_period_holds_all_that_is_still_short_and_only_its_own_movements(operation):
    operation.wait(5)
    since = datetime.fromtimestamp(operation.now - 1, UTC)
    operation.work("crew", task("latecomer", "pump"), task("levee", "sandbags", quantity=210))
    for command in [Issue(1), Issue(7, 9), Return(3), Restock("add", "pump", 4), Restock("count", "pump", 6)]:
        operation.do("yard", command)
    operation.do("crew", Receive("levee", 3))
    text = words(report(operation, since=since))
    assert "Still short 2 " in text
    assert text.index("Évacuation-школа urgent rival 795 sandbags") < text.index("levee crew 210")
    assert "boat 0 0 0 1 0 0 pump 1 0 0 0 4 0 sandbags 10 14 3 0 0 840" in text
    assert "handed over 9 sandbags yard #7 crew task levee" in text
    assert "Movements 5 " in text
    assert "latecomer" in text
    assert "cellar" not in text
    assert 'data-task="cellar"' not in report(operation, since=since, private=True)


@pytest.mark.parametrize("elsewhere", [[], ["crew"], ["yard"]])
def test_a_movement_counts_once_whichever_journals_are_here(operation, elsewhere):
    operation.do("yard", Return(1, 2))
    operation.do("crew", Receive("levee", 4, undo=True))
    operation.move_away(*elsewhere)
    totals = Situation(Roster(operation.coalition, operation.state)).totals["sandbags"]
    assert [totals[kind] for kind in ("handed over", "received", "returned")] == [25, 16, 2]


def test_a_priority_that_is_kept_from_providers_is_kept_from_the_report(tmp_path):
    secret = CHANGES["members/rival.toml"].replace("purpose", "priority")
    with Scene(tmp_path, changes=CHANGES | {"members/rival.toml": secret}) as scene:
        scene.operate()
        assert "cellar urgent" in words(report(scene))
        assert words(report(scene)).index("levee crew") < words(report(scene)).index("школа rival")
        assert "Priorities are left out for rival." in words(report(scene))
        assert "школа urgent rival" in words(report(scene, private=True))


def test_a_filter_leaves_the_rest_out_of_the_file(operation):
    assert "школа" not in report(operation, only=Search(seeker="crew"))
    assert "levee" not in report(operation, only=Search(resource="boat"))
    text = words(report(operation, only=Search(provider="store")))
    assert ("Only the provider store." in text, "levee" in text, "cellar" in text) == (True, True, False)
    assert "yard" not in text
    assert "115 sandbags from yard, 50 sandbags from store" in words(report(operation))


def situation(scene, **options):
    return Situation(Roster(scene.coalition, scene.state), **options)


def test_an_edit_takes_back_what_was_asked_for_and_a_release_does_not(tmp_path):
    with Scene(tmp_path) as scene:
        for quantity in (1000, 10, 5, 10):
            scene.work("crew", task("slip", "sandbags", quantity=quantity))
        scene.work("crew", task("swap", "boat"))
        scene.work("crew", task("swap", "pump"))
        scene.do("crew", GiveBack("swap"))
        scene.work("crew", task("swap", "pump", quantity=2))
        totals = situation(scene).totals
        assert {name: units["asked for"] for name, units in totals.items()} == {"sandbags": 10, "pump": 3}


@pytest.mark.parametrize("elsewhere", [[], ["yard"]])
def test_a_movement_keeps_its_booking_and_task_whatever_follows(tmp_path, elsewhere):
    with Scene(tmp_path) as scene:
        scene.work("crew", task("walls", "sandbags", quantity=10))
        scene.do("yard", Issue(1))
        scene.do("yard", Undo(4))
        for command in [Receive("walls", 10), Receive("walls", 10, undo=True), GiveBack("walls")]:
            scene.do("crew", command)
        scene.work("crew", task("walls", "pump"))
        scene.move_away(*elsewhere)
        found = [(row.movement, row.units, row.booking, row.task) for row in situation(scene).movements]
        assert found == [
            (kind, units, 1, "walls") for kind in ("handed over", "received") for units in (10, -10)
        ]


def test_a_row_counts_only_what_serves_its_task(operation):
    operation.work("crew", task("levee", "pump"))
    row = next(row for row in situation(operation).tasks if row.id == "levee")
    assert (row.booked, row.handed_over, row.received) == (1, 0, 0)
    assert "25 sandbags from yard" in words(report(operation))


def test_need_that_has_left_the_plan_is_not_short_and_a_faulty_plan_is_named(tmp_path):
    with Scene(tmp_path) as scene:
        scene.seeker("crew").follow_plan(Plan([task("walls", "sandbags", quantity=999)]))
        scene.wait(2)
        assert situation(scene).totals["sandbags"]["short"] == 849
        scene.seeker("crew").follow_plan(Plan([task("drain", "pump")], ["'lots' is not a number"]))
        scene.wait(2)
        assert situation(scene).totals["sandbags"]["short"] == 0
        assert "sandbags 150 0 0" in shown(scene, "/", "balance")
        assert "Part of the plan of crew can't be read" in words(report(scene))
        assert "is not a number" not in report(scene)


def test_what_no_journal_here_can_tell_is_unknown(operation):
    operation.move_away("crew", "rival")
    text = words(report(operation))
    assert "Still short unknown" in text
    assert "Only part of the coalition: the records of 0 of 2 seekers and every provider." in text
    assert "sandbags unknown 25 20 0 15 unknown" in text
    assert "lacks anything" not in text


def test_format_1_keeps_its_hand_overs_and_its_tasks(tmp_path):
    found = Situation(Roster(load_coalition(format_1(tmp_path)), tmp_path))
    assert [(row.movement, row.units, row.booking, row.task) for row in found.movements] == [
        ("handed over", 7, 2, "sand")
    ]


def test_every_word_in_a_row_is_escaped():
    x = MARKUP + "\u202e"
    text = (
        rows.tasks([TaskRow(x, x, x, 1, x, x, [Share(x, x, 1)], 1, True, True, 1, 1, 1, 1, 0, x)], None)
        + rows.bookings([BookingRow(x, 1, x, x, x, 1, 1, x, 0, x)], None)
        + rows.movements([MovementRow(0, x, x, -1, x, x, x, 1)], None)
    )
    assert "&lt;img" in text
    assert not any(harmful in text for harmful in ("<img", "</script", 'onerror="', "\u202e"))


def test_tables_are_exported_for_a_spreadsheet(operation):
    ids = ["=1+1", "007", "1-2", "3e4", "MAR1", "12", "a;b", 'say "when", then', "May 5, 2027", "#N/A"]
    operation.work("crew", *(task(id, "pump", place="farm") for id in ids))
    path = operation.folder / "out.csv"

    command = typer.Typer()
    command.command()(report_command.report)

    def export(*options, separator=","):
        path.unlink(missing_ok=True)
        done = CliRunner().invoke(command, [str(operation.folder), "-o", str(path), *options])
        assert done.exit_code == 0, done.exception
        assert path.read_bytes().startswith(codecs.BOM_UTF8)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file, delimiter=separator))

    by_id = {row["task"]: row for row in export("--csv", "tasks")}
    assert {
        "'=1+1",
        "'007",
        "'1-2",
        "'3e4",
        "'MAR1",
        *ids[5:8],
        "'May 5, 2027",
        "'#N/A",
        "Évacuation-школа",
    } <= by_id.keys()
    assert [by_id["levee"][name] for name in ("booked", "shortfall", "received")] == ["165", "35", "20"]
    assert [secret for secret in SECRETS if secret in path.read_text()] == []
    assert "The farm has no power" in str(export("--csv", "tasks", "--private"))

    tags, first, *_ = export("--csv", "movements", "--hxl", "--semicolons", "--seeker", "CREW", separator=";")
    assert all(HXL_TAG.fullmatch(tag) for tag in tags.values())
    assert list(first.values())[:7] == ["handed over", "sandbags", "25", "yard", "1", "crew", "levee"]
    assert (
        datetime.fromisoformat(first["time"] + first["zone"].removeprefix("UTC")).timestamp() < operation.now
    )

    assert (
        CliRunner().invoke(command, [str(operation.folder), "-o", str(path), "--csv", "movements"]).exit_code
        == 0
    )

    path.write_text("id,resource\nt1,pump\n")
    for options, cause in [
        ([], "which table"),
        (["--csv", "tasks"], "left alone"),
        (["--csv", "tasks", "--seeker", "x"], "unknown"),
    ]:
        assert cause in str(
            CliRunner().invoke(command, [str(operation.folder), "-o", str(path), *options]).exception
        )
    assert path.read_text() == "id,resource\nt1,pump\n"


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


def test_a_journal_that_has_lost_something_is_named(scene):
    record_doubt(scene.cores["yard"].context.journal, "it was restored from a backup")
    warning = "The journal of yard is incomplete, so its figures may be wrong."
    assert f"{warning} it was restored from a backup" in shown(scene, "/members/yard")
    assert warning in report(scene)
    assert "backup" not in report(scene)

    journal = scene.cores["yard"].context.journal
    journal.table(RECOVERY).put("", RecoveryRecord(notes=[(scene.now, "restored booking 4")]))
    scene.commit()
    assert "Recovery of its journal … restored booking 4" in shown(scene, "/members/yard")
    assert warning not in report(scene)
