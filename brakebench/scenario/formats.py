"""The formats of a scenario file, and what a stored scenario of an earlier one needs to repeat its results."""

from collections.abc import Collection
from typing import Any

from ..car.catalogue import SUBSYSTEMS
from ..errors import check_format

FORMAT = 2
# The controllers and their parts, which may be in a user's controller under any name. Each is known by two of its keys.
_FORMAT_1_PARTS = {
    ("offset_drift_share", "brakes.rate"): ("steepest", "spin_time", "learning", "idle_slip"),  # SpeedEstimator
    ("slip_per_g", "rear_cornering"): ("soft_tire", "rough_road", "doubt_margin", "foresight"),  # SlipTarget
    ("step_growth_time", "target.slip"): ("shortest_pulse", "dump_time"),  # Threshold
    ("boost", "target.slip"): ("shortest_pulse", "guard.front", "guard.rear"),  # SlipControl
}


def values_added_since(version: Any, stored: Collection[str]) -> dict[str, Any]:
    """The values that turn off each effect that is newer than a stored scenario, which has the keys in `stored`.

    They are each subsystem's `format_1_values`, and 0 for the controllers' newer effects. An FMU that replaces a
    subsystem has no such effect to turn off.
    """
    if version != 1:
        return {}
    added = {
        key.format(section): value
        for subsystem in SUBSYSTEMS
        for section in subsystem.listed_sections
        if f"{section}.fmu" not in stored and f"{subsystem.section}.fmu" not in stored
        for key, value in subsystem.format_1_values.items()
    }
    for owner in sorted({key.rpartition(".")[0] for key in stored if key.startswith("controller.")}):
        for known_by, effects in _FORMAT_1_PARTS.items():
            if all(f"{owner}.{name}" in stored for name in known_by):
                added |= {f"{owner}.{name}": 0.0 for name in effects}
    return {key: value for key, value in added.items() if key not in stored}


def check_version(version: Any, label: object) -> None:
    """Refuse a format that this release does not know."""
    if version not in range(1, FORMAT):
        check_format(version, FORMAT, label)
