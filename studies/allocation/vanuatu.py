"""Vanuatu's real stock, travel hours and disasters (ESUPS and EM-DAT), with generated policies and tasks."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from random import Random

from sutler.agents.files.cells import as_text
from sutler.agents.files.headers import Columns
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.text import quoted
from sutler.protocols.errors import BadInput
from sutler.studies.allocation.worlds import Conditions, World, populate, split_need

PEOPLE_PER_BLANKET = 0.6
"""As ESUPS reckons."""


@dataclass(frozen=True)
class Vanuatu:
    blankets: dict[str, int]
    """By depot, which has the name of its province."""
    hours: dict[str, dict[str, float]]
    disasters: list[dict[str, float]]
    """The people affected in each province."""

    def world(self, conditions: Conditions, seed: int) -> World:
        """One disaster at its true size, often far beyond the stock. Seeds go through them in turn."""
        rng, affected = Random(f"vanuatu/{seed}"), self.disasters[seed % len(self.disasters)]
        needs = []
        for province, people in affected.items():
            tasks = max(1, round(conditions.tasks * people / sum(affected.values())))
            needs += split_need(rng, people / PEOPLE_PER_BLANKET, [("blankets", province)] * tasks)
        stocks = {depot: {"blankets": count} for depot, count in self.blankets.items()}
        return populate(rng, seed, conditions, stocks, self.hours, needs)


def read_vanuatu(folder: Path) -> Vanuatu:
    stock, travel, needs = (folder / f"vanuatu_{name}.csv" for name in ("stock", "hours", "disasters"))
    blankets = Counter[str]()
    for item, address, count in _rows(stock, "ItemName", "gglAddress", "Total"):
        blankets[address.partition(",")[0]] += int(count) * (item == "blankets")
    hours: dict[str, dict[str, float]] = {}
    for depot, province, time in _rows(travel, "depot", "province", "hours"):
        hours.setdefault(depot, {})[province] = time
    disasters: dict[str, dict[str, float]] = {}
    for disaster, province, people in _rows(needs, "disaster", "province", "people_affected"):
        if people:
            disasters.setdefault(disaster, {})[province] = people
    if not (blankets := +blankets):
        raise BadInput(f"{stock}: no depot has any blankets")
    if not disasters:
        raise BadInput(f"{needs}: no disaster affects anyone")
    for depot, province in product(blankets, chain(*disasters.values())):
        if province not in hours.get(depot, ()):
            raise BadInput(f"{travel}: there are no hours from {quoted(depot)} to {quoted(province)}")
    return Vanuatu(blankets, hours, list(disasters.values()))


def _rows(path: Path, first: str, second: str, figure: str) -> list[tuple[str, str, float]]:
    sheet = Sheet(path, Columns((first, second, figure)))
    names = [sheet.column(name, as_text, required=True) for name in (first, second)]
    figures = sheet.numbers(figure, 0, 1e9, required=True)
    sheet.check()
    return [
        (str(one).lower(), str(two).lower(), value or 0)
        for one, two, value in zip(*names, figures, strict=True)
    ]
