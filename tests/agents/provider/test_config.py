import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.provider.config import Supply, load_provider
from sutler.protocols.errors import BadInput
from tests.coalitions import write


def load(folder, table, more=""):
    write(folder, {"members/yard.toml": f'stock = "yard.csv"\n{more}', "yard.csv": table})
    return load_provider(load_coalition(folder), "yard")


def test_stock_may_be_a_table(tmp_path):
    config = load(tmp_path, "Item;Shelf;On hand;per\nPump;4;1.200;\nboat;5;2;Day\nsandbags;6;unlimited;")
    assert config.stock == {
        "pump": Supply(1200),
        "boat": Supply(2, per="day"),
        "sandbags": Supply("unlimited"),
    }


def test_a_provider_maps_its_own_headings(tmp_path):
    config = load(tmp_path, "Ware,Total,Frei\npump,9,3", 'columns = { Ware = "resource", Frei = "Quantity" }')
    assert config.stock == {"pump": Supply(3)}
    with pytest.raises(BadInput, match=r"columns\.Frei: .*did you mean 'quantity'"):
        load(tmp_path, "", 'columns = { Frei = "quantiy" }')


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("resource,quantity\npmup,1", "yard.csv, row 2, resource: .*did you mean 'pump'"),
        ("resource,quantity\npump,", "quantity: is blank"),
        ("resource,quantity\npump,1\nPump,2", "in row 2; add them up"),
        ("resource,total,count\npump,1,2", "more than once, as 'total' and 'count'"),
        ("depot,item,count\nyard,pump,1\nstore,boat,1", "a table of its own"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, table, cause):
    with pytest.raises(BadInput, match=cause):
        load(tmp_path, table)
