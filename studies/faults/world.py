"""The coalition that the faults strike: scarce stock, loans, approvals, and people on phones."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from random import Random

from msgspec.structs import replace

from sutler.protocols.tasks import URGENCY, Task
from sutler.studies.scenario import OWNER, Scenario

STOCK = 40
LENT = "trucks"
FIRST_DAY = date.today() + timedelta(30)
LINKED_SHARE = 0.1
_OPERATORS = f'operators = "{OWNER}@localhost"'
_GIVE_WAY = ("routine", "ask", "low")


@dataclass(frozen=True)
class World(Scenario):
    def write(self, folder: Path) -> None:
        super().write(folder)
        path = folder / "coalition.toml"
        path.write_text(path.read_text().replace("[attributes]", '[attributes]\nstart = { type = "date" }'))

    def tasks(self, seeker: str, count: int) -> list[Task]:
        """Some neighbours are linked."""
        rng, tasks = Random(f"{self.seed}/{seeker}/terms"), list[Task]()
        for task in super().tasks(seeker, count):
            start = FIRST_DAY + timedelta(rng.randrange(4))
            until = start + timedelta(rng.randrange(3)) if task.resource == LENT else None
            facts = {**task.facts, "start": start.isoformat()}
            tasks.append(replace(task, facts=facts, until=until, priority=rng.choice(list(URGENCY))))
            if len(tasks) % 2 == 0 and rng.random() < LINKED_SHARE:
                tasks[-2:] = [replace(each, together=f"set-{task.id}") for each in tasks[-2:]]
        return tasks

    def _seeker(self, number: int, rng: Random) -> list[str]:
        give_way = f'give_way = "{_GIVE_WAY[number % len(_GIVE_WAY)]}"'
        strategy = 'strategy = "nl+dt"' if number else ""  # learning would take most of the run's time
        return [
            _OPERATORS,
            strategy,
            'coordinator = "coordinator-0"',
            give_way,
            *super()._seeker(number, rng),
        ]

    def _provider(self, number: int, rng: Random) -> list[str]:
        loan = f'{LENT} = {{ quantity = {STOCK}, per = "start" }}'
        lines = super()._provider(number, rng)
        return [_OPERATORS, *(loan if line == f"{LENT} = {STOCK}" else line for line in lines)]
