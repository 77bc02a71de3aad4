"""Runs one FMU or an SSP system."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..._support.units import parse_quantity, split_quantity
from ...errors import InputError, SimulationError, collected_warnings, warn
from ...master import running
from ...master.fmi.fmu import Fmu
from ...master.recording import Recording
from ...master.system import Signal
from .inputs import Inputs, connect_inputs, warn_of_short_columns, warn_of_unset_inputs
from .result import Simulated
from .start_values import set_start_values
from .target import Target, load_target

DEFAULT_STEPS = 500  # of an FMU that proposes no step


def simulate(
    file: str | os.PathLike[str],
    stop: float | str | None = None,
    step: float | str | None = None,
    *,
    start: float | str | None = None,
    parameters: Mapping[str, Any] | None = None,
    inputs: Inputs | None = None,
    record: str | Iterable[str] = (),
    algorithm: str = "gauss_seidel",
    implementation: str = "any",
    progress: Callable[[float], None] | None = None,
    max_values: int = running.MAX_RECORDED_VALUES,
) -> Simulated:
    """Run an FMU or an SSP. Times are in seconds or have a unit, and by default are those that the file proposes.

    `parameters` are start values by name. `inputs` is a CSV file, or its columns by name, one of which is `time`.
    The outputs and the table's inputs are recorded, and so is each variable that a pattern in `record` matches.
    `implementation` is "CoSimulation" or "ModelExchange", for an FMU that has both. By default it is the first.
    """
    file = Path(file)
    start, stop, step = _seconds("start", start), _seconds("stop", stop), _seconds("step", step)
    with collected_warnings() as warnings:
        target = load_target(file, implementation)
        start_values = set_start_values(target, parameters or {})
        outputs, count = target.system.outputs(), len(target.system.components)
        fed, columns = ([], {}) if inputs is None else connect_inputs(target, inputs)
        further = target.matching([record] if isinstance(record, str) else record)
        recorded = list(dict.fromkeys([*(outputs or further or _changing(target)), *fed, *further]))

        start = target.start_time if start is None else start
        if stop is None:
            end = max((float(np.max(column.times)) for column in columns.values()), default=None)
            stop = end if target.stop_time is None else target.stop_time
            if end is not None and stop is not None and stop < end:
                warn(f"The run ends at {stop:g} s, as {file.name} proposes, and the input table goes on to {end:g} s.")
        step = target.step if step is None else step
        if step is None and stop is not None and stop > start and not target.is_system:
            step = (stop - start) / DEFAULT_STEPS
            warn(f"{file.name} proposes no step, so the run takes {DEFAULT_STEPS} steps of {step:g} s.")
        if stop is not None and step is not None:
            warn_of_short_columns(columns, start, stop, step)
        warn_of_unset_inputs(target)

        def result(recording: Recording) -> Simulated:
            names = {"time": "time", **{str(signal): target.name(signal) for signal in recorded}}
            renamed = Recording(
                {names[name]: column for name, column in recording.items()},
                {names[name]: unit for name, unit in recording.units.items()},
            )
            settings = {"Time": f"{start:g} to {recording['time'][-1]:g} s", "Step": f"{step:g} s"}
            if target.is_system:
                settings |= {"FMUs": str(count), "Algorithm": algorithm}
            elif isinstance(fmu := next(iter(target.system.components.values())).slave, Fmu):
                kind = "model exchange" if fmu.is_model_exchange else "co-simulation"
                settings["Interface"] = f"FMI {fmu.fmi_version} {kind}"
            if isinstance(inputs, str | os.PathLike):
                settings["Input table"] = Path(inputs).name
            ports = {target.name(signal): target.system.port(signal) for signal in recorded}
            return Simulated(renamed, file, ports, settings, start_values, warnings)

        try:
            options: dict[str, Any] = {"start_time": start, "progress": progress, "max_values": max_values}
            return result(running.simulate(target.system, stop, step, algorithm, record=recorded, **options))
        except SimulationError as error:
            if error.partial is not None:
                error.partial = result(error.partial)
            raise


def _seconds(name: str, time: float | str | None) -> float | None:
    if not isinstance(time, str):
        return time
    try:
        seconds, unit = parse_quantity(time, "s"), split_quantity(time)[1]
        return float(f"{seconds:.15g}") if unit else seconds  # so that 9 ms is exactly 0.009 s
    except InputError as error:
        raise InputError(f"{name}: {error}.") from error


def _changing(target: Target) -> list[Signal]:
    """What there is to see of FMUs that declare no output."""
    ports = {signal: target.system.port(signal) for signal in target.signals.values()}
    return [
        signal
        for signal, port in ports.items()
        if port.causality == "local" and port.variability in ("continuous", "discrete") and port.type != "String"
    ]
