"""A car in the master: wired and instantiated once, and restarted for each car of the same structure."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from ..assembly.wiring import parameters_of, table_columns, wire
from ..car.car import Car
from ..car.replay import log_in
from ..errors import warn
from ..master import Recording, Simulation, StopWhen
from ..master.input_table import InputTable
from ..models.kit.declarations import WHEELS
from ..models.meter import NO_VALUE
from ..results.metrics import metrics_from
from ..results.result import Result
from ..scenario import Scenario
from ..scenario.input_files import input_files
from .columns import RELEASED_COLUMNS, TEMPERATURES
from .verdict import marks_of

CLIPPED = "The controller's commands were clipped to [-1, 1], first at t = {:g} s."
_COMMANDS = tuple(f"command_{wheel}" for wheel in WHEELS)


class CarSimulation:
    """The simulation of a car that has its meter. `columns` holds the `instance.variable` of each one to record."""

    def __init__(
        self,
        car: Car,
        columns: Mapping[str, str],
        record_every: int = 1,
        backend: str = "native",
        executor: str = "auto",
        on_build: Callable[[str], None] | None = None,
        stop_time: float | None = None,
    ) -> None:
        self.wired = wire(car, None, backend, on_build)
        self.probes = {name: self.wired.probe(variable) for name, variable in columns.items()}
        self._readings = tuple(name for name, port in car["meter"].ports.items() if port.causality == "output")
        readings = [f"meter.{name}" for name in self._readings]
        # Anything else is closed after its run, since only then does it write its files and give its last warnings.
        self.is_reusable = all(component.slave.can_reset for component in self.wired.system.components.values())
        self.simulation = Simulation(
            self.wired.system,
            car.step,
            car.algorithm,
            record=[probe.signal for probe in self.probes.values()],
            watch=readings,
            executor="python" if backend == "python" else executor,
            record_every=record_every,
            stop_time=None if self.is_reusable else stop_time,  # some FMUs need one; ours may run longer next time
        )
        self._reading_slots = np.array([self.simulation.slot(reading) for reading in readings])

    def restart(self, car: Car) -> None:
        """Start again, with the parameters of another car of the same structure."""
        if (log := log_in(car)) and isinstance(table := self.wired.system.components[log.name].slave, InputTable):
            table.replace(table_columns(log))
        self.simulation.restart(parameters_of(car))

    def end_condition(self, hold: float = 0.0) -> StopWhen:
        return StopWhen("meter.stopped", above=0.5, hold=hold)

    def readings(self) -> dict[str, float]:
        """The meter's latest outputs."""
        return dict(zip(self._readings, self.simulation.plan.values[self._reading_slots].tolist(), strict=True))

    def result(self, recording: Recording, scenario: Scenario, status: str = "ok") -> Result:
        """The recorded signals under their names in the results, and the metrics."""
        signals = {}
        for name, (signal, unit, factor, offset) in self.probes.items():
            column = recording[str(signal)]
            signals[name] = column if (factor, offset) == (1, 0) else (column - offset) / factor, unit
        return result_of(recording["time"], signals, self.readings(), scenario, status)


def result_of(
    time: NDArray[np.float64],
    signals: Mapping[str, tuple[NDArray[np.float64], str]],
    readings: Mapping[str, float],
    scenario: Scenario,
    status: str = "ok",
) -> Result:
    """From the values and the unit of each recorded signal, and the meter's final readings."""
    columns, units = {"time": time}, {"time": "s"}
    is_whole = signals.keys() >= {*RELEASED_COLUMNS} - {*TEMPERATURES}
    for name in dict.fromkeys([*RELEASED_COLUMNS * is_whole, *signals]):
        columns[name], units[name] = signals.get(name) or (np.full(len(time), np.nan), "K")
    if (clipped := readings["first_clipping_time"]) != NO_VALUE:
        warn(CLIPPED.format(clipped))
        columns |= {name: np.clip(columns[name], -1, 1) for name in _COMMANDS if name in columns}
    result = Result(columns, units, metrics_from(readings), scenario, status, marks=marks_of(readings))
    result.input_files = input_files(scenario)
    return result
