"""A coordinator's private file."""

import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from sutler.agents.coalition.private import PrivateFile
from sutler.agents.coalition.public import Coalition
from sutler.agents.coordinator.estimation import DEFAULT_METHOD, find_method
from sutler.agents.coordinator.rectangles import Rectangles
from sutler.agents.coordinator.sensors import Command, Replay, Sensor, Simulated
from sutler.agents.files.cells import as_text
from sutler.agents.files.observations import read_observations
from sutler.agents.files.spelling import match
from sutler.protocols.errors import BadInput
from sutler.protocols.sharing import MAX_OBSERVATION, SERIES, Series
from sutler.protocols.tasks import Amount


class CoordinatorConfig(Struct, frozen=True):
    owner: str | None
    share_with: frozenset[str]
    serves: frozenset[str]
    sensors: Mapping[Series, Sensor]
    method: str
    sensing_cost: float
    interval: float
    communication_scale: float
    max_peers: int
    deputies: tuple[str, ...] = ()

    @property
    def people(self) -> tuple[str, ...]:
        """Those who may be asked, in order."""
        return (self.owner, *self.deputies) if self.owner else ()


class _SensorToml(Struct, forbid_unknown_fields=True):
    rectangles: list[list[Amount]] | None = None
    replay: str | None = None
    owner: str | int | None = None
    command: str | list[str] | None = None


class _CoordinatorToml(Struct, forbid_unknown_fields=True):
    owner: str | None = None
    deputies: str | list[str] = []
    share_with: str | list[str] | None = None
    serves: str | list[str] | None = None
    method: str = DEFAULT_METHOD
    sensing_cost: Amount = 2
    interval: Annotated[float, Meta(ge=0.001, le=1e9)] = 60
    communication_scale: Annotated[float, Meta(gt=0)] = 100
    max_peers: Annotated[int, Meta(ge=0)] = 20
    sensors: dict[str, _SensorToml] = {}


def load_coordinator(coalition: Coalition, name: str) -> CoordinatorConfig:
    private = PrivateFile(coalition, name)
    config = private.document.convert(_CoordinatorToml)
    owner = None if config.owner is None else private.people("owner", config.owner)[0]
    deputies = private.people("deputies", config.deputies)
    if deputies and owner is None:
        private.complain(["deputies"], "they stand in for an `owner`, and this file names none")
    private.attempt(["method"], lambda: find_method(config.method))
    found = {
        series: private.attempt(keys, partial(_sensor, written, coalition.folder))
        for series, keys, written in private.entries(["sensors"], config.sensors, SERIES)
    }
    sensors = {series: sensor for series in SERIES if (sensor := found.get(series))}
    share_with = private.organisations("share_with", config.share_with)
    serves = private.organisations("serves", config.serves)
    private.finish()
    return CoordinatorConfig(
        owner=owner,
        share_with=share_with,
        serves=serves,
        sensors=sensors,
        method=config.method,
        sensing_cost=config.sensing_cost,
        interval=config.interval,
        communication_scale=config.communication_scale,
        max_peers=config.max_peers,
        deputies=tuple(deputy for deputy in deputies if deputy != owner),
    )


def _sensor(written: _SensorToml, folder: Path) -> Sensor:
    match written:
        case _SensorToml(rectangles=list(rows), replay=None, owner=None, command=None):
            return Simulated(Rectangles(rows))
        case _SensorToml(rectangles=None, replay=str(path), owner=owner, command=None):
            people = read_observations(folder / path)
            if owner is None and len(people) != 1:
                raise BadInput(f"{path} holds {len(people)} owners; say which to read with owner = ...")
            person = next(iter(people)) if owner is None else match(as_text(owner), people)
            if max(people[person]) > MAX_OBSERVATION:
                raise BadInput(f"{path} holds a value above {MAX_OBSERVATION:g}")
            return Replay(folder / path, person, people[person])
        case _SensorToml(rectangles=None, replay=None, owner=None, command=str(command) | list(command)):
            arguments = shlex.split(command) if isinstance(command, str) else command
            if not arguments:
                raise BadInput("the command is empty")
            return Command(arguments, folder)
    raise BadInput("a sensor has exactly one of rectangles, replay (with its owner) and command")
