import json
import os
from zoneinfo import ZoneInfo

from sutler.agents.coalition.public import load_coalition
from tests.network import sutler

TABLE = """Depot,Item,Count
"Vík, X",Tents,30
"Vik, X",Tents,70
"東京, X","=Rope ""12"" \\",1
"Field Team, X",Tents,0
"""


def test_a_table_of_stock_becomes_a_coalition_that_fills_its_plan(tmp_path):
    (tmp_path / "stock.csv").write_text(TABLE)
    folder = tmp_path / 'Vík "2"'
    assert "Took depots from 'Depot'" in sutler("init", folder, "--stock", tmp_path / "stock.csv").stdout
    assert {name: member.offers for name, member in load_coalition(folder).members.items()} == {
        "field-team": None,
        "vik": ("Tents",),
        "vik-2": ("Tents",),
        "depot": ('\'=Rope "12" \\',),
        "field-team-2": ("Tents",),
    }
    assert 'Vík "2" is valid. Members: 5. Tasks: 3. Policy tests passed: 4' in sutler("check", folder).stdout
    tasks = json.loads(sutler("simulate", folder, "--json").stdout)["tasks"]
    assert sorted((task["quantity"], task["outcome"]) for task in tasks) == [
        (quantity, "granted") for quantity in (1, 10, 50)
    ]


def test_a_bad_table_writes_nothing(tmp_path):
    (tmp_path / "stock.csv").write_text(TABLE.replace("70", "some"))
    assert (
        "row 3, Count" in sutler("init", tmp_path / "new", "--stock", tmp_path / "stock.csv", status=2).stderr
    )
    assert not (tmp_path / "new").exists()


def test_init_writes_the_zone_and_keeps_private_files_private(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Efate")
    sutler("init", tmp_path)
    assert load_coalition(tmp_path).zone == ZoneInfo("Pacific/Efate")
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == ["coalition.toml"]
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*/") if path.is_dir()} == {0o700}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*/*")} == {0o600 if os.getuid() else 0o644}
    sutler("compose", tmp_path, "-o", tmp_path / "compose.yml")
