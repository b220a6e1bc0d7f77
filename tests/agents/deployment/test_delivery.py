import shutil

import pytest

from sutler.agents.deployment.delivery import Delivery
from tests.coalitions import write


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "flood", {"a.csv": "first", "b.csv": "second", "hours.csv": "far"})


def start(folder, name, elsewhere=None):
    """A function that lets the delivery catch up, and gives what the member's volume then holds."""
    (volume := folder.parent / name).mkdir()
    delivery = Delivery(folder, volume, elsewhere or {})

    def held(polls=2):
        for _ in range(polls):
            delivery.poll()
        files = (path for path in volume.rglob("*") if path.is_file())
        return {str(path.relative_to(volume)): path.read_text() for path in files}

    return held


def test_edits_new_paths_and_broken_files_all_arrive(folder):
    write(folder, {"members/crew.toml": 'plan = "a.csv"\ntravel = "hours.csv"'})
    held, private = start(folder, "crew"), folder / "members/crew.toml"
    assert set(held()) == {"coalition.toml", "members/crew.toml", "a.csv", "hours.csv"}
    (folder / "a.csv").write_text("half")
    assert held(polls=1)["a.csv"] == "first"
    (folder / "a.csv").write_text("half and half")
    assert held(polls=1)["a.csv"] == "first"
    assert held(polls=1)["a.csv"] == "half and half"
    private.write_text("plan = ")
    assert (held()["members/crew.toml"], held()["hours.csv"]) == ("plan = ", "far")
    private.write_text('plan = "c.csv"')
    assert set(held()) == {"coalition.toml", "members/crew.toml"}
    (folder / "b.csv").rename(folder / "c.csv")
    assert held()["c.csv"] == "second"
    private.unlink()
    assert set(held()) == {"coalition.toml"}


def test_a_table_from_outside_moves_in(folder):
    write(folder, {"members/yard.toml": 'stock = "/srv/depot/Stock.CSV"'})
    held = start(folder, "yard", {"/srv/depot/Stock.CSV": str(folder / "a.csv")})()
    assert held["members/yard.toml"].strip() == 'stock = "members/file-1.csv"'
    assert held["members/file-1.csv"] == "first"


def test_a_replay_file_that_comes_to_hold_others_is_cut_to_the_owners_rows(folder):
    sensor = 'sensors.communication = { replay = "all.csv", owner = "Piet" }'
    write(folder, {"members/piet.toml": sensor, "all.csv": "owner,step,value\npiet,1,11\n"})
    held = start(folder, "piet")
    assert "piet,1,11" in held()["all.csv"]
    (folder / "all.csv").write_text("owner,step,value\npiet,1,12\nolga,1,777\n")
    assert held()["all.csv"].split() == ["owner,step,value", "piet,0,12.0"]
    (folder / "all.csv").write_text("owner,step,value\nolga,1,777\n")
    assert held()["all.csv"].split() == ["owner,step,value", "piet,0,12.0"]


def test_a_file_that_keeps_changing_holds_back_no_other(folder):
    write(folder, {"members/crew.toml": 'plan = "a.csv"'})
    held = start(folder, "crew")
    for length in range(1, 5):
        (folder / "a.csv").write_text("x" * length)
        if length == 3:
            (folder / "members/crew.toml").write_text('plan = "a.csv" # edited')
        files = held(polls=1)
    assert (files["a.csv"], files["members/crew.toml"]) == ("x", 'plan = "a.csv" # edited')


def test_a_file_can_become_a_folder_and_back(folder):
    write(folder, {"members/crew.toml": 'plan = "a.csv"'})
    held, place = start(folder, "crew"), folder / "a.csv"
    assert held()["a.csv"] == "first"
    place.unlink()
    write(folder, {"members/crew.toml": 'plan = "a.csv/b.csv"', "a.csv/b.csv": "inner"})
    assert held()["a.csv/b.csv"] == "inner"
    shutil.rmtree(place)
    write(folder, {"members/crew.toml": 'plan = "a.csv"', "a.csv": "again"})
    assert held()["a.csv"] == "again"


def test_trouble_with_a_volume_is_logged_once_and_outlasted(folder, caplog):
    held = start(folder, "crew")
    (blocker := folder.parent / "crew" / "state").touch()
    assert set(held(polls=3)) == {"state"}
    assert caplog.text.count("File exists") == 1
    blocker.unlink()
    assert "members/crew.toml" in held(polls=1)


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("python -u tools/my-sense.py a.csv", {"tools/my-sense.py", "tools/helper.py"}),
        ("./sense a.csv", {"sense", "helper.py"}),
        ("python -m helper", {"helper.py"}),
    ],
)
def test_a_sensor_gets_its_script_and_what_that_imports_but_no_data(folder, command, programs):
    code = {"tools/my-sense.py": "import helper", "sense": "import helper, os"}
    code |= dict.fromkeys(["tools/helper.py", "tools/other.py", "helper.py"], "")
    write(folder, {"members/piet.toml": f'sensors.communication.command = "{command}"', **code})
    assert set(start(folder, "piet")()) == {"coalition.toml", "members/piet.toml", *programs}
