"""What the meter's readings at the ends of the phases say of the whole run. It holds for one run or for many."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import numpy as np

from ..car.phases import STEERING_KEYS, Phase, ends_of, in_order, label
from ..errors import SimulationError
from ..models.driver.sequencer import PATIENCE
from ..models.kit.declarations import NEVER
from ..models.meter import NO_VALUE
from ..models.meter.row import WALKING
from ..results.metrics import metrics_from
from ..results.phases import Figures, metrics_of_run, phase_figures, phase_rows, total
from ..results.result import Result
from .verdict import REACHED_SHARE, Readings, marks_of

MISSED_SPEED = 2 / 3.6  # m/s; test procedures allow this much


class EndlessPhaseError(SimulationError):
    """A phase that does not come to its end. The fault lies in the input, though only the run could show it."""

    exit_status = 2


class DrivenPhases:
    """`read` is indexed by the phase, with the repeats, and then by the run if there are many.

    A number in `phases` may then be an array of runs too.
    """

    def __init__(self, phases: Sequence[Phase], read: Figures) -> None:
        self.phases, self.read = phases, read
        self.order = list(islice(in_order(phases), len(read["end"])))

    @classmethod
    def of_one_run(cls, phases: Sequence[Phase], entries: Sequence[Readings]) -> "DrivenPhases":
        return cls(phases, {name: np.array([each[name] for each in entries]) for name in entries[0]})

    @cached_property
    def figures(self) -> Figures:
        return phase_figures(self.read)

    @cached_property
    def readings(self) -> dict[str, Any]:
        """Those of the whole run: its metrics, and what the marks and the checks read."""
        read = self.read
        # Once a phase has steered the car by the wheel, the lane no longer says where it should be.
        in_lane = len(list(takewhile(lambda each: self.phases[each].keys().isdisjoint(STEERING_KEYS), self.order)))
        return {
            **{name: values.max(axis=0) for name, values in read.items()},
            **{name: np.nan_to_num(values, nan=NO_VALUE) for name, values in metrics_of_run(self.figures).items()},
            **{name: read[name].min(axis=0) for name in ("crossing_station", "first_clipping_time")},
            **{name: total(read[name]) for name in ("crossed_distance", "rise")},
            "max_wheel_offset": read["max_wheel_offset"][:in_lane].max(axis=0, initial=0.0),
            "end_time": read["end"][-1],
            "end_distance": total(read["travelled"]),
        }

    def falls_short(self) -> Any:
        """Whether a run has `warnings`."""
        return np.any([_is_weak(*entry[1:]) | _misses_speed(*entry[1:]) for entry in self._entries()], axis=0)

    def warnings(self) -> Iterator[str]:
        """Of one run: one for each phase that did not get what it asked for, in the first of its rounds that failed."""
        rounds, found = Counter(self.order), defaultdict(list)
        for position, phase, read in self._entries():
            if shortfall := _shortfall(phase, read):
                found[position].append(f"from t = {read['start']:.1f} s, {shortfall}")
        for position, shortfalls in found.items():
            count = f" This happened in {len(shortfalls)} of its {rounds[position]} rounds." * (rounds[position] > 1)
            yield f"In {label(position + 1, self.phases[position])}, {shortfalls[0]}{count}"

    def complete(self, result: Result) -> None:
        """Give the result of one run its phases, and the metrics and marks that follow from them."""
        names = [self.phases[position].get("name", f"phase {position + 1}") for position in self.order]
        result.phases = phase_rows(names, self.figures)
        result.metrics, result.marks = metrics_from(self.readings), marks_of(self.readings)

    def _entries(self) -> Iterator[tuple[int, Phase, Mapping[str, Any]]]:
        for number, position in enumerate(self.order):
            yield position, self.phases[position], {name: values[number] for name, values in self.read.items()}


def _is_weak(phase: Phase, read: Mapping[str, Any]) -> Any:
    wanted = phase.get("deceleration", -NEVER)
    return (read["start_speed"] > WALKING) & (read["peak_deceleration"] < REACHED_SHARE * wanted)


def _misses_speed(phase: Phase, read: Mapping[str, Any]) -> Any:
    if "speed" not in phase:
        return False
    held, final = (abs(read["end_speed"] - speed) for speed in (phase["speed"], phase["until"].get("speed", NEVER)))
    return (held > MISSED_SPEED) & (final > MISSED_SPEED)


def _shortfall(phase: Phase, read: Readings) -> str | None:
    if _is_weak(phase, read):
        return (
            f"the car reached only {read['peak_deceleration']:.3g} m/s² of the {phase['deceleration']:.3g} m/s² asked "
            "for. The road or the brakes give no more, or the phase was over too soon."
        )
    if _misses_speed(phase, read):
        return (
            f"the car ended at {read['end_speed'] * 3.6:.1f} km/h, and not at the {phase['speed'] * 3.6:.1f} km/h "
            "asked for. It cannot reach that speed, or the phase was over too soon."
        )
    return None


def why_endless(phases: Sequence[Phase], read: Readings, where: str) -> str:
    """From the readings of a run that has stalled, or has come to its longest time. `where` names the phases' file."""
    position = list(in_order(phases))[max(round(read["count"]), 0)]
    phase, time = phases[position], read["end"]
    ends, state = ends_of(phase), f"the car is at {read['end_speed'] * 3.6:.1f} km/h"
    if "speed" in ends:
        state += f" and is to reach {ends['speed'] * 3.6:.1f} km/h"
    if "distance" in ends:
        state += f", after {read['travelled']:.0f} m"
    if "temperature" in ends:
        now, wanted = read["end_temperature"] - 273.15, ends["temperature"] - 273.15
        state += f", and the hottest brake is at {now:.0f} °C and is to reach {wanted:.0f} °C"
    who = f"{where}: {label(position + 1, phase)}"
    if read["stalled"]:
        return (
            f"{who} cannot end: at t = {time:.1f} s, {state}. It has got no closer for {PATIENCE:g} s. "
            "Change what the phase does or its until, or add a time to that."
        )
    return (
        f"{who} had not ended at simulation.max_time = {time:g} s: {state}. "
        "Shorten the phases, or raise that time up to its limit of 3600 s."
    )
