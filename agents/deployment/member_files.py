"""A member's private file and all that it refers to, for running it apart from the other members.

Nothing is validated here and none of the user's code is run, so that a broken edit can be passed on to the
agent, which reports it. A file keeps its place, unless that is outside the coalition's folder: then it moves
to `members/`, and the copy of the private file says so.
"""

import csv
import io
import shlex
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from sutler.agents.coalition.plugins import imports, source_files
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
        self.tables: list[str] = []
        """Those that are copied whole, by their paths as written."""
        self.complete = True
        """False if a file is too broken to copy, or to say what it refers to."""
        self._added: list[str] = []
        self._stamps: dict[Path, object] = {}
        self._moved: dict[str, str] = {}
        private = f"members/{name}.toml"
        if self._find(private).exists():
            self._add_referenced(self._find(private))
            self._add(private)
            if Path(private) in self.copies:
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
            self.complete = False
            return
        self.tables = _texts(data, TABLE_KEYS)
        for written in self.tables:
            self._add(written)
        replays = [(sensor.replay, sensor.owner) for sensor in sensors if sensor.replay]
        for written, _ in replays:
            self._add(written, [owner for other, owner in replays if Path(other) == Path(written)])
        for sensor in sensors:
            self._add_program(_words(sensor.command))
        self.plugins = [name for name in _texts(data, PLUGIN_KEYS) if ":" in name]
        self._add_modules(self.plugins)

    def _add_program(self, words: list[str]) -> None:
        """As in `./sense`, `python -u sense.py` or `python -m sense`. Its data may be anyone's, and stays."""
        scripts = [word for word in words if word.endswith(SCRIPTS)]
        for written in words[:1] + scripts[:1]:
            if _inside(written) and self._find(written).is_file():
                self._add(written)
                self._add_modules(imports(self._find(written)), Path(written).parent)
        self._add_modules(f"{module}.__main__" for option, module in pairwise(words) if option == "-m")

    def _add_modules(self, names: Iterable[str], root: Path = Path()) -> None:
        for name in names:
            for file in source_files(name, lambda file: self._find(str(root / file))):
                self._add(str(root / file))

    def _add(self, written: str, owners: list[str | int | None] | None = None) -> None:
        if written in self._added:
            return
        self._added.append(written)
        source, place = self._find(written), Path(written)
        try:
            rows = _own_rows(source, owners) if owners else None
            copy = Copy(rows or read_bytes(source, MAX_BYTES), bool(source.stat().st_mode & 0o100))
        except (BadInput, OSError) as error:
            self.problems.append(str(error))
            self.complete &= not source.exists()
            return
        suffix = ".csv" if rows else place.suffix.lower()
        if not _inside(written) or place.parts[0] == "state" or suffix != place.suffix.lower():
            place = Path(self._moved.setdefault(written, f"members/file-{len(self._added)}{suffix}"))
        self.copies[place] = copy

    def _repoint(self, private: Path) -> None:
        for old, new in self._moved.items():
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
    """The owners' observations as CSV, if the file may hold more: other people's, or other sheets."""
    people = read_observations(path)
    try:
        own = {match(as_text(owner), people) for owner in owners if owner is not None}
    except ValueError as error:
        raise BadInput(f"{path}: the owner {error}") from None
    if len(people) <= max(len(own), 1) and path.suffix.lower() == ".csv":
        return None
    if not own and len(people) > 1:
        raise BadInput(f"{path} holds several people's observations, so the sensor needs an `owner`")
    text = io.StringIO()
    rows = (
        (owner, step, value) for owner in sorted(own or people) for step, value in enumerate(people[owner])
    )
    csv.writer(text).writerows([("owner", "step", "value"), *rows])
    return text.getvalue().encode()


def _words(command: str | list[str]) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return []
