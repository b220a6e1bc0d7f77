"""The files that a member's private file refers to, for running it apart from the other members."""

import csv
import io
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.coordinator.config import CoordinatorConfig
from sutler.agents.coordinator.sensors import Command, Replay
from sutler.agents.files.observations import read_observations
from sutler.agents.files.toml import Document
from sutler.agents.launcher.check import load_configs

SCRIPTS = (".py", ".sh")


class ReferencedFile(Struct, frozen=True):
    written: str
    """The path as the private file has it: absolute, or relative to the coalition's folder."""
    extract: bytes | None = None
    """The member's own rows as CSV, if the file holds other people's too."""


def referenced_files(coalition: Coalition, name: str) -> list[ReferencedFile]:
    """Raises BadInput unless the member's files are all valid."""
    config = load_configs(coalition, [name]).members[name]
    data = Document(coalition.member_path(name)).data
    if isinstance(config, CoordinatorConfig):
        paths = {sensor["replay"] for sensor in data.get("sensors", {}).values() if "replay" in sensor}
        return [*_replays(coalition.folder, sorted(paths), config), *_scripts(coalition.folder, config)]
    return [ReferencedFile(data["plan"])] if data.get("plan") else []


def inside(written: str) -> bool:
    """Whether a path stays within the folder that it is relative to."""
    return not Path(written).is_absolute() and ".." not in Path(written).parts


def _replays(folder: Path, paths: Sequence[str], config: CoordinatorConfig) -> Iterator[ReferencedFile]:
    own: dict[Path, dict[str, Sequence[float]]] = defaultdict(dict)
    for sensor in config.sensors.values():
        if isinstance(sensor, Replay):
            own[sensor.path][sensor.owner] = sensor.values
    for written in paths:
        people = own[folder / written]
        shared = len(read_observations(folder / written)) > len(people)
        yield ReferencedFile(written, _as_csv(people) if shared else None)


def _as_csv(people: Mapping[str, Sequence[float]]) -> bytes:
    text = io.StringIO()
    rows = ((owner, step, value) for owner, values in people.items() for step, value in enumerate(values))
    csv.writer(text).writerows([("owner", "step", "value"), *rows])
    return text.getvalue().encode()


def _scripts(folder: Path, config: CoordinatorConfig) -> Iterator[ReferencedFile]:
    """A sensor's program, as in `./sense` or `python sense.py`. Its data may be anyone's, so that stays."""
    for sensor in config.sensors.values():
        if isinstance(sensor, Command):
            program, *rest = sensor.arguments
            for word in [program, *(word for word in rest[:1] if word.endswith(SCRIPTS))]:
                if inside(word) and os.access(folder / word, os.R_OK) and (folder / word).is_file():
                    yield ReferencedFile(word)
