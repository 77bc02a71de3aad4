"""One run in the batch engine, with its signals. It repeats a row of a study exactly."""

from collections.abc import Mapping

from ..assembly.wiring import wire
from ..batch import kernel_for
from ..batch.starts import configure_for_batch
from ..car.car import Car
from ..car.manoeuvre import course
from ..car.meter import with_meter
from ..car.timing import whole_steps
from ..errors import SimulationError, collected_warnings, warn
from ..results.result import Result
from ..runs.car_simulation import result_of
from ..runs.columns import recorded_variables
from ..runs.phase_log import MOST_ROWS, record_spacings
from ..runs.phase_verdict import EndlessPhaseError
from ..runs.verdict import intent, warnings_of
from ..scenario import Scenario
from .batch_phases import PhasedRows, phase_count
from .batch_rows import DIVERGED


def labelled(columns: Mapping[str, str]) -> dict[str, str]:
    """The variables of some columns as a kernel's signals. They are numbered, since one may have a reading's name."""
    return {f"signal_{number}": variable for number, variable in enumerate(columns.values())}


def units_of(car: Car, columns: Mapping[str, str]) -> list[str]:
    wired = wire(car, in_process=True)
    return [wired.probe(variable).unit for variable in columns.values()]


def run_in_batch(scenario: Scenario) -> Result:
    """A stop or a sequence of phases, like `run`, but in a kernel."""
    with collected_warnings() as warnings:
        car = configure_for_batch(scenario)
        columns = recorded_variables(car, scenario)
        car = with_meter(car, course(scenario).curvature)
        kernel, phases = kernel_for(car, signals=labelled(columns)), phase_count(scenario)
        length = scenario["simulation.max_time"], scenario["simulation.hold"]
        every = whole_steps(scenario, "simulation.record_interval")
        if phases and not scenario["simulation.record_interval"]:  # only a run can tell how long they take
            steps = round(kernel.run({}, *length, phases=phases).end_time[0] / car.step)
            every = next(each for each in record_spacings(scenario) if steps <= MOST_ROWS * each)
        recorded, batch = kernel.record({}, *length, phases=phases, every=every)
        if batch.diverged[0]:
            raise SimulationError(batch.refusals.get(0) or DIVERGED.format(batch.end_time[0]))
        readings = {name: float(each[0]) for name, each in batch.readings.items()}
        signals = zip([recorded[label] for label in labelled(columns)], units_of(car, columns), strict=True)
        result, shortfalls = (
            result_of(recorded["time"], dict(zip(columns, signals, strict=True)), readings, scenario),
            [],
        )
        result.warnings = warnings
        if phases:
            rows = PhasedRows(scenario, batch, slice(1))
            driven = rows.row(0)
            driven.complete(result)
            readings, shortfalls = driven.readings, list(driven.warnings())
            if cause := rows.failures().get(0):
                error = EndlessPhaseError(cause, "driver", "phase", float(driven.readings["end_time"]))
                result.status, error.partial = cause, result
                raise error
        for message in (*warnings_of(readings, intent(car, scenario)), *shortfalls):
            warn(message)
    return result
