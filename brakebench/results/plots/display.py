"""Values as people read them: engineers' units, and names."""

import math
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from ..metrics import METRICS, Value, timed_from_pedal
from ..phases import FIGURES, PhaseRow, measured_stop


class Shown(NamedTuple):
    """A unit that is shown. A value in it is the SI value times `factor`, plus `offset`."""

    unit: str
    factor: float = 1.0
    offset: float = 0.0


SHOWN_UNITS = {
    "1": Shown(""),
    "rad": Shown("°", 180 / math.pi),
    "rad/s": Shown("°/s", 180 / math.pi),
    "m/s": Shown("km/h", 3.6),
    "m/s2": Shown("m/s²"),
    "m/s3": Shown("m/s³"),
    "m2": Shown("m²"),
    "m3": Shown("cm³", 1e6),
    "Pa": Shown("bar", 1e-5),
    "Pa/s": Shown("bar/s", 1e-5),
    "N.m": Shown("N·m"),
    "N.s/m": Shown("N·s/m"),
    "N.m/rad": Shown("N·m/rad"),
    "kg.m2": Shown("kg·m²"),
    "K": Shown("°C", 1.0, -273.15),
}
_PHASE_COLUMNS = {  # with a label and the decimals
    "start": ("Start", 2),
    "end": ("End", 2),
    "end_speed": ("End speed", 1),
    "distance": ("Distance", 1),
    "mean_pedal_force": ("Mean pedal force", 0),
    "max_temperature": ("Hottest brake", 0),
    "mfdd": ("MFDD", 2),
    "longest_lock": ("Longest lock", 2),
    "max_sideslip": ("Largest sideslip", 1),
}


def shown(unit: str) -> Shown:
    """How a value in an SI unit is shown."""
    return SHOWN_UNITS.get(unit, Shown(unit))


def shown_channel(channel: str, unit: str) -> Shown:
    """Likewise for a channel of a log. A wheel's spin stays in rad/s, where a yaw rate goes to degrees."""
    return Shown("rad/s") if unit == "rad/s" and ("wheel_speed" in channel or "omega" in channel) else shown(unit)


def titled(label: str, unit: str) -> str:
    """The title of an axis or a column, from a unit as it is shown."""
    return f"{label} ({unit})" if unit else label


def metric_title(name: str) -> str:
    return titled(METRICS[name].label, shown(METRICS[name].unit).unit)


def metric_text(name: str, value: Value) -> str:
    """A metric's value in the unit `shown(METRICS[name].unit)`."""
    if value is None or isinstance(value, str):
        return value or "none"
    unit = METRICS[name].unit
    _, factor, offset = shown(unit)
    number = value * factor + offset
    if unit in ("1", "") and (isinstance(value, int) or (value > 1 and value % 1 == 0)):  # a count
        return f"{value:.0f}"
    decimals = 3 if unit == "1" and abs(number) < 2 else 2 if abs(number) < 100 else 1 if abs(number) < 1000 else 0
    return f"{number:z.{decimals}f}"


def metric_row(name: str, value: Value) -> tuple[str, str, str]:
    """The label, value and unit of a metric."""
    metric = METRICS[name]
    return metric.label, metric_text(name, value), "" if value is None else shown(metric.unit).unit


def metric_words(name: str, value: Value) -> str:
    """A metric's value with its unit, for a sentence."""
    return " ".join(metric_row(name, value)[1:]).strip()


def metric_rows(metrics: Mapping[str, Value]) -> list[tuple[str, str, str]]:
    """The label, value and unit of each metric. The times of lock count from the pedal."""
    metrics = timed_from_pedal(metrics)
    return [metric_row(name, metrics.get(name)) for name in METRICS]


def phase_table(phases: Sequence[PhaseRow]) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows of a table of phases. A metric that no phase has gets no column."""

    def cell(value: Value, unit: str, decimals: int) -> str:
        _, factor, offset = shown(unit)
        return "" if value is None else f"{float(value) * factor + offset:z.{decimals}f}"

    columns = [
        (name, label, FIGURES.get(name) or METRICS[name].unit, decimals)
        for name, (label, decimals) in _PHASE_COLUMNS.items()
        if name in ("start", "end") or any(phase.get(name) for phase in phases)
    ]
    headers = ["Phase", *(titled(label, shown(unit).unit) for _, label, unit, _ in columns)]
    return headers, [
        [phase["name"], *(cell(phase.get(name), unit, decimals) for name, _, unit, decimals in columns)]
        for phase in phases
    ]


def measured_stop_note(phases: Sequence[PhaseRow]) -> str:
    """Which phase the metrics of a whole run come from."""
    if not (stop := measured_stop(phases)):
        return "No phase brakes, so there are no figures of a stop. The others cover all phases."
    return (
        f"The figures of the stop and of its first lock are those of the phase '{stop['name']}', from "
        f"{stop['start_speed'] * 3.6:.0f} km/h at t = {stop['start']:.1f} s. The others cover all phases."
    )


def controller_label(name: str, short: bool = False) -> str:
    """A controller's name, or with `short` its file's name alone. `ideal` sees true states, so it is a bound."""
    if name == "ideal":
        return "ideal (bound)"
    return PurePath(name).name if short else name
