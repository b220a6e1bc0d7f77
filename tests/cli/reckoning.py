"""The books of a week, kept by hand. Each province has one depot, so there is one right answer."""

from collections import Counter
from dataclasses import dataclass, field

RANK = {"urgent": 0, "routine": 1, "low": 2}


@dataclass
class Row:
    quantity: int
    priority: str
    province: str
    listed: bool = True


@dataclass
class Promise:
    task: str
    depot: str
    units: int
    handed_over: int = 0
    received: int = 0
    firm: bool = False


@dataclass
class Reckoning:
    on_hand: dict[str, int]
    rows: dict[str, Row] = field(default_factory=dict)
    promises: list[Promise] = field(default_factory=list)
    ledger: Counter = field(default_factory=Counter)
    """Units, by depot and kind of movement."""

    def of(self, task):
        return [each for each in self.promises if each.task == task and each.units]

    def held(self, task):
        return sum(each.units for each in self.of(task))

    def reserved(self, depot):
        return sum(each.units - each.handed_over for each in self.promises if each.depot == depot)

    def settle(self):
        """Give back what no row wants, and then share out what is free: most urgent first, then oldest."""
        for task, row in self.rows.items():
            elsewhere = [each for each in self.of(task) if each.depot != row.province]
            self._free(elsewhere, self.held(task), "given back")
            self._free(self.of(task)[::-1], self.held(task) - row.quantity, "given back")
        for task, row in sorted(self.rows.items(), key=lambda item: RANK[item[1].priority]):
            free = self.on_hand[row.province] - self.reserved(row.province)
            if row.listed and (units := min(free, row.quantity - self.held(task))) > 0:
                self.promises.append(Promise(task, row.province, units))
                self.ledger[row.province, "reserve"] += units

    def release(self, task):
        self._free(self.of(task), self.held(task), "given back")
        self.rows[task].listed = False

    def add(self, depot, units):
        self.on_hand[depot] += units
        self.ledger[depot, "add"] += units

    def count(self, depot, units):
        self.ledger[depot, "count"] += units - self.on_hand[depot]
        self.on_hand[depot] = units
        newest_first = [each for each in self.promises if each.depot == depot][::-1]
        order = sorted(newest_first, key=lambda each: (each.firm, -RANK[self.rows[each.task].priority]))
        self._free(order, self.reserved(depot) - units, "shrink")

    def hand_over(self, promise):
        promise.handed_over = promise.units
        self.on_hand[promise.depot] -= promise.units
        self.ledger[promise.depot, "issue"] += promise.units

    def receive(self, task):
        for each in self.of(task):
            each.received = each.handed_over
            self.ledger[each.depot, "receive"] += each.received

    def _free(self, promises, units, movement):
        for each in promises:
            freed = max(0, min(units, each.units - each.handed_over))
            each.units, units = each.units - freed, units - freed
            self.ledger[each.depot, movement] += freed
