import pytest

from sutler.agents.files.attributes import Attribute
from sutler.agents.files.travel import Travel, read_travel
from sutler.protocols.errors import BadInput

ATTRIBUTES = {"place": Attribute("place", "choice", ("farm", "town")), "day": Attribute("day", "date")}


def load(folder, text):
    (folder / "hours.csv").write_text(text)
    return read_travel(folder / "hours.csv", ["yard", "store"], ATTRIBUTES)


def test_hours_are_keyed_by_provider_and_value(tmp_path):
    travel = load(tmp_path, "Place;Provider;Hours;note\nFarm;Yard;1,5;ford\ntown;yard;0\ntown;store;")
    assert travel == Travel("place", {("yard", "farm"): 1.5, ("yard", "town"): 0})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("provider,place,hours\nyrad,farm,1", "row 2, provider: .*did you mean 'yard'"),
        ("provider,place,hours\nyard,farm,-1", "at least 0"),
        ("provider,place,hours\nyard,farm,1\nYard,farm,2", "in row 2, for the same provider"),
        ("provider,place,day,hours", "it has place and day"),
        ("provider,hours", "the coalition has place, day"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        load(tmp_path, text)
