"""What waiting, and peers, can make an agent store."""

import subprocess
import sys

from sutler.protocols.tasks import Task
from tests.stage import REPAIR, Stage


def test_waiting_for_a_provider_that_is_down_stores_nothing(tmp_path):
    stage = Stage(tmp_path, "crew")
    stage.seeker("crew").intake.submit([Task("t1", "boat", facts=REPAIR)])
    stage.run(seconds=100)
    journal = stage.cores["crew"].context.journal
    journal.commit()
    before = journal.connection.total_changes
    for _ in range(150):
        stage.command("crew", "report", tasks=["t1"])
        stage.run(seconds=3)
        assert stage.take("crew")[-1]["tasks"][0]["outcome"] == "pending"
        journal.commit()
    assert journal.connection.total_changes == before


def test_facts_about_unknown_attributes_are_not_stored(tmp_path):
    stage = Stage(tmp_path, "store")
    facts = {**REPAIR, **{f"unknown {number}": "x" * 150 for number in range(90)}}
    for _ in range(2):
        assert stage.request("d", "sandbags", facts=facts, provider="store")["move"] == "grant"
    journal = stage.cores["store"].context.journal
    journal.commit()
    ((body,),) = journal.connection.execute("SELECT body FROM requests")
    assert "unknown" not in body and "dike" in body


def test_a_program_that_runs_an_agent_leaves_no_temporary_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-c", "from sutler import open_member"], env={"TMPDIR": tmp_path}, check=True
    )
    assert not list(tmp_path.iterdir())
