"""Steps a run from the end of one phase to the next, and keeps the meter's readings of each."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from time import perf_counter
from typing import Any

from ..car.phase_plan import least_duration
from ..car.phases import in_order
from ..master import Recording, StopWhen
from ..master.clock import steps_in
from ..master.running import PROGRESS_INTERVAL
from ..results.result import Result
from ..scenario import Scenario
from .car_simulation import CarSimulation
from .phase_verdict import DrivenPhases, EndlessPhaseError, why_endless
from .stop_log import StopLog
from .verdict import Readings, warnings_of

MOST_ROWS = 70_000  # that a run records, unless simulation.record_interval asks for more
_PHASE_ENDS = StopWhen("meter.needs_reading", above=0.5)


class TooManyRowsError(Exception):
    """The run has outgrown `MOST_ROWS`, and must begin again with fewer of its steps recorded."""


def record_spacings(scenario: Scenario) -> Iterator[int]:
    """The steps between rows to try in turn: powers of ten, from the first that could do for the whole run."""
    steps = (least_duration(scenario) + scenario["simulation.hold"]) / scenario["simulation.step"]
    return (10**power for power in range(10) if steps <= MOST_ROWS * 10**power)


class PhaseLog(StopLog):
    """One run of a scenario that has phases."""

    def __init__(self, running: CarSimulation, scenario: Scenario, limits_rows: bool) -> None:
        super().__init__(running, scenario)
        self._last_step = MOST_ROWS * running.simulation.record_every if limits_rows else None
        self._order = list(in_order(scenario["phases"]))
        self._entries: list[Readings] = []  # at the end of each phase

    def run(self, progress: Callable[[float], None] | None, progress_steps: int) -> Recording:
        simulation, ended = self._running.simulation, 0
        last = steps_in(self._scenario["simulation.max_time"], simulation.step)
        while ended < len(self._order):
            is_in_time = self._advance(last, _PHASE_ENDS, progress, progress_steps)
            readings = self._running.readings()
            self._entries.append(readings)
            if readings["stalled"] or not is_in_time:
                cause = why_endless(self._scenario["phases"], readings, self._scenario.where("phases"))
                error = EndlessPhaseError(cause, "driver", "phase", simulation.time)
                error.partial = simulation.recording()
                raise error
            ended = round(readings["count"])
        hold = steps_in(self._scenario["simulation.hold"], simulation.step)
        self._advance(simulation.count + hold, None, progress, progress_steps)
        return simulation.recording()

    def result(self, recording: Recording, status: str = "ok") -> Result:
        """With the phases so far."""
        result = super().result(recording, status)
        if self._entries:
            self._driven.complete(result)
        return result

    def warnings(self, asked: Mapping[str, Any]) -> list[str]:
        return [*warnings_of(self._driven.readings, asked), *self._driven.warnings()]

    @cached_property
    def _driven(self) -> DrivenPhases:
        return DrivenPhases.of_one_run(self._scenario["phases"], self._entries)

    def _advance(self, last: int, until: StopWhen | None, progress: Callable[[float], None] | None, most: int) -> bool:
        """Step up to the count `last`, in batches between which Ctrl-C is noticed. Return whether `until` was met."""
        simulation, batch = self._running.simulation, min(8, most)
        while simulation.count < last:
            if self._last_step and simulation.count >= self._last_step:
                raise TooManyRowsError
            began = perf_counter()
            is_met = simulation.advance(min(batch, min(last, self._last_step or last) - simulation.count), until)
            batch = max(1, min(int(batch * PROGRESS_INTERVAL / max(perf_counter() - began, 1e-6)), 8 * batch, most))
            if progress:
                progress(simulation.time)
            if is_met:
                return True
        return False
