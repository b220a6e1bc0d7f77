"""Random coalitions of any size, written to disk as a user's would be. For benchmarks and fault runs."""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sutler.protocols.tasks import Task

RESOURCES = ["tents", "water", "fuel", "trucks", "radios"]
ATTRIBUTES = {
    "purpose": ["medical", "shelter", "transport", "repair", "survey"],
    "location": ["north", "east", "south", "west", "centre"],
    "day": ["monday", "tuesday", "wednesday"],
}
OWNER = "owner"


@dataclass(frozen=True)
class Scenario:
    seekers: int
    providers: int
    coordinators: int
    seed: int = 0
    stock: int | None = None
    """Units of each resource at each provider; None is unlimited."""
    exceptions: int = 8
    """Forbid rules at each provider."""
    approvals: bool = False
    """Whether a few requests need the approval of the first coordinator's owner."""
    interval: float = 1.0
    readings: int | None = None
    """How many values each coordinator replays; None samples for ever."""
    timeouts: str = ""

    def names(self, role: str) -> list[str]:
        return [f"{role}-{number}" for number in range(getattr(self, f"{role}s"))]

    def write(self, folder: Path) -> None:
        rng = Random(f"{self.seed}/files")
        (folder / "members").mkdir(parents=True, exist_ok=True)
        lines = ['name = "scenario"', f"seed = {self.seed}", f"resources = {json.dumps(RESOURCES)}"]
        lines += [f'accounts = ["{OWNER}"]', "[timeouts]", self.timeouts, "[attributes]"]
        lines += [f"{name} = {json.dumps(values)}" for name, values in ATTRIBUTES.items()]
        lines.append("[members]")
        for role, text in (
            ("seeker", self._seeker),
            ("provider", self._provider),
            ("coordinator", self._coordinator),
        ):
            for number, name in enumerate(self.names(role)):
                lines.append(f'{name} = {{ role = "{role}", organisation = "org-{number % 4}" }}')
                (folder / "members" / f"{name}.toml").write_text("\n".join(text(number, rng)))
        (folder / "coalition.toml").write_text("\n".join(lines))
        if self.readings:
            owners, steps = range(self.coordinators), range(self.readings)
            rows = [f"{owner},{step},{rng.uniform(0, 100):.4f}" for owner in owners for step in steps]
            (folder / "readings.csv").write_text("\n".join(["owner,step,value", *rows]))

    def tasks(self, seeker: str, count: int) -> list[Task]:
        rng = Random(f"{self.seed}/{seeker}")
        return [
            Task(
                f"t{number}",
                rng.choice(RESOURCES),
                rng.randint(1, 6),
                round(rng.uniform(50, 100)),
                {name: rng.choice(values) for name, values in ATTRIBUTES.items()},
            )
            for number in range(count)
        ]

    def _seeker(self, number: int, rng: Random) -> list[str]:
        costs = [f"{name} = {rng.uniform(0, 10):.1f}" for name in ATTRIBUTES]
        return ["[disclosure]", *costs, "[substitutes]", "trucks = { fuel = 0.5 }"]

    def _provider(self, number: int, rng: Random) -> list[str]:
        lines = ["explain = true", 'coordinator = "coordinator-0"' if self.approvals else "", "[stock]"]
        lines += [f"{resource} = {json.dumps(self.stock or 'unlimited')}" for resource in RESOURCES]
        lines += ["[alternatives]", 'trucks = ["fuel"]', 'tents = ["water"]']
        lines += ["[[rules]]", 'name = "partners"', 'effect = "permit"']
        for rule in range(self.exceptions):
            lines += ["[[rules]]", f'name = "exception {rule}"', 'effect = "forbid"']
            lines.append(f'resource = "{rng.choice(RESOURCES)}"')
            for name in rng.sample(list(ATTRIBUTES), rng.randint(1, 2)):
                lines.append(f'{name} = "{rng.choice(ATTRIBUTES[name])}"')
        if self.approvals:
            lines += [
                "[[rules]]",
                'name = "approval"',
                'effect = "ask"',
                'resource = "radios"',
                'day = "monday"',
            ]
        return lines

    def _coordinator(self, number: int, rng: Random) -> list[str]:
        low = rng.choice([0, 20, 40])
        sensor = f"rectangles = [[{low}, {low + 30}, 0.7], [0, 100, 0.3]]"
        if self.readings:
            sensor = f'replay = "readings.csv", owner = "{number}"'
        return [
            f'owner = "{OWNER}@localhost"' if number == 0 else "",
            'share_with = "coalition"',
            'serves = "coalition"',
            f"interval = {self.interval}",
            "[sensors]",
            f"interruption-cost = {{ {sensor} }}",
            f"communication = {{ {sensor} }}",
        ]
