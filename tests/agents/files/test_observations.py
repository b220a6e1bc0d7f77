import math

import pytest

from sutler.agents.files.observations import read_observations
from sutler.protocols.errors import BadInput
from tests.agents.files.damage import fuzz

CLEAN = "owner,step,value\nada,10,1.125\nBjörn,0,0\nADA,9,40\n"


@pytest.mark.parametrize(
    "text", [CLEAN, CLEAN.replace(",", ";").replace(".", ","), f"Week 3\n{CLEAN}\nTotal,19,41.125"]
)
def test_values_come_in_step_order(tmp_path, text):
    (path := tmp_path / "seen.csv").write_bytes(text.encode())
    assert read_observations(path) == {"ada": [40, 1.125], "Björn": [0]}


def test_bad_values_and_steps_are_refused_by_row(tmp_path):
    (path := tmp_path / "seen.csv").write_text("owner,step,value\na,1,NaN\na,2,inf\na,3,-1\nA,1,5\na,-1,\n")
    with pytest.raises(BadInput) as caught:
        read_observations(path)
    assert [problem.removeprefix(f"{path}, ") for problem in caught.value.problems] == [
        "row 2, value: 'NaN' is not a number",
        "row 3, value: 'inf' is not a number",
        "row 4, value: must be at least 0, not '-1'",
        "row 5, step: '1' is a duplicate of the step in row 2, for the same owner",
        "row 6, step: must be at least 0, not '-1'",
        "row 6, value: is blank",
    ]


def test_damaged_files_give_usable_values_or_a_message(tmp_path):
    loaded = fuzz(read_observations, tmp_path / "seen.csv", CLEAN.encode(), 300)
    values = [value for owners in loaded for series in owners.values() for value in series]
    assert values and all(0 <= value < math.inf for value in values)
