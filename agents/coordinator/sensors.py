"""Where a coordinator's own observations come from."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import ClassVar

from sutler.agents.common.files.cells import read_number
from sutler.agents.coordinator.rectangles import Rectangles
from sutler.protocols.sharing import MAX_OBSERVATION

COMMAND_TIMEOUT = 10.0


class SensorFault(Exception):
    """A reading failed. The next one may not."""


class Sensor(ABC):
    slow: ClassVar[bool] = False
    """Whether a reading may block, and so is taken off the agent's loop."""

    @abstractmethod
    def read(self, index: int, rng: Random) -> float | None:
        """The reading with this index, or None if there are no more."""


@dataclass(frozen=True)
class Simulated(Sensor):
    distribution: Rectangles

    def read(self, index: int, rng: Random) -> float:
        return self.distribution.draw(rng)


@dataclass(frozen=True)
class Replay(Sensor):
    path: Path
    owner: str
    values: Sequence[float]

    def read(self, index: int, rng: Random) -> float | None:
        return self.values[index] if index < len(self.values) else None


@dataclass(frozen=True)
class Command(Sensor):
    """Runs a program, with no shell, that prints one number."""

    arguments: Sequence[str]
    folder: Path
    slow = True

    def read(self, index: int, rng: Random) -> float:
        try:
            output = subprocess.check_output(
                self.arguments, cwd=self.folder, stdin=subprocess.DEVNULL, text=True, timeout=COMMAND_TIMEOUT
            )
            value = read_number(output.strip())
        except (OSError, subprocess.SubprocessError, ValueError) as error:
            raise SensorFault(str(error)) from error
        if not 0 <= value <= MAX_OBSERVATION:
            raise SensorFault(f"{value:g} is not from 0 to {MAX_OBSERVATION:g}")
        return value
