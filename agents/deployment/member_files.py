"""A member's private file and all that it refers to, for running it apart from the other members.

Nothing is validated here and none of the user's code is run, so that a broken edit can be passed on to the
agent, which reports it. A file keeps its place, unless that is outside the coalition's folder: then it moves
to `members/`, and the copy of the private file says so.
"""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from sutler.agents.coalition.plugins import source_files
from sutler.agents.files.cells import as_text
from sutler.agents.files.observations import read_observations
from sutler.agents.files.source import MEGABYTE, read_bytes
from sutler.agents.files.spelling import match
from sutler.agents.files.toml import Document
from sutler.protocols.errors import BadInput
from sutler.server.files import stamp

TABLE_KEYS = ("plan", "stock", "travel")
"""Where the value is text, it is a table's path."""
PLUGIN_KEYS = ("strategy", "method")
SCRIPTS = (".py", ".sh")
MAX_BYTES = 256 * MEGABYTE


class Copy(NamedTuple):
    content: bytes
    executable: bool = False


class _Sensor(Struct):
    replay: str | None = None
    owner: str | int | None = None
    command: str | list[str] = []


class MemberFiles:
    def __init__(self, folder: Path, name: str, elsewhere: Mapping[str, str] | None = None) -> None:
        """`elsewhere` says where to find paths that don't lead to their file here, as in a container."""
        self._folder, self._elsewhere = folder, elsewhere or {}
        self.copies: dict[Path, Copy] = {}
        """By place. What is referred to comes before what refers to it."""
        self.sources: dict[str, Path] = {}
        """Every file that was looked for, by its path as written."""
        self.problems: list[str] = []
        self.plugins: list[str] = []
        self.parsed = True
        """False if the private file is too broken to say what it refers to."""
        self._stamps: dict[Path, object] = {}
        self._moved: dict[str, str] = {}
        private = f"members/{name}.toml"
        if self._find(private).exists():
            self._add_referenced(self._find(private))
            self._add(private)
            self._repoint(Path(private))
        self._add("coalition.toml")

    def outdated(self) -> bool:
        return any(stamp(path) != before for path, before in self._stamps.items())

    def _find(self, written: str) -> Path:
        path = self.sources[written] = self._folder / self._elsewhere.get(written, written)
        self._stamps.setdefault(path, stamp(path))  # before it is read, so that no edit goes unnoticed
        return path

    def _add_referenced(self, private: Path) -> None:
        try:
            data = Document(private).data
            sensors = msgspec.convert(data.get("sensors", {}), dict[str, _Sensor]).values()
        except (BadInput, msgspec.ValidationError):
            self.parsed = False
            return
        for written in _texts(data, TABLE_KEYS):
            self._add(written)
        replays = [(sensor.replay, sensor.owner) for sensor in sensors if sensor.replay]
        for written, _ in replays:
            self._add(written, [owner for other, owner in replays if Path(other) == Path(written)])
        for written in (word for sensor in sensors for word in _programs(sensor.command)):
            if _inside(written) and self._find(written).is_file():
                self._add(written)
        self.plugins = [name for name in _texts(data, PLUGIN_KEYS) if ":" in name]
        for name in self.plugins:
            for written in source_files(name, self._find):
                self._add(written)

    def _add(self, written: str, owners: list[str | int | None] | None = None) -> None:
        source, place = self._find(written), Path(written)
        try:
            rows = _own_rows(source, owners) if owners else None
            copy = Copy(rows or read_bytes(source, MAX_BYTES), bool(source.stat().st_mode & 0o100))
        except (BadInput, OSError) as error:
            self.problems.append(str(error))
            return
        suffix = ".csv" if rows else place.suffix.lower()
        if not _inside(written) or place.parts[0] == "state" or suffix != place.suffix.lower():
            place = Path(self._moved.setdefault(written, f"members/file-{len(self._moved) + 1}{suffix}"))
        self.copies[place] = copy

    def _repoint(self, private: Path) -> None:
        for old, new in self._moved.items() if private in self.copies else ():
            text = before = self.copies[private].content
            for quote in "\"'":
                text = text.replace(f"{quote}{old}{quote}".encode(), f'"{new}"'.encode())
            if text == before:
                self.problems.append(
                    f"{self._folder / private}: move {old} into the coalition's folder, "
                    "or write its path with no escapes"
                )
            self.copies[private] = Copy(text)


def _texts(data: Mapping[str, Any], keys: tuple[str, ...]) -> list[str]:
    return [data[key] for key in keys if data.get(key) and isinstance(data[key], str)]


def _inside(written: str) -> bool:
    """Whether a path stays within the folder that it is relative to."""
    return not Path(written).is_absolute() and ".." not in Path(written).parts


def _own_rows(path: Path, owners: list[str | int | None]) -> bytes | None:
    """The owners' observations as CSV, if the file holds other people's too."""
    people = read_observations(path)
    try:
        own = {match(as_text(owner), people) for owner in owners if owner is not None}
    except ValueError as error:
        raise BadInput(f"{path}: the owner {error}") from None
    if len(people) <= max(len(own), 1):
        return None
    text = io.StringIO()
    rows = ((owner, step, value) for owner in sorted(own) for step, value in enumerate(people[owner]))
    csv.writer(text).writerows([("owner", "step", "value"), *rows])
    return text.getvalue().encode()


def _programs(command: str | list[str]) -> Iterator[str]:
    """A sensor's program, as in `./sense` or `python sense.py`. Its data may be anyone's, so that stays."""
    with suppress(ValueError):
        words = shlex.split(command) if isinstance(command, str) else command
        yield from words[:1]
        yield from (word for word in words[1:2] if word.endswith(SCRIPTS))
