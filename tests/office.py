"""Real cores in memory, worked as a logistics officer and a storekeeper would work them."""

from datetime import UTC, datetime
from textwrap import dedent

from sutler.agents.provider.queries import inventory, ledger_lines
from sutler.agents.seeker.config import load_own_plan, load_plan
from sutler.agents.seeker.core import Seeker
from tests.stage import Stage

ANYTHING = 'rules = [{ name = "anything", effect = "permit" }]\n'
STOCK = 'stock = { sandbags = 1000, pump = 4, boat = { quantity = 1, per = "day" } }\n'
FILES = {
    "members/crew.toml": 'plan = "crew.csv"\nstrategy = "nl+dt"',
    "members/rival.toml": 'plan = "rival.csv"\nstrategy = "nl+dt"',
    "members/yard.toml": "explain = true\n" + STOCK + ANYTHING,
    "members/store.toml": ANYTHING,
    "crew.csv": "id,resource",
    "rival.csv": "id,resource",
}


class Office(Stage):
    """`yard` has the stock and `store` has none. Both permit everything. It is 15 January 2027."""

    def __init__(self, folder, changes=()):
        self.files, self.carried = FILES | dict(changes), 0
        super().__init__(folder, "crew", "rival", "yard", "store", changes=self.files)
        self.settle()

    def deliver(self, letter):
        self.carried += 1
        super().deliver(letter)

    def start(self, name, config, journal):
        super().start(name, config, journal)
        self._follow(name)

    def settle(self):
        """Two seconds pass, and so may a linked set's pause."""
        self.run(seconds=2)

    def wait_until(self, day):
        self.run(seconds=datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() - self.now)

    def plan(self, text, seeker="crew"):
        """Save the seeker's own plan."""
        self.files[f"{seeker}.csv"] = text
        (self.coalition.folder / f"{seeker}.csv").write_text(dedent(text))
        self._follow(seeker)
        self.settle()

    def submit(self, text, seeker="crew", retry=False):
        """As `sutler request` does."""
        path, core = self.coalition.folder / "request.csv", self.seeker(seeker)
        path.write_text(dedent(text))
        core.intake.submit(load_plan(path, self.coalition, core.config), retry)
        self.settle()

    def do(self, name, command):
        self.cores[name].commands.execute(command)
        self.settle()

    def rewrite(self, changes):
        """Edit files, and have everyone take them up."""
        self.files |= changes
        for name in self.cores:
            self.edit(name, self.files)
            self._follow(name)
        self.settle()

    def restart_all(self):
        for name in list(self.cores):
            self.restart(name)
        self.settle()

    def held(self, *tasks, seeker="crew"):
        return [sum(share.quantity for share in self.result(task, seeker).grants) for task in tasks]

    def books(self, provider="yard"):
        return inventory(self.coalition, self.cores[provider].context.journal)

    def level(self, resource, provider="yard"):
        """On hand and reserved."""
        line = next(line for line in self.books(provider).stock if line.resource == resource)
        return line.on_hand, line.reserved

    def ledger(self, provider="yard"):
        lines = ledger_lines(self.coalition, self.cores[provider].context.journal)
        return [line for line in lines if line.movement != "opening"]

    def number(self, task, seeker="crew"):
        return self.result(task, seeker).bookings[-1].booking

    def activity(self):
        """The letters carried and the rows written so far."""
        journals = [core.context.journal for core in self.cores.values()]
        for journal in journals:
            journal.commit()
        return self.carried, [journal.connection.total_changes for journal in journals]

    def _follow(self, name):
        if isinstance(core := self.cores[name], Seeker):
            core.follow_plan(load_own_plan(self.coalition, core.config))
