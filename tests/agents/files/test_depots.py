import pytest

from sutler.agents.files.depots import read_depots
from sutler.protocols.errors import BadInput
from tests.agents.files.damage import fuzz

STOCK = {"North": {"Tents": 1200, "Water line kits": 0}, "South": {"Tents": 7}}
LONG = "depot,item,count\nNorth,Tents,1200\nNorth,Water line kits,0\nSouth,Tents,7\n"
FORMS = {
    "long": LONG,
    "titled": f"Stock report,\nas of,3 May\n\n{LONG}Total,,1207",
    "tagged": LONG.replace("\n", "\n#loc,#item,#qty\n", 1),
    "foreign": LONG.replace("depot,item,count", "Dépôt,Article,Quantité").replace(",", ";"),
    "batches": LONG.replace("1200", "1000\nnorth,TENTS,200") + "South total,Tents,7\nSouth,Water line kits,",
    "export": "ItemName,Item code,Store(Region),gpsAddress,Country,Unit cost,Total\n"
    "Tents,T1,East,North,X,9.5,1200\nWater line kits,W1,East,North,X,2,-\nTents,T1,East,South,X,9.5,7",
    "wide": 'No,depotCity,road_hrs,Tents,Water line kits,Total\n1,North,1.5,"1,200",0,1200\n2,South,3,7,,7',
    "cornerless": ",Tents,Water line kits\nNorth,1200,0\nSouth,7,",
    "turned": "Item,Unit,North,South\nTents,piece,1200,7\nWater line kits,box,0,",
}


def load(folder, text):
    (folder / "stock.csv").write_text(text)
    return read_depots(folder / "stock.csv")


@pytest.mark.parametrize("form", FORMS)
def test_every_shape_gives_the_same_stock(tmp_path, form):
    assert load(tmp_path, FORMS[form]).stock == STOCK


def test_it_says_how_the_table_was_taken(tmp_path):
    assert load(tmp_path, FORMS["wide"]).reading == [
        "Took depots from 'depotCity', and items from 'Tents', 'Water line kits'.",
        "Dropped 'No', 'road_hrs', 'Total'.",
    ]
    assert "Added up" in load(tmp_path, FORMS["batches"]).reading[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("depot,item\nNorth,Tents", "no header row"),
        ("depot,item,May,June\nNorth,Tents,1,2", "which column has the counts"),
        ("a,b,c\nNorth,Tents,1\nSouth,Kits,2", "which column has the depots"),
        ("depot,what,count\nNorth,Tents,1\nSouth,Kits,2", "which column has the items"),
        ("depot,Tents\nNorth,1\nnorth,2", "row 3, depot: 'north' is a duplicate of the depot in row 2"),
        (LONG.replace("7", "7.5"), "row 4, count: '7.5' is not a whole number"),
        (LONG.replace("7", "-7"), "at least 0"),
        (LONG.replace("South", ""), "row 4, depot: is blank"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize("form", ["export", "wide"])
def test_a_damaged_table_gives_stock_or_a_message(tmp_path, form):
    assert all(depots.stock for depots in fuzz(read_depots, tmp_path / "t.csv", FORMS[form].encode(), 200))
