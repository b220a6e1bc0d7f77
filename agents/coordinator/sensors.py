"""Where a coordinator's own observations come from."""

import os
import signal
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import ClassVar

from sutler.agents.coordinator.rectangles import Rectangles
from sutler.agents.files.cells import read_number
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

    def stop(self) -> None:  # noqa: B027 (optional)
        """Cut short a reading that is under way."""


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


class Command(Sensor):
    """Runs a program, with no shell, that prints one number."""

    slow = True

    def __init__(self, arguments: Sequence[str], folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self._process: subprocess.Popen[str] | None = None

    def read(self, index: int, rng: Random) -> float:
        try:
            value = read_number(self._run().strip())
        except (OSError, subprocess.SubprocessError, ValueError) as error:
            raise SensorFault(str(error)) from error
        if not 0 <= value <= MAX_OBSERVATION:
            raise SensorFault(f"{value:g} is not from 0 to {MAX_OBSERVATION:g}")
        return value

    def stop(self) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):  # macOS says EPERM of a group of zombies
                os.killpg(self._process.pid, signal.SIGKILL)

    def _run(self) -> str:
        self._process = subprocess.Popen(
            self.arguments,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        with self._process as process:
            try:
                output, _ = process.communicate(timeout=COMMAND_TIMEOUT)
            finally:
                self.stop()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, self.arguments[0])
        return output
