"""Steps a run that a measured log drives, to the end of its window."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from ..car.replay import LogInstance
from ..master import Recording
from ..master.running import run_to
from ..results.result import Result
from ..scenario import Scenario
from .car_simulation import CarSimulation
from .phase_log import MOST_ROWS
from .stop_log import StopLog
from .verdict import Readings, marks_of, warnings_of

# A car that the log steers has no path to keep to.
_OF_THE_PATH = (
    "max_lateral_offset", "final_lateral_offset", "max_yaw_rate_error", "max_steering_correction", "max_heading_error",
)  # fmt: skip


def steps_of(log: LogInstance, step: float) -> int:
    """The steps that cover the window."""
    return math.ceil(log.window.duration / step - 1e-6)


def record_spacing(log: LogInstance, step: float, columns: int) -> int:
    """The steps between rows: the first power of ten that keeps a result as small as that of a long run in phases."""
    most_rows = MOST_ROWS * max(100 // max(columns, 1), 1)
    return next(10**power for power in range(10) if steps_of(log, step) <= most_rows * 10**power)


class ReplayLog(StopLog):
    """One run of a replay."""

    def __init__(self, running: CarSimulation, scenario: Scenario, log: LogInstance) -> None:
        super().__init__(running, scenario)
        self._log = log

    def run(self, progress: Callable[[float], None] | None, progress_steps: int) -> Recording:
        simulation = self._running.simulation
        return run_to(
            simulation, steps_of(self._log, simulation.step) * simulation.step, None, progress, progress_steps
        )

    def result(self, recording: Recording, status: str = "ok") -> Result:
        result = super().result(recording, status)
        ReplayVerdict(self._log, self._running.readings()).complete(result)
        return result

    def warnings(self, asked: Mapping[str, Any]) -> list[str]:
        return ReplayVerdict(self._log, self._running.readings()).warnings(asked)


class ReplayVerdict:
    """What the meter's final readings say of a replay."""

    def __init__(self, log: LogInstance, readings: Readings) -> None:
        self._is_steered = "steer" in log.tables
        self._readings = {**readings, "end_time": log.window.duration}
        if any(name.startswith(("speed", "drive_torque", "throttle")) for name in log.tables):
            self._readings["pushing_time"] = 0.0  # these may well push a car whose pedal is pressed
        if self._is_steered:
            self._readings["max_wheel_offset"] = 0.0

    def complete(self, result: Result) -> None:
        result.marks = marks_of(self._readings)
        if self._is_steered:
            result.metrics.update({name: None for name in _OF_THE_PATH if name in result.metrics})

    def warnings(self, asked: Mapping[str, Any]) -> list[str]:
        readings = self._readings
        found = warnings_of(readings, {**asked, "has_phases": True})  # as with phases, it need not be one stop
        if readings["stopped"] and readings["applications"] > 1:
            found.append(
                f"The brakes were applied {readings['applications']:.0f} times before standstill. stopping_distance "
                "and stopping_time count from the first time. For one stop, set replay.start just before it."
            )
        return found
