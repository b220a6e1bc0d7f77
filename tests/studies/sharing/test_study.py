import csv

import numpy as np
import pytest

from sutler.protocols.errors import BadInput
from sutler.studies.sharing.study import run_study

EXAMPLE = "sutler.examples.estimator:shrink"


def observations(folder, lengths, unit=1):
    rng = np.random.default_rng(0)
    rows = [
        f"p{n},{step},{unit * rng.integers(1, 9)}" for n, size in enumerate(lengths) for step in range(size)
    ]
    (folder / "data.csv").write_text("\n".join(["owner,step,value", *rows]))
    return folder / "data.csv"


def test_the_papers_tables_and_figures_are_written(tmp_path):
    tables = run_study(tmp_path, 2, methods=[EXAMPLE], workers=1)
    assert [table.name for table in tables] == ["table-1", "table-2", "net-benefit"]
    for figure in ("figure-2", "figure-5", "figure-6"):
        assert (tmp_path / f"{figure}.png").read_bytes().startswith(b"\x89PNG")
    first, *_, last = csv.DictReader((tmp_path / "table-1.csv").read_text().splitlines())
    assert (first["method"], first["paper"], last["method"], last["paper"]) == ("self", "20.08", EXAMPLE, "")
    assert float(first["error"]) == pytest.approx(20.08, abs=2 * float(first["error ±"]))
    assert "<svg" in (tmp_path / "figure-5.svg").read_text()
    rows = csv.DictReader((tmp_path / "runs.csv").read_text().splitlines())
    raw = [row for row in rows if (row["experiment"], row["method"]) == ("table-1", "self")]
    lengths = {"1": 1, "2": 1, "5": 3}
    total = sum(float(row["score"]) * lengths.get(row["step"], 0) for row in raw)
    assert total / 5 / int(first["runs"]) == pytest.approx(float(first["error"]), rel=1e-4)


def test_the_further_experiments_run(tmp_path):
    tables = run_study(tmp_path, 2, methods=[EXAMPLE], beyond=True, workers=1)
    assert [table.name for table in tables] == ["populations", "coverage", "peers", "from-chat", "speed"]
    assert all(text for table in tables for row in table.texts() for text in row)


def test_own_data_gives_the_same_figures_in_any_unit_on_any_number_of_cores(tmp_path):
    small, large = (
        run_study(tmp_path, 12, data=observations(tmp_path, [20, 16, 3], unit), workers=workers)[0]
        for unit, workers in [(1, 1), (1024, 2)]
    )
    assert small.rows == large.rows
    assert {horizon for _, _, horizon, *_ in small.rows} == {5, 15}


@pytest.mark.parametrize("lengths", [[40], [4, 4, 40]])
def test_too_little_data_is_refused(tmp_path, lengths):
    with pytest.raises(BadInput, match="two owners or more"):
        run_study(tmp_path / "out", 2, data=observations(tmp_path, lengths))
    assert not (tmp_path / "out").exists()
