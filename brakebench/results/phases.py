"""The figures of each phase of a run, and the metrics of the whole run that follow from them."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.meter import NO_VALUE
from ..models.meter.stop import ROCKING
from .csv_file import safe_cell
from .metrics import METRICS, metrics_from

PhaseRow = dict[str, Any]  # `name`, the `FIGURES` and the metrics
Array = NDArray[np.float64]
# By name, then by phase, and then by run if there are many. NaN stands for None, and a position in `AXLES` for an axle.
Figures = dict[str, Array]

# What a phase has beside the metrics, with the units. The meter has an output of each name but `distance`.
FIGURES = {
    "start": "s",
    "end": "s",
    "start_speed": "m/s",
    "end_speed": "m/s",
    "distance": "m",
    "mean_pedal_force": "N",
    "max_pedal_force": "N",
    "end_temperature": "K",
    "max_temperature": "K",
}
# A run has these metrics of one phase, its `measured_stop`, and the sums of the next. Of the others it has the largest.
OF_THE_STOP = (
    "stopping_distance", "stopping_time", "mfdd", "efficiency", "jerk_rms", "pedal_time",
    "lock_time_front", "lock_time_rear", "first_lock", "deceleration_before_lock",
)  # fmt: skip
SUMMED = ("valve_switches", "fluid_pumped", "recovered_energy")
COUNTED_FROM_THE_START = ("fluid_pumped", "recovered_energy")  # the meter shows these as they come from the car


def phase_figures(read: Figures) -> Figures:
    """The `FIGURES` and the metrics, from the meter's readings at the end of each phase."""
    read = {**read, "distance": read["travelled"]}
    figures = {name: np.where(read[name] == NO_VALUE, np.nan, read[name]) for name in (*FIGURES, *METRICS)}
    for name in COUNTED_FROM_THE_START:
        figures[name] = np.diff(figures[name], axis=0, prepend=0.0)
    for name in ("end_temperature", "max_temperature"):
        figures[name][read["max_temperature"] == 0] = np.nan  # none of the brake models has one
    for name in ("stopping_distance", "stopping_time", "mfdd", "efficiency", "jerk_rms"):
        figures[name][read["start_speed"] < ROCKING] = np.nan  # a car that is held at rest makes no stop
    return figures


def phase_rows(names: Sequence[str], figures: Figures) -> list[PhaseRow]:
    """The figures of one run, as `Result.phases` holds them."""
    table = np.nan_to_num(list(figures.values()), nan=NO_VALUE).T.tolist()
    return [
        {"name": name, **{key: None if read[key] == NO_VALUE else read[key] for key in FIGURES}, **metrics_from(read)}
        for name, read in zip(names, (dict(zip(figures, row, strict=True)) for row in table), strict=True)
    ]


def measured_stop(phases: Sequence[PhaseRow]) -> PhaseRow | None:
    """The last phase that brakes to standstill or, without one, the last that brakes at all."""
    times = (np.array([phase.get(name) for phase in phases], float) for name in ("stopping_time", "pedal_time"))
    return phases[position] if (position := int(_stop_position(*times))) >= 0 else None


def _stop_position(stopping_time: Array, pedal_time: Array) -> Any:
    """That of the measured stop, or −1."""
    stopping, braking = _last_known(stopping_time), _last_known(pedal_time)
    return np.where(stopping >= 0, stopping, braking)


def _last_known(values: Array) -> Any:
    return np.where(np.isnan(values), -1, np.indices(values.shape)[0]).max(axis=0, initial=-1)


def _at(values: Array, position: Any) -> Any:
    return np.where(position < 0, np.nan, np.take_along_axis(values, np.expand_dims(position, 0), 0)[0])


def total(values: Array) -> Any:
    """The sum over the phases. It is taken in their order, so that one run and many round alike."""
    return np.where(np.isnan(values).all(axis=0), np.nan, np.nancumsum(values, axis=0)[-1])[()]


def metrics_of_run(figures: Figures) -> dict[str, Any]:
    """Every entry of `METRICS`, for the runs of these phases."""
    stop, metrics = _stop_position(figures["stopping_time"], figures["pedal_time"]), {}
    for name in METRICS:
        values = figures[name]
        if name in OF_THE_STOP or name.startswith("final_"):
            metrics[name] = _at(values, stop if name in OF_THE_STOP else _last_known(values))
        else:
            metrics[name] = total(values) if name in SUMMED else np.fmax.reduce(values)
    return metrics


def are_phases(value: Any) -> bool:
    """Whether something that was read from a file can be the phases of a result."""
    return isinstance(value, list) and all(
        isinstance(phase, dict)
        and isinstance(phase.get("name"), str)
        and all(isinstance(phase.get(name), int | float) for name in FIGURES if "temperature" not in name)
        and all(metric.can_be(phase.get(name)) for name, metric in METRICS.items())
        for phase in value
    )


def phases_csv(phases: Sequence[PhaseRow]) -> str:
    """A row for each phase, in SI units. A figure that does not apply is an empty cell."""
    text, columns = io.StringIO(), ("name", *FIGURES, *METRICS)
    rows = [[safe_cell(phase.get(column)) for column in columns] for phase in phases]
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    return text.getvalue()
