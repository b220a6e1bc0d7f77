"""Takes a coordinator's own observations: routinely, and whenever a decision needs a fresh one."""

from collections.abc import Callable
from functools import partial

from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.sensors import Sensor, SensorFault
from sutler.agents.runtime.context import Context
from sutler.protocols.sharing import Series


class Sampling:
    def __init__(self, context: Context, model: OwnerModel) -> None:
        self._context = context
        self._model = model
        self.listeners: list[Callable[[Series, float | None], None]] = []
        """Each is told of every observation, and with None of every reading that gave nothing."""
        self._reading: set[Series] = set()
        self._faults: dict[Series, str] = {}

    def start(self) -> None:
        self._context.after(0, self, self._routine)

    def read_soon(self, series: Series) -> None:
        self._context.after(0, (self, series), partial(self._read, series))

    def observe(self, series: Series, value: float) -> None:
        window = self._model.own[series]
        window.extend([value])
        self._model.save(window)
        self._announce(series, value)

    def _routine(self) -> None:
        for series in self._model.config.sensors:
            self._read(series)
        if self._model.config.sensors:
            self._context.after(self._model.config.interval, self, self._routine)

    def _read(self, series: Series) -> None:
        sensor = self._model.config.sensors.get(series)
        if sensor is None:
            self._announce(series, None)
        elif series not in self._reading:
            self._reading.add(series)
            work = partial(self._attempt, sensor, series, self._model.own[series].readings)
            if sensor.slow:
                self._context.offload(work, partial(self._take, series))
            else:
                self._take(series, work())

    def _attempt(self, sensor: Sensor, series: Series, index: int) -> float | SensorFault | None:
        try:
            return sensor.read(index, self._context.random(f"{series}/{index}"))
        except SensorFault as fault:
            return fault

    def _take(self, series: Series, reading: float | SensorFault | None) -> None:
        self._reading.remove(series)
        if isinstance(reading, SensorFault):
            if self._faults.get(series) != str(reading):
                self._context.log.warning("the %s sensor failed: %s", series, reading)
            self._faults[series], reading = str(reading), None
        if reading is None:
            self._announce(series, None)
        else:
            self._faults.pop(series, None)
            self._model.own[series].readings += 1
            self.observe(series, float(reading))

    def _announce(self, series: Series, value: float | None) -> None:
        for listener in self.listeners:
            listener(series, value)
