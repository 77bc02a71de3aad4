"""The keys of [simulation]: the step, the length of a run, and what it records."""

import math
from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..master.clock import steps_in
from ..master.system import ALGORITHMS
from ..models.kit.operations import floor
from .key_types import Key, Texts, names_key, number_key
from .subsystem import Values

MAX_STEPS = 2_500_000
MAX_PHASED_STEPS = 40_000_000
LONGEST_TIME = 3600.0  # s

KEYS: dict[str, Key] = {
    "simulation.step": number_key(1e-3, "s", "Time between exchanges of values", 1e-5, 2e-3),
    "simulation.algorithm": names_key("Order in which the FMUs step", ALGORITHMS),
    "simulation.hold": number_key(0.0, "s", "Time simulated after standstill", 0, 600),
    "simulation.max_time": number_key(
        120.0, "s", "Time at which a run that has not ended is given up; with phases, 3600 s", 1e-3, LONGEST_TIME
    ),
    "simulation.record": Texts("Further variables to record, as instance.variable; * stands for any text"),
    "simulation.record_interval": number_key(
        None,
        "s",
        "Time between recorded rows; if not given, every step but in long phases. Metrics use every step",
        1e-5,
        3600,
    ),
}


def is_multiple(duration: float, step: float) -> bool:
    return abs(duration / step - floor(duration / step + 0.5)) <= 1e-9 * abs(duration / step)


def whole_steps(settings: Values, key: str) -> int:
    """The number of steps in the time that a key gives, or 1 if it gives none."""
    duration, step = settings[key], settings["simulation.step"]
    if duration is not None and not is_multiple(duration, step):
        raise InputError(
            f"{settings.where(key)} ({duration:g} s) must be a multiple of simulation.step ({step:g} s). "
            f"Use {max(round(duration / step), 1) * step:g} s, or another step."
        )
    return round((duration or step) / step)


def longest_run(values: Mapping[str, Any]) -> float:
    """The `max_time` of a scenario with phases: as long as the limits allow."""
    step, hold = (values.get(name, KEYS[name].default) for name in ("simulation.step", "simulation.hold"))
    return min(LONGEST_TIME, max(float(math.floor(MAX_PHASED_STEPS * step - hold)), 1.0))


def latest_end(settings: Values) -> float:
    """The time that a run cannot pass, in whole steps."""
    step = settings["simulation.step"]
    return (steps_in(settings["simulation.max_time"], step) + steps_in(settings["simulation.hold"], step)) * step


def check_length(settings: Values) -> None:
    whole_steps(settings, "simulation.record_interval")
    if settings["replay.log"]:  # its window has the length
        return
    duration, step = settings["simulation.max_time"] + settings["simulation.hold"], settings["simulation.step"]
    if duration / step > (limit := MAX_PHASED_STEPS if settings["phases"] else MAX_STEPS):
        raise InputError(
            f"simulation.step = {step:g} s is too short: a run of up to {duration:g} s would pass the limit of "
            f"{limit:,} steps. Use at least {duration / limit * 1.01:.3g} s, or lower simulation.max_time."
        )
    if settings["manoeuvre.start_time"] >= settings["simulation.max_time"]:
        raise InputError("manoeuvre.start_time must come before simulation.max_time. Raise that, or start earlier.")
